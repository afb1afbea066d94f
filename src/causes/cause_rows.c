#include "causes/cause_rows.h"

#include "causes/blockers.h"
#include "causes/first_thread.h"
#include "causes/joined_stacks.h"
#include "causes/sweep.h"
#include "waits/sources.h"
#include "waits/summary.h"
#include "waits/timelines.h"
#include "waits/wait_rows.h"

enum {
	CAUSE_BLOCKER = WAIT_FIELD_COLUMNS,
	CAUSE_BLOCKER_PID,
	CAUSE_BLOCKER_TID,
	CAUSE_COLUMNS
};

struct row_maker {
	const struct pidx_query *query;
	struct pidx_index *wall;
	struct timelines timelines;
	joined_stacks stacks;
	struct wait_rows waits;
	struct row_writer writer;
	const char *advice;
};

static void row_maker_deinit(struct row_maker *maker)
{
	pidx_index_close(maker->wall);
	timelines_deinit(&maker->timelines);
	dict_deinit(&maker->stacks);
	wait_rows_deinit(&maker->waits);
	row_writer_deinit(&maker->writer);
	rows_destroy(&maker->writer.rows);
}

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

static struct pidx_error *join_own_stack(struct row_maker *maker, uint32_t outer,
					 const struct interval *interval, uint32_t *out)
{
	uint32_t name = outer == NO_STACK ? 0 : maker->wall->tables.threads[interval->thread].comm;

	return joined_stacks_add(&maker->stacks,
				 (struct stack_piece){ outer, name, interval->stack }, out);
}

static struct pidx_error *join_waker(struct row_maker *maker, const struct interval *wait,
				     struct source_row *row)
{
	struct stack_piece piece = { row->stack,
				     wait->waker_kind == WAKER_UNKNOWN ? NAME_OF_UNKNOWN
				     : wait->waker_kind == WAKER_INTERRUPT
					     ? NAME_OF_INTERRUPT
					     : maker->wall->tables.threads[wait->waker_thread].comm,
				     wait->waker_has_stack ? wait->waker_stack : NO_STACK };

	row->mapping = wait->waker_mapping;
	return joined_stacks_add(&maker->stacks, piece, &row->stack);
}

static struct pidx_error *name_blocker(struct row_maker *maker, uint32_t number, uint64_t *values,
				       struct source_row *row)
{
	const struct index_thread *thread = &maker->wall->tables.threads[number];

	row->has |= 1 << CAUSE_BLOCKER | 1 << CAUSE_BLOCKER_PID | 1 << CAUSE_BLOCKER_TID;
	values[CAUSE_BLOCKER_PID] = (uint64_t)(int64_t)thread->pid;
	values[CAUSE_BLOCKER_TID] = (uint64_t)(int64_t)thread->tid;
	return wait_rows_name_thread(&maker->waits, number, index_string(maker->wall, thread->comm),
				     &values[CAUSE_BLOCKER]);
}

/* A row of the thread `owner`, whose stack is `outer` and then that of the interval. */
static struct pidx_error *add_row(struct row_maker *maker, const struct interval *interval,
				  uint32_t owner, uint32_t outer)
{
	const struct index_thread *threads = maker->wall->tables.threads,
				  *waker = &threads[interval->waker_thread];
	uint64_t values[CAUSE_COLUMNS];
	struct source_row row;

	if (maker->query->rows == PIDX_ROWS_OFF_CPU && !interval->is_off_cpu)
		return NULL;
	TRY(wait_row_make(
		&maker->waits, interval,
		(struct named_thread){ waker->tid, index_string(maker->wall, waker->comm) }, values,
		&row));
	row.thread = owner;
	row.pid = threads[owner].pid;
	TRY(join_own_stack(maker, outer, interval, &row.stack));
	if (maker->query->wakers && interval->waker_kind != WAKER_NONE)
		TRY(join_waker(maker, interval, &row));
	if (maker->query->critical_path)
		TRY(name_blocker(maker, interval->thread, values, &row));
	return row_writer_add(&maker->writer, &row);
}

static struct pidx_error *add_all_threads(struct row_maker *maker)
{
	vec_each(interval, &maker->timelines.intervals)
		TRY(add_row(maker, interval, interval->thread, NO_STACK));
	return NULL;
}

