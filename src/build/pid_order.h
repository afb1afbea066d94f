/* Sorting the rows of a run by pid. Those of one pid stay in the order of the file. */
#pragma once

#include "base/dict.h"
#include "base/sort.h"

enum {
	RECENT_PIDS = 256
};

struct pid_rows {
	int32_t key;
	uint32_t count;
	uint32_t end; /* of its rows in the order, once they are sorted */
};

/* Zeroes make an empty one. */
struct pid_order {
	DICT(struct pid_rows) pids;
	uint32_t recent[RECENT_PIDS]; /* in `pids`, by the low bits; may be stale */
	vec_u32 pid_of_row;	      /* in `pids` */
	vec_keyed sorted, spare;      /* the values are in `pids` */
	vec_u32 rows;
};

void pid_order_deinit(struct pid_order *order);

MUST struct pidx_error *pid_order_meet(struct pid_order *order, int32_t pid, uint32_t *number);

/* For the next row. */
static inline MUST struct pidx_error *pid_order_add(struct pid_order *order, int32_t pid)
{
	uint32_t *recent = &order->recent[(uint32_t)pid % RECENT_PIDS];

	if (*recent >= order->pids.count || order->pids.at[*recent].key != pid)
		TRY(pid_order_meet(order, pid, recent));
	order->pids.at[*recent].count++;
	return vec_push(&order->pid_of_row, *recent);
}

/* Fills `sorted` and `rows`. The pids with at least `large` rows come before all others. */
MUST struct pidx_error *pid_order_sort(struct pid_order *order, uint32_t large);
void pid_order_clear(struct pid_order *order);
