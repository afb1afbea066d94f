/* Runs of equal numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Whether going run by run pays, judged by some pairs of neighbours from all over. */
static inline bool numbers_come_in_runs(const uint32_t *numbers, size_t count)
{
	enum {
		PAIRS = 64,
		MOST_CHANGES = PAIRS / 16
	};
	size_t step = count / PAIRS, changes = 0;

	for (size_t i = 0; step > 1 && i < PAIRS; i++)
		changes += numbers[i * step] != numbers[i * step + 1];
	return step > 1 && changes <= MOST_CHANGES;
}

/* The first place after `first` with another number, or else `count`. */
static inline size_t numbers_run_end(const uint32_t *numbers, size_t first, size_t count)
{
	size_t end = first + 1;

	while (count - end >= 8 &&
	       memcmp(numbers + end - 1, numbers + end, 8 * sizeof(*numbers)) == 0)
		end += 8;
	while (end < count && numbers[end] == numbers[first])
		end++;
	return end;
}
