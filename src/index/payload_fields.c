#include "index/payload_fields.h"

#include "base/parse.h"

#include <endian.h>

enum {
	MOST_SLOT_BITS = 15
};

/* Some words of each payload, with or without its tail. */
struct excerpt {
	const struct payloads *payloads;
	size_t first_word, end_word;
	bool has_tail;
	/* The columns, by payload, that tell excerpts apart. */
	struct column varying[MOST_HEAD_WORDS + 1];
	size_t varying_count;
};

void column_values_deinit(struct column_values *values)
{
	vec_deinit(&values->numbers);
	vec_deinit(&values->lacks);
	vec_deinit(&values->items);
	arena_deinit(&values->arena);
}

static const struct column *by_payload(const struct column word[WORD_COLUMNS])
{
	return &word[word[WORD_CHOICES].count ? WORD_CHOICES : WORD_VALUES];
}

static uint64_t word_at(const struct column word[WORD_COLUMNS], size_t payload)
{
	return column_at(&word[WORD_VALUES],
			 word[WORD_CHOICES].count ? (size_t)column_at(&word[WORD_CHOICES], payload)
						  : payload);
}

static struct pidx_error *add_item(const struct excerpt *excerpt, size_t payload,
				   struct column_values *out)
{
	const struct payloads *all = excerpt->payloads;
	struct bytes tail =
		excerpt->has_tail
			? item_at_number(&all->tails, column_at(&all->tail_numbers, payload))
			: bytes_of("");
	size_t words = excerpt->end_word - excerpt->first_word,
	       head = excerpt->has_tail ? all->head_size : words * PAYLOAD_WORD;
	uint64_t *bytes;

	TRY(arena_new(&out->arena, &bytes, words + tail.size / PAYLOAD_WORD + 1));
	for (size_t i = 0; i < words; i++)
		bytes[i] = htole64(word_at(all->words[excerpt->first_word + i], payload));
	memcpy((uint8_t *)bytes + head, tail.data, tail.size);
	return vec_push(&out->items, (struct bytes){ (uint8_t *)bytes, head + tail.size });
}

static inline bool are_alike(const struct excerpt *excerpt, size_t a, size_t b)
{
	for (size_t i = 0; i < excerpt->varying_count; i++)
		if (column_at(&excerpt->varying[i], a) != column_at(&excerpt->varying[i], b))
			return false;
	return true;
}

/* Most excerpts that recur become one item. */
static struct pidx_error *read_excerpts(struct excerpt *excerpt, struct column_values *out)
{
	const struct payloads *all = excerpt->payloads;
	uint16_t earlier[1 << MOST_SLOT_BITS]; /* by hash: a payload, plus one */
	uint64_t *numbers = out->numbers.at;
	unsigned bits = 1;

	for (size_t i = excerpt->first_word; i < excerpt->end_word; i++)
		if (by_payload(all->words[i])->width)
			excerpt->varying[excerpt->varying_count++] = *by_payload(all->words[i]);
	if (excerpt->has_tail && all->tail_numbers.width)
		excerpt->varying[excerpt->varying_count++] = all->tail_numbers;
	while (bits < MOST_SLOT_BITS && all->count >> (bits - 1))
		bits++;
	memset(earlier, 0, sizeof(*earlier) << bits);
	for (size_t payload = 0; payload < all->count; payload++) {
		uint64_t hash = 0;

		for (size_t i = 0; i < excerpt->varying_count; i++)
			hash = (hash + column_at(&excerpt->varying[i], payload)) *
			       0x9e3779b97f4a7c15;
		uint16_t *slot = &earlier[hash >> (64 - bits)];

		if (*slot && are_alike(excerpt, payload, *slot - 1U)) {
			numbers[payload] = numbers[*slot - 1];
			continue;
		}
		*slot = (uint16_t)(payload + 1);
		numbers[payload] = out->items.count;
		TRY(add_item(excerpt, payload, out));
	}
	return NULL;
}

