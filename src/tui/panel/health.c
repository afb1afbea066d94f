/* What the recording lacks, and what mends it. */
#include "tui/panel/panels.h"

static void draw(struct ui *ui)
{
	const struct sheet *sheet = NULL;

	ui_check(ui, asker_want(&ui->asker, &(vec_parameter){ 0 }, &sheet));
	if (!ui_show(ui, sheet))
		return;
	vec_each(line, &sheet->lines) {
		if (line->command)
			list_add_command(ui, line->command);
		else
			list_add_text(ui, line->name, line->tone);
	}
	list_draw(ui, tab_cursor(ui), ui->top, list_paint_row);
}

static bool take(struct ui *ui, struct input input)
{
	return list_take(ui, tab_cursor(ui), input) != LIST_IGNORED;
}

const struct panel_kind health_panel = { "Health", "", draw, take };
