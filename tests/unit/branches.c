#include "unit.h"

#include "index/branch_format.h"

PROPERTY(a_sequence_reads_as_it_was_written_and_no_part_of_it_is_taken_for_one, 300)
{
	uint32_t values[LONGEST_SEQUENCE];
	uint8_t room[LARGEST_SEQUENCE_SIZE] = { 0 };
	size_t count = BELOW(8) ? BELOW(40) : LONGEST_SEQUENCE;
	uint64_t limit = 1ULL << BELOW(33);
	struct column read = { .bytes = room };

	for (size_t i = 0; i < count; i++)
		values[i] = (uint32_t)BELOW(limit);
	struct bytes item = sequence_encode(values, count, room);

	assert_true(sequence_decode(item, &read));
	assert_int_equal(read.count, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(column_at(&read, i), values[i]);
	item.size = BELOW(item.size);
	assert_false(sequence_decode(item, &read));
}
