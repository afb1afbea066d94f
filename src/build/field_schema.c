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
	vec_u64 columns[SCHEMA_COLUMNS];
};

static void table_deinit(struct table *table)
{
	item_set_deinit(&table->items);
	for (size_t i = 0; i < COUNT_OF(table->columns); i++)
		vec_deinit(&table->columns[i]);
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

	if (!table->items.ends.count)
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

static struct pidx_error *list_event(const struct field_plan *plan, size_t event,
				     struct table *schema)
{
	const struct event_plan *planned = &plan->events.at[event];
	unsigned columns = planned->columns_met | (planned->layout ? 1U << SAMPLED_PAYLOAD : 0);
	uint64_t row[SCHEMA_COLUMNS] = { [SCHEMA_EVENT] = event };

	for (const struct sampled_field *field = sampled_fields;
	     field < sampled_fields + COUNT_OF(sampled_fields); field++) {
		if (!(columns >> field->column & 1))
			continue;
		row[SCHEMA_CODING] = field->coding;
		row[SCHEMA_COLUMN] = field->column;
		row[SCHEMA_LOW_BITS] = low_bits_of(field->unit, plan->recording->arch);
		TRY(item_set_add(&schema->items, bytes_of(field->name), &row[SCHEMA_NAME]));
		TRY(table_add(schema, row, SCHEMA_COLUMNS));
	}
	vec_each(field, &planned->fields) {
		struct bytes key =
			item_set_at(&plan->trace_columns, field->column - SAMPLED_COLUMNS);

		if (!field->was_met)
			continue;
		row[SCHEMA_CODING] = key.data[0];
		row[SCHEMA_COLUMN] = field->column;
		row[SCHEMA_LOW_BITS] = 0;
		TRY(item_set_add(&schema->items, (struct bytes){ key.data + 1, key.size - 1 },
				 &row[SCHEMA_NAME]));
		TRY(table_add(schema, row, SCHEMA_COLUMNS));
	}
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
	SCOPED(table_deinit) struct table schema = { 0 };

	for (size_t event = 0; event < plan->events.count; event++)
		TRY(list_event(plan, event, &schema));
	TRY(table_write(&schema, SCHEMA_COLUMNS, "schema", writer));
	return plan->layouts.count ? write_tracing(plan, writer) : NULL;
}
