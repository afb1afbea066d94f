/*
 * A field is a named value of a sample. Whatever its type, a value is loaded as 64 bits: a number,
 * or something that stands for a string.
 */
#pragma once

#include "causes/parallelism.h"
#include "index/fields.h"
#include "query/model/file_names.h"
#include "query/model/picked.h"
#include "query/plan.h"

/* What gives the names of fields their meaning. */
struct field_scope {
	struct pidx_index *index;
	const struct plan *plan;
	const bool *events; /* which are selected */
	struct file_names *file_names;
	vec_parallelism *parallelisms; /* by part; empty until the field is prepared */
};

/* What a field needs of a scan. */
enum {
	FIELD_OF_EACH_SAMPLE = 1, /* blocks of totals lack it */
	FIELD_OF_ADDRESSES = 2,
	FIELD_OF_EACH_THREAD = 4, /* the totals by name lack it */
};

struct field;

/* Sets `has` and `at` for the picked rows. From any thread. */
typedef struct pidx_error *field_loader(const struct field *field, const struct picked *picked,
					struct stored_values *out);

struct field_kind {
	const char *name, *title;
	enum pidx_type type;
	unsigned arrays; /* of the index that it reads, as a sum of INDEX_NEEDS */
	unsigned needs;
	field_loader *load;
	/* The string that a loaded value stands for. From any thread. */
	struct pidx_error *(*spell)(const struct field *field, uint64_t value, const char **out);
	/* Only for those that are grouped by a fast path, which sets a member of the row. */
	struct pidx_value (*of_row)(const struct field *field, const struct pidx_row *row);
	enum pidx_key key;
	bool names_files;
	/* May be NULL. Reads what `load` needs beyond arrays. */
	struct pidx_error *(*prepare)(const struct field_scope *scope);
};

struct field {
	const char *name; /* as it was typed */
	enum pidx_type type;
	const struct field_kind *kind;
	const struct stored_field *stored; /* NULL unless the index stores it by name */
	const struct field_scope *scope;
};

typedef VEC(struct field) vec_field;

/* Those that every sample has, and then one without a name. */
extern const struct field_kind field_kinds[];

/* For `spell`: of a string of the index, and of a source line. */
struct pidx_error *field_spell_string(const struct field *field, uint64_t value, const char **out);
struct pidx_error *field_spell_line(const struct field *field, uint64_t value, const char **out);

struct field field_of_kind(const struct field_scope *scope, const struct field_kind *kind);
struct field field_of_stored(const struct field_scope *scope, const struct stored_field *stored);
/* Reads what loading its values needs. */
MUST struct pidx_error *field_prepare(const struct field *field);
/* A loaded value as a cell. */
MUST struct pidx_error *field_cell(const struct field *field, bool has, uint64_t loaded,
				   struct pidx_value *out);

/* Room for a block's values. Free it with release_memory. */
static inline MUST struct pidx_error *field_room(struct stored_values **out)
{
	*out = malloc(sizeof(**out));
	return *out ? NULL : error_no_memory();
}

static inline MUST struct pidx_error *
field_load(const struct field *field, const struct picked *picked, struct stored_values *out)
{
	return field->kind->load(field, picked, out);
}

static inline bool field_is_of_event(const struct field *field, size_t event)
{
	return !field->stored || field->stored->of_event[event];
}

/* Maps numbers to unsigned ones in the same order, and back. */
static inline uint64_t field_ordered(const struct field *field, uint64_t value)
{
	return field->type == PIDX_TYPE_SIGNED ? value ^ 1ULL << 63 : value;
}

static inline struct pidx_column field_column(const struct field *field)
{
	return (struct pidx_column){ .name = field->name,
				     .title = field->stored ? field->name : field->kind->title,
				     .type = field->type,
				     .role = PIDX_ROLE_KEY };
}
