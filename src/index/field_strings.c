/* The strings that a column's numbers stand for, and the one dictionary that numbers them. */
#include "base/parse.h"
#include "index/data_source.h"
#include "index/field_tables.h"

#include <inttypes.h>

const char *stored_string(const struct pidx_index *index, uint64_t number)
{
	return *(const char **)slab_at(&index->fields->strings, sizeof(char *), (uint32_t)number);
}

/* The caller holds the lock. */
static struct pidx_error *number_string(struct pidx_index *index, struct bytes string,
					uint64_t *number)
{
	struct field_tables *tables = index->fields;
	struct slots *slots = &tables->slots;
	uint32_t added;

	string.size = strnlen((const char *)string.data, string.size);
	if (2 * slots->used >= slots->mask)
		TRY(slots_grow(slots));
	uint64_t tag = XXH3_64bits(string.data, string.size) >> 32;
	size_t i = tag & slots->mask;

	for (; slots->at[i]; i = (i + 1) & slots->mask) {
		*number = (uint32_t)slots->at[i] - 1;
		if (slots->at[i] >> 32 == tag && bytes_equal(string, stored_string(index, *number)))
			return NULL;
	}
	const char *copy = arena_copy(&tables->texts, string.data, string.size);

	if (!copy)
		return error_no_memory();
	TRY(slab_add(&tables->strings, sizeof(copy), 1, &added));
	*(const char **)slab_at(&tables->strings, sizeof(copy), added) = copy;
	*number = added;
	slots->at[i] = tag << 32 | (added + 1);
	slots->used++;
	return NULL;
}

struct pidx_error *field_strings_add(struct pidx_index *index, const struct bytes *items,
				     size_t count, uint64_t *numbers)
{
	SCOPED_LOCK(&index->fields->lock);

	for (size_t i = 0; i < count; i++)
		TRY(number_string(index, items[i], &numbers[i]));
	return NULL;
}

static struct pidx_error *spell_items(struct pidx_index *index, const struct field_source *source,
				      struct column_values *values)
{
	SCOPED(vec_deinit) vec_u64 strings = { 0 };

	TRY(vec_resize(&strings, values->items.count));
	TRY(source->coding == CODING_PAYLOAD
		    ? payload_texts_number(index, source->part, values->items.at, strings.count,
					   strings.at)
		    : field_strings_add(index, values->items.at, strings.count, strings.at));
	const vec_u64 known = strings, own = values->numbers;

	vec_each(number, &own) {
		if (*number >= known.count)
			return index_damaged(index, "a field refers to a string that is not there");
		*number = known.at[*number];
	}
	return NULL;
}

struct spelled {
	uint64_t key, string_plus_one;
};

/* Plain numbers come here when another event has a string of the same name. */
static void spell_number(enum field_coding coding, uint64_t number, struct text *out)
{
	if (coding == CODING_UNSIGNED || coding == CODING_DURATION)
		text_printf(out, "%" PRIu64, number);
	else if (coding == CODING_SIGNED)
		text_printf(out, "%" PRId64, (int64_t)number);
	else if (coding == CODING_ADDRESS)
		text_printf(out, "0x%" PRIx64, number);
	else
		data_source_spell(number, coding, out);
}

struct pidx_error *field_strings_number(struct pidx_index *index, const struct field_source *source,
					struct column_values *values)
{
	SCOPED_DICT(struct spelled) known = { 0 };
	SCOPED_TEXT text = { 0 };

	if (source->coding == CODING_STRING || source->coding == CODING_PAYLOAD)
		return spell_items(index, source, values);
	vec_each(number, &values->numbers) {
		__auto_type entry = known.at;

		TRY(dict_get(&known, number, &entry));
		if (!entry->string_plus_one) {
			SCOPED_LOCK(&index->fields->lock);

			text.size = 0;
			spell_number(source->coding, *number, &text);
			TRY(text_check(&text));
			TRY(number_string(index, bytes_of(text_string(&text)), number));
			entry->string_plus_one = *number + 1;
		}
		*number = entry->string_plus_one - 1;
	}
	return NULL;
}
