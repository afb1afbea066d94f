/* The schema of stored fields. */
#include "base/parse.h"
#include "base/text.h"
#include "index/field_tables.h"
#include "index/values.h"

enum stored_type coding_type(enum field_coding coding)
{
	switch (coding) {
	case CODING_UNSIGNED:
		return STORED_UNSIGNED;
	case CODING_SIGNED:
		return STORED_SIGNED;
	case CODING_ADDRESS:
		return STORED_ADDRESS;
	case CODING_DURATION:
		return STORED_DURATION;
	default:
		return STORED_STRING;
	}
}

struct pidx_error *field_value_get(struct pidx_index *part, struct index_key key,
				   size_t column_count, struct field_value *out)
{
	struct bytes bytes;

	*out = (struct field_value){ 0 };
	TRY(values_get_if_there(part, DB_FIELDS, key, &bytes));
	out->found = bytes.data;
	if (out->found && !field_value_decode(bytes, &out->items, out->columns, column_count))
		return index_damaged(part, "the values of a field are malformed");
	return NULL;
}

static struct pidx_error *sources_of_name(const struct pidx_index *index,
					  struct field_tables *tables, struct bytes name,
					  struct field_sources **out)
{
	uint64_t number;
	bool *of_event;

	TRY(item_set_add(&tables->names, name, &number));
	if (number < tables->by_name.count) {
		*out = tables->by_name.at[number];
		return NULL;
	}
	const char *copy = arena_copy(&tables->arena, name.data, name.size);

	if (!copy)
		return error_no_memory();
	TRY(arena_new(&tables->arena, out, 1));
	TRY(arena_new(&tables->arena, &of_event, index_count(index, ARRAY_EVENTS)));
	for (enum stored_type type = 0; type < STORED_TYPES; type++)
		(*out)->as[type] = (struct stored_field){ copy, type, of_event, *out };
	return vec_push(&tables->by_name, *out);
}

static struct pidx_error *add_source(const struct pidx_index *index, struct field_tables *tables,
				     struct bytes name, struct field_source wanted, size_t event)
{
	struct field_sources *sources;
	struct field_source **link;

	TRY(sources_of_name(index, tables, name, &sources));
	for (link = &sources->first; *link; link = &(*link)->next)
		if ((*link)->part == wanted.part && (*link)->column == wanted.column &&
		    (*link)->is_inherited == wanted.is_inherited)
			break;
	if (!*link) {
		TRY(arena_new(&tables->arena, &wanted.of_event, index_count(index, ARRAY_EVENTS)));
		TRY(arena_new(&tables->arena, link, 1));
		**link = wanted;
	}
	(*link)->of_event[event] = ((bool *)sources->as[0].of_event)[event] = true;
	return NULL;
}

static bool has_rows(const struct field_value *value, size_t column_count, size_t rows)
{
	for (size_t i = 0; i < column_count; i++)
		if (value->columns[i].count != rows)
			return false;
	return true;
}

/* False if it could not be read from any raw data. */
static bool read_layout(const struct field_value *layouts, size_t row, struct payload_field *out)
{
	const struct column *columns = layouts->columns;

	if (!layouts->found)
		return true;
	*out = (struct payload_field){
		.offset = (uint32_t)column_at(&columns[LAYOUT_OFFSET], row),
		.size = (uint32_t)column_at(&columns[LAYOUT_SIZE], row),
		.element = (uint32_t)column_at(&columns[LAYOUT_ELEMENT], row),
		.element_size = (uint32_t)column_at(&columns[LAYOUT_ELEMENT_SIZE], row),
		.place = (enum trace_place)column_at(&columns[LAYOUT_PLACE], row),
		.is_big_endian = column_at(&columns[LAYOUT_BIG_ENDIAN], row)
	};
	return !(out->element_size & (out->element_size - 1)) &&
	       out->element_size <= PAYLOAD_WORD &&
	       (out->place == PLACE_FIXED || out->place == PLACE_TAIL ||
		out->size == sizeof(uint32_t));
}

/* Adds the part's own fields; or with a `heir`, those that one of its events inherits. */
static struct pidx_error *add_schema(const struct pidx_index *index, struct field_tables *tables,
				     const struct index_part *part, const struct row_set_heir *heir)
{
	struct pidx_index *owner = heir ? index_file(part->index) : part->index;
	struct field_value schema, layouts;
	const struct column *columns = schema.columns;

	TRY(field_value_get(owner, index_key_of_name("schema"), SCHEMA_COLUMNS, &schema));
	TRY(field_value_get(owner, index_key_of_name("layouts"), LAYOUT_COLUMNS, &layouts));
	if (!has_rows(&schema, SCHEMA_COLUMNS, columns[0].count) ||
	    !has_rows(&layouts, LAYOUT_COLUMNS, layouts.found ? columns[0].count : 0) ||
	    columns[0].count > owner->size ||
	    !column_stays_below(&columns[SCHEMA_NAME], schema.items.ends.count) ||
	    !column_stays_below(&columns[SCHEMA_EVENT], index_count(owner, ARRAY_EVENTS)) ||
	    !column_stays_below(&columns[SCHEMA_LOW_BITS], 64))
		return index_damaged(part->index, "its list of fields is malformed");
	for (size_t row = 0; row < columns[0].count; row++) {
		uint64_t coding = column_at(&columns[SCHEMA_CODING], row);
		size_t event = (size_t)column_at(&columns[SCHEMA_EVENT], row);
		struct field_source source = {
			.part = part,
			.is_inherited = heir,
			.coding = (enum field_coding)coding,
			.column = (uint32_t)column_at(&columns[SCHEMA_COLUMN], row),
			.low_bits = (unsigned)column_at(&columns[SCHEMA_LOW_BITS], row)
		};

		if (!read_layout(&layouts, row, &source.in_payload))
			return index_damaged(part->index, "its list of fields is malformed");
		if (heir && event != heir->sampled)
			continue;
		event = heir ? heir->event : event;
		/* A later release may know more codings. */
		if (coding < CODINGS)
			TRY(add_source(index, tables,
				       item_at_number(&schema.items,
						      column_at(&columns[SCHEMA_NAME], row)),
				       source, index->is_joined ? part->events[event] : event));
	}
	return NULL;
}

