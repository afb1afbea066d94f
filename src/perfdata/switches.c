#include "perfdata/switches.h"

/* Of two times, of which 0 is none. */
static uint64_t earlier(uint64_t a, uint64_t b)
{
	return !a || (b && b < a) ? b : a;
}

/*
 * A record of a loss may not name its CPU. But that buffer was full at its last record, which came
 * in this round or the last, and after which the times in the file fall or the round ends.
 */
struct pidx_error *switches_add(struct switches *switches, enum switch_kind kind, uint64_t time,
				int32_t pid, int32_t tid, int32_t cpu)
{
	TRY(vec_reserve(&switches->records, 1));
	struct switch_record *record = &switches->records.at[switches->records.count++];

	*record = (struct switch_record){
		.time = time, .pid = pid, .tid = tid, .cpu = cpu, .kind = (uint8_t)kind
	};
	if (kind == SWITCH_LOST) {
		record->lost_since = earlier(earlier(switches->earliest_end, switches->latest),
					     switches->earliest_end_before);
	} else {
		if (time < switches->latest && switches->round_has_records)
			switches->earliest_end = earlier(switches->earliest_end, switches->latest);
		switches->latest = time;
		switches->has_switches = switches->round_has_records = true;
		switches->has_preemptions |= kind == SWITCH_OUT_PREEMPTED;
	}
	return NULL;
}

void switches_end_round(struct switches *switches)
{
	if (!switches->round_has_records)
		return;
	switches->earliest_end_before = earlier(switches->earliest_end, switches->latest);
	switches->earliest_end = 0;
	switches->round_has_records = false;
}
