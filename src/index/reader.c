#include "index/reader.h"

#include "base/text.h"
#include "index/values.h"

#include <endian.h>

_Static_assert(sizeof(struct index_tables) == ARRAYS * sizeof(void *), "a member for each array");

static struct pidx_error *get(struct pidx_index *index, enum index_database database,
			      struct index_key key, struct bytes *out)
{
	return values_get(index, database, key, false, out);
}

static bool references_hold(const struct pidx_index *index, const struct array_layout *layout,
			    struct bytes items)
{
	bool sound = true;

	for (size_t i = 0; i < layout->reference_count; i++) {
		uint64_t limit = index->summary.counts[layout->references[i].array];

		for (size_t at = layout->references[i].offset; at < items.size;
		     at += layout->item_size)
			sound &= load_u32(items.data + at, false) < limit;
	}
	return sound;
}

// NOLINTBEGIN(misc-no-recursion): a derived index loads from its origin, and there are few levels
static struct pidx_error *load_array(struct pidx_index *index, enum index_array array)
{
	const struct array_layout *layout = &index_arrays[array];
	struct bytes items = { (const uint8_t *)"", 0 };

	if (index->origin && index->summary.counts[array]) {
		TRY(index_load(index->origin, 1U << array));
		index->arrays[array] = index->origin->arrays[array];
		return NULL;
	}
	/* An index that is older than an array counts no items for it, and lacks its key. */
	if (index->summary.counts[array])
		TRY(get(index, layout->database, index_key_of_name(layout->key), &items));
	SCOPED_LOCK(&index->lock);

	/* LMDB aligns only the values that have pages of their own. */
	if ((uintptr_t)items.data % 8 &&
	    !(items.data = arena_copy(&index->arena, items.data, items.size)))
		return error_no_memory();
	if (items.size != index->summary.counts[array] * layout->item_size ||
	    !references_hold(index, layout, items))
		return index_damaged(index, "a table does not fit the others");
	for (size_t i = 0; array == ARRAY_SOURCES && i < index_count(index, array); i++)
		if (((const struct index_source *)items.data)[i].caller >= i + !i)
			return index_damaged(index, "inlined calls form a loop");
	index->arrays[array] = items.data;
	return NULL;
}

/* For INDEX_JOINED_LATE, whose references only have to be moved along. */
static struct pidx_error *join_array(struct pidx_index *index, enum index_array array)
{
	const struct array_layout *layout = &index_arrays[array];
	char *all = arena_alloc(&index->arena, index_count(index, array), layout->item_size);

	if (!all)
		return error_no_memory();
	for (const struct index_part *part = index->parts; part < index->parts + index->part_count;
	     part++) {
		char *own = all + part->firsts[array] * layout->item_size;
		size_t size = index_count(part->index, array) * layout->item_size;

		if (!part->index->arrays[array])
			TRY(load_array(part->index, array));
		memcpy(own, part->index->arrays[array], size);
		for (size_t i = 0; i < layout->reference_count; i++) {
			uint32_t first = part->firsts[layout->references[i].array];

			for (size_t at = layout->references[i].offset; first && at < size;
			     at += layout->item_size)
				*(uint32_t *)(void *)(own + at) += first;
		}
	}
	index->arrays[array] = all;
	return NULL;
}

static struct pidx_error *load_arrays(struct pidx_index *index, unsigned arrays)
{
	for (enum index_array array = 0; array < ARRAYS; array++)
		if (arrays >> array & 1 && !index->arrays[array])
			TRY(index->is_joined ? join_array(index, array) : load_array(index, array));
	return NULL;
}

static struct pidx_error *borrow_arrays(struct pidx_index *overlay, unsigned arrays)
{
	TRY(load_arrays(overlay->underlying, arrays));
	for (enum index_array array = 0; array < ARRAYS; array++)
		if (!overlay->arrays[array])
			overlay->arrays[array] = overlay->underlying->arrays[array];
	return NULL;
}

struct pidx_error *index_overlay(struct pidx_index *index, struct pidx_index **out)
{
	*out = malloc(sizeof(**out));
	if (!*out)
		return error_no_memory();
	**out = (struct pidx_index){ .parts = index->parts,
				     .part_count = index->part_count,
				     .underlying = index,
				     .is_joined = index->is_joined,
				     .compares = index->compares,
				     .path = index->path,
				     .size = index->size,
				     .summary = index->summary,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	TRY(borrow_arrays(*out, 0));
	return index_expect_chunks(*out);
}

struct pidx_error *index_load(struct pidx_index *index, unsigned arrays)
{
	return index->underlying ? borrow_arrays(index, arrays) : load_arrays(index, arrays);
}
// NOLINTEND(misc-no-recursion)

static bool half_holds(const struct pidx_index *index, const struct block *block,
		       enum block_half half)
{
	const struct column *columns = block->columns;
	bool sound = block->rows <= BLOCK_ROWS;

