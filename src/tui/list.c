#include "tui/list.h"

#include "tui/command_lines.h"

enum {
	GAP = 2,
	SCREEN_FOR_ALL = 110, /* a narrower one goes without the dispensable columns */
	NARROWEST_NAME = 24,
	WIDEST_BINARY = 36
};

void list_add(struct ui *ui, struct list_row row)
{
	row.id = row.id ? row.id : ui->rows.count + 1;
	ui_check(ui, vec_push(&ui->rows, row));
}

void list_add_text(struct ui *ui, const char *text, unsigned style)
{
	int hanging = (int)strspn(text, " ") + GAP, indent = 0;

	do {
		list_add(ui, (struct list_row){ .text = ui_take_line(ui, &text, ui->width - indent),
						.style = style,
						.indent = indent });
		indent = hanging < ui->width / 2 ? hanging : GAP;
	} while (*text);
}

void list_add_command(struct ui *ui, const char *command)
{
	SCOPED_TEXT lines = { 0 };

	command_fold(command, (size_t)ui->width, &lines);
	for (const char *line = text_string(&lines), *end; (end = strchr(line, '\n'));
	     line = end + 1)
		list_add(ui, (struct list_row){
				     .text = ui_brief(ui, "%.*s", (int)(end - line), line) });
}

void list_add_rest(struct ui *ui, const struct sheet *sheet, int indent, const char *advice)
{
	if (sheet->lines_cut)
		list_add(ui, (struct list_row){ .sheet = sheet,
						.text = ui_brief(ui, "%zu more rows%s",
								 sheet->lines_cut, advice),
						.style = TONE_QUIET,
						.indent = indent + GAP });
}

void list_paint_cells(struct ui *ui, struct pen *pen, const struct list_row *row)
{
	const struct sheet *sheet = row->sheet;
	const char *order =
		ui->place.tab == TAB_FUNCTIONS && !row->indent ? ui->place.state.order : NULL;

	for (size_t i = 0; i < sheet->columns.count; i++) {
		const struct sheet_column *column = &sheet->columns.at[i];
		bool is_order = order && strcmp(order + (*order == '-'), column->name) == 0;

		if (column->is_dispensable && ui->width < SCREEN_FOR_ALL && !is_order)
			continue;
		pen_right(pen,
			  !row->line ? row->style | (is_order ? MARK_UNDERLINE : 0)
			  : i	     ? TONE_PLAIN
				     : row->line->tone,
			  row->line ? row->line->cells[i] : column->title, column->width + !i);
		pen_fill(pen, TONE_PLAIN,
			 pen->x + GAP - (row->opener && i + 1 == sheet->columns.count));
	}
}

/* Where the column of binaries begins. */
static int binary_column(const struct ui *ui)
{
	return ui->width - (ui->width / 5 < WIDEST_BINARY ? ui->width / 5 : WIDEST_BINARY);
}

static void paint_name(const struct ui *ui, struct pen *pen, const struct list_row *row)
{
	static const char inlined[] = " (inlined)";
	const struct sheet_line *line = row->line;
	int end = binary_column(ui), depth = GAP * (int)line->depth;

	/* A deep tree gives up its binaries, and then its depth. */
	if (!line->binary || end - pen->x - depth < NARROWEST_NAME)
		end = ui->width + GAP;
	if (depth > pen_room(pen) - NARROWEST_NAME)
		depth = pen_room(pen) - NARROWEST_NAME;
	pen_fill(pen, TONE_PLAIN, pen->x + depth);
	if (row->opener)
		pen_printf(pen, TONE_QUIET, "%c ", row->opener);
	(row->sheet->of_functions ? pen_name : pen_fitted)(
		pen, TONE_PLAIN, line->name,
		end - GAP - pen->x - (line->is_inlined ? (int)strlen(inlined) : 0));
	pen_text(pen, TONE_QUIET, line->is_inlined ? inlined : "");
	pen_fill(pen, TONE_PLAIN, end);
	if (line->binary)
		pen_fitted(pen, TONE_QUIET, line->binary, pen_room(pen));
}

