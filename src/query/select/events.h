/* Choosing events by name. */
#pragma once

#include "index/reader.h"

/* Sets a flag for each event. A name may leave out modifiers and terms. NULL selects all. */
void events_select(const struct pidx_index *index, const char *list, bool *selected);
/* Whether they are one event, perhaps on the two PMUs of a hybrid CPU. */
bool events_are_one(const struct pidx_index *index, size_t first, size_t second);
/* Whether a list holds the name, with or without its PMU and modifiers. */
bool event_is_called(const char *name, const char *list);
