/* The tabs, and the lists that lie over them. */
#pragma once

#include "tui/list.h"

extern const struct panel_kind functions_panel, flame_panel, timeline_panel, calls_panel,
	source_panel, wakers_panel, health_panel, picker_panel;

/* `subject` is a field for OVERLAY_VALUES, and a member of the state for OVERLAY_MENU. */
void picker_open(struct ui *ui, enum overlay kind, const char *subject);

static inline struct list_cursor *tab_cursor(struct ui *ui)
{
	return &ui->place.cursors[ui->place.tab];
}
