/* The table of functions, and the callers and callees that open in it or have a tab to themselves.
 */
#include "tui/panel/panels.h"

enum {
	INDENT = 4
};

static uint64_t *find_opened(const struct ui *ui, uint64_t id)
{
	vec_each(opened, &ui->opened)
		if (*opened == id)
			return opened;
	return NULL;
}

static char opener_of(const struct ui *ui, uint64_t id, bool can_open)
{
	return (char)(!can_open ? ' ' : find_opened(ui, id) ? '-' : '+');
}

static void add_neighbours(struct ui *ui, const char *function, enum panel panel, int indent)
{
	/* A comparison has no trees. */
	const struct amendment with_trees[] = { { "callgraph", .value = "graph,0.5" }, { 0 } };
	const char *title = panel == PANEL_CALLERS ? "Callers" : "Callees";
	uint64_t id = sheet_id(sheet_id(0, function), title);
	struct explore_state state = ui->place.state;

	state.fn = function;
	const struct sheet *sheet = ui_ask(ui, &state, panel, state.diff ? NULL : with_trees);
	uint32_t deepest = 0; /* that is open */

	if (!sheet)
		return;
	list_add(ui, (struct list_row){ id, sheet, .text = title, .style = TONE_WAITING,
					.indent = indent, .opener = ' ', .has_titles = true });
	if (!sheet->lines.count)
		list_add_text(ui, ui_brief(ui, "%*s%s", indent + INDENT, "", ui_excuse(sheet)),
			      TONE_PLAIN);
	vec_each(line, &sheet->lines) {
		if (line->depth > deepest)
			continue;
		char opener = opener_of(ui, id ^ line->id, line->has_children);

		list_add(ui, (struct list_row){ id ^ line->id, sheet, line, .indent = indent,
						.opener = opener });
		deepest = line->depth + (opener == '-');
	}
	list_add_rest(ui, sheet, indent, "");
}

static void draw_functions(struct ui *ui)
{
	const struct explore_state *state = &ui->place.state;
	bool by_self = !state->order && !state->diff && !state->ratio;
	/* Self weights are stored, but totals need every stack. */
	const struct amendment quick[] = { { "limit", .value = "1000" },
					   { "children", .drops = true },
					   { 0 } };
	/* So that no row moves when the totals come. */
	const struct amendment exact[] = { quick[0],
					   { by_self ? "order-by" : NULL, .value = "percent" },
					   { 0 } };
	const struct sheet *sheet = ui_ask_twice(ui, PANEL_FUNCTIONS, quick, exact);

	if (!ui_show(ui, sheet))
		return;
	vec_each(line, &sheet->lines) {
		char opener = opener_of(ui, line->id, line->function);

		list_add(ui, (struct list_row){ line->id, sheet, line, .opener = opener });
		if (opener != '-')
			continue;
		add_neighbours(ui, line->function, PANEL_CALLERS, INDENT);
		add_neighbours(ui, line->function, PANEL_CALLEES, INDENT);
	}
	list_add_rest(ui, sheet, 0, "; / searches them all");
	list_draw_titles(ui, sheet, "Function", ' ');
	list_draw(ui, tab_cursor(ui), ui->top + 1, list_paint_row);
}

static void draw_calls(struct ui *ui)
{
	const char *function = ui->place.state.fn;
	struct pen pen = ui_pen(ui, ui->top);

	if (!function) {
		ui_say(ui, TONE_PLAIN,
		       "Press o on a function, in the table or in the flame graph.");
		return;
	}
	pen_name(&pen, MARK_BOLD, ui_escaped(ui, function), ui->width);
	add_neighbours(ui, function, PANEL_CALLERS, 0);
	add_neighbours(ui, function, PANEL_CALLEES, 0);
	list_draw(ui, tab_cursor(ui), ui->top + 1, list_paint_row);
	ui->sheet = ui->offered[0];
}

static void toggle(struct ui *ui, const struct list_row *row)
{
	uint64_t *opened = find_opened(ui, row->id);

	if (opened)
		*opened = ui->opened.at[--ui->opened.count];
	else if (row->opener == '+')
		ui_check(ui, vec_push(&ui->opened, row->id));
}

static int level_of(const struct list_row *row)
{
	return row->indent + (row->line ? (int)row->line->depth : 0);
}

static void close_or_climb(struct ui *ui, struct list_cursor *cursor)
{
	const struct list_row *row = &ui->rows.at[cursor->at], *above = row;

	if (row->opener == '-') {
		toggle(ui, row);
		return;
	}
	while (above > ui->rows.at && level_of(above) >= level_of(row))
		above--;
	if (level_of(above) < level_of(row))
		list_move(ui, cursor, (size_t)(above - ui->rows.at));
}

/* Goes through the columns, and then back to the usual order. */
static void order_by_next(struct ui *ui)
{
	const struct sheet *sheet = ui->sheet;
	const char *order = ui->place.state.order;
	size_t next = 0;

	while (order && next < sheet->columns.count &&
	       strcmp(order, sheet->columns.at[next++].name) != 0)
		;
	if (order && strcmp(order, "symbol") == 0)
		ui_set(ui, "order", NULL);
	else
		ui_set(ui, "order",
		       next < sheet->columns.count ? sheet->columns.at[next].name : "symbol");
}

static bool take(struct ui *ui, struct input input)
{
	struct list_cursor *cursor = tab_cursor(ui);
	enum list_outcome outcome = list_take(ui, cursor, input);

	if (cursor->at >= ui->rows.count)
		return false;
	const struct list_row *row = &ui->rows.at[cursor->at];

	if (outcome == LIST_CHOSEN && row->opener == ' ' && row->line && row->line->function) {
		ui_set(ui, "fn", row->line->function);
		ui->place.tab = TAB_CALLS;
	} else if (outcome == LIST_CHOSEN || input.key == '+' ||
		   (input.key == PRESS_RIGHT && row->opener == '+')) {
		list_move(ui, cursor, cursor->at);
		toggle(ui, row);
	} else if (input.key == PRESS_LEFT) {
		close_or_climb(ui, cursor);
	} else if (input.key == 'C') {
		ui->opened.count = 0;
	} else if (input.key == 's' && ui->place.tab == TAB_FUNCTIONS) {
		order_by_next(ui);
	} else {
		return outcome != LIST_IGNORED;
	}
	return true;
}

const struct panel_kind functions_panel = {
	"Functions", "Enter open  a source  / search  s order  p process  t thread  m mode",
	draw_functions, take
};
const struct panel_kind calls_panel = { "Calls", "Enter open  o its calls  a source  Esc back",
					draw_calls, take };
