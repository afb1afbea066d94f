/* Weight over time: a lane for each thread or other key, and a range to select. */
#include "output/digits.h"
#include "query/plan.h"
#include "tui/panel/panels.h"

#include <pidx/about.h>

enum {
	SHARE_WIDTH = 8,
	ZOOM = 4
};

/* As many as one answer has room for, with a row for each of their states. */
#define MOST_LANES "16"

static const struct {
	const char *name, *glyph, *plain_glyph;
	enum tone tone;
} states[] = {
	{ "running", "█", "#", TONE_WARM },  { "sleeping", "─", "-", TONE_WAITING },
	{ "disk", "D", "D", TONE_MATCH },    { "preempted", "P", "P", TONE_HOT },
	{ "woken", "w", "w", TONE_DELAYED }, { "unknown", "?", "?", TONE_QUIET },
};

static int label_width(const struct ui *ui)
{
	return SHARE_WIDTH + (ui->width / 5 < 32 ? ui->width / 5 : 32);
}

/* From the first sample, as --time takes it. */
static const char *spell_time(struct ui *ui, uint64_t nanoseconds)
{
	SCOPED_TEXT text = { 0 };

	put_seconds(&text, nanoseconds, 9, 0);
	while (text.size && text.bytes[text.size - 1] == '0')
		text.size--;
	text.size -= text.size && text.bytes[text.size - 1] == '.';
	return ui_brief(ui, "+%ss", text_string(&text));
}

static const char *spell_range(struct ui *ui, uint64_t from, uint64_t to)
{
	return ui_brief(ui, "%s,%s", spell_time(ui, from), spell_time(ui, to));
}

static uint64_t edge_of(const struct sheet *lanes, size_t step)
{
	return lanes->first_ns + step * lanes->step_ns;
}

/* The steps between the anchor and the cursor, both included. */
static struct span marked_steps(const struct ui *ui)
{
	size_t step = ui->timeline.step,
	       anchor = ui->timeline.is_anchored ? ui->timeline.anchor : step;

	return (struct span){ step < anchor ? step : anchor, step < anchor ? anchor : step };
}

static const char *marked_range(struct ui *ui, const struct sheet *lanes)
{
	struct span steps = marked_steps(ui);

	return spell_range(ui, edge_of(lanes, steps.first), edge_of(lanes, steps.last + 1));
}

static uint64_t highest_of(const uint64_t *series, size_t steps)
{
	uint64_t highest = 0;

	for (size_t i = 0; i < steps; i++)
		highest = series[i] > highest ? series[i] : highest;
	return highest;
}

static unsigned mark_of(const struct ui *ui, size_t step, bool is_in_focus)
{
	struct span marked = marked_steps(ui);

	return is_in_focus && step >= marked.first && step <= marked.last ? MARK_REVERSE : 0;
}

