#include "index/payload_format.h"

#include "base/parse.h"

#include <endian.h>

enum {
	AHEAD = 12,	  /* payloads, which lie all over the pool */
	NARROW_BITS = 16, /* a list of distinct values would gain little on these */
	LEAST_RECURRENCE = 4
};

/* What the payloads have in common. */
struct likeness {
	size_t head_size;
	bool has_tails;
	uint64_t differences[MOST_HEAD_WORDS]; /* the bits in which any differs from the first */
};

void payload_encoder_deinit(struct payload_encoder *encoder)
{
	vec_deinit(&encoder->words);
	vec_deinit(&encoder->distinct.values);
}

static size_t words_in(size_t size)
{
	return (size + PAYLOAD_WORD - 1) / PAYLOAD_WORD;
}

static struct likeness compare(const uint64_t *pool, const uint64_t *starts, size_t count)
{
	struct likeness out = { .head_size = (size_t)MOST_HEAD_WORDS * PAYLOAD_WORD };
	const uint64_t *first = pool + starts[0];
	size_t longest = 0;

	for (size_t i = 0; i < count; i++) {
		const uint64_t *payload = pool + starts[i];
		size_t size = (size_t)*payload;

		if (count - i > AHEAD) {
			__builtin_prefetch(pool + starts[i + AHEAD]);
			__builtin_prefetch(pool + starts[i + AHEAD] + 8);
		}
		out.head_size = size < out.head_size ? size : out.head_size;
		longest = size > longest ? size : longest;
		for (size_t word = words_in(out.head_size); word; word--)
			out.differences[word - 1] |= payload[word] ^ first[word];
	}
	out.has_tails = longest > out.head_size;
	return out;
}

/* Replaces the words by their numbers in `distinct`, unless too few of them recur. */
static bool choose(struct value_list *distinct, uint64_t *words, size_t count)
{
	size_t most = count / LEAST_RECURRENCE, done = 0;

	distinct->values.count = 0;
	for (; done < count && distinct->values.count < most; done++)
		words[done] = value_list_add(distinct, words[done]);
	for (size_t i = 0; done < count && i < done; i++)
		words[i] = distinct->values.at[words[i]];
	return done == count;
}

static struct pidx_error *encode_word(struct payload_encoder *encoder, const uint64_t *pool,
				      const vec_u64 *starts, uint64_t mask, uint64_t difference,
				      vec_u8 *out)
{
	uint64_t *words = encoder->words.at;
	size_t count = starts->count;

	if (!(difference & mask)) {
		TRY(column_encode_same(le64toh(pool[starts->at[0]]) & mask, count, out));
		return column_encode(NULL, 0, out);
	}
	for (size_t i = 0; i < count; i++)
		words[i] = le64toh(pool[starts->at[i]]) & mask;
	if ((difference & mask) >> NARROW_BITS && choose(&encoder->distinct, words, count)) {
		TRY(column_encode(encoder->distinct.values.at, encoder->distinct.values.count,
				  out));
		return column_encode_within(words, count, 0, encoder->distinct.values.count - 1,
					    out);
	}
	TRY(column_encode(words, count, out));
	return column_encode(NULL, 0, out);
}

static struct pidx_error *number_tails(const uint64_t *pool, struct likeness *likeness,
				       vec_u64 *numbers, struct item_set *tails)
{
	uint64_t tail = 0;

	if (!likeness->has_tails) {
		memset(numbers->at, 0, numbers->count * sizeof(*numbers->at));
		return item_set_add(tails, bytes_of(""), &tail);
	}
	vec_each(number, numbers) {
		struct bytes own = { (const uint8_t *)(pool + *number + 1) + likeness->head_size,
				     (size_t)pool[*number] - likeness->head_size };

		if (!tails->ends.count || !bytes_same(own, item_set_at(tails, tail)))
			TRY(item_set_add(tails, own, &tail));
		*number = tail;
	}
	return NULL;
}

struct pidx_error *payloads_encode(struct payload_encoder *encoder, const uint64_t *pool,
				   vec_u64 *numbers, struct item_set *tails, vec_u8 *out)
{
	struct likeness likeness = compare(pool, numbers->at, numbers->count);

	out->count = encoder->distinct.values.count = 0;
	TRY(vec_reserve(&encoder->words, numbers->count));
	TRY(vec_reserve(&encoder->distinct.values, numbers->count / LEAST_RECURRENCE));
	TRY(column_encode_same(likeness.head_size, 1, out));
	for (size_t word = 0; word < words_in(likeness.head_size); word++) {
		size_t left = likeness.head_size - word * PAYLOAD_WORD;

		TRY(encode_word(encoder, pool + 1 + word, numbers,
				left < PAYLOAD_WORD ? (1ULL << 8 * left) - 1 : UINT64_MAX,
				le64toh(likeness.differences[word]), out));
	}
	TRY(columns_end(out));
	return number_tails(pool, &likeness, numbers, tails);
}

bool payloads_decode(struct bytes heads, struct payloads *out)
{
	struct column columns[1 + MOST_HEAD_WORDS * WORD_COLUMNS];

	out->count = out->tail_numbers.count;
	out->head_size = 0;
	if (!column_stays_below(&out->tail_numbers, out->tails.ends.count))
		return false;
	if (!heads.data)
		return true;
	if (!columns_decode(heads, columns, 1) ||
	    columns[0].base > (uint64_t)MOST_HEAD_WORDS * PAYLOAD_WORD)
		return false;
	out->head_size = (size_t)columns[0].base;
	size_t words = words_in(out->head_size);

	if (!columns_decode(heads, columns, 1 + words * WORD_COLUMNS))
		return false;
	memcpy(out->words, columns + 1, words * sizeof(*out->words));
	for (size_t i = 0; i < words; i++) {
		const struct column *values = &out->words[i][WORD_VALUES],
				    *choices = &out->words[i][WORD_CHOICES];

		if ((choices->count ? choices : values)->count != out->count ||
		    values->count > out->count || !column_stays_below(choices, values->count))
			return false;
	}
	return true;
}
