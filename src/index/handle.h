/* What an open index holds. */
#pragma once

#include "base/arena.h"
#include "base/parallel.h"
#include "index/value_store.h"

#include <stdatomic.h>

/* Each is NULL until index_load has been asked for it. In the order of enum index_array. */
struct index_tables {
	const char *strings;
	const struct index_event *events;
	const struct index_block *blocks;
	const struct index_thread *threads;
	const struct index_mapping *mappings;
	const struct index_binary *binaries;
	const struct index_function *functions;
	const struct index_frame *frames;
	const struct index_function_total *function_totals;
	const uint32_t *ip_blocks;
	const struct index_finding *findings;
	const struct index_search *searches;
	const struct index_source *sources;
	const struct index_code *code;
	const uint8_t *code_bytes;
	const struct index_awaited *awaited;
	const struct index_source_file *source_files;
	const struct index_break *breaks;
};

/* One of the indexes in a joined one. Any other index is its own only part. */
struct index_part {
	struct pidx_index *index;
	uint32_t firsts[ARRAYS]; /* where its items begin in the whole */
	uint64_t first_stack;
	uint32_t *events;
	bool is_base;
};

/* A block of branches: the entry at one place of each branch stack in a block of samples. */
struct branch_slice {
	uint32_t block, place;
};

/* The columns in which a block of a derived index differs from the same block of its origin. */
struct replaced_columns {
	unsigned names; /* a bit for each */
	struct column columns[COLUMNS];
};

struct pidx_index {
	struct index_part *parts;
	size_t part_count;
	struct pidx_index *underlying; /* of an overlay; otherwise NULL */
	bool is_joined, compares;
	const char *path;
	uint64_t size;
	struct index_summary summary;
	union {
		struct index_tables tables;
		const void *arrays[ARRAYS];
	};
	const struct column *_Atomic *chunks[CHUNK_KINDS]; /* NULL until it is read */
	atomic_bool (*checked_blocks)[HALVES];
	struct field_tables *fields; /* NULL until the schema is read */

	/* Of a derived index; see derived.h. */
	struct pidx_index *origin; /* otherwise NULL */
	struct value_store held;
	enum row_set row_set;	 /* if its rows are stored */
	uint32_t summed_columns; /* a bit for each that its blocks of totals have too */
	bool has_own_rows, has_intervals;
	const char *note;		   /* for each query of its rows; may be NULL or empty */
	const char *advice;		   /* to go below a table of them; may be NULL */
	struct branch_store *branches;	   /* of its origin, if its rows are branches */
	const struct branch_slice *slices; /* then for each of its blocks */
	struct replaced_columns *replaced; /* by block, if it shares its origin's blocks */

	pthread_mutex_t lock; /* of what follows */
	struct MDB_env *env;
	struct MDB_txn *txn;
	unsigned databases[DATABASES];
	bool has_database[DATABASES];
	struct arena arena;
};

static inline MUST struct pidx_error *index_damaged(const struct pidx_index *index,
						    const char *what)
{
	return error_new("%s: the index is damaged (%s); build it again", index->path, what);
}
