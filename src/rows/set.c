/* What describes a set of rows, and where its values go. */
#include "rows/set.h"
#include "base/parse.h"

#define BYTES_OF_VEC(vec)                                                                          \
	((struct bytes){ (const void *)(vec).at, (vec).count * sizeof(*(vec).at) })

struct pidx_error *rows_create(struct rows_options options, struct rows **out)
{
	*out = malloc(sizeof(**out));
	if (!*out)
		return error_no_memory();
	**out = (struct rows){ .options = options,
			       .lock = PTHREAD_MUTEX_INITIALIZER,
			       .summary = { .first_time = UINT64_MAX,
					    .flags = options.are_intervals ? ROW_SET_HAS_INTERVALS
									   : 0 } };
	if (options.summed_column_plus_one)
		(*out)->summary.summed_columns = 1U << (options.summed_column_plus_one - 1);
	return NULL;
}

void rows_destroy(struct rows **pointer)
{
	struct rows *rows = *pointer;

	if (!rows)
		return;
	item_set_deinit(&rows->field_names);
	vec_deinit(&rows->fields);
	vec_deinit(&rows->heirs);
	strings_deinit(&rows->strings);
	vec_deinit(&rows->events);
	vec_deinit(&rows->blocks);
	vec_deinit(&rows->threads);
	strings_deinit(&rows->thread_names);
	dict_deinit(&rows->known_threads);
	item_set_deinit(&rows->values);
	text_deinit(&rows->note);
	value_store_deinit(&rows->held);
	free(rows);
	*pointer = NULL;
}

struct pidx_error *rows_add_event(struct rows *rows, const char *name, struct index_event event)
{
	event.total = (struct pidx_weight){ 0 };
	TRY(strings_add(&rows->strings, name, &event.name));
	return vec_push(&rows->events, event);
}

struct pidx_error *rows_add_field(struct rows *rows, struct row_field field)
{
	struct described_field described = { .coding = field.coding, .column = field.column };

	if (field.coding == CODING_STRING)
		rows->string_columns |= 1U << field.column;
	TRY(item_set_add(&rows->field_names, bytes_of(field.name), &described.name));
	return vec_push(&rows->fields, described);
}

struct pidx_error *rows_inherit(struct rows *rows, uint32_t event, uint32_t sampled)
{
	return vec_push(&rows->heirs, (struct row_set_heir){ event, sampled });
}

struct pidx_error *rows_string(struct rows *rows, const char *string, uint64_t *out)
{
	SCOPED_LOCK(&rows->lock);

	return item_set_add(&rows->values, bytes_of(string), out);
}

static struct pidx_error *know_thread(struct rows *rows, int32_t pid, int32_t tid, const char *comm,
				      struct known_thread **out)
{
	struct index_thread key = { .pid = pid, .tid = tid };

	TRY(strings_add(&rows->thread_names, comm, &key.comm));
	return dict_get(&rows->known_threads, &key, out);
}

static struct pidx_error *know_origin(struct rows *rows, struct pidx_index *origin)
{
	struct known_thread *known;

	TRY(index_load(origin, INDEX_NEEDS(THREADS)));
	for (uint32_t i = 1; i < index_count(origin, ARRAY_THREADS); i++) {
		const struct index_thread *thread = &origin->tables.threads[i];

		TRY(know_thread(rows, thread->pid, thread->tid, index_string(origin, thread->comm),
				&known));
		known->number = i;
	}
	return NULL;
}

struct pidx_error *rows_thread(struct rows *rows, struct pidx_index *origin, int32_t pid,
			       int32_t tid, const char *comm, uint32_t *out)
{
	struct index_thread added = { .pid = pid, .tid = tid };
	struct known_thread *known;
	SCOPED_LOCK(&rows->lock);

	if (!rows->known_threads.count)
		TRY(know_origin(rows, origin));
	TRY(know_thread(rows, pid, tid, comm, &known));
	if (!known->number) {
		known->number =
			(uint32_t)(index_count(origin, ARRAY_THREADS) + rows->threads.count);
		TRY(strings_add(&rows->strings, comm, &added.comm));
		TRY(vec_push(&rows->threads, added));
	}
	*out = known->number;
	return NULL;
}

struct pidx_error *rows_note(struct rows *rows, const char *format, ...)
{
	va_list arguments;
	SCOPED_LOCK(&rows->lock);

