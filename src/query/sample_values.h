/* The values of the fields that a query wants with each sample. */
#pragma once

#include "query/model/field.h"

/* One field of a block's rows. */
struct loaded_field {
	size_t column;
	const bool *has;
	const uint64_t *at;
};

/* Only the fields that some picked row has. Zeroes make it. */
struct loaded_fields {
	VEC(struct loaded_field) fields;
	struct arena arena;
};

typedef VEC(struct pidx_value) vec_value;

/* Those that the query's `fields` and `optional_fields` name. */
MUST struct pidx_error *sample_values_bind(const struct field_scope *scope, vec_field *out);
MUST struct pidx_error *sample_values_load(const vec_field *fields, const struct picked *picked,
					   struct loaded_fields *out);
/* Appends one for each field, as it was loaded: see field_cell. */
MUST struct pidx_error *sample_values_copy(const vec_field *fields,
					   const struct loaded_fields *loaded, size_t row,
					   vec_value *out);
void loaded_fields_deinit(struct loaded_fields *loaded);
