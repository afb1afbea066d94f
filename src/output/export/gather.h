/* Reading the samples of a report into a profile. */
#pragma once

#include "output/export/profile.h"

/* `profile` starts as zeroes, but for `is_tagged`. */
MUST struct pidx_error *profile_gather(struct profile *profile, struct pidx_report *report,
				       enum frame_grain grain);
