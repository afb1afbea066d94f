/* Numbering what the keys make of the samples' leaves: a function, a file and a line. */
#pragma once

#include "query/model/picked.h"

/* Each member is 0 unless a key needs it. */
struct code_key {
	uint32_t function, file, line;
};

/* What the keys need. */
struct coding {
	const vec_u32 *function_stands_for; /* empty if they need no function */
	bool by_file, by_line, by_inlined;
};

struct codes {
	VEC(struct code_key) list;
	/* The number of each frame's code; or, where stacks repeat often, of each stack's leaf's.
	 */
	vec_u32 of_frame, of_stack;
};

/* `out` starts as zeroes. `rows` is how many will be looked up. With 0, every frame gets its
 * number. It needs the frames loaded. */
MUST struct pidx_error *codes_make(struct pidx_index *index, struct coding coding, uint64_t rows,
				   struct codes *out);
void codes_deinit(struct codes *codes);
/* The number of each picked row's code. */
MUST struct pidx_error *codes_find(const struct codes *codes, struct pidx_index *index,
				   const struct picked *picked, uint32_t *numbers);

static inline bool coding_needs_sources(struct coding coding)
{
	return coding.by_file || coding.by_inlined;
}

/* The source may be 0. */
static inline struct code_key code_key_of(struct coding coding, const struct index_tables *tables,
					  uint32_t function, uint32_t source)
{
	struct code_key key = { 0 };

	if (coding_needs_sources(coding) && source) {
		function = coding.by_inlined ? tables->sources[source].function : function;
		key.file = coding.by_file ? tables->sources[source].file : 0;
		key.line = coding.by_line ? tables->sources[source].line : 0;
	}
	if (coding.function_stands_for->count)
		key.function = coding.function_stands_for->at[function];
	return key;
}