	text_puts(&rows->note, rows->note.size ? "; " : "");
	va_start(arguments, format);
	text_vprintf(&rows->note, format, arguments);
	va_end(arguments);
	return text_check(&rows->note);
}

struct pidx_error *rows_put(struct rows *rows, enum index_database database, struct index_key key,
			    struct bytes value)
{
	if (rows->options.writer)
		return index_write_in_set(rows->options.writer, rows->options.set, database, key,
					  value);
	SCOPED_LOCK(&rows->lock);

	return value_store_put(&rows->held, database, key, value);
}

struct schema_columns {
	vec_u64 at[SCHEMA_COLUMNS];
};

static void schema_columns_deinit(struct schema_columns *columns)
{
	for (size_t i = 0; i < SCHEMA_COLUMNS; i++)
		vec_deinit(&columns->at[i]);
}

static struct pidx_error *put_schema(struct rows *rows)
{
	SCOPED(schema_columns_deinit) struct schema_columns columns = { 0 };
	SCOPED(vec_deinit) vec_u8 encoded = { 0 };

	for (size_t event = 0; event < rows->events.count; event++) {
		vec_each(field, &rows->fields) {
			const uint64_t row[SCHEMA_COLUMNS] = { [SCHEMA_NAME] = field->name,
							       [SCHEMA_EVENT] = event,
							       [SCHEMA_CODING] = field->coding,
							       [SCHEMA_COLUMN] = field->column };

			for (size_t i = 0; i < SCHEMA_COLUMNS; i++)
				TRY(vec_push(&columns.at[i], row[i]));
		}
	}
	TRY(field_value_encode(&rows->field_names, columns.at, SCHEMA_COLUMNS, &encoded));
	TRY(rows_put(rows, DB_FIELDS, index_key_of_name("schema"), BYTES_OF_VEC(encoded)));
	return rows_put(rows, DB_FIELDS, index_key_of_name("heirs"), BYTES_OF_VEC(rows->heirs));
}

static struct pidx_error *put_description(struct rows *rows)
{
	/* No sum within an event is above its total, so no query has to check its own. */
	vec_each(event, &rows->events)
		if (event->total.period == UINT64_MAX)
			return error_new("the periods of %s add up to more than 64 bits hold",
					 strings_at(&rows->strings, event->name));
	TRY(strings_add(&rows->strings, text_string(&rows->note), &rows->summary.note));
	const struct {
		const char *name;
		struct bytes value;
	} values[] = { { "summary", { (const void *)&rows->summary, sizeof(rows->summary) } },
		       { "strings", BYTES_OF_VEC(rows->strings.pool) },
		       { "events", BYTES_OF_VEC(rows->events) },
		       { "blocks", BYTES_OF_VEC(rows->blocks) },
		       { "threads", BYTES_OF_VEC(rows->threads) } };

	for (size_t i = 0; i < COUNT_OF(values); i++)
		TRY(rows_put(rows, DB_META, index_key_of_name(values[i].name), values[i].value));
	return put_schema(rows);
}

struct pidx_error *rows_open(struct rows *rows, struct pidx_index *origin, struct pidx_index **out)
{
	TRY(index_derive(origin, out));
	TRY(put_description(rows));
	(*out)->held = rows->held;
	rows->held = (struct value_store){ 0 };
	return index_adopt_rows(*out);
}

struct pidx_error *rows_store(struct rows *rows)
{
	return put_description(rows);
}

struct pidx_error *source_row_read(const struct pidx_index *index, const struct block *block,
				   size_t row, vec_u64 *aside, struct source_row *out)
{
	uint32_t thread = (uint32_t)block_at(block, COLUMN_THREAD, row);

	out->time = block_at(block, COLUMN_TIME, row);
	out->period = block_at(block, COLUMN_PERIOD, row);
	out->thread = thread;
	out->order = (uint32_t)block_at(block, COLUMN_ORDER, row);
	out->pid = index->tables.threads[thread].pid;
	out->cpu = (int32_t)(block_at(block, COLUMN_CPU, row) - 1);
	out->event = (uint16_t)block_at(block, COLUMN_EVENT, row);
	out->sample = out->has = 0;
	out->values = NULL;
	return source_row_read_stack(index, block, row, aside, out);
}
