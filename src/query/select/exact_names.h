/* The name by which an option means one function, and none of its namesakes. */
#pragma once

#include "base/dict.h"
#include "query/select/functions.h"

struct exact_namesakes {
	struct {
		uint32_t name, binary;
	} key;
	uint32_t count;
};

struct exact_names {
	const struct pidx_index *index;
	enum pidx_demangle demangle;
	DICT(struct exact_namesakes) namesakes;
	vec_bool is_also_inlined; /* by function */
};

/* `names` starts as zeroes. */
MUST struct pidx_error *exact_names_init(struct exact_names *names, struct pidx_index *index,
					 enum pidx_demangle demangle);
void exact_names_deinit(struct exact_names *names);
/*
 * Replaces the text by "NAME  (BINARY)", or by "NAME  (PLACE)" where that would mean several. If
 * the function is both called and inlined, `of_one_kind` narrows the name to the kind that it is.
 */
const char *exact_name(const struct exact_names *names, uint32_t function, bool of_one_kind,
		       struct text *out);
