#include "causes/joined_stacks.h"

#include "base/sort.h"
#include "index/derived.h"

enum {
	/* With its `--` and its name, so that no joined stack is too deep to be stored. */
	LONGEST_PIECE = DEEPEST_STACK / (MOST_PIECES + 2) - 2
};

/* Walks the tree of the joined stacks depth first, which is the order in which paths are stored. */
struct path_writer {
	const struct joined_stacks *stacks;
	struct pidx_index *origin, *derived;
	struct added_frames added;
	vec_keyed order;	/* the stacks, by the one that they go on from */
	vec_u32 first_in_order; /* by that one's number plus one */
	vec_u32 piece;
	vec_u32 frames, owners; /* of the last path, by depth */
	uint32_t path_count;
	vec_u64 of_stacks[STACK_COLUMNS], of_paths[PATH_COLUMNS];
	vec_u8 encoded;
};

static void path_writer_deinit(struct path_writer *writer)
{
	added_frames_deinit(&writer->added);
	vec_deinit(&writer->order);
	vec_deinit(&writer->first_in_order);
	vec_deinit(&writer->piece);
	vec_deinit(&writer->frames);
	vec_deinit(&writer->owners);
	for (size_t i = 0; i < STACK_COLUMNS; i++)
		vec_deinit(&writer->of_stacks[i]);
	for (size_t i = 0; i < PATH_COLUMNS; i++)
		vec_deinit(&writer->of_paths[i]);
	vec_deinit(&writer->encoded);
}

void joined_stacks_deinit(struct joined_stacks *stacks)
{
	dict_deinit(&stacks->all);
}

static struct pidx_error *number_piece(struct joined_stacks *stacks, struct stack_piece piece,
				       uint64_t use, uint32_t *out)
{
	struct joined_stack *stack;

	TRY(dict_get(&stacks->all, &piece, &stack));
	if (!stack->pieces || use < stack->first_use)
		stack->first_use = use;
	stack->pieces = piece.outer == NO_STACK ? 1 : stacks->all.at[piece.outer].pieces + 1;
	*out = (uint32_t)(stack - stacks->all.at);
	return stacks->all.count < INT32_MAX ? NULL : error_new("there are too many joined stacks");
}

struct pidx_error *joined_stacks_add(struct joined_stacks *stacks, struct stack_piece piece,
				     uint64_t use, uint32_t *out)
{
	SCOPED_LOCK(&stacks->lock);

	if (piece.outer != NO_STACK && stacks->all.at[piece.outer].pieces >= MOST_PIECES) {
		while (stacks->all.at[piece.outer].pieces >= MOST_PIECES)
			piece.outer = stacks->all.at[piece.outer].key.outer;
		TRY(number_piece(stacks,
				 (struct stack_piece){ piece.outer, NAME_OF_OMISSION, NO_STACK },
				 use, &piece.outer));
	}
	return number_piece(stacks, piece, use, out);
}

static struct pidx_error *list_names(struct path_writer *writer)
{
	const struct joined_stacks *stacks = writer->stacks;
	SCOPED(vec_deinit) vec_keyed names = { 0 }, spare = { 0 };

	vec_each(stack, &stacks->all)
		if (stack->key.outer != NO_STACK)
			TRY(vec_push(&names, (struct keyed){ stack->first_use, stack->key.name }));
	TRY(sort_keyed(&names, &spare));
	TRY(added_frames_name(&writer->added, NAME_OF_JOINT));
	vec_each(name, &names)
		TRY(added_frames_name(&writer->added, (uint32_t)name->value));
	return NULL;
}

/* Those that go on from one stack are sorted by name and path, so neighbours share the most. */
static struct pidx_error *sort_stacks(struct path_writer *writer)
{
	const struct joined_stacks *stacks = writer->stacks;
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	TRY(vec_resize(&writer->first_in_order, stacks->all.count + 2));
	vec_each(stack, &stacks->all) {
		uint32_t path = 0;

		if (stack->key.stack != NO_STACK)
			TRY(index_stack(writer->origin, stack->key.stack, STACK_PATH, &path));
		TRY(vec_push(&writer->order, (struct keyed){ (uint64_t)stack->key.name << 32 | path,
							     (uint64_t)(stack - stacks->all.at) }));
	}
	TRY(sort_keyed(&writer->order, &spare));
	vec_each(item, &writer->order) {
		item->key = (uint32_t)(stacks->all.at[item->value].key.outer + 1);
		writer->first_in_order.at[item->key + 1]++;
	}
	for (size_t i = 1; i < writer->first_in_order.count; i++)
		writer->first_in_order.at[i] += writer->first_in_order.at[i - 1];
	return sort_keyed(&writer->order, &spare);
}

/* Leaf first. */
static struct pidx_error *list_recorded_frames(struct path_writer *writer, uint32_t stack)
{
	struct pidx_index *origin = writer->origin;
	struct index_path path = { 0 };

	TRY(index_stack(origin, stack, STACK_PATH, &path.parent));
	TRY(index_path(origin, path.parent, &path));
	for (uint32_t end = path.length; end && writer->piece.count < LONGEST_PIECE; end--) {
		if (end == path.shared)
			TRY(index_path(origin, path.parent, &path));
		if (end <= path.shared || end > path.length)
			return index_damaged(origin, "the stacks are not a tree");
		uint32_t frame = path_frame(&path, end - 1);

		TRY(vec_push(&writer->piece, origin->tables.frames[frame].flags & FRAME_ASIDE
						     ? writer->added.unmapped
						     : frame));
	}
	return NULL;
}

