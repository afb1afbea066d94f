/* The strings that a column's numbers stand for, and the one dictionary that numbers them. */
#include "base/parse.h"
#include "index/data_source.h"
#include "index/field_tables.h"
#include "trace/trace_text.h"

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

static struct bytes find_kernel_name(const void *context, uint64_t *address)
{
	const struct field_value *tracing = context;
	const struct column *columns = tracing->columns;
	size_t row = 0;

	for (size_t end = columns[TRACING_ADDRESS].count; row < end;) {
		size_t middle = row + (end - row) / 2;

		if (column_at(&columns[TRACING_ADDRESS], middle) < *address)
			row = middle + 1;
		else
			end = middle;
	}
	if (row == columns[TRACING_ADDRESS].count ||
	    column_at(&columns[TRACING_ADDRESS], row) != *address)
		return (struct bytes){ 0 };
	*address = column_at(&columns[TRACING_SYMBOL_START], row);
	return item_at_number(&tracing->items, column_at(&columns[TRACING_SYMBOL_NAME], row));
}

static struct pidx_error *print_payloads(struct pidx_index *part,
					 const struct column_values *payloads,
					 struct trace_texts *out)
{
	SCOPED(tracing_data_deinit) struct tracing_data data = { 0 };
	struct field_value tracing;
	const struct column *columns = tracing.columns;

	TRY(field_value_get(part, index_key_of_name("tracing"), TRACING_COLUMNS, &tracing));
	if (!tracing.items.ends.count ||
	    columns[TRACING_SYMBOL_START].count != columns[TRACING_ADDRESS].count ||
	    columns[TRACING_SYMBOL_NAME].count != columns[TRACING_ADDRESS].count ||
	    !column_stays_below(&columns[TRACING_SYMBOL_NAME], tracing.items.ends.count))
		return index_damaged(part, "the formats of its tracepoints are malformed");
	TRY(tracing_data_read(item_at_number(&tracing.items, 0), &data));
	return trace_texts_make(&data, (struct kernel_names){ find_kernel_name, &tracing },
				payloads->items.at, payloads->items.count, out);
}

static struct pidx_error *number_items(struct pidx_index *index, const struct bytes *items,
				       const struct trace_texts *texts, vec_u64 *strings)
{
	SCOPED_LOCK(&index->fields->lock);

	for (size_t i = 0; i < strings->count; i++)
		TRY(number_string(index,
				  texts->starts.count
					  ? bytes_of(texts->pool.bytes + texts->starts.at[i])
					  : items[i],
				  &strings->at[i]));
	return NULL;
}

static struct pidx_error *spell_items(struct pidx_index *index, const struct field_source *source,
				      struct column_values *values)
{
	SCOPED(trace_texts_deinit) struct trace_texts texts = { 0 };
	SCOPED(vec_deinit) vec_u64 strings = { 0 };

	if (source->coding == CODING_PAYLOAD)
		TRY(print_payloads(index_file(source->part->index), values, &texts));
	TRY(vec_resize(&strings, values->items.count));
	TRY(number_items(index, values->items.at, &texts, &strings));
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
