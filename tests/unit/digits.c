#include "unit.h"

#include "output/digits.h"

#include <inttypes.h>

PROPERTY(numbers_are_spelled_as_by_printf, 2000)
{
	SCOPED_TEXT ours = { 0 }, theirs = { 0 };
	uint64_t power = 1, number = random_next(random) >> BELOW(64);
	int width = (int)BELOW(24);

	for (uint64_t digits = BELOW(20); digits; digits--)
		power *= 10;
	number = BELOW(2) ? number : power - BELOW(2);
	put_number(&ours, number, (size_t)width);
	put_signed(&ours, (int64_t)-number, (size_t)width);
	put_fixed(&ours, number, 3);
	put_fixed(&ours, number, 6);
	text_printf(&theirs, "%*" PRIu64 "%*" PRId64, width, number, width, (int64_t)-number);
	text_printf(&theirs, "%" PRIu64 ".%03" PRIu64 "%" PRIu64 ".%06" PRIu64, number / 1000,
		    number % 1000, number / 1000000, number % 1000000);
	assert_string_equal(text_string(&ours), text_string(&theirs));
}
