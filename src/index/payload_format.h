/*
 * The raw data of one tracepoint in one block. The bytes that all payloads have, their heads, are
 * stored as a column for each word, so that what does not vary takes no room, and a field is read
 * without the others. The tails are the items of an ordinary column. See docs/index-format.md.
 */
#pragma once

#include "base/value_list.h"
#include "index/field_format.h"

/* With this bit, the number of a column of tails is that of its heads. */
#define PAYLOAD_HEADS 0x80000000U

enum {
	PAYLOAD_WORD = sizeof(uint64_t),
	MOST_HEAD_WORDS = 32
};

/* Each word has two columns. If the second is empty, the first goes by payload. */
enum {
	WORD_VALUES,
	WORD_CHOICES, /* by payload: a row of the first */
	WORD_COLUMNS
};

/* Zeroes make one. */
struct payload_encoder {
	vec_u64 words;
	struct value_list distinct;
};

void payload_encoder_deinit(struct payload_encoder *encoder);
/*
 * Each of `numbers` is where a payload lies in `pool`: its size, and then its bytes. It becomes the
 * number of its tail in `tails`. The value of the heads replaces the contents of `out`.
 */
MUST struct pidx_error *payloads_encode(struct payload_encoder *encoder, const uint64_t *pool,
					vec_u64 *numbers, struct item_set *tails, vec_u8 *out);

/* Read in place. */
struct payloads {
	size_t count, head_size;
	struct column words[MOST_HEAD_WORDS][WORD_COLUMNS];
	struct item_list tails;
	struct column tail_numbers;
};

/* `out` has its tails. Without `heads`, those are the whole payloads. False if malformed. */
bool payloads_decode(struct bytes heads, struct payloads *out);
