/* The files and symbols of each binary, loaded once, by whichever thread first needs them. */
#pragma once

#include "symbols/object.h"

#include <stdatomic.h>

enum object_stage {
	OBJECT_UNTOUCHED,
	OBJECT_FOUND,
	OBJECT_NAMED /* with its symbols */
};

struct lazy_object {
	pthread_mutex_t lock;
	_Atomic enum object_stage stage;
	struct object object;
};

struct objects {
	struct finder *finder;
	VEC(struct lazy_object) list; /* by binary */
};

MUST struct pidx_error *objects_init(struct objects *objects, struct finder *finder);
void objects_deinit(struct objects *objects);
MUST struct pidx_error *objects_get(struct objects *objects, uint32_t binary,
				    enum object_stage stage, struct object **out);
