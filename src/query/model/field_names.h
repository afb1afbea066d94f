/* From a name as it was typed to a field. */
#pragma once

#include "query/model/field.h"

enum field_spelling {
	FIELD_SPELLED_OUT,
	FIELD_MAY_BE_CUT /* as perf's sort keys may be: "sym" is "symbol" */
};

/* Leaves `kind` NULL if no selected event has such a field. */
MUST struct pidx_error *field_look_up(const struct field_scope *scope, struct bytes name,
				      enum field_spelling spelling, struct field *out);
/* Fails instead, with the nearest names. */
MUST struct pidx_error *field_find(const struct field_scope *scope, struct bytes name,
				   enum field_spelling spelling, struct field *out);
/* The same for an option that takes a numeric field, which is then prepared. */
MUST struct pidx_error *field_find_number(const struct field_scope *scope, const char *option,
					  const char *name, struct field *out);
/* Appends a field, unless there is one of that name. */
MUST struct pidx_error *fields_add(vec_field *fields, struct field field);
/* Appends each field that the index stores by name, and that a selected event has. */
MUST struct pidx_error *fields_add_stored(vec_field *fields, const struct field_scope *scope);
