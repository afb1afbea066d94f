/* A sample's call chain as a plain list of places, leaf first. */
#pragma once

#include "perfdata/recording.h"

enum site_space {
	SPACE_NONE = 1,
	SPACE_USER,
	SPACE_KERNEL,
	SPACE_GUEST_USER,
	SPACE_GUEST_KERNEL
};

struct site {
	uint64_t address;
	uint32_t space;
	uint32_t is_return; /* the address follows a call; otherwise it was about to be executed */
};

typedef VEC(struct site) sites;

/* Never empty: the first is the sampled address. Sets `*cut` if a deferred part never came. */
MUST struct pidx_error *chain_flatten(const struct recording *recording, const struct attr *attr,
				      const struct sample *sample, sites *out, bool *cut);
