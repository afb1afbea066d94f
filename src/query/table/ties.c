#include "query/table/ties.h"

void ties_deinit(struct ties *ties)
{
	vec_deinit(&ties->cells);
	vec_deinit(&ties->order);
	vec_deinit(&ties->spare);
}

int ties_compare(const struct ties *ties, size_t first, size_t second)
{
	const struct ordered_cell *a = &ties->cells.at[first * ties->width],
				  *b = &ties->cells.at[second * ties->width];

	for (const struct ordered_cell *end = a + ties->width; a < end; a++, b++) {
		int order = a->string == b->string   ? 0
			    : a->string && b->string ? strcmp(a->string, b->string)
						     : COMPARE(!a->string, !b->string);

		if (order || a->number != b->number)
			return order ? order : COMPARE(a->number, b->number);
	}
	return 0;
}

static int compare_rows(const void *first, const void *second, void *ties)
{
	return ties_compare(ties, ((const struct keyed *)first)->value,
			    ((const struct keyed *)second)->value);
}

/* Where the first cells differ only in their numbers, a radix sort does most of the work. */
static struct pidx_error *sort_by_first(struct ties *ties, size_t count)
{
	size_t alike = 1;

	while (alike < count &&
	       ties->cells.at[alike * ties->width].string == ties->cells.at->string)
		alike++;
	ties->order.count = 0;
	for (size_t i = 0; i < count; i++)
		TRY(vec_push(
			&ties->order,
			(struct keyed){ alike == count ? ties->cells.at[i * ties->width].number : 0,
					i }));
	return sort_keyed(&ties->order, &ties->spare);
}

struct pidx_error *ties_break(struct ties *ties, struct keyed *rows, size_t count)
{
	TRY(sort_by_first(ties, count));
	struct keyed *order = ties->order.at;

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && order[end].key == order[first].key;)
			end++;
		if (end - first > 1)
			qsort_r(order + first, end - first, sizeof(*order), compare_rows, ties);
	}
	for (size_t i = 0; i < count; i++)
		order[i].value = rows[order[i].value].value;
	for (size_t i = 0; i < count; i++)
		rows[i].value = order[i].value;
	return NULL;
}
