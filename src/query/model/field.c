/* The table of fields. */
#include "query/model/field.h"

#include "query/model/frame_values.h"

/* Gives each picked row a value, which is an expression in `row`. */
#define FILL(out, picked, present, value)                                                          \
	for (size_t i = 0; i < (picked)->count; i++) {                                             \
		size_t row = (picked)->rows[i];                                                    \
		(out)->at[row] = (value);                                                          \
		(out)->has[row] = (present);                                                       \
	}

/* A loader whose value is an expression in `field`, `picked`, `tables` and `row`. */
#define LOADER(name, present, value)                                                               \
	static struct pidx_error *name(const struct field *field, const struct picked *picked,     \
				       struct stored_values *out)                                  \
	{                                                                                          \
		__attribute__((unused)) const struct index_tables *tables =                        \
			&field->scope->index->tables;                                              \
		FILL(out, picked, present, value);                                                 \
		return NULL;                                                                       \
	}

/* The same, where the expression may also use LEAF, the number of the sampled frame. */
#define LEAF_LOADER(name, value)                                                                   \
	static struct pidx_error *name(const struct field *field, const struct picked *picked,     \
				       struct stored_values *out)                                  \
	{                                                                                          \
		__attribute__((unused)) const struct index_tables *tables =                        \
			&field->scope->index->tables;                                              \
		TRY(load_leaves(field, picked, out));                                              \
		FILL(out, picked, true, value);                                                    \
		return NULL;                                                                       \
	}

#define AT(column) block_at(&picked->block, COLUMN_##column, row)
#define LEAF ((uint32_t)out->at[row])

static struct pidx_error *load_leaves(const struct field *field, const struct picked *picked,
				      struct stored_values *out)
{
	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i];
		uint32_t leaf;

		TRY(index_stack(field->scope->index, AT(STACK), STACK_LEAF, &leaf));
		out->at[row] = leaf;
	}
	return NULL;
}

LOADER(load_comm, true, tables->threads[AT(THREAD)].comm)
LOADER(load_pid, true, (uint64_t)(int64_t)tables->threads[AT(THREAD)].pid)
LOADER(load_tid, true, (uint64_t)(int64_t)tables->threads[AT(THREAD)].tid)
LOADER(load_cpu, AT(CPU) != 0, AT(CPU) - 1)
LOADER(load_time, AT(TIME) < PIDX_NO_TIME, AT(TIME))
LOADER(load_part, true, (uint64_t)(picked->part - field->scope->index->parts))
LOADER(load_event, true, tables->events[AT(EVENT)].name)
LOADER(load_period, true, column_at(&picked->periods, row))
LEAF_LOADER(load_dso, frame_dso(field->scope->index, field->scope->plan, LEAF))
LEAF_LOADER(load_symbol, frame_symbol(field->scope->index, field->scope->plan, LEAF))
LEAF_LOADER(load_line, frame_line(field->scope->index, field->scope->plan, LEAF))
LEAF_LOADER(load_file, tables->sources[tables->frames[LEAF].source].file)

static struct pidx_error *load_address(const struct field *field, const struct picked *picked,
				       struct stored_values *out)
{
	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++) {
		out->has[*row] = true;
		TRY(sampled_address(field->scope->index, &picked->block, *row, &out->at[*row]));
	}
	return NULL;
}

static struct pidx_error *load_stored(const struct field *field, const struct picked *picked,
				      struct stored_values *out)
{
	return stored_field_read(field->scope->index, field->stored, picked->number, out);
}

struct pidx_error *field_spell_string(const struct field *field, uint64_t value, const char **out)
{
	*out = index_string(field->scope->index, (uint32_t)value);
	return NULL;
}

static struct pidx_error *spell_host(const struct field *field, uint64_t value, const char **out)
{
	*out = index_part_host(&field->scope->index->parts[value]);
	return NULL;
}

static struct pidx_error *spell_file(const struct field *field, uint64_t value, const char **out)
{
	*out = file_names_find(field->scope->file_names,
			       index_string(field->scope->index, (uint32_t)value));
	return NULL;
}

struct pidx_error *field_spell_line(const struct field *field, uint64_t value, const char **out)
{
	return file_names_line(field->scope->file_names, (uint32_t)(value >> 32), (uint32_t)value,
			       out);
}

static struct pidx_error *spell_stored(const struct field *field, uint64_t value, const char **out)
{
	*out = stored_string(field->scope->index, value);
	return NULL;
}

/* A function that makes a cell from the members of `row`. */
#define OF_ROW(name, ...)                                                                          \
	static struct pidx_value name(__attribute__((unused)) const struct field *field,           \
				      const struct pidx_row *row)                                  \
	{                                                                                          \
		return (struct pidx_value){ __VA_ARGS__ };                                         \
	}

OF_ROW(row_comm, .string = row->comm)
OF_ROW(row_pid, .integer = row->pid)
OF_ROW(row_tid, .integer = row->tid)
OF_ROW(row_cpu, .integer = row->cpu)
OF_ROW(row_dso, .string = row->dso)
OF_ROW(row_symbol, .string = row->symbol)
OF_ROW(row_address, .number = row->address)
OF_ROW(row_line, .string = row->srcline)
OF_ROW(row_file, .string = file_names_find(field->scope->file_names, row->file))
OF_ROW(row_time, .number = row->time < PIDX_NO_TIME ? row->time : 0,
       .missing = row->time >= PIDX_NO_TIME)
OF_ROW(row_host, .string = row->host)

