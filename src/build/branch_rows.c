#include "build/branch_rows.h"

#include "base/arena.h"

enum {
	CACHE_BITS = 16,
	CACHE_SLOTS = 1 << CACHE_BITS,
	MOST_BRANCHES_EXPECTED = 1 << 18
};

/* Paths recur over longer times than the others, which are mostly noise. */
static const size_t full_table_sizes[SEQUENCE_KINDS] = {
	[SEQUENCE_PATH] = 1536 << 10, [SEQUENCE_OUTCOMES] = 256 << 10, [SEQUENCE_CYCLES] = 512 << 10
};

struct cached_branch {
	uint64_t from, to, version;
	uint32_t number;
}; /* the version of a free slot is 0 */

/* Only a thread that meets a branch stack has this. */
struct branch_room {
	/* Open addressing, since a miss costs five lookups. It is emptied when it gets full. */
	struct cached_branch cache[CACHE_SLOTS];
	size_t cached;

	/* Of the sample in hand. */
	uint32_t values[SEQUENCE_KINDS][LONGEST_SEQUENCE];
	uint8_t encoded[SEQUENCE_KINDS][LARGEST_SEQUENCE_SIZE];
	struct branch_row row;
	uint32_t branch_count;
};

struct pidx_error *branch_set_init(struct branch_set *set, const struct recording *recording)
{
	uint64_t expected = recording->sample_records < MOST_BRANCHES_EXPECTED / 8
				    ? 8 * recording->sample_records
				    : MOST_BRANCHES_EXPECTED;

	if (!events_have_branches(&recording->events))
		return NULL;
	TRY(shared_set_init(&set->ends, expected));
	TRY(shared_set_init(&set->branches, expected));
	return vec_resize(&set->of_event, recording->events.list.count);
}

void branch_set_deinit(struct branch_set *set)
{
	shared_set_deinit(&set->ends);
	shared_set_deinit(&set->branches);
	vec_deinit(&set->depths);
	vec_deinit(&set->of_event);
}

void branch_rows_deinit(struct branch_rows *rows)
{
	vec_deinit(&rows->rows);
	for (size_t kind = 0; kind < SEQUENCE_KINDS; kind++)
		item_set_deinit(&rows->tables[kind].items);
	free(rows->room);
	vec_deinit(&rows->column);
	vec_deinit(&rows->encoded);
	vec_deinit(&rows->depths);
	vec_deinit(&rows->of_event);
}

static struct pidx_error *number_end(struct branch_set *set, const struct branch_sample *sample,
				     uint64_t address, uint32_t *number)
{
	struct shared_key key = { .wide = address };

	TRY(sample->find_frame(sample->context, address, &key.first));
	return shared_set_number(&set->ends, key, number);
}

static struct pidx_error *look_up(struct branch_set *set, const struct branch_sample *sample,
				  uint64_t from, uint64_t to, struct cached_branch *out)
{
	struct shared_key key = { 0 };

	*out = (struct cached_branch){ .from = from, .to = to, .version = sample->version };
	if (!from && !to)
		return NULL;
	TRY(number_end(set, sample, from, &key.first));
	TRY(number_end(set, sample, to, &key.second));
	return shared_set_number(&set->branches, key, &out->number);
}

static uint32_t outcome_of(struct branch branch)
{
	return branch.mispredicted * OUTCOME_MISPREDICTED |
	       !(branch.mispredicted | branch.predicted) * OUTCOME_PREDICTION_UNKNOWN |
	       branch.in_transaction * OUTCOME_IN_TRANSACTION | branch.abort * OUTCOME_ABORT;
}

static inline bool is_cached(const struct cached_branch *slot, struct branch branch,
			     uint64_t version)
{
	return !((slot->from ^ branch.from) | (slot->to ^ branch.to) | (slot->version ^ version));
}

/* Sets the room's values, and the depth of its row, which leaves out empty entries at the end. */
static struct pidx_error *read_entries(struct branch_rows *rows, const struct branch_sample *sample)
{
	struct branch_room *room = rows->room;
	const struct sample copy = { .branches = sample->sample->branches };
	const uint64_t version = sample->version;
	const size_t count = sample_branch_count(&copy);
	uint32_t *path = room->values[SEQUENCE_PATH], branch_count = 0, depth = 0;

