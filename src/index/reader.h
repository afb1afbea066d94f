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
};

struct pidx_index {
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
