/* A sample's recorded call chain as a list of sites. */
#pragma once

#include "perfdata/recording.h"
#include "unwind/site.h"

static inline enum site_space space_of_mode(uint8_t mode)
{
	switch (mode) {
	case PERF_RECORD_MISC_KERNEL:
		return SPACE_KERNEL;
	case PERF_RECORD_MISC_USER:
		return SPACE_USER;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return SPACE_GUEST_KERNEL;
	case PERF_RECORD_MISC_GUEST_USER:
		return SPACE_GUEST_USER;
	default:
		return SPACE_NONE;
	}
}

static inline struct site chain_leaf(const struct sample *sample)
{
	return (struct site){ sample->ip, space_of_mode(sample->mode), false };
}

/* Whether its samples have nothing that callers could be learned from. */
static inline bool chain_is_only_leaf(const struct attr *attr)
{
	return !(attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
				      PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK)) &&
	       !attr->has_wait_in_raw;
}

/* Never empty: the first is the sampled address. */
MUST struct pidx_error *chain_flatten(const struct recording *recording, const struct attr *attr,
				      const struct sample *sample, sites *out, enum stack_end *end);
