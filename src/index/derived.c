#include "index/derived.h"

#include "base/parse.h"
#include "index/field_format.h"
#include "index/values.h"

struct pidx_error *index_derive(struct pidx_index *origin, struct pidx_index **out)
{
	struct pidx_index *index = *out = malloc(sizeof(**out));

	if (!index) {
		pidx_index_close(origin->origin ? origin : NULL);
		return error_no_memory();
	}
	*index = (struct pidx_index){ .origin = origin,
				      .has_intervals = origin->has_intervals,
				      .note = origin->note,
				      .path = origin->path,
				      .size = origin->size,
				      .summary = origin->summary,
				      .tables = origin->tables,
				      .lock = PTHREAD_MUTEX_INITIALIZER };
	/* These sum and list the origin's rows by its stacks, and either may be replaced. */
	index->summary.counts[ARRAY_FUNCTION_TOTALS] = index->summary.counts[ARRAY_IP_BLOCKS] = 0;
	index->tables.function_totals = NULL;
	index->tables.ip_blocks = NULL;
	TRY(arena_new(&index->arena, &index->parts, 1));
	index->parts[index->part_count++].index = index;
	TRY(arena_new(&index->arena, &index->checked_blocks, index_count(index, ARRAY_BLOCKS)));
	return index_expect_chunks(index);
}

void *index_copy_array(struct pidx_index *index, enum index_array array, size_t more)
{
	size_t count = index_count(index, array), size = index_arrays[array].item_size;
	void *copy = arena_alloc(&index->arena, count + more, size);

	if (!copy)
		return NULL;
	memcpy(copy, index->arrays[array], count * size);
	index->arrays[array] = copy;
	index->summary.counts[array] += more;
	return copy;
}

struct pidx_error *index_append_strings(struct pidx_index *index, struct bytes strings,
					uint32_t *first)
{
	*first = (uint32_t)index_count(index, ARRAY_STRINGS);
	char *all = strings.size < INT32_MAX - *first
			    ? index_copy_array(index, ARRAY_STRINGS, strings.size)
			    : NULL;

	if (!all)
		return error_no_memory();
	memcpy(all + *first, strings.data, strings.size);
	return NULL;
}

struct pidx_error *index_put_value(struct pidx_index *index, enum index_database database,
				   struct index_key key, struct bytes value)
{
	return value_store_put(&index->held, database, key, value);
}

struct pidx_error *index_share_blocks(struct pidx_index *index)
{
	TRY(index_load(index, INDEX_NEEDS(BLOCKS)));
	struct index_block *blocks = index_copy_array(index, ARRAY_BLOCKS, 0);

	if (!blocks)
		return error_no_memory();
	/* A scan passes over either the totals or the summed blocks, so all pass over these. */
	for (size_t i = 0; i < index_count(index, ARRAY_BLOCKS); i++)
		blocks[i].flags = blocks[i].flags & BLOCK_TOTALS ? BLOCK_TOTALS | BLOCK_SUMMED : 0;
	return arena_new(&index->arena, &index->replaced, index_count(index, ARRAY_BLOCKS));
}

static void *allocate_locked(struct pidx_index *index, size_t size)
{
	SCOPED_LOCK(&index->lock);

	return arena_alloc(&index->arena, size, 1);
}

struct pidx_error *index_replace_column(struct pidx_index *index, uint32_t block,
					enum column_name name, const uint64_t *values)
{
	static const uint64_t zeroes;
	struct replaced_columns *replaced = &index->replaced[block];
	size_t rows = index->tables.blocks[block].rows;
	SCOPED(vec_deinit) vec_u8 encoded = { 0 };

	replaced->names |= 1U << name;
	replaced->columns[name] = (struct column){ (const uint8_t *)&zeroes, .count = rows };
	if (!values)
		return NULL;
	TRY(column_encode(values, rows, &encoded));
	TRY(columns_end(&encoded));
	uint8_t *kept = allocate_locked(index, encoded.count);

	if (!kept)
		return error_no_memory();
	memcpy(kept, encoded.at, encoded.count);
	columns_decode((struct bytes){ kept, encoded.count }, &replaced->columns[name], 1);
	return NULL;
}

/* A writable copy of one of the arrays of the set. */
static struct pidx_error *read_items(struct pidx_index *index, const char *name, size_t item_size,
				     void *items, size_t *count)
{
	struct bytes value;

	TRY(values_get(index, DB_META, index_key_of_name(name), false, &value));
	if (value.size % item_size)
		return index_damaged(index, "a set of rows is malformed");
	void *copy = arena_copy(&index->arena, value.data, value.size);

	*count = value.size / item_size;
	memcpy(items, &copy, sizeof(copy));
	return copy ? NULL : error_no_memory();
}

/* A set's own strings, once they follow those of the origin. */
struct added_strings {
	uint32_t first;
	size_t size;
};

static struct pidx_error *move_string(const struct pidx_index *index, struct added_strings added,
				      uint32_t *string)
{
	if (*string >= added.size)
		return index_damaged(index, "a set of rows names a string that is not there");
	*string += added.first;
	return NULL;
}