	for (size_t name = half_first_column(half); name < half_first_column(half + 1); name++)
		sound &= columns[name].count == block->rows || column_is_a_list(name);
	if (half == HALF_OF_ADDRESSES)
		return sound &&
		       column_stays_below(&columns[COLUMN_ASIDE],
					  columns[COLUMN_ADDRESSES].count) &&
		       column_stays_below(&columns[COLUMN_MAPPING],
					  index_count(index, ARRAY_MAPPINGS));
	return sound &&
	       column_stays_below(&columns[COLUMN_THREAD], index_count(index, ARRAY_THREADS)) &&
	       column_stays_below(&columns[COLUMN_EVENT], index_count(index, ARRAY_EVENTS)) &&
	       column_stays_below(&columns[COLUMN_STACK], index->summary.stack_count);
}

struct pidx_error *index_decode_half(const struct pidx_index *part, struct bytes bytes,
				     enum block_half half, bool checked, struct block *block)
{
	size_t first = half_first_column(half);

	if (!columns_decode(bytes, block->columns + first, half_first_column(half + 1) - first) ||
	    (!checked && !half_holds(part, block, half)))
		return index_damaged(part, "a block of samples is malformed");
	return NULL;
}

static struct pidx_error *read_half(struct pidx_index *index, uint32_t number, enum block_half half,
				    struct block *block)
{
	const struct index_block *listed = &index->tables.blocks[number];
	bool checked = index->checked_blocks[number][half];
	struct bytes bytes;

	TRY(values_get(index, index_block_database(listed, half),
		       index_key_of_block(listed, number), checked, &bytes));
	block->rows = listed->rows;
	TRY(index_decode_half(index, bytes, half, checked, block));
	index->checked_blocks[number][half] = true;
	return NULL;
}

struct pidx_error *index_block(struct pidx_index *index, uint32_t number, bool with_addresses,
			       struct block *block)
{
	const struct index_part *part = index_part_of(index, ARRAY_BLOCKS, number);
	const struct branch_slice *slices = part->index->slices;
	const struct replaced_columns *replaced = part->index->replaced;

	block->columns[COLUMN_MAPPING].base = 0;
	number -= part->firsts[ARRAY_BLOCKS];
	for (enum block_half half = 0; half < (with_addresses ? HALVES : 1); half++)
		TRY(read_half(slices || replaced ? part->index->origin : part->index,
			      slices ? slices[number].block : number, half, block));
	for (size_t name = 0; replaced && name < COLUMNS; name++)
		if (replaced[number].names >> name & 1)
			block->columns[name] = replaced[number].columns[name];
	/* As in perf, each branch counts once, whatever its sample's period. */
	if (slices)
		block->columns[COLUMN_PERIOD] = block->columns[COLUMN_SAMPLES];
	index_renumber_block(index, part, block);
	return NULL;
}

void index_renumber_block(const struct pidx_index *index, const struct index_part *part,
			  struct block *block)
{
	const struct column events = block->columns[COLUMN_EVENT];

	if (!index->is_joined)
		return;
	block->columns[COLUMN_THREAD].base += part->firsts[ARRAY_THREADS];
	block->columns[COLUMN_MAPPING].base += part->firsts[ARRAY_MAPPINGS];
	block->columns[COLUMN_STACK].base += part->first_stack;
	if (!events.width && block->rows) {
		block->columns[COLUMN_EVENT].base = part->events[events.base];
		return;
	}
	for (size_t row = 0; row < block->rows; row++)
		memcpy(block->renumbered_events + 2 * row,
		       &(uint64_t){ htole64(part->events[column_at(&events, row)]) }, 8);
	block->columns[COLUMN_EVENT] =
		(struct column){ block->renumbered_events, 0, UINT16_MAX, 16, block->rows };
}

static bool stacks_hold(const struct pidx_index *index, const struct column *columns, size_t rows)
{
	return columns[STACK_LEAF].count == rows && columns[STACK_PATH].count == rows &&
	       column_stays_below(&columns[STACK_LEAF], index_count(index, ARRAY_FRAMES)) &&
	       column_stays_below(&columns[STACK_PATH], index->summary.stack_count);
}

static bool paths_hold(const struct pidx_index *index, const struct column *columns, uint64_t first,
		       size_t rows)
{
	const struct column parents = columns[PATH_PARENT], shares = columns[PATH_SHARED],
			    starts = columns[PATH_FIRST];

	if (parents.count != rows || shares.count != rows || starts.count != rows + 1 ||
	    !column_stays_below(&shares, DEEPEST_STACK))
		return false;
	uint64_t start = column_at(&starts, 0);

	for (size_t row = 0; row < rows; row++) {
		uint64_t shared = column_at(&shares, row), end = column_at(&starts, row + 1);

		if (end <= start || end - start > DEEPEST_STACK - shared ||
		    column_at(&parents, row) >= first + row + !shared)
			return false;
		start = end;
	}
	return start <= columns[PATH_FRAMES].count &&
	       column_stays_below(&columns[PATH_FRAMES], index_count(index, ARRAY_FRAMES));
}

static struct pidx_error *read_chunk(struct pidx_index *index, enum chunk_kind kind,
				     uint32_t number, struct column *columns)
{
	uint64_t first = (uint64_t)number << CHUNK_BITS, left = index->summary.stack_count - first;
	size_t rows = left < CHUNK_ROWS ? (size_t)left : CHUNK_ROWS;
	struct bytes bytes;

	TRY(get(index, index_chunk_database(kind), index_key_of_chunk(number), &bytes));
	if (!columns_decode(bytes, columns, chunk_columns(kind)) ||
	    !(kind == CHUNK_OF_STACKS ? stacks_hold(index, columns, rows)
				      : paths_hold(index, columns, first, rows)))
		return index_damaged(index, "a part of the stacks is malformed");
	return NULL;
}

struct pidx_error *index_load_chunk(struct pidx_index *index, enum chunk_kind kind, uint32_t number)
{
	uint64_t first = (uint64_t)number << CHUNK_BITS;
	const struct index_part *part = index_part_of_stack(index, first);
	struct column columns[PATH_COLUMNS] = { 0 };

