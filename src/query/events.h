/* Choosing events by name. */
#pragma once

#include "index/reader.h"

/* Sets a flag for each event. A name may leave out modifiers and terms. NULL selects all. */
void events_select(const struct pidx_index *index, const char *list, bool *selected);
/* Whether they are one event, perhaps on the two PMUs of a hybrid CPU. */
bool events_are_one(const struct pidx_index *index, size_t first, size_t second);
