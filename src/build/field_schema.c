/* Writing what describes the stored fields: their schema, and the formats of tracepoints. */
#include "base/parse.h"
#include "base/sort.h"
#include "build/field_plan.h"

enum unit {
	UNIT_BYTE,
	UNIT_CACHE_LINE,
	UNIT_PAGE
};

static const struct sampled_field {
	const char *name;
	enum sampled_column column;
	enum field_coding coding;
	enum unit unit;
} sampled_fields[] = {
	{ "trace", SAMPLED_PAYLOAD, CODING_PAYLOAD, UNIT_BYTE },
	{ "daddr", SAMPLED_ADDRESS, CODING_ADDRESS, UNIT_BYTE },
	{ "dcacheline", SAMPLED_ADDRESS, CODING_ADDRESS, UNIT_CACHE_LINE },
	{ "dpage", SAMPLED_ADDRESS, CODING_ADDRESS, UNIT_PAGE },
	{ "dso_daddr", SAMPLED_DATA_BINARY, CODING_STRING, UNIT_BYTE },
	{ "symbol_daddr", SAMPLED_VARIABLE, CODING_STRING, UNIT_BYTE },
	{ "path_daddr", SAMPLED_DATA_PATH, CODING_STRING, UNIT_BYTE },
	{ "symoff_daddr", SAMPLED_VARIABLE_OFFSET, CODING_UNSIGNED, UNIT_BYTE },
	{ "phys_daddr", SAMPLED_PHYSICAL_ADDRESS, CODING_ADDRESS, UNIT_BYTE },
	{ "data_page_size", SAMPLED_DATA_PAGE_SIZE, CODING_UNSIGNED, UNIT_BYTE },
	{ "code_page_size", SAMPLED_CODE_PAGE_SIZE, CODING_UNSIGNED, UNIT_BYTE },
	{ "local_weight", SAMPLED_WEIGHT, CODING_UNSIGNED, UNIT_BYTE },
	{ "local_ins_lat", SAMPLED_INSTRUCTION_LATENCY, CODING_UNSIGNED, UNIT_BYTE },
	{ "data_src", SAMPLED_DATA_SOURCE, CODING_ADDRESS, UNIT_BYTE },
	{ "op", SAMPLED_DATA_SOURCE, CODING_MEMORY_OPERATION, UNIT_BYTE },
	{ "mem", SAMPLED_DATA_SOURCE, CODING_MEMORY_LEVEL, UNIT_BYTE },
	{ "snoop", SAMPLED_DATA_SOURCE, CODING_MEMORY_SNOOP, UNIT_BYTE },
	{ "tlb", SAMPLED_DATA_SOURCE, CODING_MEMORY_TLB, UNIT_BYTE },
	{ "locked", SAMPLED_DATA_SOURCE, CODING_MEMORY_LOCK, UNIT_BYTE },
	{ "blocked", SAMPLED_DATA_SOURCE, CODING_MEMORY_BLOCKED, UNIT_BYTE },
	{ "cgroup", SAMPLED_CGROUP, CODING_STRING, UNIT_BYTE },
};

struct table {
	struct item_set items;
	vec_u64 columns[MOST_VALUE_COLUMNS];
};

static void table_deinit(struct table *table)
{
	item_set_deinit(&table->items);
	for (size_t i = 0; i < COUNT_OF(table->columns); i++)
		vec_deinit(&table->columns[i]);
}

struct schema {
	struct table fields, layouts;
};

static void schema_deinit(struct schema *schema)
{
	table_deinit(&schema->fields);
	table_deinit(&schema->layouts);
}

static struct pidx_error *table_add(struct table *table, const uint64_t *row, size_t columns)
{
	for (size_t i = 0; i < columns; i++)
		TRY(vec_push(&table->columns[i], row[i]));
	return NULL;
}

static struct pidx_error *table_write(const struct table *table, size_t columns, const char *name,
				      struct index_writer *writer)
{
	SCOPED(vec_deinit) vec_u8 encoded = { 0 };

	if (!table->items.ends.count && !table->columns[0].count)
		return NULL;
	TRY(field_value_encode(&table->items, table->columns, columns, &encoded));
	return index_write_field(writer, index_key_of_name(name), &encoded);
}

/* A recording tells neither size, so these are the usual ones. */
static unsigned low_bits_of(enum unit unit, const char *arch)
{
	if (unit == UNIT_CACHE_LINE)
		return starts_with(arch, "s390") ? 8 : starts_with(arch, "ppc64") ? 7 : 6;
	return unit == UNIT_PAGE ? 12 : 0;
}

static struct pidx_error *list_field(struct schema *schema, const char *name,
				     uint64_t row[SCHEMA_COLUMNS],
				     const uint64_t layout[LAYOUT_COLUMNS])
{
	TRY(item_set_add(&schema->fields.items, bytes_of(name), &row[SCHEMA_NAME]));
	TRY(table_add(&schema->fields, row, SCHEMA_COLUMNS));
	return table_add(&schema->layouts, layout, LAYOUT_COLUMNS);
}

/* Those that any sample had. */
static uint32_t count_elements(const struct event_plan *event, const struct trace_field *field)
{
	vec_each(varying, &event->varying)
		if (varying->field == field)
			return varying->most_elements;
	return field->size / field->element_size;
}

