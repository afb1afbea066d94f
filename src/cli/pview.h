/* The part of pview that runs in a terminal. */
#pragma once

#include "tui/place.h"

/* Makes the first screen from the options, and ends the program if they do not suit a terminal. */
void tui_prepare(struct request *request, struct place *first);
/* Ends the program on an error, and by a signal that asks for that. */
void tui_show(const struct explore_source *source, const struct place *first);
