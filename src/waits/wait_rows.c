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
