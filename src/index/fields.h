/*
 * The fields that only some recordings have: those of tracepoints, data addresses and cgroups. Each
 * is stored by block, so a query reads only those that it names. In a joined index, fields are
 * matched by name.
 */
#pragma once

#include "index/reader.h"

enum stored_type {
	STORED_UNSIGNED,
	STORED_SIGNED, /* the values are int64_t, converted */
	STORED_ADDRESS,
	STORED_STRING,	 /* the values are numbers for stored_string */
	STORED_DURATION, /* nanoseconds */
	STORED_TYPES
};

/* Valid until the index is closed. */
struct stored_field {
	const char *name; /* such as trace, trace.bytes_alloc, trace.args[2] or daddr */
	enum stored_type type;
	const bool *of_event; /* for each event of the index, whether its samples may have it */
	const struct field_sources *sources; /* the reader's own */
};

struct stored_schema {
	const struct stored_field *fields; /* each name once, in the order of the recording */
	size_t count;
};

/* One field of one block's rows. */
struct stored_values {
	size_t present; /* how many rows have it */
	bool has[BLOCK_ROWS];
	uint64_t at[BLOCK_ROWS]; /* 0 for the other rows */
};

enum {
	MOST_CODES = 1024
};

/* The same, where the rows have few distinct strings. */
struct coded_values {
	size_t count;		     /* of codes */
	uint64_t values[MOST_CODES]; /* by code */
	uint16_t codes[BLOCK_ROWS];  /* by row; 0 if it has no value */
};

/* Read on first use. A name that has different types in different events gets one that suits all.
 */
MUST struct pidx_error *stored_schema(struct pidx_index *index, struct stored_schema *out);
/*
 * Sets *out to NULL if no event has the field. `events` is NULL, or says for each event whether the
 * caller will look at its rows; the type is then the one that suits those events.
 */
MUST struct pidx_error *stored_field_find(struct pidx_index *index, const char *name,
					  const bool *events, const struct stored_field **out);
/* Whether every block of totals has it too, which only those of a set of rows can. */
bool stored_field_is_summed(const struct stored_field *field);
/* From any thread. Needs BLOCKS. Otherwise no row of a block of totals has a value. */
MUST struct pidx_error *stored_field_read(struct pidx_index *index,
					  const struct stored_field *field, uint32_t block,
					  struct stored_values *out);
/* Faster than that, but it leaves the count at 0 if the block does not hold the field that way. */
MUST struct pidx_error *stored_field_read_coded(struct pidx_index *index,
						const struct stored_field *field, uint32_t block,
						struct coded_values *out);
/*
 * From any thread; valid until the index is closed. Equal strings have equal numbers, in all fields
 * and blocks. They are handed out from 0 as blocks are read, so their order means nothing.
 */
const char *stored_string(const struct pidx_index *index, uint64_t number);

/* Whether it was written before fields were stored, from a recording that has some. */
bool index_predates_fields(const struct pidx_index *part);
/*
 * For a query that names a stored field, or one that the schema lacks: fails with PIDX_OUTDATED if
 * a part of the index predates fields. pquery answers that with a new build. NULL asks for all.
 */
MUST struct pidx_error *stored_field_demand(const struct pidx_index *index, const char *name);

/* Reads and checks all that is stored of fields. Needs BLOCKS. */
MUST struct pidx_error *stored_fields_verify(struct pidx_index *index);
/* Ends the child processes that print the text of tracepoints. They start again when needed. */
void stored_fields_rest(struct pidx_index *index);
void stored_fields_close(struct pidx_index *index);
