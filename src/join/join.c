/*
 * Several indexes as one, in memory. The small tables are laid end to end, with one entry for each
 * name of an event and each function. Blocks and stacks stay where they are, and are renumbered as
 * they are read.
 */
#include "join/joiner.h"

static void joiner_deinit(struct joiner *joiner)
{
	strings_deinit(&joiner->strings);
	for (size_t i = 0; i < ARRAYS; i++)
		vec_deinit(&joiner->arrays[i]);
	matcher_deinit(&joiner->matcher);
	renames_deinit(&joiner->renames);
	script_moves_deinit(&joiner->moves);
	dict_deinit(&joiner->compiled);
	vec_deinit(&joiner->functions);
}

static struct pidx_error *copy_array(struct joiner *joiner, enum index_array array)
{
	const struct pidx_index *index = joiner->part->index;

	if (!index_arrays[array].reference_count)
		return vec_append(&joiner->arrays[array], index->arrays[array],
				  index_count(index, array) * index_arrays[array].item_size);
	for (size_t i = 0; i < index_count(index, array); i++)
		TRY(joiner_copy_item(joiner, array, i));
	return NULL;
}

/* Names do not show every relation that the build found, and an earlier part may lack one. */
static void keep_originals(struct joiner *joiner)
{
	const struct index_function *own = joiner->part->index->tables.functions;
	struct index_function *joined = item_at(joiner, ARRAY_FUNCTIONS, 0);

	for (size_t i = 0; i < joiner->functions.count; i++) {
		uint32_t number = joiner->functions.at[i].number;

		if (own[i].inlined && joined[number].same_as == number)
			joined[number].same_as = joiner->functions.at[own[i].same_as].number;
	}
}

static struct pidx_error *join_part(struct joiner *joiner, struct index_part *part)
{
	static const enum index_array plain[] = { ARRAY_BLOCKS, ARRAY_SOURCES,
						  ARRAY_FRAMES, ARRAY_FUNCTION_TOTALS,
						  ARRAY_CODE,	ARRAY_SOURCE_FILES };
	struct index_summary *summary = &joiner->joined->summary;
	const struct index_summary *own = &part->index->summary;
	bool too_many = false;

	joiner->part = part;
	for (enum index_array array = 0; array < ARRAYS; array++) {
		bool late = INDEX_JOINED_LATE >> array & 1;

		part->firsts[array] = joiner->firsts[array] =
			late ? (uint32_t)summary->counts[array] : length_of(joiner, array);
		summary->counts[array] += late ? own->counts[array] : 0;
		too_many |= summary->counts[array] > UINT32_MAX;
	}
	part->first_stack = summary->stack_count;
	summary->stack_count += (uint64_t)chunks_for(own->stack_count) << CHUNK_BITS;
	summary->samples += own->samples;
	summary->has_cpu |= own->has_cpu;
	if (summary->stack_count > UINT32_MAX || too_many)
		return error_new("the indexes are too large to be read as one");
	TRY(join_events(joiner));
	TRY(copy_array(joiner, ARRAY_BINARIES));
	for (uint32_t i = joiner->firsts[ARRAY_BINARIES]; i < length_of(joiner, ARRAY_BINARIES);
	     i++)
		TRY(join_gather_injected(joiner, item_at(joiner, ARRAY_BINARIES, i)));
	TRY(copy_array(joiner, ARRAY_THREADS));
	if (part->is_base)
		TRY(join_follow_renames(joiner));
	TRY(join_functions(joiner));
	keep_originals(joiner);
	for (size_t i = 0; i < COUNT_OF(plain); i++)
		TRY(copy_array(joiner, plain[i]));
	if (part->is_base)
		TRY(join_follow_sources(joiner));
	for (uint32_t i = joiner->firsts[ARRAY_FRAMES]; i < length_of(joiner, ARRAY_FRAMES); i++)
		((struct index_frame *)item_at(joiner, ARRAY_FRAMES, i))->first_ip_block +=
			joiner->firsts[ARRAY_IP_BLOCKS];
	return NULL;
}

/* An array that grew would be copied to fresh pages again and again. */
static struct pidx_error *reserve(struct joiner *joiner, enum index_array array)
{
	size_t size = 1;

	for (size_t i = 0; !(INDEX_JOINED_LATE >> array & 1) && i < joiner->joined->part_count; i++)
		size += index_count(joiner->joined->parts[i].index, array) *
			index_arrays[array].item_size;
	return vec_reserve(&joiner->arrays[array], size);
}

static struct pidx_error *join(struct pidx_index *joined, struct pidx_index *const *indexes,
			       size_t count, struct pidx_index *base)
{
	SCOPED(joiner_deinit) struct joiner joiner = { .joined = joined };

	joined->path = indexes[0]->path;
	joined->is_joined = true;
	joined->compares = base;
	joined->part_count = count + joined->compares;
	TRY(arena_new(&joined->arena, &joined->parts, joined->part_count));
	for (size_t i = 0; i < joined->part_count; i++) {
		joined->parts[i] = (struct index_part){ .index = i < count ? indexes[i] : base,
							.is_base = i == count };
		if (!joined->parts[i].index || joined->parts[i].index->is_joined)
			return error_usage(
				"only indexes that were opened from files can be joined");
		TRY(index_load(joined->parts[i].index, (1U << ARRAYS) - 1 - INDEX_JOINED_LATE));
	}
	for (enum index_array array = 0; array < ARRAYS; array++)
		TRY(reserve(&joiner, array));
	if (base)
		TRY(join_find_renames(&joiner));
	for (size_t i = 0; i < joined->part_count; i++)
		TRY(join_part(&joiner, &joined->parts[i]));
	TRY(join_relate_functions(&joiner));
	TRY(vec_append(&joiner.arrays[ARRAY_STRINGS], joiner.strings.pool.at,
		       joiner.strings.pool.count));
	for (enum index_array array = 0; array < ARRAYS; array++) {
		if (INDEX_JOINED_LATE >> array & 1)
			continue;
		joined->summary.counts[array] = length_of(&joiner, array);
		joined->arrays[array] = arena_copy(&joined->arena, joiner.arrays[array].at,
						   joiner.arrays[array].count);
		if (!joined->arrays[array])
			return error_no_memory();
	}
	if (length_of(&joiner, ARRAY_EVENTS) > UINT16_MAX)
		return error_new("the indexes have too many events to be read as one");
	return index_expect_chunks(joined);
}

struct pidx_error *pidx_index_join(struct pidx_index *const *indexes, size_t count,
				   struct pidx_index *base, struct pidx_index **out)
{
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return error_no_memory();
	pthread_mutex_init(&(*out)->lock, NULL);
	struct pidx_error *error =
		count ? join(*out, indexes, count, base) : error_usage("there is no index to join");

	if (error) {
		pidx_index_close(*out);
		*out = NULL;
	}
	return error;
}
