/* The flame graph, from the top down, with a cursor on one frame. */
#include "tui/panel/panels.h"

struct cells {
	int first, end;
};

static struct cells cells_of(const struct ui *ui, const struct sheet_line *frame)
{
	double scale = ui->width / (double)ui->sheet->lines.at[0].breadth;

	return (struct cells){ (int)((double)frame->start * scale + 0.5),
			       (int)((double)(frame->start + frame->breadth) * scale + 0.5) };
}

static void draw_frame(struct ui *ui, const struct sheet_line *frame, int y)
{
	struct cells cells = cells_of(ui, frame);
	struct pen pen = ui_pen(ui, y);
	unsigned style = frame->tone;

	if (frame == ui->pointed) {
		cells.first = cells.first < ui->width ? cells.first : ui->width - 1;
		cells.end = cells.end > cells.first ? cells.end : cells.first + 1;
		pen.marks = MARK_REVERSE | MARK_BOLD;
	}
	if (cells.end == cells.first)
		return;
	pen.x = cells.first;
	pen.end = cells.end;
	pen_text(&pen, style, ui->terminal.has_utf8 ? "▏" : "|");
	/* Of a name with its middle left out, little would remain. */
	if (pen_room(&pen) > 10)
		pen_name(&pen, style, frame->name, pen_room(&pen));
	else
		pen_text(&pen, style, frame->brief_name);
	/* Without colour, only this shows where a frame ends. */
	while (!ui->terminal.has_colour && pen_room(&pen))
		pen_text(&pen, style, "_");
	pen_fill(&pen, style, pen.end);
}

static void describe_frame(struct ui *ui, const struct sheet_line *frame)
{
	const char *binary =
		ui_brief(ui, "%s%s%s", frame->is_inlined ? " (inlined)" : "",
			 frame->binary ? "  " : "", frame->binary ? frame->binary : "");
	struct pen pen = ui_pen(ui, ui->top);
	int spared = (int)text_columns(binary);

	pen_printf(&pen, TONE_PLAIN, "%s  ", frame->cells[0]);
	spared = spared < pen_room(&pen) / 3 ? spared : pen_room(&pen) / 3;
	pen_name(&pen, MARK_BOLD, frame->name, pen_room(&pen) - spared);
	pen_fitted(&pen, TONE_QUIET, binary, pen_room(&pen));
}

static void draw(struct ui *ui)
{
	const struct amendment estimate[] = { { .name = "estimate" }, { 0 } };
	struct list_cursor *cursor = tab_cursor(ui);

	if (!ui_show(ui, ui_ask_twice(ui, PANEL_FLAME, estimate, NULL)))
		return;
	const struct sheet *sheet = ui->sheet;
	const struct sheet_line *frame = sheet_find(sheet, cursor->id);
	size_t height = (size_t)(ui->bottom - ui->top - 1);

	ui->pointed = frame = frame ? frame : sheet->lines.at;
	/* Some of its callees stay in sight. */
	if (frame->depth + height / 3 >= cursor->top + height)
		cursor->top = frame->depth + height / 3 + 1 - height;
	if (frame->depth < cursor->top)
		cursor->top = frame->depth;
	ui->list_top = ui->top + 1;
	vec_each(line, &sheet->lines)
		if (line != frame && line->depth - cursor->top < height)
			draw_frame(ui, line, ui->list_top + (int)(line->depth - cursor->top));
	draw_frame(ui, frame, ui->list_top + (int)(frame->depth - cursor->top));
	describe_frame(ui, frame);
}

static const struct sheet_line *caller_of(const struct sheet_line *frame)
{
	const struct sheet_line *above = frame;

	while (frame->depth && above->depth >= frame->depth)
		above--;
	return above;
}

static const struct sheet_line *widest_callee(const struct sheet *sheet,
					      const struct sheet_line *frame)
{
	const struct sheet_line *end = sheet->lines.at + sheet->lines.count, *widest = frame;

	for (const struct sheet_line *line = frame + 1; line < end && line->depth > frame->depth;
	     line++)
		if (line->depth == frame->depth + 1 &&
		    (widest == frame || line->breadth > widest->breadth))
			widest = line;
	return widest;
}