	if (room->cached > CACHE_SLOTS / 4 * 3) {
		memset(room->cache, 0, sizeof(room->cache));
		room->cached = 0;
	}
	/* Until the second pass, the path holds the slots that are being fetched. */
	for (size_t i = 0; i < count; i++) {
		struct branch branch = sample_branch(&copy, i);

		path[i] = (uint32_t)((branch.from * 5 + branch.to + version) * 0x9e3779b97f4a7c15 >>
				     (64 - CACHE_BITS));
		__builtin_prefetch(&room->cache[path[i]]);
		room->values[SEQUENCE_OUTCOMES][i] = outcome_of(branch);
		room->values[SEQUENCE_CYCLES][i] = branch.cycles;
	}
	for (uint32_t i = 0; i < count; i++) {
		struct branch branch = sample_branch(&copy, i);
		size_t slot = path[i];

		while (!is_cached(&room->cache[slot], branch, version) && room->cache[slot].version)
			slot = (slot + 1) % CACHE_SLOTS;
		if (!room->cache[slot].version) {
			room->cached++;
			TRY(look_up(rows->set, sample, branch.from, branch.to, &room->cache[slot]));
		}
		path[i] = room->cache[slot].number;
		branch_count += path[i] != 0;
		depth = path[i] ? i + 1 : depth;
	}
	room->branch_count = branch_count;
	room->row.depth = depth;
	return NULL;
}

static struct pidx_error *write_table(struct branch_rows *rows, struct sequence_table *table)
{
	if (!table->number)
		return NULL;
	TRY(field_value_encode(&table->items, NULL, 0, &rows->encoded));
	TRY(index_write_branches(rows->writer, branch_key_of_table(table->number), &rows->encoded));
	item_set_clear(&table->items);
	table->number = 0;
	return NULL;
}

static struct pidx_error *add_sequence(struct branch_rows *rows, enum sequence_kind kind,
				       struct bytes encoded)
{
	struct sequence_table *table = &rows->tables[kind];
	struct branch_room *room = rows->room;
	uint64_t item;

	if (table->items.bytes.count >= full_table_sizes[kind])
		TRY(write_table(rows, table));
	if (!table->number)
		table->number = ++rows->set->table_count;
	TRY(item_set_add(&table->items, encoded, &item));
	room->row.columns[kind][SEQUENCE_TABLE] = table->number;
	room->row.columns[kind][SEQUENCE_ITEM] = (uint32_t)item;
	return NULL;
}

static struct pidx_error *add_sequences(struct branch_rows *rows)
{
	struct branch_room *room = rows->room;
	struct bytes encoded[SEQUENCE_KINDS];

	for (size_t kind = 0; kind < SEQUENCE_KINDS; kind++) {
		encoded[kind] =
			sequence_encode(room->values[kind], room->row.depth, room->encoded[kind]);
		item_set_fetch(&rows->tables[kind].items, encoded[kind]);
	}
	for (enum sequence_kind kind = 0; kind < SEQUENCE_KINDS; kind++)
		TRY(add_sequence(rows, kind, encoded[kind]));
	return NULL;
}

struct pidx_error *branch_rows_read(struct branch_rows *rows, const struct branch_sample *from)
{
	if (!rows->room) {
		TRY(vec_resize(&rows->of_event, rows->set->of_event.count));
		rows->room = table_alloc(1, sizeof(*rows->room));
		if (!rows->room)
			return error_no_memory();
	}
	TRY(read_entries(rows, from));
	return rows->room->row.depth ? add_sequences(rows) : NULL;
}

struct pidx_error *branch_rows_add(struct branch_rows *rows, size_t row, uint32_t event)
{
	if (!rows->room->row.depth)
		return NULL;
	rows->of_event.at[event] += rows->room->branch_count;
	TRY(vec_resize(&rows->rows, row));
	return vec_push(&rows->rows, rows->room->row);
}

static const struct branch_row *row_of(const struct branch_rows *rows, uint32_t row)
{
	static const struct branch_row none;

	return row < rows->rows.count ? &rows->rows.at[row] : &none;
}

struct pidx_error *branch_rows_write(struct branch_rows *rows, const uint32_t *order, size_t count,
				     uint32_t block)
{
	uint32_t depth = 0;

	for (size_t i = 0; rows->rows.count && i < count; i++)
		if (row_of(rows, order[i])->depth > depth)
			depth = row_of(rows, order[i])->depth;
	if (!depth)
		return NULL;
	TRY(vec_push(&rows->depths, (struct block_depth){ block, depth }));
	TRY(vec_resize(&rows->column, count));
	rows->encoded.count = 0;
	for (size_t kind = 0; kind < SEQUENCE_KINDS; kind++) {
		for (size_t column = 0; column < SEQUENCE_COLUMNS; column++) {
			for (size_t i = 0; i < count; i++)
				rows->column.at[i] = row_of(rows, order[i])->columns[kind][column];
			TRY(column_encode(rows->column.at, count, &rows->encoded));
		}
	}
	TRY(columns_end(&rows->encoded));
	return index_write_branches(rows->writer, branch_key_of_block(block), &rows->encoded);
}

struct pidx_error *branch_rows_finish(struct branch_rows *rows)
{
	for (size_t kind = 0; kind < SEQUENCE_KINDS; kind++)
		TRY(write_table(rows, &rows->tables[kind]));
	for (size_t event = 0; event < rows->of_event.count; event++)
		rows->set->of_event.at[event] += rows->of_event.at[event];
	return vec_append(&rows->set->depths, rows->depths.at, rows->depths.count);
}
