#include "causes/cause_rows.h"

#include "causes/critical_path.h"
#include "causes/wakers.h"

static const char *option_of(const struct pidx_query *query)
{
	return query->critical_path ? "--critical-path" : "--wakers";
}

/* NULL for the view's own. Two runs have no tids in common. */
static const char *default_keys(const struct pidx_query *query, bool compares)
{
	if (query->critical_path && query->view == PIDX_VIEW_TIMELINE)
		return "blocker,blocker_tid";
	if (query->view != PIDX_VIEW_TABLE || query->children)
		return NULL;
	if (!query->critical_path)
		return "comm,state,waker";
	return compares ? "blocker,state" : "blocker,blocker_tid,state";
}

struct pidx_error *causes_choose(struct pidx_query *query, bool compares)
{
	const char *const *filters = query->filters;

	if (query->rows == PIDX_ROWS_SAMPLES)
		query->rows = query->critical_path ? PIDX_ROWS_WALL : PIDX_ROWS_OFF_CPU;
	if (query->rows != PIDX_ROWS_WALL && query->rows != PIDX_ROWS_OFF_CPU)
		return error_usage("%s goes with --wall or --off-cpu, and with no other rows",
				   option_of(query));
	if (!query->sort)
		query->sort = default_keys(query, compares);
	/* All rows are of one thread, so a filter of threads can only mean which. */
	if (query->critical_path && !*query->critical_path)
		query->critical_path = filters[PIDX_FILTER_TID]	   ? filters[PIDX_FILTER_TID]
				       : filters[PIDX_FILTER_PID]  ? filters[PIDX_FILTER_PID]
				       : filters[PIDX_FILTER_COMM] ? filters[PIDX_FILTER_COMM]
								   : "";
	return NULL;
}

/* A critical path can still follow forks and exits without wakings. */
static struct pidx_error *check_evidence(struct timelines *timelines,
					 const struct pidx_query *query)
{
	struct pidx_index *wall = timelines->wall;
	bool has_wakings = timelines->summary.flags & WAITS_HAVE_WAKINGS;

	if (!has_wakings && query->wakers)
		return error_new(
			"%s: --wakers needs the wakings: record with perf record -g -e sched:sched_waking too, or with pidx record --wall",
			wall->path);
	TRY(wait_summary_note(&timelines->summary, query->rows == PIDX_ROWS_OFF_CPU, &wall->arena,
			      &wall->note));
	if (has_wakings)
		return NULL;
	return arena_printf(
		&wall->arena, &wall->note,
		"%s%sonly forks and exits are followed without perf record -e sched:sched_waking",
		wall->note, *wall->note ? "; " : "");
}

struct pidx_error *causes_open(struct pidx_index *stored, const struct pidx_query *query,
			       struct jobs jobs, struct pidx_index **out)
{
	SCOPED(timelines_deinit) struct timelines timelines = { 0 };

	*out = NULL;
	TRY(timelines_open(&timelines, stored, option_of(query), jobs));
	TRY(check_evidence(&timelines, query));
	return (query->critical_path ? critical_path_open : wakers_open)(&timelines, query, out);
}