/* The next that is drawn, or if there is none the next of all. */
static const struct sheet_line *beside(const struct ui *ui, const struct sheet_line *frame, int way)
{
	const struct sheet_line *lines = ui->sheet->lines.at, *narrow = frame;

	for (ptrdiff_t i = frame - lines + way; i >= 0 && (size_t)i < ui->sheet->lines.count;
	     i += way) {
		struct cells cells = cells_of(ui, &lines[i]);

		if (lines[i].depth == frame->depth && cells.end > cells.first)
			return &lines[i];
		if (lines[i].depth == frame->depth && narrow == frame)
			narrow = &lines[i];
	}
	return narrow;
}

static const struct sheet_line *next_match(const struct sheet *sheet,
					   const struct sheet_line *frame)
{
	for (size_t i = 1; i <= sheet->lines.count; i++) {
		const struct sheet_line *line =
			&sheet->lines
				 .at[((size_t)(frame - sheet->lines.at) + i) % sheet->lines.count];

		if (line->tone == TONE_OF_MATCH)
			return line;
	}
	return frame;
}

static const struct sheet_line *frame_at(struct ui *ui, struct input input)
{
	if (input.y < ui->list_top || input.y >= ui->bottom)
		return NULL;
	vec_each(line, &ui->sheet->lines)
		if (line->depth == tab_cursor(ui)->top + (size_t)(input.y - ui->list_top) &&
		    cells_of(ui, line).first <= input.x && input.x < cells_of(ui, line).end)
			return line;
	return NULL;
}

static void zoom_to(struct ui *ui, const struct sheet_line *frame)
{
	SCOPED_VEC(const char *) steps = { 0 };
	SCOPED_TEXT zoom = { 0 };

	for (; frame->depth; frame = caller_of(frame))
		ui_check(ui, vec_push(&steps, frame->zoom_step));
	while (steps.count--)
		text_printf(&zoom, "%s%s", steps.at[steps.count], steps.count ? ";" : "");
	if (ui_check(ui, text_check(&zoom)))
		ui_set(ui, "zoom", text_string(&zoom));
}

static const struct sheet_line *moved(struct ui *ui, struct input input)
{
	const struct sheet_line *frame = ui->pointed;

	switch (input.key) {
	case PRESS_UP:
		return caller_of(frame);
	case PRESS_DOWN:
		return widest_callee(ui->sheet, frame);
	case PRESS_LEFT:
	case PRESS_RIGHT:
		return beside(ui, frame, input.key == PRESS_LEFT ? -1 : 1);
	case PRESS_HOME:
		return ui->sheet->lines.at;
	case PRESS_END:
		while (widest_callee(ui->sheet, frame) != frame)
			frame = widest_callee(ui->sheet, frame);
		return frame;
	case 'n':
		return next_match(ui->sheet, frame);
	case PRESS_BUTTON:
		return frame_at(ui, input);
	default:
		return NULL;
	}
}

static bool take(struct ui *ui, struct input input)
{
	if (input.key == 'i') {
		ui_set(ui, "inverted", ui->place.state.inverted ? NULL : "on");
		return true;
	}
	if (!ui->pointed)
		return false;
	const struct sheet_line *frame = moved(ui, input);

	if (input.key == PRESS_ENTER || input.key == '+' ||
	    (input.key == PRESS_BUTTON && frame == ui->pointed))
		zoom_to(ui, ui->pointed);
	else if (input.key == '-')
		ui_set(ui, "zoom", NULL);
	else if (frame)
		tab_cursor(ui)->id = frame->id;
	else
		return false;
	return true;
}

const struct panel_kind flame_panel = {
	"Flame", "Enter zoom  - zoom out  i invert  o calls  a source  / search  n next", draw, take
};