/* Each item becomes the field's bytes, or else gives its number. */
static struct pidx_error *take_from_items(const struct trace_field *field, size_t element,
					  bool swap, struct column_values *out)
{
	SCOPED_VEC(struct {
		uint64_t number;
		bool lacks;
	}) taken = { 0 };
	size_t count = out->numbers.count;

	TRY(vec_resize(&taken, out->items.count));
	TRY(vec_resize(&out->lacks, count));
	for (size_t i = 0; i < taken.count; i++) {
		struct bytes bytes;
		bool is_string = field->type == TRACE_STRING;

		taken.at[i].lacks = !trace_field_bytes(field, out->items.at[i], swap, &bytes) ||
				    (!is_string && element >= bytes.size / field->element_size);
		if (taken.at[i].lacks)
			continue;
		out->items.at[i] = bytes;
		taken.at[i].number =
			is_string ? i : trace_field_number(field, bytes, element, swap);
	}
	out->numbers.count = 0;
	for (size_t i = 0; i < count; i++) {
		size_t item = (size_t)out->numbers.at[i];

		out->numbers.at[out->numbers.count] = taken.at[item].number;
		out->numbers.count += !(out->lacks.at[i] = taken.at[item].lacks);
	}
	if (out->numbers.count == count)
		out->lacks.count = 0;
	return NULL;
}

/* As trace_field_number, for each value of a column of words, in which it starts at that byte. */
static void take_from_words(const struct column *words, size_t byte,
			    const struct payload_field *field, bool is_signed, uint64_t *numbers)
{
	const struct column own = *words;
	const bool is_big_endian = field->is_big_endian;
	size_t size = field->element_size, count = words->count,
	       shift = 8 * (is_big_endian ? PAYLOAD_WORD - byte - size : byte);
	uint64_t mask = UINT64_MAX >> (64 - 8 * size), sign = is_signed ? mask / 2 + 1 : 0;

	for (size_t i = 0; i < count && (own.width || !i); i++) {
		uint64_t word = column_at(&own, i);

		word = is_big_endian ? __builtin_bswap64(word) : word;
		numbers[i] = ((word >> shift & mask) ^ sign) - sign;
	}
	for (size_t i = 1; !own.width && i < count; i++)
		numbers[i] = *numbers;
}

static struct pidx_error *read_from_word(const struct column word[WORD_COLUMNS], size_t byte,
					 const struct payload_field *field, bool is_signed,
					 vec_u64 *numbers)
{
	SCOPED(vec_deinit) vec_u64 choices = { 0 };

	if (!word[WORD_CHOICES].count) {
		take_from_words(&word[WORD_VALUES], byte, field, is_signed, numbers->at);
		return NULL;
	}
	TRY(vec_resize(&choices, word[WORD_VALUES].count));
	take_from_words(&word[WORD_VALUES], byte, field, is_signed, choices.at);
	column_unpack(&word[WORD_CHOICES], numbers->at);
	for (uint64_t *number = numbers->at, *end = number + numbers->count; number < end; number++)
		*number = choices.at[*number];
	return NULL;
}

struct pidx_error *payloads_read(const struct payloads *payloads, const struct payload_field *field,
				 enum field_coding coding, struct column_values *out)
{
	uint64_t end = (uint64_t)field->offset + field->size,
		 start = field->offset + (uint64_t)field->element * field->element_size;
	bool is_in_heads =
		field->element_size && field->place == PLACE_FIXED && end <= payloads->head_size;
	struct excerpt excerpt = { payloads, is_in_heads ? field->offset / PAYLOAD_WORD : 0,
				   ((is_in_heads ? (size_t)end : payloads->head_size) +
				    PAYLOAD_WORD - 1) /
					   PAYLOAD_WORD,
				   .has_tail = !is_in_heads };
	struct trace_field within = { .type = coding == CODING_STRING	? TRACE_STRING
					      : coding == CODING_SIGNED ? TRACE_SIGNED
									: TRACE_UNSIGNED,
				      .place = field->place,
				      .offset = field->offset -
						(uint32_t)excerpt.first_word * PAYLOAD_WORD,
				      .size = field->size,
				      .element_size = field->element_size };

	TRY(vec_reserve(&out->numbers, payloads->count + 1));
	out->numbers.count = payloads->count;
	if (is_in_heads && coding != CODING_STRING && start + field->element_size <= end &&
	    start % PAYLOAD_WORD + field->element_size <= PAYLOAD_WORD)
		return read_from_word(payloads->words[start / PAYLOAD_WORD], start % PAYLOAD_WORD,
				      field, coding == CODING_SIGNED, &out->numbers);
	TRY(read_excerpts(&excerpt, out));
	return field->element_size ? take_from_items(&within, field->element,
						     field->is_big_endian != HOST_BIG_ENDIAN, out)
				   : NULL;
}