#define OF_FUNCTIONS (INDEX_NEEDS(FRAMES) | INDEX_NEEDS(FUNCTIONS))
#define OF_SOURCES (INDEX_NEEDS(FRAMES) | INDEX_NEEDS(SOURCES))

/* A name that is cut short stands for the first that it begins. */
const struct field_kind field_kinds[] = {
	{ "comm", "Command", PIDX_TYPE_STRING, INDEX_NEEDS(THREADS), .load = load_comm,
	  .spell = field_spell_string, .of_row = row_comm, .key = PIDX_KEY_COMM },
	{ "pid", "Pid", PIDX_TYPE_SIGNED, INDEX_NEEDS(THREADS), FIELD_OF_EACH_THREAD, load_pid,
	  .of_row = row_pid, .key = PIDX_KEY_PID },
	{ "tid", "Tid", PIDX_TYPE_SIGNED, INDEX_NEEDS(THREADS), FIELD_OF_EACH_THREAD, load_tid,
	  .of_row = row_tid, .key = PIDX_KEY_TID },
	{ "cpu", "CPU", PIDX_TYPE_SIGNED, .needs = FIELD_OF_EACH_SAMPLE, .load = load_cpu,
	  .of_row = row_cpu, .key = PIDX_KEY_CPU },
	{ "dso", "Shared Object", PIDX_TYPE_STRING, OF_FUNCTIONS | INDEX_NEEDS(BINARIES),
	  .load = load_dso, .spell = field_spell_string, .of_row = row_dso, .key = PIDX_KEY_DSO },
	{ "symbol", "Symbol", PIDX_TYPE_STRING, OF_FUNCTIONS | INDEX_NEEDS(SOURCES),
	  .load = load_symbol, .spell = field_spell_string, .of_row = row_symbol,
	  .key = PIDX_KEY_SYMBOL },
	{ "addr", "Address", PIDX_TYPE_ADDRESS, INDEX_NEEDS(FRAMES) | INDEX_NEEDS(MAPPINGS),
	  FIELD_OF_EACH_SAMPLE | FIELD_OF_ADDRESSES, load_address, .of_row = row_address,
	  .key = PIDX_KEY_ADDR },
	{ "srcline", "Source:Line", PIDX_TYPE_STRING, OF_SOURCES, .load = load_line,
	  .spell = field_spell_line, .of_row = row_line, .key = PIDX_KEY_SRCLINE,
	  .names_files = true },
	{ "srcfile", "Source File", PIDX_TYPE_STRING, OF_SOURCES, .load = load_file,
	  .spell = spell_file, .of_row = row_file, .key = PIDX_KEY_SRCFILE, .names_files = true },
	{ "time", "Time", PIDX_TYPE_TIME, .needs = FIELD_OF_EACH_SAMPLE, .load = load_time,
	  .of_row = row_time, .key = PIDX_KEY_TIME },
	{ "host", "Host", PIDX_TYPE_STRING, .load = load_part, .spell = spell_host,
	  .of_row = row_host, .key = PIDX_KEY_HOST },
	{ "event", "Event", PIDX_TYPE_STRING, .load = load_event, .spell = field_spell_string },
	{ "period", "Period", PIDX_TYPE_UNSIGNED, .needs = FIELD_OF_EACH_SAMPLE,
	  .load = load_period },
	{ 0 }
};

static const struct field_kind stored_kind = { .arrays = INDEX_NEEDS(BLOCKS),
					       .needs = FIELD_OF_EACH_SAMPLE,
					       .load = load_stored,
					       .spell = spell_stored };

static const struct field_kind summed_kind = { .arrays = INDEX_NEEDS(BLOCKS),
					       .load = load_stored,
					       .spell = spell_stored };

const char *pidx_key_name(enum pidx_key key)
{
	const struct field_kind *kind = field_kinds;

	while (kind->name && !(kind->of_row && kind->key == key))
		kind++;
	return kind->name;
}

struct field field_of_kind(const struct field_scope *scope, const struct field_kind *kind)
{
	bool is_length = kind->load == load_period && index_has_intervals(scope->index);

	return (struct field){ kind->name, is_length ? PIDX_TYPE_DURATION : kind->type, kind,
			       .scope = scope };
}

struct field field_of_stored(const struct field_scope *scope, const struct stored_field *stored)
{
	static const enum pidx_type types[STORED_TYPES] = { [STORED_UNSIGNED] = PIDX_TYPE_UNSIGNED,
							    [STORED_SIGNED] = PIDX_TYPE_SIGNED,
							    [STORED_ADDRESS] = PIDX_TYPE_ADDRESS,
							    [STORED_STRING] = PIDX_TYPE_STRING,
							    [STORED_DURATION] =
								    PIDX_TYPE_DURATION };

	return (struct field){ stored->name, types[stored->type],
			       stored_field_is_summed(stored) ? &summed_kind : &stored_kind, stored,
			       scope };
}

struct pidx_error *field_prepare(const struct field *field)
{
	if (field->kind->names_files)
		TRY(file_names_load(field->scope->file_names));
	if (field->kind->prepare)
		TRY(field->kind->prepare(field->scope));
	return index_load(field->scope->index, field->kind->arrays);
}

struct pidx_error *field_cell(const struct field *field, bool has, uint64_t loaded,
			      struct pidx_value *out)
{
	*out = (struct pidx_value){ .missing = !has };
	if (has && field->type == PIDX_TYPE_STRING)
		return field->kind->spell(field, loaded, &out->string);
	out->number = has ? loaded : 0;
	return NULL;
}
