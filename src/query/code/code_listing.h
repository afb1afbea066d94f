/* The instructions of functions, from the code that an index keeps. */
#pragma once

#include "base/dict.h"
#include "index/reader.h"
#include "query/code/disassemble.h"

struct code_lister {
	const struct pidx_index *index; /* with its CODE and CODE_BYTES */
	enum pidx_demangle demangle;
	struct arena *arena; /* of the instructions' text */

	/* The rest starts as zeroes. */
	DICT(struct kept_code) by_function;
	VEC(const struct index_code *) by_address; /* and first by binary, once it is sorted */
	bool is_sorted;
	DICT(struct function_start) starts;
	DICT(struct decoded_host) hosts;
};

MUST struct pidx_error *code_lister_init(struct code_lister *lister);
void code_lister_deinit(struct code_lister *lister);
/* That of a frame's function, in its build. NULL if the index has none. */
const struct index_code *code_of(const struct code_lister *lister, const struct index_frame *frame);
bool is_same_code(const struct pidx_index *index, const struct index_code *a,
		  const struct index_code *b);
/* `items` starts empty. */
MUST struct pidx_error *code_list(struct code_lister *lister, const struct index_code *code,
				  listed_items *items);
/* The one that holds the address, in whatever function that is. NULL if the index lacks it. */
MUST struct pidx_error *code_instruction_at(struct code_lister *lister, uint32_t binary,
					    uint64_t address, const struct pidx_listed **out);
