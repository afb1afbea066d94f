/* What each panel of an explorer asks, in a given state. */
#pragma once

#include "explore/ask.h"

/*
 * Each is NULL or empty by default. One that is named after an option of pquery is its value, and
 * any text turns a flag on. The page has the same names in its URL.
 */
// clang-format off
#define EXPLORE_STATE(X) \
	X(mode) /* "latency", "off-cpu", "wall", "critical-path" or "syscalls" */ \
	X(wakers) /* stacks go on with those of their wakers */ \
	X(event) \
	X(comm) \
	X(pid) \
	X(tid) \
	X(time) \
	X(where) \
	X(weight) \
	X(ratio) \
	X(show) \
	X(hide) \
	X(field) /* that lanes go by, and whose `value` is selected if there is one */ \
	X(value) \
	X(diff) /* "share", or any other text to compare by weight */ \
	X(merge) /* --merge-recursive */ \
	X(inlined) /* "all" or "none" */ \
	X(inverted) \
	X(zoom) \
	X(search) \
	X(order) /* of the functions, as --order-by takes it */ \
	X(fn) /* the chosen function, by its exact name */ \
	X(window) /* the time that the timeline shows, as --time takes it */ \
	X(buckets) /* of the timeline */ \
	X(quantum) /* in place of that, the length of one */ \
	X(lanes) /* a list of the threads that the timeline has given */ \
	X(pick) /* the field whose values a picker lists */ \
	X(find) /* what is searched for among those */
// clang-format on

struct explore_state {
#define MEMBER(name) const char *name;
	EXPLORE_STATE(MEMBER)
#undef MEMBER
};

enum panel {
	PANEL_FLAME,
	PANEL_TIMELINE, /* its rows are the lanes, over all of the window */
	PANEL_SHARES,	/* rows by the same key, within the selected time */
	PANEL_STATES,	/* with `lanes`, in the modes of waits: a timeline by tid and state */
	PANEL_FUNCTIONS,
	PANEL_CALLERS, /* this and the next two need `fn` */
	PANEL_CALLEES,
	PANEL_SOURCE,
	PANEL_WAKERS, /* in the modes of waits: who ended those that are selected */
	PANEL_VALUES, /* with `pick` */
	PANEL_FIELDS,
	PANELS
};

/* Zeroes make it. It borrows from the state. */
struct question {
	vec_parameter parameters; /* for explore_ask; empty if the panel has nothing to show */
	struct arena arena;
};

extern const char *const panel_names[PANELS];

/* The member of that name, or NULL. */
const char **explore_state_member(struct explore_state *state, const char *name);
/* Runs no query. */
MUST struct pidx_error *panel_question(const struct explore_source *source,
				       const struct explore_state *state, enum panel panel,
				       struct question *out);
void question_deinit(struct question *question);
