/* Reading an index. A value is checked when it is first read. Several threads may read at once. */
#pragma once

#include "index/handle.h"

#define INDEX_NEEDS(array) (1U << ARRAY_##array)
/* These are large and seldom read, so a joined index makes them only when they are needed. */
#define INDEX_JOINED_LATE (INDEX_NEEDS(MAPPINGS) | INDEX_NEEDS(IP_BLOCKS) | INDEX_NEEDS(CODE_BYTES))

/* `arrays` is a sum of INDEX_NEEDS. Strings and events are always there. */
MUST struct pidx_error *index_load(struct pidx_index *index, unsigned arrays);
/* Needs BLOCKS. The threads, events, stacks and mappings that its rows name are in range. */
MUST struct pidx_error *index_block(struct pidx_index *index, uint32_t number, bool with_addresses,
				    struct block *block);
/* The steps of that, for a block that is stored elsewhere. Its number of rows is set. */
MUST struct pidx_error *index_decode_half(const struct pidx_index *part, struct bytes bytes,
					  enum block_half half, bool checked, struct block *block);
void index_renumber_block(const struct pidx_index *index, const struct index_part *part,
			  struct block *block);
/* Makes room for the chunks, once the summary is there. */
MUST struct pidx_error *index_expect_chunks(struct pidx_index *index);
MUST struct pidx_error *index_load_chunk(struct pidx_index *index, enum chunk_kind kind,
					 uint32_t number);
/*
 * An index that reads as `index` does, and in which the caller may then replace arrays and chunks
 * with its own. Even after an error, *out is NULL or to be closed, before `index` is.
 */
MUST struct pidx_error *index_overlay(struct pidx_index *index, struct pidx_index **out);

/* Appends the number of a row's addresses aside, and then those. */
MUST struct pidx_error *index_copy_aside(const struct pidx_index *index, const struct block *block,
					 size_t row, vec_u64 *out);
/* Of an index that is being written, whose summary is not stored yet. */
MUST struct pidx_error *index_open_unfinished(const char *path, struct index_summary summary,
					      struct pidx_index **out);

/* For SCOPED. */
static inline void index_release(struct pidx_index **index)
{
	pidx_index_close(*index);
}

/* The file behind a part, which may be derived. */
static inline struct pidx_index *index_file(struct pidx_index *part)
{
	while (part->origin)
		part = part->origin;
	return part;
}

/* Whether the totals of functions and the lists of blocks by leaf hold for it. */
static inline bool index_has_totals(const struct pidx_index *index)
{
	return !index->underlying && !index->parts->index->origin;
}

/* Whether its rows last from their time for their period. */
static inline bool index_has_intervals(const struct pidx_index *index)
{
	return index->parts->index->has_intervals;
}

static inline bool index_is_of_branches(const struct pidx_index *index)
{
	return index->parts->index->branches;
}

/* The index without any overlay. */
static inline struct pidx_index *index_stored(struct pidx_index *index)
{
	return index->underlying ? index->underlying : index;
}

/* The part that an item of the blocks, the threads or the like comes from. */
static inline const struct index_part *index_part_of(const struct pidx_index *index,
						     enum index_array array, uint32_t number)
{
	return &index->parts[COUNT_BEFORE(index->parts, index->part_count, part,
					  part->firsts[array] <= number) -
			     1];
}

static inline const struct index_part *index_part_of_stack(const struct pidx_index *index,
							   uint64_t stack)
{
	return &index->parts[COUNT_BEFORE(index->parts, index->part_count, part,
					  part->first_stack <= stack) -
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

static inline MUST struct pidx_error *index_chunk_of(struct pidx_index *index, enum chunk_kind kind,
						     uint32_t row, const struct column **columns)
{
	const struct column *_Atomic *chunk = &index->chunks[kind][row >> CHUNK_BITS];

	*columns = atomic_load_explicit(chunk, memory_order_acquire);
	if (__builtin_expect(!*columns, 0)) {
		TRY(index_load_chunk(index, kind, row >> CHUNK_BITS));
		*columns = *chunk;
	}
	return NULL;
}

/* `column` is STACK_LEAF or STACK_PATH. */
static inline MUST struct pidx_error *index_stack(struct pidx_index *index, uint64_t stack,
						  unsigned column, uint32_t *out)
{
	const struct column *columns;

	TRY(index_chunk_of(index, CHUNK_OF_STACKS, (uint32_t)stack, &columns));
	*out = (uint32_t)column_at(&columns[column], stack % CHUNK_ROWS);
	return NULL;
}

/* The same for many: each stack gives way to its value. */
MUST struct pidx_error *index_stacks(struct pidx_index *index, unsigned column, uint32_t *stacks,
				     size_t count);

struct index_path {
	uint32_t parent, shared, length;
	const struct column *frames;
	size_t root; /* where the frame at depth 0 would be, modulo the size of a size_t */
};

/* That the parent is as long as `shared` says has not been checked. */
static inline MUST struct pidx_error *index_path(struct pidx_index *index, uint32_t number,
						 struct index_path *path)
{
	const struct column *columns;
	size_t row = number % CHUNK_ROWS;

	TRY(index_chunk_of(index, CHUNK_OF_PATHS, number, &columns));
	path->parent = (uint32_t)column_at(&columns[PATH_PARENT], row);
	path->shared = (uint32_t)column_at(&columns[PATH_SHARED], row);
	path->frames = &columns[PATH_FRAMES];
	path->root = (size_t)column_at(&columns[PATH_FIRST], row) - path->shared;
	path->length = (uint32_t)(column_at(&columns[PATH_FIRST], row + 1) - path->root);
	return NULL;
}

/* Lists a path's frames from that depth on. */
MUST struct pidx_error *index_path_frames(struct pidx_index *index, uint32_t number, size_t depth,
					  vec_u32 *out);

/* Whether the paths that begin with the same stored frames are neighbours, as a build writes them.
 */
bool index_paths_are_depth_first(const struct pidx_index *index);

/* One of its own. */
static inline uint32_t path_frame(const struct index_path *path, size_t depth)
{
	return (uint32_t)column_at(path->frames, path->root + depth);
}
