/*
 * The row of a table that a step of a stack counts for. Its key has two parts: the code key
 * (function, file and line) comes from the step, and the sample key (event, thread and the rest)
 * from the sample. Both are numbered, and the group of a stack is the number of its sample key.
 */
#pragma once

#include "query/stack/stacks.h"
#include "query/table/tables.h"

struct key_part {
	struct row_key key;
};

struct step_rows {
	struct stacks stacks;
	DICT(struct key_part) code_keys;
	row_sums sample_keys; /* without weights */
	vec_u32 code_key_of_label;
};

/* Gathers the stacks of all sums. `rows` starts as zeroes, but for the options of its stacks. */
MUST struct pidx_error *step_rows_init(struct step_rows *rows, const struct tables *tables,
				       struct legend *legend);
void step_rows_deinit(struct step_rows *rows);
struct row_key step_rows_key(const struct step_rows *rows, uint32_t sample_key, uint32_t code_key);
