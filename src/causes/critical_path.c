#include "causes/critical_path.h"

#include "causes/first_thread.h"
#include "causes/joined_stacks.h"
#include "causes/sweep.h"

enum {
	CAUSE_BLOCKER = WAIT_FIELD_COLUMNS,
	CAUSE_BLOCKER_PID,
	CAUSE_BLOCKER_TID,
	CAUSE_COLUMNS
};

enum {
	INTERVALS_PER_PART = 2 * BLOCK_ROWS /* of all threads, on average */
};

/* The names of the hops' threads become frames before those of the segments'. */
enum stack_user {
	USED_BY_HOP,
	USED_BY_SEGMENT,
	STACK_USERS
};

struct worker {
	struct path_maker *maker;
	struct sweep sweep;
	vec_u32 hop_stacks;
	struct wait_rows waits;
	struct row_writer writer;
	uint64_t use; /* the number of the part, above a count within it */
	struct stack_cache caches[STACK_USERS];
};

struct path_maker {
	const struct pidx_query *query;
	const struct timelines *timelines;
	struct blockers blockers;
	uint32_t timeline;
	size_t parts;
	struct joined_stacks stacks;
	struct rows *rows;
	struct wait_rows declared;
	struct worker *workers[PARALLEL_MAX];
};

static void path_maker_deinit(struct path_maker *maker)
{
	for (struct worker **own = maker->workers; own < maker->workers + PARALLEL_MAX; own++) {
		if (!*own)
			continue;
		sweep_deinit(&(*own)->sweep);
		vec_deinit(&(*own)->hop_stacks);
		wait_rows_deinit(&(*own)->waits);
		row_writer_deinit(&(*own)->writer);
		free(*own);
	}
	blockers_deinit(&maker->blockers);
	joined_stacks_deinit(&maker->stacks);
	rows_destroy(&maker->rows);
}

static uint32_t column_of(const struct timelines *timelines, interval_id id, enum column_name name)
{
	return (uint32_t)column_at(&timelines_block(timelines, id)->columns[name], id % BLOCK_ROWS);
}

static inline struct pidx_error *join(struct worker *own, enum stack_user user,
				      struct stack_piece piece, uint32_t *out)
{
	struct cached_stack *cached = stack_cache_get(&own->caches[user], piece);

	if (!cached->number_plus_one) {
		TRY(joined_stacks_add(&own->maker->stacks, piece, (uint64_t)user << 63 | own->use++,
				      out));
		cached->number_plus_one = *out + 1;
	}
	*out = cached->number_plus_one - 1;
	return NULL;
}

/* The piece of an interval's own stack, after that of a hop. */
static inline struct stack_piece piece_after(const struct worker *own, uint32_t hop, interval_id id)
{
	const struct timelines *timelines = own->maker->timelines;
	uint32_t thread = column_of(timelines, id, COLUMN_THREAD),
		 stack = column_of(timelines, id, COLUMN_STACK);

	return hop == NO_HOP ? (struct stack_piece){ NO_STACK, 0, stack }
			     : (struct stack_piece){ own->hop_stacks.at[hop],
						     timelines->wall->tables.threads[thread].comm,
						     stack };
}

static struct pidx_error *name_blocker(struct worker *own, uint32_t number, uint64_t *values,
				       struct source_row *row)
{
	const struct pidx_index *wall = own->maker->timelines->wall;
	const struct index_thread *thread = &wall->tables.threads[number];

	row->has |= 1 << CAUSE_BLOCKER | 1 << CAUSE_BLOCKER_PID | 1 << CAUSE_BLOCKER_TID;
	values[CAUSE_BLOCKER_PID] = (uint64_t)(int64_t)thread->pid;
	values[CAUSE_BLOCKER_TID] = (uint64_t)(int64_t)thread->tid;
	return wait_rows_name_thread(&own->waits, number, index_string(wall, thread->comm),
				     &values[CAUSE_BLOCKER]);
}

/* The row is of the path's own thread. */
static struct pidx_error *add_row(struct worker *own, const struct segment *segment)
{
	const struct timelines *timelines = own->maker->timelines;
	const struct pidx_index *wall = timelines->wall;
	struct interval part = timelines_interval(timelines, segment->interval);
	const struct index_thread *waker = &wall->tables.threads[part.waker_thread];
	uint64_t values[CAUSE_COLUMNS];
	struct source_row row;