static struct pidx_error *advise(struct row_maker *maker, const struct thread_timeline *timeline)
{
	const struct interval *last =
		&maker->timelines.intervals.at[timeline->first + timeline->count - 1];

	return arena_printf(
		&maker->wall->arena, &maker->advice,
		"The lifetime of %s (tid %d), by the thread at the end of each chain of waits\n"
		"See what one did with --where 'blocker_tid == TID' and --folded or --flamegraph",
		index_string(maker->wall, maker->wall->tables.threads[last->thread].comm),
		timeline->tid);
}

static struct pidx_error *add_critical_path(struct row_maker *maker)
{
	static const struct row_field fields[] = {
		{ "blocker", CODING_STRING, CAUSE_BLOCKER },
		{ "blocker_pid", CODING_SIGNED, CAUSE_BLOCKER_PID },
		{ "blocker_tid", CODING_SIGNED, CAUSE_BLOCKER_TID }
	};
	const struct interval *intervals = maker->timelines.intervals.at;
	SCOPED(critical_path_deinit) struct critical_path path = { 0 };
	SCOPED(vec_deinit) vec_u32 blockers = { 0 }, hop_stacks = { 0 };
	uint32_t timeline;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		TRY(rows_add_field(maker->writer.rows, fields[i]));
	TRY(first_thread_find(maker->wall, &maker->timelines, maker->query->critical_path,
			      &timeline));
	TRY(advise(maker, &maker->timelines.threads.at[timeline]));
	TRY(blockers_find(&maker->timelines, &blockers));
	TRY(critical_path_add(&path, &maker->timelines, blockers.at, timeline));
	TRY(vec_resize(&hop_stacks, path.hops.count));
	vec_each(hop, &path.hops)
		TRY(join_own_stack(maker,
				   hop->outer == NO_HOP ? NO_STACK : hop_stacks.at[hop->outer],
				   &intervals[hop->wait], &hop_stacks.at[hop - path.hops.at]));
	vec_each(segment, &path.segments) {
		struct interval part = intervals[segment->interval];

		part.start = segment->start;
		part.end = segment->end;
		TRY(add_row(maker, &part, intervals[segment->own].thread,
			    segment->hop == NO_HOP ? NO_STACK : hop_stacks.at[segment->hop]));
	}
	return NULL;
}

/* A critical path can still follow forks and exits without wakings. */
static struct pidx_error *check_evidence(struct row_maker *maker, struct pidx_index *stored)
{
	const struct pidx_query *query = maker->query;
	struct wait_summary summary;
	const char *note;
	bool found;

	TRY(wait_summary_read(stored, &found, &summary));
	if (!(summary.flags & WAITS_HAVE_WAKINGS) && query->wakers)
		return error_new(
			"%s: --wakers needs the wakings: record with perf record -g -e sched:sched_waking too, or with pidx record --wall",
			stored->path);
	TRY(wait_summary_note(&summary, query->rows == PIDX_ROWS_OFF_CPU, &maker->wall->arena,
			      &note));
	if (*note)
		TRY(rows_note(maker->writer.rows, "%s", note));
	if (summary.flags & WAITS_HAVE_WAKINGS)
		return NULL;
	return rows_note(
		maker->writer.rows,
		"only forks and exits are followed without perf record -e sched:sched_waking");
}

struct pidx_error *causes_open(struct pidx_index *stored, const struct pidx_query *query,
			       struct pidx_index **out)
{
	SCOPED(row_maker_deinit) struct row_maker maker = { .query = query };
	const char *event = query->critical_path	    ? "critical-path"
			    : query->rows == PIDX_ROWS_WALL ? "wall"
							    : "off-cpu";

	*out = NULL;
	TRY(timelines_read(stored, option_of(query), &maker.wall, &maker.timelines));
	TRY(rows_create((struct rows_options){ .are_intervals = true }, &maker.writer.rows));
	TRY(check_evidence(&maker, stored));
	TRY(wait_rows_declare(&maker.waits, maker.writer.rows, event));
	TRY(query->critical_path ? add_critical_path(&maker) : add_all_threads(&maker));
	TRY(row_writer_flush(&maker.writer));
	struct pidx_index *wall = maker.wall;

	maker.wall = NULL; /* *out takes it over */
	TRY(rows_open(maker.writer.rows, wall, out));
	(*out)->advice = maker.advice;
	return joined_stacks_install(&maker.stacks, wall, *out);
}
