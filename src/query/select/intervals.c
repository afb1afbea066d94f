#include "query/select/intervals.h"

#include <endian.h>

static int compare_firsts(const void *a, const void *b)
{
	return COMPARE(((const struct span *)a)->first, ((const struct span *)b)->first);
}

void intervals_separate(spans windows)
{
	uint64_t free_from = 0;

	vec_sort(&windows, compare_firsts);
	vec_each(window, &windows) {
		if (window->first < free_from)
			window->first = free_from;
		if (window->first <= window->last)
			free_from = window->last + 1;
	}
}

/* The first moment of `within` that lies in a window, and how many do. False if none does. */
static bool measure(spans windows, struct span within, uint64_t *first, uint64_t *length)
{
	*length = 0;
	if (!windows.count)
		windows = (spans){ &within, 1, 1 };
	vec_each(window, &windows) {
		uint64_t from = window->first > within.first ? window->first : within.first,
			 to = window->last < within.last ? window->last : within.last;

		if (from > to)
			continue;
		*first = *length ? *first : from;
		*length += to - from + 1;
	}
	return *length;
}

static struct span extent(const struct column *times, const struct column *periods, size_t row)
{
	uint64_t time = column_at(times, row);

	return (struct span){ time, interval_last(time, column_at(periods, row)) };
}

/* Makes the row what lies of `within` in the windows. A row without length keeps none. */
static bool cut_row(spans windows, struct span within, bool has_length, struct picked *picked,
		    size_t row)
{
	uint64_t first = 0, length;

	if (!measure(windows, within, &first, &length))
		return false;
	picked_cut_times(picked)[row] = htole64(first);
	picked_cut_periods(picked)[row] = htole64(has_length ? length : 0);
	return true;
}

static void show_cut_rows(struct picked *picked)
{
	picked->block.columns[COLUMN_TIME] = picked_column(picked, picked_cut_times(picked));
	picked->block.columns[COLUMN_PERIOD] = picked->periods =
		picked_column(picked, picked_cut_periods(picked));
}

/* The usual case, without a branch for each row. */
static void cut_by_one(struct span window, struct picked *picked)
{
	const struct column times = picked->uncut_times, periods = picked->uncut_periods;
	size_t kept = 0;

	for (size_t i = 0, count = picked->count; i < count; i++) {
		size_t row = picked->rows[kept] = picked->rows[i];
		uint64_t time = column_at(&times, row), period = column_at(&periods, row),
			 last = interval_last(time, period),
			 from = window.first > time ? window.first : time,
			 to = window.last < last ? window.last : last;

		picked_cut_times(picked)[row] = htole64(from);
		picked_cut_periods(picked)[row] = htole64(period ? to - from + 1 : 0);
		kept += from <= to;
	}
	picked->count = kept;
}

void intervals_cut(spans windows, struct picked *picked)
{
	const struct column *times = &picked->uncut_times, *periods = &picked->uncut_periods;

	if (windows.count == 1)
		cut_by_one(*windows.at, picked);
	else
		KEEP(picked, cut_row(windows, extent(times, periods, row), column_at(periods, row),
				     picked, row));
	show_cut_rows(picked);
}

static uint64_t end_of_step(struct time_steps steps, uint64_t time)
{
	return add_saturating(time - (time - steps.origin) % steps.width, steps.width - 1);
}

static bool cut_next_piece(spans windows, struct time_steps steps, bool is_first,
			   struct picked *picked, size_t row)
{
	struct span rest = extent(&picked->uncut_times, &picked->uncut_periods, row);
	uint64_t period = column_at(&picked->uncut_periods, row), length;

	/* A total without a time belongs to no step, and stays whole. */
	if (rest.first >= PIDX_NO_TIME) {
		picked_cut_times(picked)[row] = htole64(rest.first);
		picked_cut_periods(picked)[row] = htole64(period);
		return is_first;
	}
	if (!is_first)
		rest.first = add_saturating(
			end_of_step(steps, le64toh(picked_cut_times(picked)[row])), 1);
	if (!measure(windows, rest, &rest.first, &length))
		return false;
	uint64_t end = end_of_step(steps, rest.first);

	rest.last = end < rest.last ? end : rest.last;
	return cut_row(windows, rest, period, picked, row);
}

bool intervals_next_pieces(spans windows, struct time_steps steps, bool is_first,
			   struct picked *picked)
{
	KEEP(picked, cut_next_piece(windows, steps, is_first, picked, row));
	show_cut_rows(picked);
	return picked->count;
}