/* Queries take names of threads as equal only if their offsets are. */
static struct pidx_error *share_names(const struct pidx_index *index, struct index_thread *threads,
				      size_t count)
{
	SCOPED(item_set_deinit) struct item_set names = { 0 };
	SCOPED(vec_deinit) vec_u32 offsets = { 0 };
	uint64_t name;

	TRY(vec_reserve(&offsets, 1));
	for (struct index_thread *thread = threads; thread < threads + count; thread++) {
		TRY(item_set_add(&names, bytes_of(index_string(index, thread->comm)), &name));
		if (name >= offsets.count)
			TRY(vec_push(&offsets, thread->comm));
		thread->comm = offsets.at[name];
	}
	return NULL;
}

static struct pidx_error *adopt_threads(struct pidx_index *index, struct added_strings added)
{
	size_t first = index_count(index, ARRAY_THREADS), count;
	struct index_thread *own, *all;

	TRY(read_items(index, "threads", sizeof(*own), &own, &count));
	if (!count)
		return NULL;
	for (size_t i = 0; i < count; i++)
		TRY(move_string(index, added, &own[i].comm));
	TRY(index_load(index, INDEX_NEEDS(THREADS)));
	if (!(all = index_copy_array(index, ARRAY_THREADS, count)))
		return error_no_memory();
	memcpy(all + first, own, count * sizeof(*own));
	return share_names(index, all, first + count);
}

static struct pidx_error *adopt_events(struct pidx_index *index, struct added_strings added)
{
	struct index_event *events;
	size_t count;

	TRY(read_items(index, "events", sizeof(*events), &events, &count));
	if (count > UINT16_MAX + 1)
		return index_damaged(index, "a set of rows has too many events");
	index->summary.samples = 0;
	for (size_t i = 0; i < count; i++) {
		TRY(move_string(index, added, &events[i].name));
		index->summary.samples += events[i].total.samples;
	}
	index->tables.events = events;
	index->summary.counts[ARRAY_EVENTS] = count;
	return NULL;
}

/* The time span only grows, so that a relative --time means the same as for the samples. */
static struct pidx_error *adopt_blocks(struct pidx_index *index, struct row_set_summary own)
{
	struct index_summary *summary = &index->summary;
	struct index_block *blocks;
	size_t count;

	TRY(read_items(index, "blocks", sizeof(*blocks), &blocks, &count));
	index->tables.blocks = blocks;
	summary->counts[ARRAY_BLOCKS] = count;
	if (own.first_time <= own.last_time) {
		if (own.first_time < summary->first_time || !summary->last_time)
			summary->first_time = own.first_time;
		if (own.last_time > summary->last_time)
			summary->last_time = own.last_time;
	}
	return arena_new(&index->arena, &index->checked_blocks, count);
}

struct pidx_error *index_adopt_rows(struct pidx_index *index)
{
	struct row_set_summary own = { 0 };
	struct added_strings added;
	struct bytes value;

	index->has_own_rows = true;
	/* Rows inherit fields from these. */
	TRY(index_load(index_file(index), INDEX_NEEDS(BLOCKS)));
	TRY(values_get(index, DB_META, index_key_of_name("summary"), false, &value));
	memcpy(&own, value.data, value.size < sizeof(own) ? value.size : sizeof(own));
	TRY(values_get(index, DB_META, index_key_of_name("strings"), false, &value));
	if (!value.size || value.data[value.size - 1])
		return index_damaged(index, "its last string has no end");
	added.size = value.size;
	TRY(index_append_strings(index, value, &added.first));
	TRY(move_string(index, added, &own.note));
	index->note = index_string(index, own.note);
	index->summed_columns = own.summed_columns;
	index->has_intervals = own.flags & ROW_SET_HAS_INTERVALS;
	index->summary.has_cpu = !!(own.flags & ROW_SET_HAS_CPU);
	TRY(adopt_events(index, added));
	TRY(adopt_threads(index, added));
	return adopt_blocks(index, own);
}

static struct pidx_error *derive_if_there(struct pidx_index *origin, enum row_set set,
					  struct pidx_index **out)
{
	struct bytes summary;

	*out = NULL;
	TRY(values_get_if_there(origin, DB_ROWS,
				index_key_in_set(set, DB_META, index_key_of_name("summary")),
				&summary));
	if (!summary.data)
		return NULL;
	TRY(index_derive(origin, out));
	(*out)->row_set = set;
	return index_adopt_rows(*out);
}

struct pidx_error *index_demand_set(const struct pidx_index *index, enum row_set set,
				    const char *option)
{
	return set < index->summary.row_sets
		       ? NULL
		       : error_outdated(
				 "%s lacks what %s needs: it was built before pidx stored that; build it again from its recording",
				 index->path, option);
}

struct pidx_error *index_derive_stored(struct pidx_index *origin, enum row_set set,
				       const char *option, struct pidx_index **out)
{
	*out = NULL;
	TRY(index_demand_set(origin, set, option));
	return derive_if_there(origin, set, out);
}

struct pidx_error *index_verify_row_sets(struct pidx_index *index)
{
	for (unsigned set = ROW_SET_NONE + 1; set < ROW_SETS; set++) {
		SCOPED(index_release) struct pidx_index *derived = NULL;

		TRY(derive_if_there(index, (enum row_set)set, &derived));
		if (derived)
			TRY(pidx_index_verify(derived));
	}
	return NULL;
}
