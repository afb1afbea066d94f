/* What an event counts and what its samples hold: perf_event_attr, of any size and byte order. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "perfdata/format.h"

/* Every field is widened, and is zero if the writer's attr was too short for it. */
struct attr {
	uint64_t type, size, config, sample_period, sample_type, read_format;
	uint64_t flags; /* bit N is position N of enum attr_flag, on every host */
	uint64_t wakeup_events, bp_type, config1, config2, branch_sample_type;
	uint64_t sample_regs_user, sample_stack_user, clockid, sample_regs_intr;
	uint64_t aux_watermark, sample_max_stack, aux_sample_size, aux_action, sig_data, config3;
	bool has_wait_in_raw; /* not stored: it follows from the name of the event */
};

/* False if the bytes are fewer than the first attr had. */
bool attr_decode(struct bytes bytes, bool swap, struct attr *attr);
/* Appends ", field = value" for each field that is set. */
void attr_describe(const struct attr *attr, struct text *out);
/* Appends the name that perf gives an event which the recording does not name. */
void attr_default_name(const struct attr *attr, struct text *out);

static inline bool attr_has(const struct attr *attr, enum attr_flag flag)
{
	return attr->flags >> flag & 1;
}

static inline unsigned attr_precise_ip(const struct attr *attr)
{
	return attr->flags >> ATTR_PRECISE_IP & 3;
}

/* In call-stack mode, the entries of a branch stack are callers. */
static inline bool attr_has_branches(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* A dummy event only carries side-band records. */
static inline bool attr_is_dummy(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}