	part.start = segment->start;
	part.end = segment->end;
	TRY(wait_row_make(&own->waits, &part,
			  (struct named_thread){ waker->tid, index_string(wall, waker->comm) },
			  values, &row));
	row.thread = column_of(timelines, segment->own, COLUMN_THREAD);
	row.pid = wall->tables.threads[row.thread].pid;
	TRY(join(own, USED_BY_SEGMENT, piece_after(own, segment->hop, segment->interval),
		 &row.stack));
	if (own->maker->query->wakers && part.waker_kind != WAKER_NONE) {
		row.mapping = part.waker_mapping;
		TRY(join(own, USED_BY_SEGMENT,
			 piece_of_waker(wall, row.stack, part.waker_kind, part.waker_thread,
					part.waker_has_stack ? part.waker_stack : NO_STACK),
			 &row.stack));
	}
	TRY(name_blocker(own, part.thread, values, &row));
	return row_writer_add(&own->writer, &row);
}

static struct pidx_error *add_rows(struct worker *own)
{
	const struct path_maker *maker = own->maker;

	TRY(vec_resize(&own->hop_stacks, own->sweep.hops.count));
	vec_each(hop, &own->sweep.hops)
		TRY(join(own, USED_BY_HOP, piece_after(own, hop->outer, hop->wait),
			 &own->hop_stacks.at[hop - own->sweep.hops.at]));
	vec_each(segment, &own->sweep.segments)
		if (maker->query->rows != PIDX_ROWS_OFF_CPU ||
		    timelines_is_off_cpu(maker->timelines, segment->interval))
			TRY(add_row(own, segment));
	return row_writer_flush(&own->writer);
}

static struct pidx_error *add_part(void *context, unsigned worker, size_t part)
{
	struct path_maker *maker = context;
	const struct thread_timeline *thread = &maker->timelines->threads.at[maker->timeline];
	uint64_t length = (thread->end - thread->start) / maker->parts,
		 start = thread->start + part * length;
	struct worker *own = maker->workers[worker];

	if (!own) {
		if (!(own = maker->workers[worker] = table_alloc(1, sizeof(*own))))
			return error_no_memory();
		own->maker = maker;
		own->sweep.blockers = &maker->blockers;
		own->waits = maker->declared;
		own->writer.rows = maker->rows;
	}
	own->use = (uint64_t)part << 36;
	TRY(sweep_part(&own->sweep, maker->timeline, start,
		       part + 1 < maker->parts ? start + length : thread->end));
	return add_rows(own);
}

static struct pidx_error *declare_rows(struct path_maker *maker)
{
	static const struct row_field fields[] = {
		{ "blocker", CODING_STRING, CAUSE_BLOCKER },
		{ "blocker_pid", CODING_SIGNED, CAUSE_BLOCKER_PID },
		{ "blocker_tid", CODING_SIGNED, CAUSE_BLOCKER_TID }
	};

	TRY(rows_create((struct rows_options){ .are_intervals = true }, &maker->rows));
	TRY(rows_note(maker->rows, "%s", maker->timelines->wall->note));
	TRY(wait_rows_declare(&maker->declared, maker->rows, "critical-path"));
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		TRY(rows_add_field(maker->rows, fields[i]));
	return NULL;
}

static struct pidx_error *advise(const struct timelines *timelines, struct thread_timeline thread,
				 const char **out)
{
	struct pidx_index *wall = timelines->wall;
	interval_id last;

	TRY(timelines_seek(timelines, thread.groups, thread.end - 1, &last));
	return arena_printf(
		&wall->arena, out,
		"The lifetime of %s (tid %d), by the thread at the end of each chain of waits\n"
		"See what one did with --where 'blocker_tid == TID' and --folded or --flamegraph",
		index_string(wall,
			     wall->tables.threads[column_of(timelines, last, COLUMN_THREAD)].comm),
		thread.tid);
}

struct pidx_error *critical_path_open(struct timelines *timelines, const struct pidx_query *query,
				      struct pidx_index **out)
{
	SCOPED(path_maker_deinit)
	struct path_maker maker = { query, timelines, .stacks = JOINED_STACKS_INITIALIZER };
	struct pidx_index *wall = timelines->wall;
	const char *advice;

	TRY(timelines_read_blocks(
		timelines, ALL_GROUPS,
		READS(WAIT_WAKER_TIMELINE) | READS(WAIT_WAKER_THREAD) |
			(query->wakers ? READS(WAIT_WAKER_STACK) | READS(WAIT_WAKER_MAPPING) : 0)));
	TRY(timelines_list_threads(timelines));
	TRY(first_thread_find(timelines, query->critical_path, &maker.timeline));
	TRY(advise(timelines, timelines->threads.at[maker.timeline], &advice));
	TRY(blockers_find(&maker.blockers, timelines));
	TRY(declare_rows(&maker));
	maker.parts = (size_t)(timelines->rows / INTERVALS_PER_PART + 1);
	TRY(parallel_for(timelines->jobs, maker.parts, add_part, &maker));
	timelines->wall = NULL; /* *out takes it over */
	TRY(rows_open(maker.rows, wall, out));
	(*out)->advice = advice;
	return joined_stacks_install(&maker.stacks, wall, *out);
}
