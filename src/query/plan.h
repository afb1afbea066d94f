/* A query with its text parsed. It does not depend on an index. */
#pragma once

#include "base/arena.h"
#include "base/crew.h"
#include "base/parse.h"
#include "base/vec.h"
#include "query/model/view.h"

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

struct plan {
	struct pidx_query query;
	struct jobs jobs;
	const struct view *view;
	spans pids, tids, cpus;
	VEC(struct time_window) windows;
	VEC(struct ip_range) ips;
	const struct where_node *where; /* NULL if not given */
	const char *profiled;		/* --dso, in a view of one binary */
	const char *key_list;		/* as typed, or the view's own; NULL for none */
	enum pidx_key keys[PIDX_KEYS];	/* once that is bound: those that have fast paths */
	size_t key_count;
	bool has_key[PIDX_KEYS];
	struct graph_spec graph;
	double narrowest;	 /* of a flame graph, whose threshold may be lower */
	regex_t *focus, *ignore; /* NULL if not given */
	regex_t *show, *hide;	 /* the same */
	unsigned modes;		 /* a bit for each of perf's cpumodes; 0 for all */
	uint64_t time_quantum;
	bool is_measured; /* the rows are all intervals, and no sample of them */
	bool compares;	  /* set once the index is known */
	struct arena arena;
};

extern const char *const filter_options[PIDX_FILTERS];

/* `plan` starts as zeroes. It borrows the query's strings. Its view then only sums: see views.h. */
MUST struct pidx_error *plan_parse(struct plan *plan, const struct pidx_query *query,
				   struct jobs jobs);
MUST struct pidx_error *plan_add_key(struct plan *plan, enum pidx_key key);
void plan_deinit(struct plan *plan);
MUST struct pidx_error *plan_parse_times(struct plan *plan, const char *text);
/* The times that a window selects in a recording. `first` is above `last` if there are none. */
struct span time_window_span(const struct time_window *window, struct span recording);
/* Of the first pattern of a list. A comma ends it, unless within brackets or before a space, as in
 * C++ names. */
const char *pattern_end(const char *list);
/* An error quotes `typed`. */
MUST struct pidx_error *pattern_compile(const char *pattern, const char *typed, regex_t **out);
void pattern_free(regex_t *pattern);
/* Whether a list with commas holds a name, which may have commas of its own. */
bool list_holds(const char *list, struct bytes name);

static inline bool spans_hold(const spans *all, uint64_t value)
{
	vec_each(span, all)
		if (value >= span->first && value <= span->last)
			return true;
	return false;
}

static inline void span_widen(struct span *span, struct span more)
{
	span->first = more.first < span->first ? more.first : span->first;
	span->last = more.last > span->last ? more.last : span->last;
}

static inline uint64_t plan_weigh(const struct plan *plan, struct pidx_weight weight)
{
	return plan->query.weigh_samples ? weight.samples : weight.period;
}

/* For each piece of a long loop: fails if the query has been cancelled. */
static inline MUST struct pidx_error *plan_may_go_on(const struct plan *plan)
{
	return plan->query.is_cancelled && plan->query.is_cancelled(plan->query.cancel_context)
		       ? error_of(PIDX_CANCELLED, "the query was cancelled")
		       : NULL;
}

static inline bool plan_groups_events(const struct plan *plan)
{
	return plan->query.group || plan->query.ratio;
}

static inline bool plan_arranges(const struct plan *plan)
{
	return plan->query.view == PIDX_VIEW_TABLE && (plan->query.search || plan->query.order_by);
}

static inline bool plan_goes_by_thread(const struct plan *plan)
{
	return plan->has_key[PIDX_KEY_PID] || plan->has_key[PIDX_KEY_TID];
}

static inline bool plan_names_threads(const struct plan *plan)
{
	return (plan->query.exact_names || (plan_arranges(plan) && plan->query.search)) &&
	       !plan->has_key[PIDX_KEY_COMM] && plan_goes_by_thread(plan);
}

/* A later pass looks for the samples of the rows that are shown. */
static inline bool plan_marks_rows(const struct plan *plan)
{
	return plan->view->marks_rows || plan->query.stats || plan->query.weight ||
	       plan_groups_events(plan);
}
