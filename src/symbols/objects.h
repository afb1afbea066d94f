/* The files and symbols of each binary, loaded once, by whichever thread first needs them. */
#pragma once

#include "symbols/object.h"
#include "symbols/verdict.h"

#include <stdatomic.h>

enum object_stage {
	OBJECT_UNTOUCHED,
	OBJECT_FOUND,
	OBJECT_NAMED /* with its symbols */
};

struct lazy_object {
	atomic_bool used, named_ahead;
	pthread_mutex_t lock;
	_Atomic enum object_stage stage;
	struct object object;
	rejections rejected; /* these outlast the object */
};

struct objects {
	struct finder *finder;
	VEC(struct lazy_object) list; /* by binary */
};

MUST struct pidx_error *objects_init(struct objects *objects, struct finder *finder);
void objects_deinit(struct objects *objects);
MUST struct pidx_error *objects_get(struct objects *objects, uint32_t binary,
				    enum object_stage stage, struct object **out);

/* Reads the symbols that will be asked for later, unless another thread has taken that on. */
MUST struct pidx_error *objects_name_ahead(struct objects *objects, uint32_t binary,
					   bool *is_first);

/* Whether objects_get has given it to anyone. */
static inline bool objects_was_used(const struct objects *objects, uint32_t binary)
{
	return objects->list.at[binary].used;
}

/* These are for when no other thread uses the binary. */

/* Holds the files that were found against the samples, and sets their trust or rules them out. */
MUST struct pidx_error *objects_review(struct objects *objects, uint32_t binary,
				       const struct witness *witness, bool *rejected);
/* Lets objects_get search again, among the files that have not been ruled out. */
void objects_unload(struct objects *objects, uint32_t binary);
