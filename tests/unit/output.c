/* What the formats spell numbers and shared text with. */
#include "unit.h"

#include "output/samples/text_cache.h"

#include <inttypes.h>

/* Of any length, and often next to a power of ten. */
static uint64_t draw_number(uint64_t *random)
{
	uint64_t power = 1;

	for (uint64_t left = BELOW(20); left; left--)
		power *= 10;
	return BELOW(2) ? random_next(random) >> BELOW(64) : power + BELOW(3) - 1;
}

PROPERTY(numbers_are_spelled_as_printf_does, 20000)
{
	SCOPED_TEXT ours = { 0 }, theirs = { 0 };
	uint64_t number = draw_number(random), unit = 1;
	int width = (int)BELOW(24), decimals = 1 + (int)BELOW(9);
	int64_t integer = (int64_t)(BELOW(2) ? number : -number);

	for (int i = 0; i < decimals; i++)
		unit *= 10;
	put_number(&ours, number, (size_t)width);
	put_signed(&ours, integer, (size_t)width);
	text_end_at(&ours, spell_signed(text_room(&ours, NUMBER_ROOM), integer));
	put_hex(&ours, number, (size_t)width, ' ');
	put_hex(&ours, number, (size_t)width, '0');
	put_fixed(&ours, number, (unsigned)decimals);
	put_seconds(&ours, number, (unsigned)decimals, (size_t)width + (size_t)decimals + 1);
	text_printf(&theirs, "%*" PRIu64 "%*" PRId64 "%" PRId64 "%*" PRIx64 "%0*" PRIx64, width,
		    number, width, integer, integer, width, number, width, number);
	text_printf(&theirs, "%" PRIu64 ".%0*" PRIu64, number / unit, decimals, number % unit);
	text_printf(&theirs, "%*" PRIu64 ".%0*" PRIu64, width, number / 1000000000, decimals,
		    number % 1000000000 / (1000000000 / unit));
	assert_string_equal(text_string(&ours), text_string(&theirs));
}

PROPERTY(a_byte_is_escaped_for_a_terminal_wherever_it_stands, 3000)
{
	SCOPED_TEXT whole = { 0 }, parts = { 0 };
	char raw[40] = { 0 };

	for (size_t i = 0, length = BELOW(sizeof(raw)); i < length; i++) {
		raw[i] = (char)(BELOW(20) ? ' ' + BELOW(95) : BELOW(2) ? 1 + BELOW(127) : 0xff);
		text_escape(&parts, raw + i, ESCAPE_TERMINAL);
	}
	text_escape(&whole, raw, ESCAPE_TERMINAL);
	assert_string_equal(text_string(&whole), text_string(&parts));
}

static void put_text_of(uint64_t key, struct text *out)
{
	for (uint64_t i = 0; i < key * 7 % 500; i++)
		text_printf(out, "%" PRIu64 ",", key + i);
}

PROPERTY(a_cache_gives_the_text_of_the_key_or_none, 3)
{
	SCOPED(text_cache_deinit) struct text_cache cache = { 0 };
	SCOPED_TEXT ours = { 0 }, theirs = { 0 };
	size_t hits = 0;

	ok(text_cache_init(&cache, CACHE_SMALL, 0));
	for (size_t i = 0; i < 2000; i++, ours.size = theirs.size = 0) {
		uint64_t key = BELOW(BELOW(2) ? 10 : 1000);

		put_text_of(key, &theirs);
		if (text_cache_put(&cache, key, &ours)) {
			assert_string_equal(text_string(&ours), text_string(&theirs));
			hits++;
		} else {
			text_cache_keep(&cache, key, &theirs, 0);
		}
	}
	assert_true(hits > 200 && cache.written > 10 * cache.ring_size);
}
