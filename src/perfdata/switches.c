#include "perfdata/switches.h"

/* Of two times, of which 0 is none. */
static uint64_t earlier(uint64_t a, uint64_t b)
{
	return !a || (b && b < a) ? b : a;
}

struct pidx_error *switches_append(struct switches *switches, const struct switches *more)
{
	switches->has_switches |= more->has_switches;
	switches->has_preemptions |= more->has_preemptions;
	switches->has_losses |= more->has_losses;
	switches->is_cpu_wide |= more->is_cpu_wide;
	return vec_append(&switches->records, more->records.at, more->records.count);
}

/*
 * A record of a loss may not name its CPU. But that buffer was full at its last record, which came
 * in this round or the last, and after which the times in the file fall or the round ends.
 */
void switches_date_losses(struct switches *switches)
{
	/* Of the last record, and of the earliest end of a buffer in this round and the last. */
	uint64_t latest = 0, earliest_end = 0, earliest_end_before = 0;
	bool round_has_records = false;

	for (size_t i = 0; switches->has_losses && i < switches->records.count; i++) {
		struct switch_record *record = &switches->records.at[i];

		if (record->kind == SWITCH_LOST) {
			record->lost_since =
				earlier(earlier(earliest_end, latest), earliest_end_before);
		} else if (record->kind != SWITCH_ROUND) {
			if (record->time < latest && round_has_records)
				earliest_end = earlier(earliest_end, latest);
			latest = record->time;
			round_has_records = true;
		} else if (round_has_records) {
			earliest_end_before = earlier(earliest_end, latest);
			earliest_end = 0;
			round_has_records = false;
		}
	}
}
