/* A query with its text parsed. It does not depend on an index. */
#pragma once

#include "base/parse.h"
#include "base/vec.h"

#include <pidx/query.h>
#include <regex.h>

/* Both ends belong to it. */
struct span {
	uint64_t first, last;
};

typedef VEC(struct span) spans;

struct time_bound {
	enum {
		TIME_OPEN,
		TIME_ABSOLUTE,
		TIME_FROM_START,
		TIME_SHARE
	} kind;
	uint64_t nanoseconds;
	double share;
};

struct time_window {
	struct time_bound from, to;
};

struct ip_range {
	struct bytes dso; /* empty for a run-time address */
	struct span addresses;
};

struct graph_spec {
	enum pidx_graph_mode mode;
	enum pidx_graph_value value;
	double threshold;
	uint64_t print_limit; /* of branches under one branch; 0 for all */
	enum graph_key {
		BY_FUNCTION,
		BY_ADDRESS,
		BY_LINE,
		BY_SITE
	} key;
	bool hidden; /* rows only */
	bool root_first;
};

struct plan {
	struct pidx_query query;
	spans pids, tids, cpus;
	VEC(struct time_window) windows;
	VEC(struct ip_range) ips;
	enum pidx_key keys[PIDX_KEYS];
	size_t key_count;
	bool has_key[PIDX_KEYS];
	struct graph_spec graph;
	regex_t *focus, *ignore; /* NULL if not given */
	regex_t *show, *hide;	 /* the same */
	unsigned modes;		 /* a bit for each of perf's cpumodes; 0 for all */
	uint64_t time_quantum;
	bool compares; /* set once the index is known */
};

extern const char *const filter_options[PIDX_FILTERS];

/* `plan` starts as zeroes. It borrows the query's strings. */
MUST struct pidx_error *plan_parse(struct plan *plan, const struct pidx_query *query);
void plan_deinit(struct plan *plan);
MUST struct pidx_error *plan_parse_times(struct plan *plan, const char *text);
/* The times that a window selects in a recording. `first` is above `last` if there are none. */
struct span time_window_span(const struct time_window *window, struct span recording);
/* Of the first pattern of a list. A comma ends it, unless within brackets or before a space, as in
 * C++ names. */
const char *pattern_end(const char *list);
const char *plan_view_option(const struct plan *plan);
/* Whether a list with commas holds a name, which may have commas of its own. */
bool list_holds(const char *list, struct bytes name);

static inline bool spans_hold(const spans *all, uint64_t value)
{
	vec_each(span, all)
		if (value >= span->first && value <= span->last)
			return true;
	return false;
}

static inline uint64_t plan_weigh(const struct plan *plan, struct pidx_weight weight)
{
	return plan->query.weigh_samples ? weight.samples : weight.period;
}

/* Its rows are the callers or the callees of a function. */
static inline bool plan_has_neighbours(const struct plan *plan)
{
	return plan->query.view == PIDX_VIEW_CALLERS || plan->query.view == PIDX_VIEW_CALLEES;
}
