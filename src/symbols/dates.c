#include "symbols/dates.h"

#include <time.h>

enum {
	/* File times lag by up to a tick, or on some file systems by two seconds. */
	TICK = NS_PER_SECOND / 50,
	COARSE_TICK = 2 * NS_PER_SECOND,
	/* perf's clock starts near the monotonic one, and is not corrected as that is. */
	CLOCKS_APART = NS_PER_SECOND / 20,
	DRIFT_DIVISOR = 10000
};

struct recording_dates dates_of(const struct recording *recording, bool same_host)
{
	struct recording_dates dates = { .end = nanoseconds_of(recording->status.st_mtim) };
	struct timespec now, uptime, since_boot;
	uint64_t created = nanoseconds_of(recording->created);

	vec_each(change, &recording->sideband.changes) {
		uint64_t time = change->moment.time;

		dates.first = time && (!dates.first || time < dates.first) ? time : dates.first;
		dates.last = time > dates.last ? time : dates.last;
	}
	clock_gettime(CLOCK_REALTIME, &now);
	clock_gettime(CLOCK_MONOTONIC, &uptime);
	dates.uptime = nanoseconds_of(uptime);
	clock_gettime(CLOCK_BOOTTIME, &since_boot);
	dates.latest_boot = same_host ? nanoseconds_of(now) - dates.uptime : 0;
	dates.earliest_boot = same_host ? nanoseconds_of(now) - nanoseconds_of(since_boot) : 0;
	/* A copy is made in less time than the recording took. */
	dates.created = created + (dates.last - dates.first) <= dates.end + TICK ? created : 0;
	return dates;
}

/*
 * The file was last written after its last record, but a copy of it is later still. So the time is
 * also counted from this machine's boot, which a recording from an earlier boot came before.
 */
uint64_t dates_latest(const struct recording_dates *dates, uint64_t time)
{
	time = time ? time : dates->first;
	uint64_t before_end = dates->last > time ? dates->last - time : 0;
	uint64_t tick = dates->end % NS_PER_SECOND ? TICK : COARSE_TICK;
	uint64_t by_file = before_end > tick && before_end < dates->end
				   ? dates->end - before_end + tick
				   : dates->end;
	uint64_t by_boot = dates->latest_boot + time + CLOCKS_APART + time / DRIFT_DIVISOR;

	return dates->latest_boot && time && time <= dates->uptime && by_boot < by_file ? by_boot
											: by_file;
}

uint64_t dates_earliest(const struct recording_dates *dates, uint64_t time)
{
	if (dates->created)
		return dates->created + (time > dates->first ? time - dates->first : 0);
	return dates->earliest_boot && time <= dates->uptime
		       ? dates->earliest_boot + time - time / DRIFT_DIVISOR
		       : 0;
}

/* cp -p sets only the change time. So does the link in perf's build-id cache. */
uint64_t dates_last_written(const struct stat *status)
{
	uint64_t modified = nanoseconds_of(status->st_mtim),
		 changed = nanoseconds_of(status->st_ctim);

	return status->st_nlink == 1 && changed > modified ? changed : modified;
}