static struct pidx_error *list_piece(struct path_writer *writer, struct stack_piece piece)
{
	writer->piece.count = 0;
	if (piece.stack != NO_STACK)
		TRY(list_recorded_frames(writer, piece.stack));
	if (piece.outer == NO_STACK)
		return NULL;
	TRY(vec_push(&writer->piece, added_frame(&writer->added, piece.name)));
	return vec_push(&writer->piece, added_frame(&writer->added, NAME_OF_JOINT));
}

static struct pidx_error *put_chunk(struct path_writer *writer, enum chunk_kind kind, size_t chunk)
{
	TRY(columns_end(&writer->encoded));
	TRY(index_put_value(writer->derived, index_chunk_database(kind),
			    index_key_of_chunk((uint32_t)chunk),
			    (struct bytes){ writer->encoded.at, writer->encoded.count }));
	writer->encoded.count = 0;
	return NULL;
}

static struct pidx_error *put_paths(struct path_writer *writer)
{
	vec_u64 *columns = writer->of_paths;

	TRY(vec_push(&columns[PATH_FIRST], columns[PATH_FRAMES].count));
	for (vec_u64 *column = columns; column < columns + PATH_COLUMNS; column++) {
		TRY(column_encode(column->at, column->count, &writer->encoded));
		column->count = 0;
	}
	return put_chunk(writer, CHUNK_OF_PATHS, chunks_for(writer->path_count) - 1);
}

static struct pidx_error *put_stacks(struct path_writer *writer)
{
	for (size_t first = 0; first < writer->stacks->all.count; first += CHUNK_ROWS) {
		size_t left = writer->stacks->all.count - first;

		for (size_t i = 0; i < STACK_COLUMNS; i++)
			TRY(column_encode(writer->of_stacks[i].at + first,
					  left < CHUNK_ROWS ? left : CHUNK_ROWS, &writer->encoded));
		TRY(put_chunk(writer, CHUNK_OF_STACKS, first / CHUNK_ROWS));
	}
	return NULL;
}

/* The path has the first `depth` frames of the last one, and then the piece in hand. */
static struct pidx_error *add_path(struct path_writer *writer, uint32_t stack, size_t depth)
{
	vec_u32 *piece = &writer->piece, *frames = &writer->frames;
	vec_u64 *columns = writer->of_paths;
	uint32_t path = writer->path_count++;

	writer->of_stacks[STACK_LEAF].at[stack] = piece->at[0];
	writer->of_stacks[STACK_PATH].at[stack] = path;
	/* It must own its leaf. */
	for (; piece->count > 1 && depth < frames->count &&
	       frames->at[depth] == piece->at[piece->count - 1];
	     piece->count--)
		depth++;
	frames->count = writer->owners.count = depth;
	TRY(vec_push(&columns[PATH_PARENT], depth ? writer->owners.at[depth - 1] : path));
	TRY(vec_push(&columns[PATH_SHARED], depth));
	TRY(vec_push(&columns[PATH_FIRST], columns[PATH_FRAMES].count));
	while (piece->count) {
		uint32_t frame = piece->at[--piece->count];

		TRY(vec_push(&columns[PATH_FRAMES], frame));
		TRY(vec_push(frames, frame));
		TRY(vec_push(&writer->owners, path));
	}
	return writer->path_count % CHUNK_ROWS && writer->path_count < writer->stacks->all.count
		       ? NULL
		       : put_paths(writer);
}

/* It calls itself no deeper than a stack has pieces. */
// NOLINTNEXTLINE(misc-no-recursion)
static struct pidx_error *add_paths_after(struct path_writer *writer, uint32_t outer, size_t depth)
{
	const uint32_t *first = &writer->first_in_order.at[(uint32_t)(outer + 1)];

	for (uint32_t i = first[0]; i < first[1]; i++) {
		uint32_t stack = (uint32_t)writer->order.at[i].value;

		TRY(list_piece(writer, writer->stacks->all.at[stack].key));
		TRY(add_path(writer, stack, depth));
		TRY(add_paths_after(writer, stack, writer->frames.count));
	}
	return NULL;
}

struct pidx_error *joined_stacks_install(const struct joined_stacks *stacks,
					 struct pidx_index *origin, struct pidx_index *derived)
{
	SCOPED(path_writer_deinit)
	struct path_writer writer = { .stacks = stacks, .origin = origin, .derived = derived };

	TRY(index_load(origin, INDEX_NEEDS(FRAMES)));
	TRY(list_names(&writer));
	TRY(added_frames_install(&writer.added, derived));
	for (size_t i = 0; i < STACK_COLUMNS; i++)
		TRY(vec_resize(&writer.of_stacks[i], stacks->all.count));
	TRY(sort_stacks(&writer));
	TRY(add_paths_after(&writer, NO_STACK, 0));
	TRY(put_stacks(&writer));
	derived->summary.stack_count = stacks->all.count;
	return index_expect_chunks(derived);
}
