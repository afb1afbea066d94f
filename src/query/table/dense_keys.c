#include "query/table/dense_keys.h"

static struct span span_of_count(size_t count)
{
	return (struct span){ 0, count ? count - 1 : 0 };
}

static struct span span_of_column(const struct column *column)
{
	return column->base + column->mask < column->base
		       ? (struct span){ 0, UINT64_MAX }
		       : (struct span){ column->base, column->base + column->mask };
}

/* Samples without a time have a key that is no step, so no space of theirs is small. */
static struct span span_of_steps(const struct picked *picked, uint64_t quantum)
{
	const struct column times = picked->block.columns[COLUMN_TIME];
	uint64_t first = UINT64_MAX, last = 0;

	for (size_t i = 0; i < picked->count; i++) {
		uint64_t time = column_at(&times, picked->rows[i]);

		first = time < first ? time : first;
		last = time > last ? time : last;
	}
	return last < PIDX_NO_TIME ? (struct span){ first / quantum, last / quantum }
				   : (struct span){ 0, UINT64_MAX };
}

struct key_space key_space_of(const struct grouping *grouping, const struct picked *picked,
			      size_t tuple_count)
{
	const struct pidx_index *index = grouping->selection->index;
	const struct column *columns = picked->block.columns;
	struct key_space space = { 0 };
	struct span *digits = space.digits;

	digits[DIGIT_CODE] =
		span_of_count(grouping_needs_codes(grouping) ? grouping->codes.list.count : 0);
	/* With room to spare, so that not every new tuple needs a new space. */
	while (digits[DIGIT_TUPLE].last < tuple_count)
		digits[DIGIT_TUPLE].last = 2 * digits[DIGIT_TUPLE].last + 1;
	digits[DIGIT_THREAD] = span_of_count(grouping->threads.firsts.count);
	if (grouping->by_cpu)
		digits[DIGIT_CPU] = span_of_column(&columns[COLUMN_CPU]);
	digits[DIGIT_EVENT] = span_of_column(&columns[COLUMN_EVENT]);
	if (digits[DIGIT_EVENT].last >= index_count(index, ARRAY_EVENTS))
		digits[DIGIT_EVENT].last = index_count(index, ARRAY_EVENTS) - 1;
	if (grouping->time_quantum)
		digits[DIGIT_TIME] = span_of_steps(picked, grouping->time_quantum);
	digits[DIGIT_SIDE] = (struct span){ picked->part->is_base, picked->part->is_base };
	return space;
}

uint64_t key_space_size(const struct key_space *space)
{
	uint64_t size = 1;

	for (const struct span *digit = space->digits; digit < space->digits + DIGITS; digit++)
		if (__builtin_mul_overflow(size, add_saturating(digit->last - digit->first, 1),
					   &size))
			return UINT64_MAX;
	return size;
}

uint32_t key_space_stride(const struct key_space *space, enum key_digit digit)
{
	uint32_t stride = 1;

	for (const struct span *lower = space->digits; lower < space->digits + digit; lower++)
		stride *= (uint32_t)(lower->last - lower->first + 1);
	return stride;
}

struct key_space key_space_join(const struct key_space *a, const struct key_space *b)
{
	struct key_space both = *a;

	for (size_t i = 0; i < DIGITS; i++)
		span_widen(&both.digits[i], b->digits[i]);
	return both;
}

/* Adds a digit, which is an expression in `value`, that of a narrow column. */
#define ADD_DIGIT(name, digit)                                                                     \
	do {                                                                                       \
		uint32_t values[BLOCK_ROWS];                                                       \
		picked_numbers(picked, name, values);                                              \
		_Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)                         \
		{                                                                                  \
			uint32_t value = values[i];                                                \
			numbers[i] += ((digit) - (uint32_t)first) * stride;                        \
		}                                                                                  \
	} while (0)

static void add_digit(enum key_digit digit, uint64_t first, uint32_t stride,
		      const struct grouping *grouping, const struct picked *picked,
		      const uint32_t *tuples, uint32_t *restrict numbers)
{
	const size_t count = picked->count;
	const uint32_t *threads = grouping->threads.of_thread.at;
	const struct column times = picked->block.columns[COLUMN_TIME];
	const uint64_t quantum = grouping->time_quantum;
	uint64_t step = 0; /* neighbours mostly share it, which saves the division */

	switch (digit) {
	case DIGIT_TUPLE:
		for (size_t i = 0; i < count; i++)
			numbers[i] += tuples[i] * stride;
		break;
	case DIGIT_THREAD:
		ADD_DIGIT(COLUMN_THREAD, threads[value]);
		break;
	case DIGIT_CPU:
		ADD_DIGIT(COLUMN_CPU, value);
		break;
	case DIGIT_EVENT:
		ADD_DIGIT(COLUMN_EVENT, value);
		break;
	case DIGIT_TIME:
		for (size_t i = 0; i < count; i++) {
			uint64_t time = column_at(&times, picked->rows[i]);

			step = time - step * quantum < quantum ? step : time / quantum;
			numbers[i] += (uint32_t)(step - first) * stride;
		}
		break;
	default:
		for (size_t i = 0; picked->part->is_base && i < count; i++)
			numbers[i] += stride;
	}
}

struct pidx_error *key_space_number(const struct key_space *space, const struct grouping *grouping,
				    const struct picked *picked, const uint32_t *tuples,
				    uint32_t *numbers)
{
	enum key_digit lowest = DIGIT_CODE; /* its values are the numbers so far */

	if (grouping_needs_codes(grouping)) {
		TRY(codes_find(&grouping->codes, grouping->selection->index, picked, numbers));
	} else if (grouping->tuples && key_space_stride(space, DIGIT_TUPLE) == 1) {
		memcpy(numbers, tuples, picked->count * sizeof(*numbers));
		lowest = DIGIT_TUPLE;
	} else {
		memset(numbers, 0, picked->count * sizeof(*numbers));
	}
	for (enum key_digit digit = lowest + 1; digit < DIGITS; digit++) {
		struct span range = space->digits[digit];

		if (range.last > range.first)
			add_digit(digit, range.first, key_space_stride(space, digit), grouping,
				  picked, tuples, numbers);
	}
	return NULL;
}

struct row_key key_space_key(const struct key_space *space, const struct grouping *grouping,
			     uint32_t number, bool *in_base)
{
	uint64_t digits[DIGITS];

	for (size_t i = 0; i < DIGITS; i++) {
		uint32_t radix = (uint32_t)(space->digits[i].last - space->digits[i].first + 1);

		digits[i] = space->digits[i].first;
		if (radix == 1)
			continue;
		digits[i] += number % radix;
		number /= radix;
	}
	struct row_key key = { .time = digits[DIGIT_TIME] * grouping->time_quantum,
			       .event = (uint32_t)digits[DIGIT_EVENT],
			       .cpu = (uint32_t)digits[DIGIT_CPU],
			       .tuple = digits[DIGIT_TUPLE] };

	if (grouping->threads.firsts.count)
		key.thread = grouping->threads.firsts.at[digits[DIGIT_THREAD]];
	if (grouping_needs_codes(grouping))
		row_key_set_code(&key, grouping->codes.list.at[(uint32_t)digits[DIGIT_CODE]]);
	*in_base = digits[DIGIT_SIDE];
	return key;
}
