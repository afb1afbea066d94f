/* The values of the database `fields`. See docs/index-format.md. */
#pragma once

#include "base/dict.h"
#include "index/format.h"

/* What a column's numbers stand for. These numbers are stored. */
enum field_coding {
	CODING_UNSIGNED = 0,
	CODING_SIGNED = 1,  /* with the top bit flipped, so that small values are close together */
	CODING_ADDRESS = 2, /* without as many low bits as the schema says */
	CODING_STRING = 3,  /* an item of the same value */
	CODING_PAYLOAD = 4, /* a tracepoint's raw data; see payload_format.h */
	/* Parts of perf's data_src. */
	CODING_MEMORY_LEVEL = 5,
	CODING_MEMORY_TLB = 6,
	CODING_MEMORY_SNOOP = 7,
	CODING_MEMORY_OPERATION = 8,
	CODING_MEMORY_LOCK = 9,
	CODING_MEMORY_BLOCKED = 10,
	CODING_DURATION = 11, /* nanoseconds */
	CODINGS
};

#define SIGN_FLIP (1ULL << 63)

/* Every value is a list of items of any length, and then columns of its own. */
struct item_list {
	struct bytes bytes;
	struct column ends;
};

/* `schema` has a row for each field of each event. Its items are the names. */
enum {
	SCHEMA_NAME,
	SCHEMA_EVENT,
	SCHEMA_CODING,
	SCHEMA_COLUMN, /* fields that are made of the same numbers share one */
	SCHEMA_LOW_BITS,
	SCHEMA_COLUMNS
};

/* `layouts` says for each row of `schema` where the field lies in its column's raw data. */
enum {
	LAYOUT_ELEMENT_SIZE, /* 0 if it is not a part of raw data */
	LAYOUT_OFFSET,
	LAYOUT_SIZE,
	LAYOUT_PLACE,
	LAYOUT_ELEMENT,
	LAYOUT_BIG_ENDIAN,
	LAYOUT_COLUMNS,
	MOST_VALUE_COLUMNS = LAYOUT_COLUMNS
};

/* The value of a block and a column. */
enum {
	VALUES_PRESENT, /* by row: 0 or 1 */
	VALUES_NUMBERS, /* of the rows that have one */
	VALUES_COLUMNS
};

/* The items of `tracing` are the tracing data, and then the names of kernel symbols. It has a row
 * for each address that a payload refers to, in rising order. */
enum {
	TRACING_ADDRESS,
	TRACING_SYMBOL_START,
	TRACING_SYMBOL_NAME,
	TRACING_COLUMNS
};

/* Distinct items, as a build gathers them. Zeroes make an empty set. */
struct item_set {
	vec_u8 bytes;
	vec_u64 ends;
	struct slots slots;
};

void item_set_deinit(struct item_set *set);
void item_set_clear(struct item_set *set);
MUST struct pidx_error *item_set_add(struct item_set *set, struct bytes item, uint64_t *number);
/* Brings the slot that adding it will probe into the cache, and returns the item's hash. */
uint32_t item_set_fetch(const struct item_set *set, struct bytes item);
MUST struct pidx_error *item_set_add_hashed(struct item_set *set, struct bytes item, uint32_t hash,
					    uint64_t *number);
struct bytes item_set_at(const struct item_set *set, uint64_t number);

/* Replaces the contents of `out`. */
MUST struct pidx_error *field_value_encode(const struct item_set *items, const vec_u64 *columns,
					   size_t count, vec_u8 *out);

/* One field of a block, while it is filled. Zeroes make it. */
struct block_column {
	vec_u64 numbers; /* of the rows that have one */
	uint8_t present[BLOCK_ROWS / 8];
};

static inline bool block_column_has(const struct block_column *column, size_t row)
{
	return column->present[row / 8] >> row % 8 & 1;
}

/* Rows come in rising order, each once. */
static inline MUST struct pidx_error *block_column_add(struct block_column *column, size_t row,
						       uint64_t number)
{
	column->present[row / 8] |= (uint8_t)(1U << row % 8);
	return vec_push(&column->numbers, number);
}

/* Replaces the contents of `out` with the value of a block of that many rows, and empties `column`.
 */
MUST struct pidx_error *field_column_encode(const struct item_set *items,
					    struct block_column *column, size_t rows, vec_u8 *out);
/* False if it is malformed. The numbers in `columns` are not checked. */
bool field_value_decode(struct bytes value, struct item_list *items, struct column *columns,
			size_t count);

static inline struct bytes item_at_number(const struct item_list *items, uint64_t number)
{
	size_t start = number ? (size_t)column_at(&items->ends, (size_t)number - 1) : 0;

	return (struct bytes){ items->bytes.data + start,
			       (size_t)column_at(&items->ends, (size_t)number) - start };
}
