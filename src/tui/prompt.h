/* A line of text that the user types. */
#pragma once

#include "tui/ui.h"

/* The text is for that member of the state, or for "find" in a picker; with NULL it is an option.
 */
void prompt_open(struct ui *ui, const char *title, const char *member);
void prompt_draw(struct ui *ui, int y);
void prompt_take(struct ui *ui, int key);
