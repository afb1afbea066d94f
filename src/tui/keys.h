/* The keys that work in every tab, and the help on all keys. */
#pragma once

#include "tui/ui.h"

/* False if it is none of them. */
bool keys_take(struct ui *ui, int key);

extern const struct panel_kind help_panel;
