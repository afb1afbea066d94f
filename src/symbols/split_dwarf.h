/* Finding the .dwo and .dwp files of a binary. */
#pragma once

#include "base/sort.h"
#include "symbols/line_table.h"
#include "symbols/object.h"
#include "symbols/split_unit.h"

/* Threads share it. The rest starts as zeroes. */
struct split_files {
	const struct finder *finder; /* NULL to look for none */
	const struct object *object;

	pthread_mutex_t lock; /* of what follows, which is made when it is first needed */
	bool has_listed;
	VEC(struct package) packages;
	vec_keyed by_name; /* the catalog's entries, by a hash of their base name */
	struct arena arena;
	struct strings tried; /* the paths, for the first unit that is missing */
	uint64_t first_missing;
};

void split_files_deinit(struct split_files *files);
/* `table` is the skeleton's. */
MUST struct pidx_error *split_unit_find(struct split_files *files, struct line_table *table,
					struct split_unit *out, bool *found);
/* Notes where missing units would be found. They mostly turn up together, so one stands for all. */
void split_files_await(const struct split_files *files, struct search_log *log);
