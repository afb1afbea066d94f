/* Choosing functions by name or by pattern. Each call sets a flag for each function of the index.
 */
#pragma once

#include "base/text.h"
#include "index/reader.h"
#include "query/plan.h"

typedef VEC(bool) vec_bool;

/* These end the detail of a name that means one kind of a function's copies. */
#define ONLY_INLINED ", inlined)"
#define NOT_INLINED ", not inlined)"

static inline bool name_is_of_one_kind(const char *name)
{
	return ends_with(name, ONLY_INLINED) || ends_with(name, NOT_INLINED);
}

/* A name may be any of a function's spellings or aliases, with or without parameters or a version.
 */
MUST struct pidx_error *functions_by_name(struct pidx_index *index, const char *list,
					  vec_bool *out);
/* A function without a name matches as its binary's name. */
MUST struct pidx_error *functions_by_pattern(struct pidx_index *index, const regex_t *pattern,
					     enum pidx_demangle demangle, vec_bool *out);

/* The same for one function. `room` is scratch space. */
bool function_is_called(const struct pidx_index *index, const struct index_function *function,
			const char *list, struct text *room);
bool function_matches(const struct pidx_index *index, const struct index_function *function,
		      const regex_t *pattern, enum pidx_demangle demangle, struct text *room);

static inline bool binary_is_called(const struct pidx_index *index, uint32_t number,
				    const char *list)
{
	const struct index_binary *binary = &index->tables.binaries[number];

	return list_holds(list, bytes_of(index_string(index, binary->name))) ||
	       list_holds(list, bytes_of(index_string(index, binary->path)));
}

/* Appends what tells it from a namesake in its binary. */
void function_place(const struct pidx_index *index, const struct index_function *function,
		    struct text *out);

static inline const char *function_aliases(const struct pidx_index *index,
					   const struct index_function *function)
{
	return index_string(index, function->inlined ? 0 : function->aliases);
}

/* The one that a sample in the frame counts for. With --inline, this needs SOURCES. */
static inline uint32_t function_charged(const struct pidx_index *index, const struct plan *plan,
					const struct index_frame *frame)
{
	return frame->source && plan->query.inlining == PIDX_INLINE_EVERYWHERE
		       ? index->tables.sources[frame->source].function
		       : frame->function;
}
