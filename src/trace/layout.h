/* Where the fields of a tracepoint lie in its raw data, and how to read them. */
#pragma once

#include "trace/library.h"

enum trace_type {
	TRACE_UNSIGNED,
	TRACE_SIGNED,
	TRACE_ADDRESS,
	TRACE_STRING,
	TRACE_TYPES
};

enum trace_place {
	PLACE_FIXED,
	PLACE_DATA_LOC, /* the field holds a size and an offset in the raw data */
	PLACE_REL_LOC,	/* the same, counted from the field's end */
	PLACE_TAIL,	/* from its offset to the end of the raw data */
};

enum {
	TRACE_NAME_SIZE = 128
};

struct trace_field {
	char name[TRACE_NAME_SIZE];
	enum trace_type type;
	enum trace_place place;
	uint32_t offset, size;
	uint32_t element_size; /* 1, 2, 4 or 8 */
	bool is_array;	       /* of numbers */
	bool is_common;	       /* to all tracepoints */
};

typedef VEC(struct trace_field) trace_fields;

struct trace_layout {
	const struct trace_format *format;
	trace_fields fields; /* none if the format cannot be read */
	bool prints_symbols; /* its text names kernel addresses, as with %pS */
};

/* Fills in each layout from its `format`. */
MUST struct pidx_error *trace_layouts_read(const struct tracing_data *data,
					   struct trace_layout *layouts, size_t count);
/* In an isolated task. False if the format cannot be read. */
bool trace_fields_parse(const struct trace_library *library, const struct tracing_data *data,
			const struct trace_format *format, trace_fields *out);

/* False if they do not lie within the payload. */
static inline bool trace_field_extent(const struct trace_field *field, struct bytes payload,
				      bool swap, struct bytes *out)
{
	if (!bytes_slice(payload, field->offset, field->size, out))
		return false;
	if (field->place == PLACE_TAIL) {
		out->size = payload.size - field->offset;
	} else if (field->place != PLACE_FIXED) {
		uint32_t where = load_u32(out->data, swap);
		uint64_t from = field->place == PLACE_REL_LOC ? field->offset + 4ULL : 0;

		if (!bytes_slice(payload, from + (where & 0xffff), where >> 16, out))
			return false;
	}
	return true;
}

/* The same, but a string ends before its terminator. */
static inline bool trace_field_bytes(const struct trace_field *field, struct bytes payload,
				     bool swap, struct bytes *out)
{
	if (!trace_field_extent(field, payload, swap, out))
		return false;
	if (field->type == TRACE_STRING)
		out->size = strnlen((const char *)out->data, out->size);
	return true;
}

/* One of the `bytes.size / element_size` numbers, with its sign extended. */
static inline uint64_t trace_field_number(const struct trace_field *field, struct bytes bytes,
					  size_t element, bool swap)
{
	struct cursor c = { bytes.data + element * field->element_size, field->element_size, swap,
			    false };
	uint64_t sign = field->type == TRACE_SIGNED ? 1ULL << (8 * field->element_size - 1) : 0;

	return (cursor_uint(&c, field->element_size) ^ sign) - sign;
}
