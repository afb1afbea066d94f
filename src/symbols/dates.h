/* When, by this machine's calendar, the moments of a recording can have been. */
#pragma once

#include "base/units.h"
#include "perfdata/recording.h"

/* Nanoseconds since 1970, but for the recording's own `first` and `last`. */
struct recording_dates {
	uint64_t created, end; /* of its file; `created` is 0 if that is a copy, or it is unknown */
	uint64_t first, last;  /* of its side-band records */
	/* Of this machine, with and without the time for which it has slept; 0 if the recording is
	 * not from here. */
	uint64_t earliest_boot, latest_boot;
	uint64_t uptime;
};

static inline uint64_t nanoseconds_of(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

struct recording_dates dates_of(const struct recording *recording, bool same_host);
/* The latest date that a recorded time can have. Time 0 is the start of the recording. */
uint64_t dates_latest(const struct recording_dates *dates, uint64_t time);
/* The earliest, or 0. A copied recording is taken to be from the present boot. */
uint64_t dates_earliest(const struct recording_dates *dates, uint64_t time);
/* When a file can last have been written. */
uint64_t dates_last_written(const struct stat *status);
