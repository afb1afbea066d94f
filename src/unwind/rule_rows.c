/*
 * A row is listed for each stretch of the binary that it reaches into, since a function's body is
 * mostly one row. Code without CFI has a row for each address, which would make those lists long,
 * so such a row is listed by its one offset.
 */
#include "unwind/rule_rows.h"

#include "base/slab.h"

#include <stdlib.h>

enum {
	STRETCH_BITS = 9,
	NEARBY = 2, /* stretches */
	MOST_BUCKET_BITS = 20
};

struct pidx_error *rule_rows_init(struct rule_rows *rows, uint64_t samples)
{
	unsigned bits = bucket_bits_for(4 * samples + 4096);

	rows->mask = ((size_t)1 << (bits < MOST_BUCKET_BITS ? bits : MOST_BUCKET_BITS)) - 1;
	rows->buckets = table_alloc(rows->mask + 1, sizeof(*rows->buckets));
	return rows->buckets ? NULL : error_no_memory();
}

void rule_rows_deinit(struct rule_rows *rows)
{
	free((void *)rows->buckets);
}

/* Neighbours share a cache line. */
static const struct rule_row *_Atomic *bucket_of(const struct rule_rows *rows, uint32_t binary,
						 uint64_t number)
{
	return &rows->buckets[(((number >> 3) + ((uint64_t)binary << 40)) * 0x9e3779b97f4a7c15 >>
				       40 ^
			       number % 8) &
			      rows->mask];
}

static const struct rule *find_in(const struct rule_row *row, struct rule_scope scope,
				  uint64_t offset)
{
	for (; row; row = row->next)
		if (offset >= row->offsets.start && offset < row->offsets.end &&
		    row->scope.binary == scope.binary && row->scope.machine == scope.machine &&
		    row->scope.calls & scope.calls)
			return row->rule;
	return NULL;
}

const struct rule *rule_rows_find(const struct rule_rows *rows, struct rule_scope scope,
				  uint64_t offset)
{
	const struct rule *rule =
		find_in(*bucket_of(rows, scope.binary, offset >> STRETCH_BITS), scope, offset);

	return rule ? rule : find_in(*bucket_of(rows, scope.binary, ~offset), scope, offset);
}

static struct pidx_error *list(struct rule_rows *rows, struct arena *arena, struct rule_row row,
			       uint64_t number)
{
	const struct rule_row *_Atomic *bucket = bucket_of(rows, row.scope.binary, number);
	struct rule_row *copy;

	TRY(arena_new(arena, &copy, 1));
	*copy = row;
	copy->next = *bucket;
	while (!atomic_compare_exchange_weak(bucket, &copy->next, copy))
		continue;
	return NULL;
}

struct pidx_error *rule_rows_add(struct rule_rows *rows, struct arena *arena, struct rule_row row,
				 uint64_t offset)
{
	uint64_t asked = offset >> STRETCH_BITS, first = row.offsets.start >> STRETCH_BITS,
		 last = (row.offsets.end - 1) >> STRETCH_BITS;

	if (row.offsets.end - row.offsets.start <= 1)
		return list(rows, arena, row, ~offset);
	for (uint64_t number = asked - first > NEARBY ? asked - NEARBY : first;
	     number <= last && number <= asked + NEARBY; number++)
		TRY(list(rows, arena, row, number));
	return NULL;
}
