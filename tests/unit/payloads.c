/* Raw data that is stored as words, against the same data read directly. */
#include "unit.h"

#include "index/payload_fields.h"

enum {
	MOST_PAYLOADS = 400
};

struct stored {
	vec_u64 pool, starts;
	struct buffer heads;
	vec_u8 tails;
	struct payloads payloads;
};

static void stored_deinit(struct stored *stored)
{
	vec_deinit(&stored->pool);
	vec_deinit(&stored->starts);
	buffer_deinit(&stored->heads);
	vec_deinit(&stored->tails);
}

static struct bytes payload_at(const struct stored *stored, size_t number)
{
	const uint64_t *size = stored->pool.at + stored->starts.at[number];

	return (struct bytes){ (const uint8_t *)(size + 1), (size_t)*size };
}

/* A word is constant, one of a few, small, fit to locate a string, or anything. */
static uint64_t make_word(uint64_t kind, uint64_t *random)
{
	const uint64_t words[] = { kind, random_next(&(uint64_t){ kind + BELOW(5) }), BELOW(300),
				   (BELOW(20) << 16 | BELOW(60)) * 0x100000001,
				   random_next(random) };

	return words[kind % COUNT_OF(words)];
}

static void make_payloads(struct stored *out, uint64_t *random)
{
	uint64_t shortest = 2 + BELOW(BELOW(4) ? 80 : 400), spread = BELOW(2) ? BELOW(40) : 0,
		 kinds = random_next(random);

	for (uint64_t left = 1 + BELOW(MOST_PAYLOADS); left; left--) {
		uint64_t size = shortest + BELOW(spread), kind = kinds;

		ok(vec_push(&out->starts, out->pool.count));
		ok(vec_push(&out->pool, size));
		for (uint64_t at = 0; at < size; at += PAYLOAD_WORD)
			ok(vec_push(&out->pool, make_word(random_next(&kind), random)));
	}
}

static void store(struct stored *out)
{
	SCOPED(release_memory) struct payload_encoder *encoder = calloc(1, sizeof(*encoder));
	SCOPED(item_set_deinit) struct item_set tails = { 0 };
	SCOPED(vec_deinit) vec_u64 numbers = { 0 };
	SCOPED(vec_deinit) vec_u8 heads = { 0 };

	assert_non_null(encoder);
	ok(vec_append(&numbers, out->starts.at, out->starts.count));
	ok(payloads_encode(encoder, out->pool.at, &numbers, &tails, &heads));
	payload_encoder_deinit(encoder);
	put_bytes(&out->heads, heads.at, heads.count);
	ok(field_value_encode(&tails, &numbers, 1, &out->tails));
	assert_true(field_value_decode((struct bytes){ out->tails.at, out->tails.count },
				       &out->payloads.tails, &out->payloads.tail_numbers, 1));
}

static struct payload_field make_field(enum field_coding coding, uint64_t *random)
{
	struct payload_field field = { .element_size = coding == CODING_STRING ? 1 : 1 << BELOW(4),
				       .element = coding == CODING_STRING ? 0 : (uint32_t)BELOW(3),
				       .place = BELOW(2) ? PLACE_FIXED : (enum trace_place)BELOW(4),
				       .is_big_endian = BELOW(2) };

	field.offset = (uint32_t)(BELOW(2) ? 4 * BELOW(20) : BELOW(90));
	field.size = field.place == PLACE_TAIL	  ? 0
		     : field.place != PLACE_FIXED ? 4
		     : coding == CODING_STRING	  ? 1 + (uint32_t)BELOW(20)
						  : field.element_size * (1 + (uint32_t)BELOW(3));
	return field;
}

static void check_field(const struct stored *stored, struct payload_field field,
			enum field_coding coding)
{
	SCOPED(column_values_deinit) struct column_values got = { 0 };
	const struct trace_field direct = { .type = coding == CODING_STRING   ? TRACE_STRING
						    : coding == CODING_SIGNED ? TRACE_SIGNED
									      : TRACE_UNSIGNED,
					    .place = field.place,
					    .offset = field.offset,
					    .size = field.size,
					    .element_size = field.element_size };
	bool swap = field.is_big_endian != HOST_BIG_ENDIAN;
	size_t next = 0;

	ok(payloads_read(&stored->payloads, &field, coding, &got));
	for (size_t i = 0; i < stored->starts.count; i++) {
		struct bytes bytes = payload_at(stored, i);
		bool has = coding == CODING_PAYLOAD ||
			   (trace_field_bytes(&direct, bytes, swap, &bytes) &&
			    (coding == CODING_STRING ||
			     (field.element + 1ULL) * field.element_size <= bytes.size));

		assert_int_equal(has, !got.lacks.count || !got.lacks.at[i]);
		if (!has)
			continue;
		uint64_t number = got.numbers.at[next++];

		if (coding == CODING_STRING || coding == CODING_PAYLOAD)
			assert_true(bytes_same(got.items.at[number], bytes));
		else
			assert_int_equal(number,
					 trace_field_number(&direct, bytes, field.element, swap));
	}
	assert_int_equal(next, got.numbers.count);
}

PROPERTY(stored_payloads_give_back_their_bytes_and_any_field, 200)
{
	static const enum field_coding codings[] = { CODING_UNSIGNED, CODING_SIGNED,
						     CODING_STRING };
	SCOPED(stored_deinit) struct stored stored = { 0 };

	make_payloads(&stored, random);
	store(&stored);
	assert_true(payloads_decode(bytes_in(&stored.heads), &stored.payloads));
	check_field(&stored, (struct payload_field){ 0 }, CODING_PAYLOAD);
	for (int round = 0; round < 30; round++) {
		enum field_coding coding = codings[BELOW(COUNT_OF(codings))];

		check_field(&stored, make_field(coding, random), coding);
	}
}

PROPERTY(damaged_heads_are_refused_or_give_a_payload_for_each_row, 300)
{
	SCOPED(stored_deinit) struct stored stored = { 0 };
	SCOPED(column_values_deinit) struct column_values got = { 0 };

	make_payloads(&stored, random);
	store(&stored);
	mutate(&stored.heads, random);
	if (!payloads_decode(bytes_in(&stored.heads), &stored.payloads))
		return;
	ok(payloads_read(&stored.payloads, &(struct payload_field){ 0 }, CODING_PAYLOAD, &got));
	assert_int_equal(got.numbers.count, stored.starts.count);
	vec_each(number, &got.numbers)
		assert_true(*number < got.items.count);
}
