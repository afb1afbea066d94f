/* The values of the fields that a query wants with each sample. */
#pragma once

#include "query/model/field.h"

/* The fields of a block's rows: NULL for one that no picked row has. Zeroes make it. */
struct loaded_fields {
	VEC(struct stored_values *) fields;
};

typedef VEC(struct pidx_value) vec_value;

/* Those that the query's `fields` and `optional_fields` name. */
MUST struct pidx_error *sample_values_bind(const struct field_scope *scope, vec_field *out);
MUST struct pidx_error *sample_values_load(const vec_field *fields, const struct picked *picked,
					   struct loaded_fields *out);
/* Sets one value for each field. */
void sample_values_copy(const vec_field *fields, const struct loaded_fields *loaded, size_t row,
			struct pidx_value *out);
/* Brings the strings of a row that is soon to be read into the processor's cache. */
void sample_values_fetch(const vec_field *fields, const struct loaded_fields *loaded, size_t row);
void loaded_fields_deinit(struct loaded_fields *loaded);
