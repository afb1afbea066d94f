/* The header's feature sections, as far as the build acts on them. */
#pragma once

#include "perfdata/recording.h"

static inline struct cursor features_cursor(const struct recording *recording, enum feature feature)
{
	return cursor_over(recording->features[feature], recording->events.swap);
}

static inline struct bytes features_string(struct cursor *c)
{
	return cursor_string(c, cursor_u32(c));
}

/* One moment on two clocks, which `perf record -k` notes as it starts. */
struct clock_reference {
	uint32_t clock_id;
	uint64_t wall_ns, clock_ns;
};

/* False if the recording has none. */
bool features_clock(const struct recording *recording, struct clock_reference *out);
/* Whether the recorder opened that event on only some of the CPUs, as perf record -C does. */
bool features_limit_cpus(const struct recording *recording, const struct event *event);
/* One bit of a bitmap that is made of the writer's longs. */
bool features_bit(const struct recording *recording, const uint8_t *bitmap, uint64_t bit);
/* Tells a finished recording without records from one whose recorder was killed. */
bool features_follow_at_once(const struct recording *recording, struct bytes file);
MUST struct pidx_error *features_add_build_id(struct recording *recording,
					      const struct record *record);
/* Takes in the host's names, the build-ids and the names of the events. */
MUST struct pidx_error *features_apply(struct recording *recording);
