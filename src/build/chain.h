/* A sample's recorded call chain as a list of sites. */
#pragma once

#include "perfdata/recording.h"
#include "unwind/site.h"

/* Never empty: the first is the sampled address. */
MUST struct pidx_error *chain_flatten(const struct recording *recording, const struct attr *attr,
				      const struct sample *sample, sites *out, enum stack_end *end);
