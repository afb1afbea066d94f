/* The names of data: each binary's variables, read once, by whichever thread first needs them. */
#pragma once

#include "symbols/objects.h"
#include "timeline/timeline.h"

struct lazy_variables {
	pthread_mutex_t lock;
	atomic_bool is_read;
	const struct object *object;
	struct symtab symtab;
};

struct variables {
	const struct timeline *timeline;
	struct objects *objects;
	VEC(struct lazy_variables) list; /* by binary */
};

/* Where a data address lies. */
struct data_place {
	uint32_t binary;    /* of the mapping */
	const char *symbol; /* NULL if it has none. Valid until variables_deinit */
	uint64_t offset;    /* from the start of the symbol */
};

MUST struct pidx_error *variables_init(struct variables *variables, const struct timeline *timeline,
				       struct objects *objects);
void variables_deinit(struct variables *variables);
/* The mappings are those of a process and of the kernel at one moment. */
MUST struct pidx_error *variables_find(struct variables *variables, const struct range *user,
				       const struct range *kernel, uint64_t address,
				       struct data_place *out);

static inline bool variables_were_read(const struct variables *variables, uint32_t binary)
{
	return variables->list.count && variables->list.at[binary].is_read;
}