	TRY(read_chunk(part->index, kind, (uint32_t)((first - part->first_stack) >> CHUNK_BITS),
		       columns));
	columns[kind == CHUNK_OF_STACKS ? STACK_PATH : PATH_PARENT].base += part->first_stack;
	columns[kind == CHUNK_OF_STACKS ? STACK_LEAF : PATH_FRAMES].base +=
		part->firsts[ARRAY_FRAMES];
	SCOPED_LOCK(&index->lock);
	const struct column *kept = arena_copy(&index->arena, columns, sizeof(columns));

	if (!kept)
		return error_no_memory();
	index->chunks[kind][number] = kept;
	return NULL;
}

struct pidx_error *index_stacks(struct pidx_index *index, unsigned column,
				uint32_t *restrict stacks, size_t count)
{
	const struct column *_Atomic *chunks = index->chunks[CHUNK_OF_STACKS];

	for (size_t i = 0; i < count; i++) {
		const struct column *columns = atomic_load_explicit(
			&chunks[stacks[i] >> CHUNK_BITS], memory_order_acquire);

		if (__builtin_expect(!columns, 0))
			TRY(index_stack(index, stacks[i], column, &stacks[i]));
		else
			stacks[i] = (uint32_t)column_at(&columns[column], stacks[i] % CHUNK_ROWS);
	}
	return NULL;
}

struct pidx_error *index_path_frames(struct pidx_index *index, uint32_t number, size_t depth,
				     vec_u32 *out)
{
	struct index_path path;

	TRY(index_path(index, number, &path));
	if (path.length < depth)
		return index_damaged(index, "the stacks are not a tree");
	out->count = 0;
	TRY(vec_reserve(out, path.length - depth));
	out->count = path.length - depth;
	for (size_t end = path.length;;) {
		for (size_t first = path.shared > depth ? path.shared : depth; end > first; end--)
			out->at[end - 1 - depth] = path_frame(&path, end - 1);
		if (end == depth)
			return NULL;
		TRY(index_path(index, path.parent, &path));
		if (end <= path.shared || end > path.length)
			return index_damaged(index, "the stacks are not a tree");
	}
}

/* A source that adds paths holds at least the last chunk itself. */
bool index_paths_are_depth_first(const struct pidx_index *index)
{
	for (const struct index_part *part = index->parts; part < index->parts + index->part_count;
	     part++) {
		uint32_t last = (uint32_t)chunks_for(part->index->summary.stack_count) - 1;

		if (!value_is_in_file(part->index, DB_PATHS, index_key_of_chunk(last)))
			return false;
	}
	return true;
}

struct pidx_error *index_expect_chunks(struct pidx_index *index)
{
	for (size_t kind = 0; kind < CHUNK_KINDS; kind++)
		TRY(arena_new(&index->arena, &index->chunks[kind],
			      chunks_for(index->summary.stack_count)));
	return NULL;
}

struct pidx_error *index_copy_aside(const struct pidx_index *index, const struct block *block,
				    size_t row, vec_u64 *out)
{
	uint64_t next = aside_start(block, row), end = block_at(block, COLUMN_ASIDE_END, row);

	if (next > end || end - next > DEEPEST_STACK || end > block->columns[COLUMN_ASIDE].count)
		return index_damaged(index, "a sample lacks addresses");
	TRY(vec_push(out, end - next));
	while (next < end)
		TRY(vec_push(out, block_at(block, COLUMN_ADDRESSES,
					   (size_t)block_at(block, COLUMN_ASIDE, (size_t)next++))));
	return NULL;
}
