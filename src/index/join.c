/*
 * Several indexes as one, in memory. The small tables are laid end to end, with one entry for each
 * name of an event and each function. Blocks and stacks stay where they are, and are renumbered as
 * they are read.
 */
#include "base/dict.h"
#include "base/text.h"
#include "index/reader.h"

/* The nth function of that symbol in the binary of that name; binary 0 if that has another name
 * now. */
struct function_match {
	struct {
		uint32_t binary, symbol, nth, inlined;
	} key;
	uint32_t number_plus_one, last_part_plus_one;
};

struct binary_name {
	uint32_t key;
	bool in_base, in_rest;
};

struct joiner {
	struct pidx_index *joined;
	struct strings strings;
	VEC(char) arrays[ARRAYS];
	DICT(struct function_match) functions;
	DICT(struct binary_name) binary_names;

	/* Of the part in hand. */
	struct index_part *part;
	uint32_t firsts[ARRAYS];
	vec_u32 function_numbers;
};

static void joiner_deinit(struct joiner *joiner)
{
	strings_deinit(&joiner->strings);
	for (size_t i = 0; i < ARRAYS; i++)
		vec_deinit(&joiner->arrays[i]);
	dict_deinit(&joiner->functions);
	dict_deinit(&joiner->binary_names);
	vec_deinit(&joiner->function_numbers);
}

static uint32_t length_of(const struct joiner *joiner, enum index_array array)
{
	return (uint32_t)(joiner->arrays[array].count / index_arrays[array].item_size);
}

static void *item_at(const struct joiner *joiner, enum index_array array, size_t number)
{
	return joiner->arrays[array].at + number * index_arrays[array].item_size;
}

static struct pidx_error *renumber(struct joiner *joiner, enum index_array target, uint32_t *number)
{
	if (target == ARRAY_STRINGS)
		return strings_add(&joiner->strings, index_string(joiner->part->index, *number),
				   number);
	if (target == ARRAY_EVENTS)
		*number = joiner->part->events[*number];
	else if (target == ARRAY_FUNCTIONS)
		*number = *number < joiner->function_numbers.count
				  ? joiner->function_numbers.at[*number]
				  : UINT32_MAX;
	else if (target != ARRAY_SOURCES || *number)
		*number += joiner->firsts[target];
	return NULL;
}

/* Appends a copy of an item of the part, whose references lead into the joined tables. */
static struct pidx_error *copy_item(struct joiner *joiner, enum index_array array, size_t number)
{
	const struct array_layout *layout = &index_arrays[array];

	TRY(vec_append(&joiner->arrays[array],
		       (const char *)joiner->part->index->arrays[array] +
			       number * layout->item_size,
		       layout->item_size));
	char *copy = item_at(joiner, array, length_of(joiner, array) - 1);
	for (size_t i = 0; i < layout->reference_count; i++)
		TRY(renumber(joiner, layout->references[i].array,
			     (uint32_t *)(void *)(copy + layout->references[i].offset)));
	return NULL;
}

static struct pidx_error *copy_array(struct joiner *joiner, enum index_array array)
{
	const struct pidx_index *index = joiner->part->index;

	if (!index_arrays[array].reference_count)
		return vec_append(&joiner->arrays[array], index->arrays[array],
				  index_count(index, array) * index_arrays[array].item_size);
	for (size_t i = 0; i < index_count(index, array); i++)
		TRY(copy_item(joiner, array, i));
	return NULL;
}

static struct pidx_error *join_events(struct joiner *joiner)
{
	const struct pidx_index *index = joiner->part->index;
	SCOPED_VEC(bool) taken = { 0 };

	TRY(vec_resize(&taken, joiner->firsts[ARRAY_EVENTS]));
	TRY(arena_new(&joiner->joined->arena, &joiner->part->events,
		      index_count(index, ARRAY_EVENTS)));
	for (size_t i = 0; i < index_count(index, ARRAY_EVENTS); i++) {
		struct index_event event = index->tables.events[i],
				   *all = item_at(joiner, ARRAY_EVENTS, 0);
		size_t same = 0;

		TRY(renumber(joiner, ARRAY_STRINGS, &event.name));
		while (same < taken.count && (taken.at[same] || all[same].name != event.name))
			same++;
		if (joiner->part->is_base)
			event.total = (struct pidx_weight){ 0 };
		joiner->part->events[i] =
			same < taken.count ? (uint32_t)same : length_of(joiner, ARRAY_EVENTS);
		if (same == taken.count) {
			TRY(vec_append(&joiner->arrays[ARRAY_EVENTS], &event, sizeof(event)));
			continue;
		}
		taken.at[same] = true;
		weight_add(&all[same].total, event.total);
	}
	return NULL;
}

