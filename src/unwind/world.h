/* What the unwinders of all threads share: the code at each address, and its unwind tables. */
#pragma once

#include <stdatomic.h>

#include "symbols/go_table.h"
#include "symbols/jit.h"
#include "symbols/objects.h"
#include "timeline/timeline.h"
#include "unwind/cfi.h"
#include "unwind/code_walk.h"
#include "unwind/rule_rows.h"

struct unwind_tables {
	struct cfi cfi;
	struct go_table go;
};

struct world_binary {
	atomic_bool opened;
	struct unwind_tables tables;
	atomic_uint broken_chains; /* of those examined: it has the first frame without a record */
};

struct unwind_world {
	const struct timeline *timeline;
	struct objects *objects;
	const struct jit_code *jit; /* its loads are those of the timeline */
	bool has_jit_code;	    /* the instructions of any of them */
	pthread_mutex_t lock;	    /* to open tables and libraries */
	VEC(struct world_binary) binaries;
	struct rule_rows rows;
	atomic_uint examined_chains;
	atomic_uint doubtful_jit_frames; /* stacks that may lack the caller of JIT code */
};

/* A place in code, as far as it is known. */
struct code_place {
	uint32_t binary;       /* 0 if no code is mapped there */
	struct object *object; /* NULL unless it has an ELF file */
	const struct unwind_tables *tables;
	uint64_t address; /* in that file */
};

MUST struct pidx_error *unwind_world_init(struct unwind_world *world,
					  const struct timeline *timeline, struct objects *objects,
					  const struct jit_code *jit);
void unwind_world_deinit(struct unwind_world *world);
/* NULL unless the address is in executable memory. */
const struct mapping *unwind_world_mapping(const struct unwind_world *world,
					   const struct address_space *space, uint64_t address);
MUST struct pidx_error *unwind_world_place(struct unwind_world *world,
					   const struct address_space *space, uint64_t address,
					   struct code_place *place);
/* The number of the load of JIT code that holds the address, if its instructions are known; or 0.
 */
uint32_t unwind_world_jit_load(const struct unwind_world *world, const struct address_space *space,
			       uint64_t address);

/* The segment with a place. It is empty without the file that ran. */
struct code_span code_around(const struct code_place *place);
/* The instructions at a place. */
struct cursor code_at(const struct code_place *place);