void list_paint_row(struct ui *ui, struct pen *pen, const struct list_row *row)
{
	pen_fill(pen, TONE_PLAIN, row->indent);
	if (row->line || row->has_titles)
		list_paint_cells(ui, pen, row);
	if (row->line) {
		paint_name(ui, pen, row);
		return;
	}
	pen_fill(pen, TONE_PLAIN, pen->x + (row->opener ? GAP : 0));
	pen_fitted(pen, row->style, row->text, pen_room(pen));
}

void list_draw_titles(struct ui *ui, const struct sheet *sheet, const char *title, char opener)
{
	struct pen pen = ui_pen(ui, ui->top);

	list_paint_row(ui, &pen,
		       &(struct list_row){ .sheet = sheet,
					   .text = title,
					   .style = MARK_BOLD,
					   .opener = opener,
					   .has_titles = true });
	if (sheet->of_functions && pen.x < binary_column(ui) - GAP) {
		pen_fill(&pen, TONE_PLAIN, binary_column(ui));
		pen_text(&pen, MARK_BOLD, "Binary");
	}
}

static void settle(const struct ui *ui, struct list_cursor *cursor, size_t height)
{
	size_t count = ui->rows.count;

	if (cursor->at >= count || ui->rows.at[cursor->at].id != cursor->id) {
		for (cursor->at = 0;
		     cursor->at < count && ui->rows.at[cursor->at].id != cursor->id;)
			cursor->at++;
		cursor->at = cursor->at < count ? cursor->at : 0;
	}
	if (cursor->top + height > count)
		cursor->top = count > height ? count - height : 0;
	if (cursor->at < cursor->top)
		cursor->top = cursor->at;
	if (cursor->at >= cursor->top + height)
		cursor->top = cursor->at - height + 1;
}

const struct list_row *list_draw(struct ui *ui, struct list_cursor *cursor, int top,
				 row_painter *paint)
{
	ui->list_top = top;
	if (!ui->rows.count || top >= ui->bottom)
		return NULL;
	settle(ui, cursor, (size_t)(ui->bottom - top));
	for (size_t i = cursor->top; i < ui->rows.count && top < ui->bottom; i++) {
		struct pen pen = ui_pen(ui, top++);

		pen.marks = i == cursor->at ? MARK_REVERSE : 0;
		paint(ui, &pen, &ui->rows.at[i]);
		pen_fill(&pen, TONE_PLAIN, pen.end);
	}
	const struct list_row *row = &ui->rows.at[cursor->at];

	ui->pointed = row->line;
	if (row->sheet && row->sheet->command)
		ui->offered[0] = row->sheet;
	return row;
}

void list_move(const struct ui *ui, struct list_cursor *cursor, size_t to)
{
	cursor->at = to < ui->rows.count ? to : ui->rows.count - 1;
	cursor->id = ui->rows.at[cursor->at].id;
}

static enum list_outcome take_click(const struct ui *ui, struct list_cursor *cursor, int y)
{
	size_t row = cursor->top + (size_t)(y - ui->list_top), before = cursor->at;

	if (y < ui->list_top || y >= ui->bottom || row >= ui->rows.count)
		return LIST_IGNORED;
	list_move(ui, cursor, row);
	return row == before ? LIST_CHOSEN : LIST_MOVED;
}

enum list_outcome list_take(struct ui *ui, struct list_cursor *cursor, struct input input)
{
	size_t page = ui->bottom > ui->list_top + 1 ? (size_t)(ui->bottom - ui->list_top - 1) : 1;
	size_t at = cursor->at;

	if (!ui->rows.count || at >= ui->rows.count)
		return LIST_IGNORED;
	switch (input.key) {
	case PRESS_BUTTON:
		return take_click(ui, cursor, input.y);
	case PRESS_ENTER:
		list_move(ui, cursor, at);
		return LIST_CHOSEN;
	case PRESS_UP:
		at -= at > 0;
		break;
	case PRESS_DOWN:
		at++;
		break;
	case PRESS_PAGE_UP:
		at -= at < page ? at : page;
		cursor->top -= cursor->top < page ? cursor->top : page;
		break;
	case PRESS_PAGE_DOWN:
	case ' ':
		at += page;
		cursor->top += page;
		break;
	case PRESS_HOME:
		at = 0;
		break;
	case PRESS_END:
		at = SIZE_MAX;
		break;
	default:
		return LIST_IGNORED;
	}
	list_move(ui, cursor, at);
	return LIST_MOVED;
}