static struct pidx_error *add_part(const struct pidx_index *index, struct field_tables *tables,
				   const struct index_part *part)
{
	struct bytes heirs = { 0 };
	struct row_set_heir heir;

	TRY(add_schema(index, tables, part, NULL));
	if (part->index->origin)
		TRY(values_get_if_there(part->index, DB_FIELDS, index_key_of_name("heirs"),
					&heirs));
	for (size_t at = 0; heirs.size - at >= sizeof(heir); at += sizeof(heir)) {
		memcpy(&heir, heirs.data + at, sizeof(heir));
		if (heir.event >= index_count(part->index, ARRAY_EVENTS))
			return index_damaged(part->index, "its list of fields is malformed");
		TRY(add_schema(index, tables, part, &heir));
	}
	return NULL;
}

static bool meets(const bool *events, const bool *others, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (events[i] && others[i])
			return true;
	return false;
}

/* NULL if none of the events has it. */
static const struct stored_field *suit(const struct pidx_index *index,
				       const struct field_sources *sources, const bool *events)
{
	static const enum stored_type widest_first[] = { STORED_STRING, STORED_SIGNED,
							 STORED_UNSIGNED, STORED_DURATION,
							 STORED_ADDRESS };
	bool met[STORED_TYPES] = { 0 };

	for (const struct field_source *source = sources->first; source; source = source->next)
		met[coding_type(source->coding)] |=
			!events ||
			meets(events, source->of_event, index_count(index, ARRAY_EVENTS));
	for (size_t i = 0; i < COUNT_OF(widest_first); i++)
		if (met[widest_first[i]])
			return &sources->as[widest_first[i]];
	return NULL;
}

static struct pidx_error *read_schema(struct pidx_index *index)
{
	struct field_tables *tables = index->fields = calloc(1, sizeof(*tables));

	if (!tables)
		return error_no_memory();
	pthread_mutex_init(&tables->lock, NULL);
	pthread_mutex_init(&tables->printing_lock, NULL);
	for (size_t i = 0; i < index->part_count; i++)
		TRY(add_part(index, tables, &index->parts[i]));
	vec_each(sources, &tables->by_name)
		TRY(vec_push(&tables->schema, *suit(index, *sources, NULL)));
	return NULL;
}

struct pidx_error *stored_schema(struct pidx_index *index, struct stored_schema *out)
{
	struct pidx_error *error = index->fields ? NULL : read_schema(index);

	if (error) {
		stored_fields_close(index);
		return error;
	}
	*out = (struct stored_schema){ index->fields->schema.at, index->fields->schema.count };
	return NULL;
}

struct pidx_error *stored_field_find(struct pidx_index *index, const char *name, const bool *events,
				     const struct stored_field **out)
{
	struct stored_schema schema;

	*out = NULL;
	TRY(stored_schema(index, &schema));
	for (size_t i = 0; i < schema.count && !*out; i++) {
		if (strcmp(schema.fields[i].name, name) != 0)
			continue;
		const struct stored_field *suited = suit(index, schema.fields[i].sources, events);

		*out = suited ? suited : &schema.fields[i];
	}
	return NULL;
}

/* The header lists what each event's samples hold, as in "sample_type = IP|TID|RAW". */
bool index_predates_fields(const struct pidx_index *part)
{
	static const char *const kinds[] = { "RAW",	      "ADDR",	  "WEIGHT",
					     "WEIGHT_STRUCT", "DATA_SRC", "CGROUP" };
	static const char label[] = "sample_type = ";
	const char *header = index_string(part, part->summary.header);

	while (!part->summary.stores_fields && (header = strstr(header, label))) {
		header += strlen(label);
		struct bytes rest = { (const uint8_t *)header, strcspn(header, ",\n") }, kind;

		while (parse_field(&rest, '|', &kind))
			for (size_t i = 0; i < COUNT_OF(kinds); i++)
				if (bytes_equal(kind, kinds[i]))
					return true;
	}
	return false;
}

struct pidx_error *stored_field_demand(const struct pidx_index *index, const char *name)
{
	SCOPED_TEXT what = { 0 };

	for (size_t i = 0; i < index->part_count; i++)
		if (index_predates_fields(index->parts[i].index))
			return error_outdated(
				"%s lacks %s: it was built before pidx stored the fields of tracepoints, data addresses and cgroups; build it again from its recording",
				index->parts[i].index->path,
				name ? text_set(&what, "the field `%s`", name) : "some fields");
	return NULL;
}

void stored_fields_close(struct pidx_index *index)
{
	struct field_tables *tables = index->fields;

	if (!tables)
		return;
	arena_deinit(&tables->arena);
	item_set_deinit(&tables->names);
	vec_deinit(&tables->by_name);
	vec_deinit(&tables->schema);
	free(tables->slots.at);
	arena_deinit(&tables->texts);
	slab_deinit(&tables->strings);
	stored_fields_rest(index);
	dict_deinit(&tables->printed);
	free(tables);
	index->fields = NULL;
}
