/* The functions of the index, and the places in the source that frames refer to. */
#pragma once

#include "base/dict.h"
#include "index/format.h"

struct source_entry {
	struct index_source key;
};

/* Zeroes make an empty one. */
struct function_table {
	VEC(struct index_function) functions;
	DICT(struct source_entry) places; /* the first is none */
};

static inline void function_table_deinit(struct function_table *table)
{
	vec_deinit(&table->functions);
	dict_deinit(&table->places);
}
