#include "tui/keys.h"

#include "tui/panel/panels.h"
#include "tui/prompt.h"

struct key {
	const char *name; /* a single character is the key itself */
	const char *help;
	void (*act)(struct ui *ui, const struct key *key); /* NULL if another part takes it */
	const char *subject;
	unsigned number;
};

static void open_picker(struct ui *ui, const struct key *key)
{
	picker_open(ui, key->number, key->subject);
}

static void open_prompt(struct ui *ui, const struct key *key)
{
	prompt_open(ui, key->subject ? key->subject : "option of pquery", key->subject);
}

static void open_overlay(struct ui *ui, const struct key *key)
{
	ui->overlay.kind = key->number;
	ui->overlay.cursor = (struct list_cursor){ 0 };
}

static void toggle(struct ui *ui, const struct key *key)
{
	ui_set(ui, key->subject,
	       *explore_state_member(&ui->place.state, key->subject) ? NULL : "on");
}

/* From nothing to the first, to the second, and back. */
static void cycle(struct ui *ui, const char *member, const char *first, const char *second)
{
	const char *value = *explore_state_member(&ui->place.state, member);

	ui_set(ui, member, !value ? first : strcmp(value, second) != 0 ? second : NULL);
}

static void cycle_comparison(struct ui *ui, const struct key *key)
{
	if (ui->source->base)
		cycle(ui, key->subject, "weight", "share");
	else
		ui->remark = "There is nothing to compare with; start with --diff BASE.";
}

static void cycle_inlining(struct ui *ui, const struct key *key)
{
	cycle(ui, key->subject, "all", "none");
}

static void go_to_function(struct ui *ui, const struct key *key)
{
	const char *function = ui->pointed ? ui->pointed->function : NULL;

	/* The tabs of one function pass it on. */
	if (!function && (ui->place.tab == TAB_CALLS || ui->place.tab == TAB_SOURCE))
		function = ui->place.state.fn;
	if (!function) {
		ui->remark = "The cursor is on no function with a name.";
		return;
	}
	ui_set(ui, "fn", function);
	ui->place.tab = key->number;
}

/* On a function, of the waits that have it on their stacks. */
static void go_to_wakers(struct ui *ui, const struct key *key)
{
	const struct sheet_line *line = ui->pointed;
	SCOPED_TEXT pattern = { 0 };

	(void)key;
	ui_step(ui);
	ui->place.tab = TAB_WAKERS;
	if (!line || !line->function || !place_is_of_waits(&ui->place))
		return;
	for (const char *next = line->name; *next; next++)
		text_printf(&pattern, "%s%c", strchr("\\.[()*+?{|^$", *next) ? "\\" : "", *next);
	place_drop(&ui->place, "focus");
	ui_take_option(ui, &ui->place, "focus", ui_brief(ui, "^%s$", text_string(&pattern)));
}

static void toggle_binary(struct ui *ui, const struct key *key)
{
	const char *binary = ui->pointed ? ui->pointed->dso : NULL;
	struct place place = ui->place;

	if (!place_drop(&place, key->subject)) {
		ui->remark = binary && *binary ? NULL : "The cursor is on no function of a binary.";
		if (ui->remark || !ui_take_option(ui, &place, key->subject, binary))
			return;
	}
	ui_step(ui);
	ui->place = place;
	ui->place.state.zoom = NULL;
}

static void clear_all(struct ui *ui, const struct key *key)
{
	struct explore_state *state = ui_step(ui);

	(void)key;
	*state = (struct explore_state){
		.mode = state->mode, .event = state->event, .diff = state->diff, .fn = state->fn
	};
	ui->place.extra_count = 0;
}

static void ask_again(struct ui *ui, const struct key *key)
{
	(void)key;
	asker_resume(&ui->asker);
}

static void quit(struct ui *ui, const struct key *key)
{
	(void)key;
	ui->quits = true;
}

// clang-format off
#define HEADING(text) { "", .help = (text) }
#define TOLD(keys, text) { keys, .help = (text) }

