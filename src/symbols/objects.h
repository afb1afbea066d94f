/* The files and symbols of each binary, loaded once, by whichever thread first needs them. */
#pragma once

#include "base/background.h"
#include "symbols/object.h"
#include "symbols/verdict.h"

#include <stdatomic.h>

struct object_lines;

enum object_stage {
	OBJECT_UNTOUCHED,
	OBJECT_FOUND,
	OBJECT_NAMED /* with its symbols */
};

struct lazy_object {
	atomic_bool used, expected;
	pthread_mutex_t lock;
	_Atomic enum object_stage stage;
	struct object object;
	struct pidx_error *failure;
	pthread_mutex_t lines_lock;
	struct object_lines *lines;
	rejections rejected; /* these outlast the object */
};

struct objects {
	struct finder *finder;
	VEC(struct lazy_object) list; /* by binary */
	struct background background; /* loads ahead, and writes to the cache */
};

MUST struct pidx_error *objects_init(struct objects *objects, struct finder *finder,
				     struct jobs jobs);
void objects_deinit(struct objects *objects);
MUST struct pidx_error *objects_get(struct objects *objects, uint32_t binary,
				    enum object_stage stage, struct object **out);

/* Of an object that has been found. */
MUST struct pidx_error *objects_get_lines(struct objects *objects, uint32_t binary,
					  struct object_lines **out);
/* Opens the source of those lines. The object must have its symbols. */
MUST struct pidx_error *objects_open_lines(struct objects *objects, uint32_t binary);

MUST struct pidx_error *objects_start_loading(struct objects *objects, uint32_t binary);

/* Says that the binary will need names. With several jobs, they are loaded in the background. */
static inline MUST struct pidx_error *objects_expect(struct objects *objects, uint32_t binary)
{
	return atomic_load_explicit(&objects->list.at[binary].expected, memory_order_relaxed)
		       ? NULL
		       : objects_start_loading(objects, binary);
}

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
MUST struct pidx_error *objects_unload(struct objects *objects, uint32_t binary);
