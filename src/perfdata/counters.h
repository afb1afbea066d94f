/* The running counts that samples of `:S` events hold, turned into by how much each rose. */
#pragma once

#include "base/sort.h"
#include "perfdata/sample.h"

struct counter_state {
	struct {
		uint64_t id, tid;
	} key;
	uint32_t leader;    /* the first counter of its group */
	bool overwrites;    /* its oldest samples may be gone */
	uint64_t noted_key; /* of the reading that was noted last */
	uint64_t value, first_value, largest_period;
	size_t first_plus_one; /* its earliest reading */
};

/* Zeroes make it. A reading is one counter in one sample. They are numbered in file order. */
struct counters {
	DICT(struct counter_state) states;
	vec_u64 values;
	vec_u32 state_of_reading;
	vec_keyed order; /* readings, by a key that rises as time does */
	bool out_of_order;
};

void counters_deinit(struct counters *counters);
MUST struct pidx_error *counters_note(struct counters *counters, const struct attr *attr,
				      const struct sample *sample);
/* Gives the increase of each reading; 0 if it is not known. Nothing may be noted afterwards. */
MUST struct pidx_error *counters_finish(struct counters *counters, vec_u64 *increases);