static const struct key keys[] = {
	HEADING("Moving"),
	TOLD("1-7 Tab", "go to a tab"),
	TOLD("arrows hjkl", "move; also PgUp, PgDn, Home or g, End or G, and the mouse"),
	TOLD("Esc", "cancel the query that runs; or else go back"),
	TOLD("Backspace", "go back"),
	{ "r", "ask again after a cancel", .act = ask_again },
	{ "c", "the whole pquery command for what is on screen", open_overlay, .number = OVERLAY_COMMAND },
	{ "?", "this help", open_overlay, .number = OVERLAY_HELP },
	{ "q", "quit; in the source, go back", .act = quit },
	HEADING("On a function"),
	TOLD("Enter +", "open or close its callers and callees in place; C closes all"),
	{ "o", "its callers and callees, in their own tab", go_to_function, .number = TAB_CALLS },
	{ "a", "its source and instructions", go_to_function, .number = TAB_SOURCE },
	{ "w", "who ended its waits", .act = go_to_wakers },
	{ "d", "only the samples in its binary, or all again", toggle_binary, .subject = "dso" },
	TOLD("s", "order the table by the next column"),
	HEADING("Selecting"),
	{ "/", "search for functions, by name or regular expression", open_prompt, .subject = "search" },
	{ "m", "mode: on-CPU, off-CPU, wall clock, critical path and others", open_picker, "mode", OVERLAY_MENU },
	{ "e", "event", open_picker, "event", OVERLAY_MENU },
	{ "N", "name of threads", open_picker, "comm", OVERLAY_VALUES },
	{ "p", "process", open_picker, "pid", OVERLAY_VALUES },
	{ "t", "thread", open_picker, "tid", OVERLAY_VALUES },
	{ "f", "a value of any field; in the timeline, what lanes go by", open_picker, "field", OVERLAY_FIELDS },
	{ "W", "a condition, as for --where", open_prompt, .subject = "where" },
	{ "T", "a time, as for --time", open_prompt, .subject = "time" },
	{ ":", "another option of pquery, such as: focus malloc", .act = open_prompt },
	{ "0", "clear all that is selected, searched for or hidden", .act = clear_all },
	HEADING("Weights and stacks"),
	{ "b", "weigh by samples, or by a numeric field", open_picker, "weight", OVERLAY_WEIGHTS },
	{ "R", "a ratio of events, such as instructions/cycles", open_prompt, .subject = "ratio" },
	{ "D", "compare with the base: by weight, by share, or not", cycle_comparison, .subject = "diff" },
	{ "x", "hide the frames that match", open_prompt, .subject = "hide" },
	{ "X", "show only the frames that match", open_prompt, .subject = "show" },
	{ "I", "inlined frames: in tables too, nowhere, or in stacks", cycle_inlining, .subject = "inlined" },
	{ "M", "merge recursion", toggle, .subject = "merge" },
	{ "&", "let the stacks of waits go on with those of their wakers", toggle, .subject = "wakers" },
	HEADING("Flame graph"),
	TOLD("Enter + -", "zoom to the frame, and out"),
	TOLD("i n", "invert it; go to the next match"),
	HEADING("Timeline"),
	TOLD("H L", "move ten steps"),
	TOLD("Space", "begin a range, which Enter selects; or drag"),
	TOLD("Enter", "without a range, select the lane"),
	TOLD("+ -", "zoom in on the range or the cursor, and out"),
	TOLD("w", "who woke that thread at that time"),
	HEADING("Source"),
	TOLD("s", "source or instructions"),
	TOLD("H n", "the hottest line; the next hottest"),
};
// clang-format on

bool keys_take(struct ui *ui, int pressed)
{
	for (const struct key *key = keys; key != keys + COUNT_OF(keys); key++) {
		if (!key->act || *key->name != pressed)
			continue;
		key->act(ui, key);
		return true;
	}
	return false;
}

static void draw_help(struct ui *ui)
{
	for (const struct key *key = keys; key != keys + COUNT_OF(keys); key++)
		list_add_text(
			ui, *key->name ? ui_brief(ui, " %-12s%s", key->name, key->help) : key->help,
			*key->name ? TONE_PLAIN : TONE_WAITING | MARK_BOLD);
	list_draw(ui, &ui->overlay.cursor, ui->top, list_paint_row);
}

static bool take_in_help(struct ui *ui, struct input input)
{
	return list_take(ui, &ui->overlay.cursor, input) != LIST_IGNORED;
}

const struct panel_kind help_panel = { "", "Space more  Esc close", draw_help, take_in_help };
