/* The rules that any thread has worked out, by the offsets for which they hold. It takes no lock.
 */
#pragma once

#include "base/arena.h"
#include "unwind/rule.h"

#include <stdatomic.h>

/* What a row is good for, beside its offsets. */
struct rule_scope {
	uint32_t binary; /* the numbers after the last are the loads of JIT code */
	uint16_t machine;
	uint16_t calls; /* a bit for each value of a site's is_return */
};

struct rule_row {
	struct address_range offsets;
	struct rule_scope scope;
	const struct rule *rule;
	const struct rule_row *next;
};

/* Zeroes, and then rule_rows_init. */
struct rule_rows {
	const struct rule_row *_Atomic *buckets;
	size_t mask;
};

/* `samples` are those that will be unwound. */
MUST struct pidx_error *rule_rows_init(struct rule_rows *rows, uint64_t samples);
void rule_rows_deinit(struct rule_rows *rows);

/* NULL if no row has the offset, and all of the scope. */
const struct rule *rule_rows_find(const struct rule_rows *rows, struct rule_scope scope,
				  uint64_t offset);
/* The row is found at `offset` and near it. The arena must last as long as any thread looks. */
MUST struct pidx_error *rule_rows_add(struct rule_rows *rows, struct arena *arena,
				      struct rule_row row, uint64_t offset);
