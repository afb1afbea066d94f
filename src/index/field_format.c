#include "index/field_format.h"

#include <endian.h>

void item_set_deinit(struct item_set *set)
{
	vec_deinit(&set->bytes);
	vec_deinit(&set->ends);
	free(set->slots.at);
	set->slots = (struct slots){ 0 };
}

void item_set_clear(struct item_set *set)
{
	if (set->slots.used)
		memset(set->slots.at, 0, (set->slots.mask + 1) * sizeof(*set->slots.at));
	set->bytes.count = set->ends.count = set->slots.used = 0;
}

struct bytes item_set_at(const struct item_set *set, uint64_t number)
{
	size_t start = number ? (size_t)set->ends.at[number - 1] : 0,
	       size = (size_t)set->ends.at[number] - start;

	return (struct bytes){ size ? set->bytes.at + start : (const uint8_t *)"", size };
}

static inline uint32_t hash_of(struct bytes item)
{
	return (uint32_t)(XXH3_64bits(item.data, item.size) >> 32);
}

uint32_t item_set_fetch(const struct item_set *set, struct bytes item)
{
	uint32_t hash = hash_of(item);

	if (set->slots.at)
		__builtin_prefetch(&set->slots.at[hash & set->slots.mask]);
	return hash;
}

struct pidx_error *item_set_add(struct item_set *set, struct bytes item, uint64_t *number)
{
	return item_set_add_hashed(set, item, hash_of(item), number);
}

struct pidx_error *item_set_add_hashed(struct item_set *set, struct bytes item, uint32_t hash,
				       uint64_t *number)
{
	struct slots *slots = &set->slots;
	uint64_t tag = hash;

	if (2 * slots->used >= slots->mask)
		TRY(slots_grow(slots));
	size_t i = tag & slots->mask;

	for (; slots->at[i]; i = (i + 1) & slots->mask) {
		if (slots->at[i] >> 32 != tag)
			continue;
		*number = (uint32_t)slots->at[i] - 1;
		if (bytes_same(item_set_at(set, *number), item))
			return NULL;
	}
	*number = set->ends.count;
	TRY(vec_append(&set->bytes, item.data, item.size));
	TRY(vec_push(&set->ends, set->bytes.count));
	slots->at[i] = tag << 32 | ++slots->used;
	return NULL;
}

static struct pidx_error *begin_value(const struct item_set *items, vec_u8 *out)
{
	out->count = 0;
	TRY(vec_append(out, &(uint64_t){ htole64(items->bytes.count) }, sizeof(uint64_t)));
	TRY(vec_append(out, items->bytes.at, items->bytes.count));
	return column_encode(items->ends.at, items->ends.count, out);
}

struct pidx_error *field_column_encode(const struct item_set *items, struct block_column *column,
				       size_t rows, vec_u8 *out)
{
	TRY(begin_value(items, out));
	TRY(column_encode_flags(column->present, rows, column->numbers.count, out));
	TRY(column_encode(column->numbers.at, column->numbers.count, out));
	memset(column->present, 0, sizeof(column->present));
	column->numbers.count = 0;
	return columns_end(out);
}

struct pidx_error *field_value_encode(const struct item_set *items, const vec_u64 *columns,
				      size_t count, vec_u8 *out)
{
	TRY(begin_value(items, out));
	for (size_t i = 0; i < count; i++)
		TRY(column_encode(columns[i].at, columns[i].count, out));
	return columns_end(out);
}

bool field_value_decode(struct bytes value, struct item_list *items, struct column *columns,
			size_t count)
{
	struct cursor c = cursor_over(value, HOST_BIG_ENDIAN);
	struct column all[1 + MOST_VALUE_COLUMNS];
	uint64_t end = 0;

	items->bytes = cursor_bytes(&c, cursor_u64(&c));
	/* Items are distinct, so only one can be empty. */
	if (c.overrun || !columns_decode(cursor_bytes(&c, c.left), all, 1 + count) ||
	    all[0].count > items->bytes.size + 1)
		return false;
	items->ends = all[0];
	memcpy(columns, all + 1, count * sizeof(*columns));
	for (size_t i = 0; i < items->ends.count; i++) {
		if (column_at(&items->ends, i) < end)
			return false;
		end = column_at(&items->ends, i);
	}
	return end <= items->bytes.size;
}
