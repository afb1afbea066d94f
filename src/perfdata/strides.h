/*
 * Runs of sample records, found ahead of the scan by several threads.
 *
 * A record's place depends on all before it, so a thread has to guess where one begins. But that
 * whole samples lead from one place to another is true in any case, and the scan strides over a run
 * only if it comes to the run's very start. A wrong guess costs time, and nothing else.
 */
#pragma once

#include "base/parallel.h"
#include "perfdata/recording.h"

enum {
	STRIDES_AHEAD = 12
};

struct stride {
	const uint8_t *start;
	uint32_t size, samples;
};

/* Zeroes, but for the first three members. */
struct strides {
	unsigned jobs;
	bool swap;
	const uint8_t *kept_until; /* earlier pages are not given back */
	struct bytes wave, behind; /* the records that were looked at last, and before those */
	struct bytes records;	   /* from the wave's start to their end */
	size_t piece_count, piece, next;
	struct {
		_Alignas(64) VEC(struct stride) found;
	} pieces[PARALLEL_MAX];
};

void strides_deinit(struct strides *strides);
/* Makes the first megabytes of the records the wave, and gives the pages of the last one back. */
MUST struct pidx_error *strides_find(struct strides *strides, struct bytes records);

/* The run that starts there, or NULL. Places must be asked for in order. */
static inline const struct stride *strides_at(struct strides *strides, const uint8_t *place)
{
	for (; strides->piece < strides->piece_count; strides->piece++, strides->next = 0) {
		const struct stride *all = strides->pieces[strides->piece].found.at;
		size_t count = strides->pieces[strides->piece].found.count;

		for (; strides->next < count; strides->next++) {
			if (all[strides->next].start >= place)
				return all[strides->next].start == place ? &all[strides->next]
									 : NULL;
			/* The scan reads the records between strides. */
			if (count - strides->next > STRIDES_AHEAD) {
				const struct stride *ahead = &all[strides->next + STRIDES_AHEAD];

				__builtin_prefetch(ahead->start + ahead->size);
				__builtin_prefetch(ahead->start - 1);
			}
		}
	}
	return NULL;
}
