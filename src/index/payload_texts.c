/* The texts of tracepoints. Printing is slow, so each distinct payload is printed only once. */
#include "base/parse.h"
#include "index/field_tables.h"
#include "trace/trace_text.h"

struct printed_payload {
	XXH128_hash_t key; /* of its bytes and its part */
	uint64_t string;
};

struct payload_printer {
	const struct index_part *part;
	struct field_value tracing;
	struct tracing_data data;
	struct trace_printer printer;
};

/* The payloads of one block. */
struct payload_list {
	VEC(struct printed_payload) all;
	VEC(struct bytes) unprinted;
	vec_u32 places; /* of those in `all` */
	struct trace_texts texts;
	vec_u64 strings;
};

static void payload_list_deinit(struct payload_list *list)
{
	vec_deinit(&list->all);
	vec_deinit(&list->unprinted);
	vec_deinit(&list->places);
	trace_texts_deinit(&list->texts);
	vec_deinit(&list->strings);
}

static void printer_destroy(struct payload_printer **own)
{
	if (!*own)
		return;
	trace_printer_deinit(&(*own)->printer);
	tracing_data_deinit(&(*own)->data);
	free(*own);
	*own = NULL;
}

void stored_fields_rest(struct pidx_index *index)
{
	struct field_tables *tables = index->fields;

	if (!tables)
		return;
	SCOPED_LOCK(&tables->printing_lock);

	vec_each(own, &tables->idle_printers)
		printer_destroy(own);
	vec_deinit(&tables->idle_printers);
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

static struct pidx_error *printer_create(const struct index_part *part,
					 struct payload_printer **out)
{
	struct payload_printer *own = *out = calloc(1, sizeof(*own));
	struct pidx_index *file = index_file(part->index);

	if (!own)
		return error_no_memory();
	const struct column *columns = own->tracing.columns;
	const struct item_list *items = &own->tracing.items;

	own->part = part;
	own->printer.data = &own->data;
	own->printer.names = (struct kernel_names){ find_kernel_name, &own->tracing };
	TRY(field_value_get(file, index_key_of_name("tracing"), TRACING_COLUMNS, &own->tracing));
	if (!items->ends.count ||
	    columns[TRACING_SYMBOL_START].count != columns[TRACING_ADDRESS].count ||
	    columns[TRACING_SYMBOL_NAME].count != columns[TRACING_ADDRESS].count ||
	    !column_stays_below(&columns[TRACING_SYMBOL_NAME], items->ends.count))
		return index_damaged(file, "the formats of its tracepoints are malformed");
	return tracing_data_read(item_at_number(items, 0), &own->data);
}

/* One of that part if there is any, or else another, so that there are no more than threads. */
static struct payload_printer *take_printer(struct field_tables *tables,
					    const struct index_part *part)
{
	SCOPED_LOCK(&tables->printing_lock);
	struct payload_printer **idle = tables->idle_printers.at;
	size_t place = tables->idle_printers.count;

	if (!place--)
		return NULL;
	while (place && idle[place]->part != part)
		place--;
	struct payload_printer *taken = idle[place];

	idle[place] = idle[--tables->idle_printers.count];
	return taken;
}

/* Leaves the numbers of their texts in the list's `strings`. */
static struct pidx_error *print(struct pidx_index *index, const struct index_part *part,
				const struct bytes *payloads, size_t count,
				struct payload_list *list)
{
	SCOPED(printer_destroy) struct payload_printer *own = take_printer(index->fields, part);
	SCOPED_VEC(struct bytes) texts = { 0 };

	if (own && own->part != part)
		printer_destroy(&own);
	if (!own)
		TRY(printer_create(part, &own));
	trace_texts_deinit(&list->texts);
	TRY(trace_texts_make(&own->printer, payloads, count, &list->texts));
	vec_each(start, &list->texts.starts)
		TRY(vec_push(&texts, bytes_of(list->texts.pool.bytes + *start)));
	TRY(vec_resize(&list->strings, count));
	TRY(field_strings_add(index, texts.at, count, list->strings.at));
	SCOPED_LOCK(&index->fields->printing_lock);

	TRY(vec_push(&index->fields->idle_printers, own));
	own = NULL;
	return NULL;
}

static struct pidx_error *find_printed(struct field_tables *tables, const struct bytes *payloads,
				       struct payload_list *list, uint64_t *numbers)
{
	SCOPED_LOCK(&tables->printing_lock);

	dict_fetch(&tables->printed, list->all.at, list->all.count);
	for (uint32_t i = 0; i < list->all.count; i++) {
		const struct printed_payload *printed =
			dict_find(&tables->printed, &list->all.at[i].key);

		if (printed) {
			numbers[i] = printed->string;
			continue;
		}
		TRY(vec_push(&list->unprinted, payloads[i]));
		TRY(vec_push(&list->places, i));
	}
	return NULL;
}

static struct pidx_error *keep_printed(struct field_tables *tables, const struct payload_list *list,
				       uint64_t *numbers)
{
	struct printed_payload *printed;
	SCOPED_LOCK(&tables->printing_lock);

	for (size_t i = 0; i < list->places.count; i++) {
		TRY(dict_get(&tables->printed, &list->all.at[list->places.at[i]].key, &printed));
		numbers[list->places.at[i]] = printed->string = list->strings.at[i];
	}
	return NULL;
}

struct pidx_error *payload_texts_number(struct pidx_index *index, const struct index_part *part,
					const struct bytes *payloads, size_t count,
					uint64_t *numbers)
{
	SCOPED(payload_list_deinit) struct payload_list list = { 0 };

	TRY(vec_resize(&list.all, count));
	for (size_t i = 0; i < count; i++)
		list.all.at[i].key = XXH3_128bits_withSeed(payloads[i].data, payloads[i].size,
							   (uint64_t)(part - index->parts));
	TRY(find_printed(index->fields, payloads, &list, numbers));
	if (!list.unprinted.count)
		return NULL;
	TRY(print(index, part, list.unprinted.at, list.unprinted.count, &list));
	if (!list.texts.had_fault)
		return keep_printed(index->fields, &list, numbers);
	/* What a fault costs the block must not depend on which blocks came first. */
	if (list.unprinted.count < count)
		TRY(print(index, part, payloads, count, &list));
	memcpy(numbers, list.strings.at, count * sizeof(*numbers));
	return NULL;
}
