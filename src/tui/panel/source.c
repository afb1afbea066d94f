/* The source lines or the instructions of the chosen function. */
#include "tui/panel/panels.h"

enum {
	SIDEWAYS = 8
};

static void paint_line(struct ui *ui, struct pen *pen, const struct list_row *row)
{
	const struct sheet_line *line = row->line;
	const char *text = line->name;

	if (!line->cells) {
		pen_fitted(pen, TONE_WAITING, text, ui->width);
		return;
	}
	list_paint_cells(ui, pen, row);
	for (size_t skipped = 0; *text && (skipped < ui->sideways || (*text & 0xc0) == 0x80);
	     skipped++)
		text++;
	pen_text(pen, line->tone, text);
}

/* The heaviest that comes after that one in the order of weight, or after NULL. */
static size_t next_hottest(const struct ui *ui, const struct sheet_line *after)
{
	const struct list_row *best = NULL;

	vec_each(row, &ui->rows) {
		uint64_t weight = row->line->breadth;

		if (weight > (best ? best->line->breadth : 0) &&
		    (!after || weight < after->breadth ||
		     (weight == after->breadth && row->line > after)))
			best = row;
	}
	return best ? (size_t)(best - ui->rows.at) : SIZE_MAX;
}

static void go_to_hottest(struct ui *ui, const struct sheet_line *after)
{
	struct list_cursor *cursor = tab_cursor(ui);
	size_t row = next_hottest(ui, after), half = (size_t)(ui->bottom - ui->top) / 2;

	row = row == SIZE_MAX ? next_hottest(ui, NULL) : row;
	list_move(ui, cursor, row == SIZE_MAX ? 0 : row);
	cursor->top = cursor->at > half ? cursor->at - half : 0;
}

static void draw(struct ui *ui)
{
	const struct sheet *sheet = ui_ask(ui, &ui->place.state, PANEL_SOURCE, NULL);
	bool has_source = false;

	if (!sheet) {
		ui_say(ui, TONE_PLAIN,
		       "Press a on a function, in the table or in the flame graph.");
		return;
	}
	if (!ui_show(ui, sheet))
		return;
	vec_each(line, &sheet->lines)
		has_source |= !line->depth && line->cells && *line->name;
	/* Where there is no source to read, the instructions follow what is known of the lines. */
	vec_each(line, &sheet->lines)
		if (ui->place.shows_instructions ? line->depth : !line->depth || !has_source)
			list_add(ui, (struct list_row){ line->id, sheet, .line = line });
	if (!tab_cursor(ui)->id && ui->rows.count)
		go_to_hottest(ui, NULL);
	list_draw_titles(ui, sheet, ui_escaped(ui, ui->place.state.fn), 0);
	list_draw(ui, tab_cursor(ui), ui->top + 1, paint_line);
}

static bool take(struct ui *ui, struct input input)
{
	if (input.key == 's') {
		ui->place.shows_instructions = !ui->place.shows_instructions;
		*tab_cursor(ui) = (struct list_cursor){ 0 };
	} else if ((input.key == 'H' || input.key == 'n') && ui->rows.count) {
		go_to_hottest(ui, input.key == 'n' ? ui->pointed : NULL);
	} else if (input.key == PRESS_RIGHT) {
		ui->sideways += SIDEWAYS;
	} else if (input.key == PRESS_LEFT) {
		ui->sideways -= ui->sideways ? SIDEWAYS : 0;
	} else if (input.key == 'q') {
		return ui_go_back(ui); /* as in perf */
	} else {
		return list_take(ui, tab_cursor(ui), input) != LIST_IGNORED;
	}
	return true;
}

const struct panel_kind source_panel = {
	"Source", "s source or instructions  H hottest  n next hottest  q back", draw, take
};
