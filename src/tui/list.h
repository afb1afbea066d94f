/* The rows of a panel as a list with a cursor. */
#pragma once

#include "tui/ui.h"

enum list_outcome {
	LIST_IGNORED,
	LIST_MOVED,
	LIST_CHOSEN /* by Enter, or by a click on the row of the cursor */
};

typedef void row_painter(struct ui *ui, struct pen *pen, const struct list_row *row);

void list_add(struct ui *ui, struct list_row row);
/* A row for each line that it takes on the screen. */
void list_add_text(struct ui *ui, const char *text, unsigned style);
void list_add_command(struct ui *ui, const char *command);
/* Says how many lines the sheet lacks, if any. */
void list_add_rest(struct ui *ui, const struct sheet *sheet, int indent, const char *advice);
/* From the screen's row `top` to the end of the panel. Returns the row of the cursor, or NULL. */
const struct list_row *list_draw(struct ui *ui, struct list_cursor *cursor, int top,
				 row_painter *paint);
/* Figures, a name and its binary. */
row_painter list_paint_row;
/* The figures alone. */
row_painter list_paint_cells;
/* The titles of a sheet's columns, as the panel's first row. */
void list_draw_titles(struct ui *ui, const struct sheet *sheet, const char *title, char opener);
void list_move(const struct ui *ui, struct list_cursor *cursor, size_t to);
enum list_outcome list_take(struct ui *ui, struct list_cursor *cursor, struct input input);
