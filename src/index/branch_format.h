/* The values of the database `branches`. See docs/index-format.md. */
#pragma once

#include "index/field_format.h"

/* A sample's branch stack is three sequences, newest first. Equal ones are mostly stored once. */
enum sequence_kind {
	SEQUENCE_PATH, /* numbers of branches; 0 for an empty entry */
	SEQUENCE_OUTCOMES,
	SEQUENCE_CYCLES,
	SEQUENCE_KINDS
};

/* A sum of these is an entry's outcome. The usual one is 0, and takes no room. */
enum {
	OUTCOME_MISPREDICTED = 1,
	OUTCOME_PREDICTION_UNKNOWN = 2,
	OUTCOME_IN_TRANSACTION = 4,
	OUTCOME_ABORT = 8
};

/* The value of a block has these two columns for each kind of sequence. */
enum {
	SEQUENCE_TABLE, /* from 1; 0 if the sample has no branches */
	SEQUENCE_ITEM,
	SEQUENCE_COLUMNS
};

/* The value `list` has a row for each distinct branch. The first is none. */
enum {
	BRANCH_FROM, /* at run time */
	BRANCH_TO,
	BRANCH_FROM_FRAME,
	BRANCH_TO_FRAME,
	/* Bytes from the target to the first instruction that never goes on to the next, plus one;
	 * 0 if that is not known. */
	BRANCH_REACH,
	BRANCH_DIRECT_REACH, /* the same, to the first call, return or direct jump */
	BRANCH_FLAGS,
	BRANCH_COLUMNS
};

/* An end is stray if it lies in a PLT, outside the code, or inside an instruction. */
enum {
	BRANCH_FROM_IS_STRAY = 1,
	BRANCH_TO_IS_STRAY = 2
};

/* The columns of the value `summary`. */
enum {
	OF_EVENT_BRANCHES,
	OF_EVENT_IS_FILTERED, /* by the kind of branch, so that code did not run straight between */
	OF_BLOCK_DEPTH,	      /* the length of its longest path */
	OF_BINARY_TEXT,	      /* the address of its first code segment plus one; 0 without a file */
	TABLE_COUNT,	      /* one value */
	BRANCH_SUMMARY_COLUMNS
};

enum {
	SEQUENCE_HEADER_SIZE = 3,
	/* A record has at most 65,535 bytes, and an entry takes 24. */
	LONGEST_SEQUENCE = UINT16_MAX / 24,
	LARGEST_SEQUENCE_SIZE = SEQUENCE_HEADER_SIZE + 4 * LONGEST_SEQUENCE + 8
};

/* `room` has LARGEST_SEQUENCE_SIZE bytes. */
struct bytes sequence_encode(const uint32_t *values, size_t count, uint8_t *room);

/* The item must be part of a stored value, where columns follow it. False if it is malformed. */
static inline bool sequence_decode(struct bytes item, struct column *out)
{
	if (item.size < SEQUENCE_HEADER_SIZE || item.data[2] > 32)
		return false;
	*out = (struct column){ .bytes = item.data + SEQUENCE_HEADER_SIZE,
				.mask = (1ULL << item.data[2]) - 1,
				.width = item.data[2],
				.count = (size_t)(item.data[0] | item.data[1] << 8) };
	return out->count <= LONGEST_SEQUENCE &&
	       out->count * out->width <= 8 * (item.size - SEQUENCE_HEADER_SIZE);
}

static inline struct index_key branch_key_of_block(uint32_t number)
{
	return index_key_of_column(0, number);
}

static inline struct index_key branch_key_of_table(uint32_t number)
{
	return index_key_of_column(1, number);
}