static struct pidx_error *list_trace_field(const struct field_plan *plan, uint32_t event,
					   const struct trace_field *field, struct schema *schema)
{
	static const enum field_coding codings[] = { [TRACE_UNSIGNED] = CODING_UNSIGNED,
						     [TRACE_SIGNED] = CODING_SIGNED,
						     [TRACE_ADDRESS] = CODING_ADDRESS,
						     [TRACE_STRING] = CODING_STRING };
	uint32_t count = field->is_array ? count_elements(&plan->events.at[event], field) : 1;
	uint64_t row[SCHEMA_COLUMNS] = { [SCHEMA_EVENT] = event,
					 [SCHEMA_CODING] = codings[field->type],
					 [SCHEMA_COLUMN] = payload_column(event) };
	uint64_t layout[LAYOUT_COLUMNS] = {
		[LAYOUT_ELEMENT_SIZE] = field->element_size,
		[LAYOUT_OFFSET] = field->offset,
		[LAYOUT_SIZE] = field->size,
		[LAYOUT_PLACE] = field->place,
		[LAYOUT_BIG_ENDIAN] = HOST_BIG_ENDIAN != tracing_data_swaps(&plan->tracing)
	};
	SCOPED_TEXT name = { 0 };

	for (uint32_t i = 0; i < count && i < MOST_ELEMENTS; i++) {
		text_set(&name, "trace.%s", field->name);
		if (field->is_array)
			text_printf(&name, "[%u]", i);
		TRY(text_check(&name));
		layout[LAYOUT_ELEMENT] = i;
		TRY(list_field(schema, text_string(&name), row, layout));
	}
	return NULL;
}

static struct pidx_error *list_event(const struct field_plan *plan, uint32_t event,
				     struct schema *schema)
{
	const struct event_plan *planned = &plan->events.at[event];
	unsigned columns = planned->columns_met | (planned->layout ? 1U << SAMPLED_PAYLOAD : 0);
	uint64_t row[SCHEMA_COLUMNS] = { [SCHEMA_EVENT] = event };

	for (const struct sampled_field *field = sampled_fields;
	     field < sampled_fields + COUNT_OF(sampled_fields); field++) {
		if (!(columns >> field->column & 1))
			continue;
		row[SCHEMA_CODING] = field->coding;
		row[SCHEMA_COLUMN] =
			field->column == SAMPLED_PAYLOAD ? payload_column(event) : field->column;
		row[SCHEMA_LOW_BITS] = low_bits_of(field->unit, plan->recording->arch);
		TRY(list_field(schema, field->name, row, (uint64_t[LAYOUT_COLUMNS]){ 0 }));
	}
	if (!planned->layout)
		return NULL;
	vec_each(field, &planned->layout->fields)
		if (strcmp(field->name, "common_type") != 0)
			TRY(list_trace_field(plan, event, field, schema));
	return NULL;
}

static struct pidx_error *list_symbol(struct objects *objects, const struct shared_key *place,
				      struct table *tracing)
{
	struct object *object;
	uint64_t own;

	TRY(objects_get(objects, place->first, OBJECT_NAMED, &object));
	const struct symbol *symbol = object_address(object, place->wide, &own)
					      ? symtab_symbol_at(&object->symtab, own)
					      : NULL;

	if (!symbol)
		return NULL;
	uint64_t row[TRACING_COLUMNS] = { [TRACING_ADDRESS] = place->wide,
					  [TRACING_SYMBOL_START] =
						  place->wide - (own - symbol->start) };

	TRY(item_set_add(&tracing->items, bytes_of(symtab_name(&object->symtab, symbol)),
			 &row[TRACING_SYMBOL_NAME]));
	return table_add(tracing, row, TRACING_COLUMNS);
}

static struct pidx_error *write_tracing(const struct field_plan *plan, struct index_writer *writer)
{
	const struct shared_set *places = &plan->code_addresses;
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };
	SCOPED(table_deinit) struct table tracing = { 0 };

	TRY(item_set_add(&tracing.items, plan->recording->features[FEATURE_TRACING_DATA],
			 &(uint64_t){ 0 }));
	for (uint32_t i = 1; i < shared_set_count(places); i++)
		TRY(vec_push(&order, (struct keyed){ shared_set_key(places, i)->wide, i }));
	TRY(sort_keyed(&order, &spare));
	for (size_t i = 0; i < order.count; i++) {
		/* Where one module has replaced another, an address has no one name. */
		if ((i && order.at[i - 1].key == order.at[i].key) ||
		    (i + 1 < order.count && order.at[i + 1].key == order.at[i].key))
			continue;
		TRY(list_symbol(plan->variables.objects,
				shared_set_key(places, (uint32_t)order.at[i].value), &tracing));
	}
	return table_write(&tracing, TRACING_COLUMNS, "tracing", writer);
}

struct pidx_error *field_plan_write(const struct field_plan *plan, struct index_writer *writer)
{
	SCOPED(schema_deinit) struct schema schema = { 0 };

	for (uint32_t event = 0; event < plan->events.count; event++)
		TRY(list_event(plan, event, &schema));
	TRY(table_write(&schema.fields, SCHEMA_COLUMNS, "schema", writer));
	TRY(table_write(&schema.layouts, LAYOUT_COLUMNS, "layouts", writer));
	return plan->layouts.count ? write_tracing(plan, writer) : NULL;
}
