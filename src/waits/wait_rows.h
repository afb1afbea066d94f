/* Intervals as rows, with the fields state, duration, waker and waker_tid. */
#pragma once

#include "rows/rows.h"
#include "waits/interval.h"

/* These numbers are stored. */
enum wait_column {
	WAIT_STATE,
	WAIT_DURATION,
	WAIT_WAKER,
	WAIT_WAKER_TID,
	WAIT_FIELD_COLUMNS,
	/* Only the stored rows have the rest, from which the timelines are read. */
	WAIT_FLAGS = 5,
	WAIT_WAKER_TIMELINE,
	WAIT_WAKER_THREAD,
	WAIT_WAKER_STACK,
	WAIT_WAKER_MAPPING,
	WAIT_COLUMNS
};

/* WAIT_FLAGS has the state, the kind of waker above that, and these. */
enum {
	WAIT_WAKER_KIND_SHIFT = 3,
	WAIT_HAS_STACK = 1 << 6
};

/* Zeroes, and then wait_rows_declare. For one thread. */
struct wait_rows {
	struct rows *rows;
	uint64_t state_names[THREAD_STATES], waker_names[WAKER_THREAD];
	vec_u64 thread_names; /* plus one, by thread */
};

/* The thread that an interval's waker_thread stands for. */
struct named_thread {
	int32_t tid;
	const char *comm;
};

/* Adds an event of that name, which counts time, and the fields. */
MUST struct pidx_error *wait_rows_declare(struct wait_rows *waits, struct rows *rows,
					  const char *event);
void wait_rows_deinit(struct wait_rows *waits);
/* The value of a string field for a thread's name. */
MUST struct pidx_error *wait_rows_name_thread(struct wait_rows *waits, uint32_t thread,
					      const char *comm, uint64_t *name);

/*
 * Sets all of a row of event 0 but its pid, order and addresses aside. The row refers to `values`,
 * which has room for WAIT_FIELD_COLUMNS or more. `waker` matters only if the waker is a thread.
 */
static inline MUST struct pidx_error *wait_row_make(struct wait_rows *waits,
						    const struct interval *interval,
						    struct named_thread waker, uint64_t *values,
						    struct source_row *out)
{
	*out = (struct source_row){ .time = interval->start,
				    .period = interval->end - interval->start,
				    .thread = interval->thread,
				    .stack = interval->stack,
				    .mapping = interval->mapping,
				    .order = 0,
				    .pid = 0,
				    .event = 0,
				    .aside = NULL,
				    .aside_count = 0,
				    .sample = 0,
				    .cpu = interval->cpu,
				    .mode = interval->mode,
				    .end = interval->stack_end,
				    .has = 1 << WAIT_STATE | 1 << WAIT_DURATION,
				    .values = values };
	values[WAIT_STATE] = waits->state_names[interval->state];
	values[WAIT_DURATION] = out->period;
	if (interval->waker_kind == WAKER_NONE)
		return NULL;
	out->has |= 1 << WAIT_WAKER;
	if (interval->waker_kind < WAKER_THREAD) {
		values[WAIT_WAKER] = waits->waker_names[interval->waker_kind];
		return NULL;
	}
	out->has |= 1 << WAIT_WAKER_TID;
	values[WAIT_WAKER_TID] = (uint64_t)(int64_t)waker.tid;
	return wait_rows_name_thread(waits, interval->waker_thread, waker.comm,
				     &values[WAIT_WAKER]);
}
