/* Reading an index. A value is checked when it is first read. Several threads may read at once. */
#pragma once

#include "base/arena.h"
#include "base/parallel.h"
#include "index/block.h"
#include "index/format.h"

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
};

/* One of the indexes in a joined one. Any other index is its own only part. */
struct index_part {
	struct pidx_index *index;
	uint32_t firsts[ARRAYS]; /* where its items begin in the whole */
	uint64_t first_stack;
	uint32_t *events;
	bool is_base;
};

struct pidx_index {
	struct index_part *parts;
	size_t part_count;
	bool is_joined, compares;
	const char *path;
	uint64_t size;
	struct index_summary summary;
	union {
		struct index_tables tables;
		const void *arrays[ARRAYS];
	};
	const struct index_node *_Atomic *stack_chunks;

	pthread_mutex_t lock; /* of what follows */
	struct MDB_env *env;
	struct MDB_txn *txn;
	unsigned databases[DATABASES];
	bool has_database[DATABASES];
	struct arena arena;
};

#define INDEX_NEEDS(array) (1U << ARRAY_##array)

/* `arrays` is a sum of INDEX_NEEDS. Strings and events are always there. */
MUST struct pidx_error *index_load(struct pidx_index *index, unsigned arrays);
/* Needs BLOCKS. The threads, events, stacks and mappings that its rows name are in range. */
MUST struct pidx_error *index_block(struct pidx_index *index, uint32_t number, struct block *block);
MUST struct pidx_error *index_load_stack_chunk(struct pidx_index *index, uint32_t chunk);
static inline MUST struct pidx_error *index_damaged(const struct pidx_index *index,
						    const char *what)
{
	return error_new("%s: the index is damaged (%s); build it again", index->path, what);
}

/* The part that an item of the blocks, the threads or the like comes from. */
static inline const struct index_part *index_part_of(const struct pidx_index *index,
						     enum index_array array, uint32_t number)
{
	return &index->parts[COUNT_BEFORE(index->parts, index->part_count, part,
					  part->firsts[array] <= number) -
			     1];
}

/* The hostname, or without one the name of the index. */
static inline const char *index_part_host(const struct index_part *part)
{
	const struct pidx_index *index = part->index;

	return index->summary.hostname ? index->tables.strings + index->summary.hostname
				       : index->path;
}

static inline size_t index_count(const struct pidx_index *index, enum index_array array)
{
	return (size_t)index->summary.counts[array];
}

static inline const char *index_string(const struct pidx_index *index, uint32_t offset)
{
	return index->tables.strings + offset;
}

static inline MUST struct pidx_error *index_node(struct pidx_index *index, uint32_t stack,
						 struct index_node *node)
{
	const struct index_node *_Atomic *chunk = &index->stack_chunks[stack >> STACK_CHUNK_BITS];
	const struct index_node *nodes = atomic_load_explicit(chunk, memory_order_acquire);

	if (__builtin_expect(!nodes, 0)) {
		TRY(index_load_stack_chunk(index, stack >> STACK_CHUNK_BITS));
		nodes = *chunk;
	}
	*node = nodes[stack & (STACK_CHUNK - 1)];
	return NULL;
}
