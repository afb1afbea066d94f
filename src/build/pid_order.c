#include "build/pid_order.h"

void pid_order_deinit(struct pid_order *order)
{
	dict_deinit(&order->pids);
	vec_deinit(&order->pid_of_row);
	vec_deinit(&order->sorted);
	vec_deinit(&order->spare);
	vec_deinit(&order->rows);
}

struct pidx_error *pid_order_meet(struct pid_order *order, int32_t pid, uint32_t *number)
{
	struct pid_rows *known;

	TRY(dict_get(&order->pids, &pid, &known));
	*number = (uint32_t)(known - order->pids.at);
	return NULL;
}

struct pidx_error *pid_order_sort(struct pid_order *order, uint32_t large)
{
	struct pid_rows *pids = order->pids.at;
	uint32_t count = 0;

	for (size_t i = 0; i < order->pids.count; i++)
		TRY(vec_push(&order->sorted,
			     (struct keyed){ (uint64_t)(pids[i].count < large) << 32 |
						     ((uint32_t)pids[i].key ^ 0x80000000),
					     i }));
	TRY(sort_keyed(&order->sorted, &order->spare));
	vec_each(pid, &order->sorted) {
		pids[pid->value].end = count;
		count += pids[pid->value].count;
	}
	TRY(vec_reserve(&order->rows, count));
	order->rows.count = count;
	for (uint32_t row = 0, *rows = order->rows.at; row < count; row++)
		rows[pids[order->pid_of_row.at[row]].end++] = row;
	return NULL;
}

void pid_order_clear(struct pid_order *order)
{
	dict_clear(&order->pids);
	order->pid_of_row.count = order->sorted.count = order->rows.count = 0;
}
