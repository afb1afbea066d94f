/* Choosing from a list: a value of a field, a field, a weight, an event or a mode. */
#include "tui/panel/panels.h"

#include <pidx/about.h>

static void add_choice(struct ui *ui, const char *name, const char *value)
{
	struct sheet *menu = &ui->overlay.menu;
	struct sheet_line line = { sheet_id(0, name), .name = sheet_escape(menu, name) };

	if (!ui_check(ui, arena_new(&menu->arena, &line.values, 1)))
		return;
	line.values[0] = sheet_keep(menu, value);
	ui_check(ui, sheet_add_line(menu, line));
}

static void fill_menu(struct ui *ui, const char *member)
{
	const struct pidx_index *index = ui->source->index;

	if (strcmp(member, "mode") == 0) {
		add_choice(ui, "on-CPU         the samples", NULL);
		add_choice(ui, "off-CPU        the time in which threads did not run", "off-cpu");
		add_choice(ui, "wall clock     both", "wall");
		add_choice(ui, "critical path  what held up the selected thread, or the first",
			   "critical-path");
		add_choice(ui, "latency        samples, shared among the threads that ran",
			   "latency");
		add_choice(ui, "system calls   the time in them", "syscalls");
		return;
	}
	for (size_t i = 0; i < pidx_index_info(index).event_count; i++)
		if (pidx_index_event(index, i).total.samples)
			add_choice(ui, pidx_index_event(index, i).name,
				   pidx_index_event(index, i).name);
}

void picker_open(struct ui *ui, enum overlay kind, const char *subject)
{
	ui->overlay.kind = kind;
	ui->overlay.subject = ui_keep(ui, "%s", subject);
	ui->overlay.find = NULL;
	ui->overlay.cursor = (struct list_cursor){ 0 };
	sheet_deinit(&ui->overlay.menu);
	if (kind == OVERLAY_MENU)
		fill_menu(ui, ui->overlay.subject);
	if (kind == OVERLAY_WEIGHTS)
		add_choice(ui, "samples", "samples");
}

static bool is_weight(const struct sheet *fields, const struct sheet_line *line)
{
	static const char *const identities[] = { "period", "pid", "tid", "cpu", "waker_tid" };
	const char *type = sheet_value(fields, line, "type");

	for (size_t i = 0; i < COUNT_OF(identities); i++)
		if (strcmp(line->values[0], identities[i]) == 0)
			return false;
	return ends_with(type, "signed") || strcmp(type, "duration") == 0;
}

/* pquery searches values itself, among more than are listed. */
static void add_lines(struct ui *ui, const struct sheet *sheet)
{
	const char *find = ui->overlay.kind == OVERLAY_VALUES ? NULL : ui->overlay.find;

	vec_each(line, &sheet->lines)
		if ((!find || strstr(line->name, find)) &&
		    (ui->overlay.kind != OVERLAY_WEIGHTS || sheet == &ui->overlay.menu ||
		     is_weight(sheet, line)))
			list_add(ui, (struct list_row){ line->id, sheet, .line = line });
}

static void draw(struct ui *ui)
{
	static const char *const defaults[] = {
		[OVERLAY_VALUES] = "all", [OVERLAY_FIELDS] = "none", [OVERLAY_WEIGHTS] = "period"
	};
	struct explore_state state = ui->place.state;
	enum overlay kind = ui->overlay.kind;
	const struct sheet *sheet = &ui->overlay.menu;

	state.pick = ui->overlay.subject;
	state.find = ui->overlay.find;
	if (kind != OVERLAY_MENU)
		ui->sheet = ui->offered[0] = sheet = ui_ask(
			ui, &state, kind == OVERLAY_VALUES ? PANEL_VALUES : PANEL_FIELDS, NULL);
	if (!sheet)
		return;
	if (kind != OVERLAY_MENU && !state.find)
		list_add(ui, (struct list_row){ .text = defaults[kind],
						.indent = kind == OVERLAY_VALUES });
	if (kind == OVERLAY_WEIGHTS)
		add_lines(ui, &ui->overlay.menu);
	add_lines(ui, sheet);
	list_add_rest(ui, sheet, 0, "; / searches them all");
	if (kind != OVERLAY_MENU && !sheet->lines.count)
		list_add(ui, (struct list_row){
				     .sheet = sheet, .text = ui_excuse(sheet), .indent = 1 });
	list_draw_titles(ui, sheet,
			 ui_brief(ui, "Choose %s%s%s", ui_escaped(ui, state.pick),
				  state.find ? ", with " : "",
				  ui_escaped(ui, state.find ? state.find : "")),
			 0);
	list_draw(ui, &ui->overlay.cursor, ui->top + 1, list_paint_row);
}

static void choose_mode(struct ui *ui, const char *option)
{
	struct place *place = &ui->place;
	const char *thread = NULL;

	ui_set(ui, "event", NULL);
	place_drop_modes(place);
	if (option && strcmp(option, "critical-path") == 0) {
		thread = place->state.tid;
		place->state.comm = place->state.pid = place->state.tid = NULL;
	}
	if (option)
		ui_take_option(ui, place, option, thread);
}

static void choose(struct ui *ui, const struct list_row *row)
{
	const char *value = row->line ? row->line->values[0] : NULL;
	enum overlay kind = ui->overlay.kind;

	if (!row->line && row->sheet)
		return;
	if (row->line && !value && kind == OVERLAY_VALUES) {
		ui->remark = "These samples lack the field, so no condition selects them.";
		return;
	}
	ui->overlay.kind = OVERLAY_NONE;
	if (kind == OVERLAY_VALUES) {
		ui_select(ui, ui->overlay.subject, value);
	} else if (kind == OVERLAY_MENU && strcmp(ui->overlay.subject, "mode") == 0) {
		choose_mode(ui, value);
	} else if (kind != OVERLAY_FIELDS) {
		ui_set(ui, ui->overlay.subject, value);
		if (kind == OVERLAY_MENU)
			place_drop_modes(&ui->place);
	} else if (value && ui->place.tab != TAB_TIMELINE) {
		picker_open(ui, OVERLAY_VALUES, value);
	} else {
		ui_set(ui, "field", value);
		ui->place.state.value = NULL;
	}
}

static bool take(struct ui *ui, struct input input)
{
	enum list_outcome outcome = list_take(ui, &ui->overlay.cursor, input);

	if (outcome == LIST_CHOSEN)
		choose(ui, &ui->rows.at[ui->overlay.cursor.at]);
	return outcome != LIST_IGNORED;
}

const struct panel_kind picker_panel = { "", "Enter choose  / search  Esc close", draw, take };
