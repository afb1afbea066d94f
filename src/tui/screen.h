/* The whole screen: the tabs and the selection above the panel, and its command below. */
#pragma once

#include "tui/ui.h"

/* A round of the asker. Nothing shows before paint_show. */
void screen_draw(struct ui *ui);
void screen_take(struct ui *ui, struct input input);
