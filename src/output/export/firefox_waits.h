/* Which samples of a profile are waits, for the Firefox Profiler. */
#pragma once

#include "output/export/profile.h"

#define FIREFOX_WAIT_SCHEMA                                                                            \
	"{\"name\":\"Wait\",\"display\":[\"marker-chart\",\"marker-table\"],"                          \
	"\"chartLabel\":\"{marker.data.waker}\",\"tableLabel\":\"{marker.name} {marker.data.waker}\"," \
	"\"data\":[{\"key\":\"waker\",\"label\":\"Woken by\",\"format\":\"string\",\"searchable\":true}]}"

enum {
	USED_BY_WAIT = 1,
	USED_BY_RUN = 2
};

struct firefox_wait {
	uint32_t state;	   /* 0 for running, or else one more than its place in `states` */
	const char *waker; /* or NULL */
};

typedef VEC(const char *) state_names;

/* Zeroes make one for a report of samples. */
struct firefox_waits {
	bool has_states; /* the rows are those of --wall or the like */
	size_t state_column, waker_column;
	VEC(bool) is_tagged;
	state_names states;
	VEC(struct firefox_wait) by_tags;
	VEC(uint8_t) uses; /* by node: whether waits end there, and whether runs do */
};

/* Before the profile is gathered, and after. */
MUST struct pidx_error *firefox_waits_prepare(struct firefox_waits *waits,
					      const struct pidx_report *report,
					      struct profile *profile);
MUST struct pidx_error *firefox_waits_find(struct firefox_waits *waits,
					   const struct profile *profile);
void firefox_waits_deinit(struct firefox_waits *waits);

/* Whether only waits end at a node of the stacks. */
static inline bool firefox_node_waits(const struct firefox_waits *waits, uint32_t node)
{
	return waits->has_states && waits->uses.at[node] == USED_BY_WAIT;
}

static inline struct firefox_wait firefox_wait_of(const struct firefox_waits *waits,
						  const struct profile_sample *sample)
{
	return waits->has_states ? waits->by_tags.at[sample->tags] : (struct firefox_wait){ 0 };
}
