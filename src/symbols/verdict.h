/* Which file ran: the one verdict, from a candidate's standing and from what the samples say. */
#pragma once

#include "symbols/standing.h"
#include "symbols/witness.h"

struct verdict {
	enum trust trust;
	const char *reason; /* why it is less than verified */
};

/* Holds the best candidate against the samples. */
MUST struct pidx_error *verdict_reach(const struct binary *binary, const struct candidate *best,
				      const struct witness *witness, struct verdict *out);
