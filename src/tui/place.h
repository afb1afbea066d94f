/* Where the user is: all that going back restores. */
#pragma once

#include "explore/panels.h"

enum tab {
	TAB_FUNCTIONS,
	TAB_FLAME,
	TAB_TIMELINE,
	TAB_CALLS,
	TAB_SOURCE,
	TAB_WAKERS,
	TAB_HEALTH,
	TABS
};

enum {
	MOST_EXTRAS = 32
};

/* A cursor stays on its line when the lines change. Zeroes put it on the first. */
struct list_cursor {
	uint64_t id;
	size_t at, top;
};

/* Zeroes make the first screen. It borrows its strings. */
struct place {
	struct explore_state state;
	struct parameter
		extras[MOST_EXTRAS]; /* options of pquery that the state has no member for */
	size_t extra_count;
	enum tab tab;
	struct list_cursor cursors[TABS];
	bool shows_instructions;
};

/* Takes an option of pquery, as its command line would. `value` is NULL if none was given. */
MUST struct pidx_error *place_take(struct place *place, struct arena *arena,
				   const struct option_entry *entry, const char *value);
/* Removes the extras of that name, and says whether there were any. */
bool place_drop(struct place *place, const char *name);
/* Makes the samples the rows again. */
void place_drop_modes(struct place *place);
/* Whether one of the extras chooses the rows. */
bool place_has_other_mode(const struct place *place);
/* Appends what is selected, escaped, such as "pid 7, where ret < 0". */
void place_describe(const struct place *place, struct text *out);
bool place_is_of_waits(const struct place *place);