/* A rebuild changes the hash of a Rust symbol, and the numbers in suffixes such as ".isra.0". */
static struct bytes lasting_part(const struct pidx_index *index,
				 const struct index_function *function)
{
	const char *symbol = index_string(index, function->names[PIDX_DEMANGLE_NONE]);
	size_t length = strlen(symbol);

	if (starts_with(symbol, "_R") ||
	    (starts_with(symbol, "_ZN") && length > 20 && starts_with(symbol + length - 20, "17h")))
		symbol = index_string(index, function->names[PIDX_DEMANGLE_SHORT]);
	const char *suffix = strchr(symbol, ' ') ? NULL : strrchr(symbol, '.');

	length = suffix && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")]
			 ? (size_t)(suffix - symbol)
			 : strlen(symbol);
	return (struct bytes){ (const uint8_t *)symbol, length };
}

static struct pidx_error *join_function(struct joiner *joiner, uint32_t number)
{
	const struct pidx_index *index = joiner->part->index;
	const struct index_function *function = &index->tables.functions[number];
	struct function_match wanted = { .key = { .binary = index->tables.binaries[function->binary]
								    .name,
						  .inlined = function->inlined } },
			      *match;
	uint32_t part = (uint32_t)(joiner->part - joiner->joined->parts) + 1;

	TRY(renumber(joiner, ARRAY_STRINGS, &wanted.key.binary));
	const struct binary_name *name = dict_find(&joiner->binary_names, &wanted.key.binary);
	if (joiner->joined->compares && !function->unknown && name &&
	    name->in_base != name->in_rest)
		wanted.key.binary = 0;
	TRY(strings_add_bytes(&joiner->strings, lasting_part(index, function), &wanted.key.symbol));
	do {
		TRY(dict_get(&joiner->functions, &wanted.key, &match));
		wanted.key.nth++;
	} while (match->last_part_plus_one == part);
	match->last_part_plus_one = part;
	bool is_new = !match->number_plus_one;

	if (is_new)
		match->number_plus_one = length_of(joiner, ARRAY_FUNCTIONS) + 1;
	TRY(vec_push(&joiner->function_numbers, match->number_plus_one - 1));
	if (!is_new)
		return NULL;
	TRY(copy_item(joiner, ARRAY_FUNCTIONS, number));
	struct index_function *copy = item_at(joiner, ARRAY_FUNCTIONS, match->number_plus_one - 1);
	if (copy->same_as == UINT32_MAX)
		copy->same_as = match->number_plus_one - 1;
	return NULL;
}

static struct pidx_error *join_part(struct joiner *joiner, struct index_part *part)
{
	static const enum index_array plain[] = { ARRAY_BLOCKS,		 ARRAY_THREADS,
						  ARRAY_SOURCES,	 ARRAY_FRAMES,
						  ARRAY_FUNCTION_TOTALS, ARRAY_CODE };
	struct index_summary *summary = &joiner->joined->summary;
	const struct index_summary *own = &part->index->summary;
	bool too_many = false;

	joiner->part = part;
	joiner->function_numbers.count = 0;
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
	for (uint32_t i = 0; i < index_count(part->index, ARRAY_FUNCTIONS); i++)
		TRY(join_function(joiner, i));
	for (size_t i = 0; i < COUNT_OF(plain); i++)
		TRY(copy_array(joiner, plain[i]));
	for (uint32_t i = joiner->firsts[ARRAY_FRAMES]; i < length_of(joiner, ARRAY_FRAMES); i++)
		((struct index_frame *)item_at(joiner, ARRAY_FRAMES, i))->first_ip_block +=
			joiner->firsts[ARRAY_IP_BLOCKS];
	return NULL;
}

static struct pidx_error *note_binaries(struct joiner *joiner, const struct index_part *part)
{
	TRY(index_load(part->index, (1U << ARRAYS) - 1 - INDEX_JOINED_LATE));
	for (size_t i = 0; i < index_count(part->index, ARRAY_FUNCTIONS); i++) {
		const struct index_tables *tables = &part->index->tables;
		struct binary_name *name;
		uint32_t string;

		if (i && tables->functions[i].binary == tables->functions[i - 1].binary)
			continue;
		TRY(strings_add(&joiner->strings,
				index_string(part->index,
					     tables->binaries[tables->functions[i].binary].name),
				&string));
		TRY(dict_get(&joiner->binary_names, &string, &name));
		*(part->is_base ? &name->in_base : &name->in_rest) = true;
	}
	return NULL;
}

static struct pidx_error *join(struct pidx_index *joined, struct pidx_index *const *indexes,
			       size_t count, struct pidx_index *base)
{
	SCOPED(joiner_deinit) struct joiner joiner = { .joined = joined };

	for (size_t i = 0; i < ARRAYS; i++)
		TRY(vec_reserve(&joiner.arrays[i], 1));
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
		TRY(note_binaries(&joiner, &joined->parts[i]));
	}
	for (size_t i = 0; i < joined->part_count; i++)
		TRY(join_part(&joiner, &joined->parts[i]));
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