static void paint_bars(const struct ui *ui, struct pen *pen, const uint64_t *series,
		       uint64_t highest, enum tone tone, bool is_in_focus)
{
	static const char *const bars[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const plain_bars[] = { " ", "_", ".", ":", "-", "=", "+", "*", "#" };

	for (size_t i = 0; i < ui->timeline.lanes->steps; i++) {
		size_t level =
			series[i] ? 1 + (size_t)(7 * (double)series[i] / (double)highest) : 0;

		pen_text(pen, tone | mark_of(ui, i, is_in_focus),
			 (pen->has_utf8 ? bars : plain_bars)[level]);
	}
}

static void paint_state(struct pen *pen, const char *state, unsigned mark)
{
	size_t i = 0;

	while (state && i + 1 < COUNT_OF(states) && strcmp(state, states[i].name) != 0)
		i++;
	pen_text(pen, states[i].tone | mark,
		 !state			  ? " "
		 : pen->has_utf8 && !mark ? states[i].glyph
					  : states[i].plain_glyph);
}

/* Each step shows the state in which the thread spent most of it. */
static void paint_states(const struct ui *ui, struct pen *pen, const char *tid, bool is_in_focus)
{
	const struct sheet *sheet = ui->timeline.states;

	for (size_t i = 0; i < sheet->steps; i++) {
		const struct sheet_line *most = NULL;

		vec_each(line, &sheet->lines)
			if (line->series[i] > (most ? most->series[i] : 0) &&
			    strcmp(sheet_value(sheet, line, "tid"), tid) == 0)
				most = line;
		paint_state(pen, sheet_value(sheet, most, "state"), mark_of(ui, i, is_in_focus));
	}
}

static void paint_lane(struct ui *ui, struct pen *pen, const struct list_row *row)
{
	const struct sheet *lanes = ui->timeline.lanes, *shares = ui->offered[1];
	const struct sheet *of_states = ui->timeline.states;
	bool is_in_focus = pen->marks;
	uint64_t highest = 0;

	if (!row->line) {
		list_paint_row(ui, pen, row);
		return;
	}
	const struct sheet_line *share = sheet_find(shares, row->line->id);

	pen_right(pen, share ? share->tone : TONE_PLAIN, share ? share->cells[0] : "",
		  SHARE_WIDTH - 1);
	pen_text(pen, TONE_PLAIN, " ");
	(lanes->of_functions ? pen_name : pen_fitted)(pen, TONE_PLAIN, row->line->name,
						      label_width(ui) - 1 - pen->x);
	pen_fill(pen, TONE_PLAIN, label_width(ui));
	pen->marks = 0;
	vec_each(lane, &lanes->lines)
		if (highest_of(lane->series, lanes->steps) > highest)
			highest = highest_of(lane->series, lanes->steps);
	if (!of_states)
		paint_bars(ui, pen, row->line->series, highest, TONE_WARM, is_in_focus);
	else if (of_states->lines.count)
		paint_states(ui, pen, row->line->values[0], is_in_focus);
}

static void draw_series(struct ui *ui, int y, const char *title, const uint64_t *series,
			enum tone tone)
{
	const struct sheet *lanes = ui->timeline.lanes;
	struct pen pen = ui_pen(ui, y);

	pen_fill(&pen, TONE_PLAIN, SHARE_WIDTH);
	pen_text(&pen, tone | MARK_BOLD, title);
	pen_fill(&pen, TONE_PLAIN, label_width(ui));
	paint_bars(ui, &pen, series, highest_of(lanes->series, lanes->steps), tone, false);
}

/* Shows which steps are selected, and which are marked. */
static void draw_ruler(struct ui *ui, int y)
{
	const struct sheet *lanes = ui->timeline.lanes;
	struct pidx_info info = pidx_index_info(ui->source->index);
	SCOPED(plan_deinit) struct plan plan = { 0 };
	struct pen pen = ui_pen(ui, y);

	if (ui->place.state.time)
		pidx_error_free(plan_parse_times(&plan, ui->place.state.time));
	pen_fill(&pen, TONE_PLAIN, label_width(ui));
	for (size_t i = 0; i < lanes->steps; i++) {
		bool is_selected = false;

		vec_each(window, &plan.windows) {
			struct span span = time_window_span(
				window, (struct span){ info.first_time, info.last_time });

			is_selected |= span.first < info.first_time + edge_of(lanes, i + 1) &&
				       span.last >= info.first_time + edge_of(lanes, i);
		}
		pen_text(&pen,
			 is_selected		? TONE_DELAYED | MARK_BOLD
			 : mark_of(ui, i, true) ? MARK_BOLD
						: TONE_QUIET,
			 mark_of(ui, i, true) ? "v"
			 : is_selected	      ? "="
					      : ".");
	}
}

static void draw_axis(struct ui *ui, int y)
{
	const struct sheet *lanes = ui->timeline.lanes;
	const char *end = spell_time(ui, edge_of(lanes, lanes->steps));
	struct pen pen = ui_pen(ui, y);

	pen_fitted(&pen, MARK_BOLD, marked_range(ui, lanes), label_width(ui) - 1);
	pen_fill(&pen, TONE_PLAIN, label_width(ui));
	pen_printf(&pen, TONE_QUIET, "%s ", spell_time(ui, lanes->first_ns));
	pen_right(&pen, TONE_QUIET, end, label_width(ui) + (int)lanes->steps - pen.x);
}

static void draw_legend(struct ui *ui, int y)
{
	struct pen pen = ui_pen(ui, y);

	pen_fill(&pen, TONE_PLAIN, SHARE_WIDTH);
	for (size_t i = 0; i < COUNT_OF(states); i++) {
		paint_state(&pen, states[i].name, 0);
		pen_printf(&pen, TONE_QUIET, " %s  ", states[i].name);
	}
}

static void ask(struct ui *ui)
{
	const struct amendment more_lanes[] = { { "limit", .value = MOST_LANES }, { 0 } };
	struct explore_state state = ui->place.state;
	SCOPED_TEXT tids = { 0 };

	state.buckets = ui_brief(ui, "%d", ui->width - label_width(ui));
	const struct sheet *lanes = ui->timeline.lanes =
		ui_ask(ui, &state, PANEL_TIMELINE, more_lanes);

	ui->offered[1] = ui_ask(ui, &state, PANEL_SHARES, NULL);
	for (size_t i = 0; lanes && i < lanes->lines.count; i++)
		if (sheet_value(lanes, &lanes->lines.at[i], "tid"))
			text_printf(&tids, "%s%s", i ? "," : "", lanes->lines.at[i].values[0]);
	state.lanes = text_string(&tids);
	ui->timeline.states = ui_ask(ui, &state, PANEL_STATES, NULL);
}

static void draw(struct ui *ui)
{
	int y = ui->top;

	ask(ui);
	const struct sheet *lanes = ui->timeline.lanes;

	if (!ui->offered[1] || !ui_show(ui, lanes))
		return;
	if (ui->timeline.step >= lanes->steps)
		ui->timeline.step = lanes->steps - 1;
	ui->timeline.is_anchored &= ui->timeline.anchor < lanes->steps;
	draw_axis(ui, y++);
	draw_ruler(ui, y++);
	draw_series(ui, y++, "all", lanes->series, TONE_PLAIN);
	if (lanes->matched_series)
		draw_series(ui, y++, "matches", lanes->matched_series, TONE_MATCH);
	if (ui->timeline.states)
		draw_legend(ui, --ui->bottom);
	vec_each(lane, &lanes->lines)
		list_add(ui, (struct list_row){ lane->id, lanes, .line = lane });
	list_add_rest(ui, lanes, SHARE_WIDTH - 2, "; N, p and t narrow them down");
	list_draw(ui, tab_cursor(ui), y, paint_lane);
	/* The shares are of the selected time, and so is the summary. */
	if (ui->place.state.time)
		ui->sheet = ui->offered[1];
}

static void zoom_in(struct ui *ui, const struct sheet *lanes)
{
	const struct explore_state *state = &ui->place.state;
	uint64_t middle = edge_of(lanes, ui->timeline.step) + lanes->step_ns / 2;
	uint64_t half = lanes->steps * lanes->step_ns / ZOOM / 2 + 1;

	if (ui->timeline.is_anchored)
		ui_set(ui, "window", marked_range(ui, lanes));
	else if (state->time && !state->window)
		ui_set(ui, "window", state->time);
	else
		ui_set(ui, "window",
		       spell_range(ui, middle > half ? middle - half : 0, middle + half));
	ui->timeline.step = lanes->steps / 2;
}

static void zoom_out(struct ui *ui, const struct sheet *lanes)
{
	struct pidx_info info = pidx_index_info(ui->source->index);
	uint64_t length = lanes->steps * lanes->step_ns, more = length / 2 * (ZOOM - 1);
	uint64_t from = lanes->first_ns > more ? lanes->first_ns - more : 0;

	ui_set(ui, "window",
	       length < (info.last_time - info.first_time) / ZOOM
		       ? spell_range(ui, from, from + ZOOM * length)
		       : NULL);
}

static void show_wakers(struct ui *ui, const struct sheet *lanes)
{
	const char *tid = sheet_value(lanes, ui->pointed, "tid");

	ui_set(ui, "time", marked_range(ui, lanes));
	ui->place.state.tid = ui_keep(ui, "%s", tid);
	ui->place.tab = TAB_WAKERS;
}

static void choose_lane(struct ui *ui, const struct sheet *lanes)
{
	const struct sheet_line *lane = ui->rows.at[tab_cursor(ui)->at].line;

	if (lane && lane->values[0])
		ui_select(ui, lanes->keys.at[0], lane->values[0]);
}

/* A drag selects a range. */
static bool take_mouse(struct ui *ui, const struct sheet *lanes, struct input input)
{
	size_t step = input.x > label_width(ui) ? (size_t)(input.x - label_width(ui)) : 0;
	bool was_dragged = ui->timeline.is_dragged;

	ui->timeline.is_dragged = input.key == PRESS_BUTTON && input.x >= label_width(ui) &&
				  input.y >= ui->top && input.y < ui->bottom;
	if (!ui->timeline.is_dragged && !(was_dragged && input.key == RELEASE_BUTTON))
		return false;
	ui->timeline.step = step < lanes->steps ? step : lanes->steps - 1;
	if (input.key == PRESS_BUTTON) {
		ui->timeline.anchor = ui->timeline.step;
		list_take(ui, tab_cursor(ui), input);
	} else if (ui->timeline.anchor != ui->timeline.step) {
		ui_set(ui, "time", marked_range(ui, lanes));
	}
	ui->timeline.is_anchored = input.key == PRESS_BUTTON;
	return true;
}

static bool take_move(struct ui *ui, const struct sheet *lanes, int key)
{
	size_t *step = &ui->timeline.step, far = key == 'H' || key == 'L' ? 10 : 1;

	if (key == PRESS_LEFT || key == 'H') {
		*step -= *step < far ? *step : far;
	} else if (key == PRESS_RIGHT || key == 'L') {
		*step = *step + far < lanes->steps ? *step + far : lanes->steps - 1;
	} else if (key == ' ') {
		ui->timeline.anchor = *step;
		ui->timeline.is_anchored = !ui->timeline.is_anchored;
	} else {
		return false;
	}
	return true;
}

static bool take(struct ui *ui, struct input input)
{
	const struct sheet *lanes = ui->timeline.lanes;
	bool is_anchored = ui->timeline.is_anchored;

	if (!ui->rows.count) {
		/* A window may hold no sample. */
		if (input.key == '-' && ui->place.state.window)
			ui_set(ui, "window", NULL);
		return input.key == '-';
	}
	if (take_move(ui, lanes, input.key) || take_mouse(ui, lanes, input))
		return true;
	if (input.key == PRESS_ENTER && is_anchored) {
		ui_set(ui, "time", marked_range(ui, lanes));
	} else if (input.key == '+') {
		zoom_in(ui, lanes);
	} else if (input.key == '-') {
		zoom_out(ui, lanes);
	} else if (input.key == 'w' && ui->timeline.states && ui->pointed) {
		show_wakers(ui, lanes);
	} else if (input.key != PRESS_ESCAPE || !is_anchored) {
		enum list_outcome outcome = list_take(ui, tab_cursor(ui), input);

		if (outcome == LIST_CHOSEN)
			choose_lane(ui, lanes);
		return outcome != LIST_IGNORED;
	}
	ui->timeline.is_anchored = false;
	return true;
}

const struct panel_kind timeline_panel = {
	"Timeline", "Space mark  Enter select  + - zoom  / search  f lanes by  w waker", draw, take
};
