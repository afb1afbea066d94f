#include "waits/wait_rows.h"

struct pidx_error *wait_rows_declare(struct wait_rows *waits, struct rows *rows, const char *event)
{
	static const char *const states[THREAD_STATES] = { "running",	"sleeping", "disk",
							   "preempted", "woken",    "unknown" };
	static const struct row_field fields[] = { { "state", CODING_STRING, WAIT_STATE },
						   { "duration", CODING_DURATION, WAIT_DURATION },
						   { "waker", CODING_STRING, WAIT_WAKER },
						   { "waker_tid", CODING_SIGNED, WAIT_WAKER_TID } };

	waits->rows = rows;
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		TRY(rows_add_field(rows, fields[i]));
	for (size_t i = 0; i < THREAD_STATES; i++)
		TRY(rows_string(rows, states[i], &waits->state_names[i]));
	TRY(rows_string(rows, "[unknown]", &waits->waker_names[WAKER_UNKNOWN]));
	TRY(rows_string(rows, "[interrupt]", &waits->waker_names[WAKER_INTERRUPT]));
	return rows_add_event(rows, event,
			      (struct index_event){ .has_stacks = true,
						    .is_time = true,
						    .flags = EVENT_HAS_IP | EVENT_HAS_TID |
							     EVENT_HAS_TIME | EVENT_HAS_CPU |
							     EVENT_HAS_PERIOD });
}

void wait_rows_deinit(struct wait_rows *waits)
{
	vec_deinit(&waits->thread_names);
}

struct pidx_error *wait_rows_name_thread(struct wait_rows *waits, uint32_t thread, const char *comm,
					 uint64_t *name)
{
	if (thread >= waits->thread_names.count)
		TRY(vec_resize(&waits->thread_names, (size_t)thread + 1));
	if (!waits->thread_names.at[thread]) {
		TRY(rows_string(waits->rows, comm, name));
		waits->thread_names.at[thread] = *name + 1;
	}
	*name = waits->thread_names.at[thread] - 1;
	return NULL;
}

struct pidx_error *wait_row_make(struct wait_rows *waits, const struct interval *interval,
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

void wait_row_link(const struct interval *interval, uint32_t timeline, uint64_t *values,
		   struct source_row *row)
{
	values[WAIT_TIMELINE] = timeline;
	values[WAIT_FLAGS] = interval->state | interval->waker_kind << WAIT_WAKER_KIND_SHIFT |
			     (interval->has_stack ? WAIT_HAS_STACK : 0);
	values[WAIT_WAKER_TIMELINE] = interval->waker;
	values[WAIT_WAKER_THREAD] = interval->waker_thread;
	values[WAIT_WAKER_STACK] = interval->waker_stack;
	values[WAIT_WAKER_MAPPING] = interval->waker_mapping;
	row->has |= 1 << WAIT_TIMELINE | 1 << WAIT_FLAGS;
	if (interval->waker != NO_TIMELINE)
		row->has |= 1 << WAIT_WAKER_TIMELINE;
	if (interval->waker_kind >= WAKER_THREAD)
		row->has |= 1 << WAIT_WAKER_THREAD;
	if (interval->waker_has_stack)
		row->has |= 1 << WAIT_WAKER_STACK | 1 << WAIT_WAKER_MAPPING;
}
