/* What a build reads. Once the recording is scanned, no step changes it. */
#pragma once

#include "base/crew.h"
#include "symbols/jit.h"
#include "symbols/objects.h"
#include "timeline/timeline.h"

struct inputs {
	const struct pidx_build_options *options;
	const char *path; /* of the recording */
	struct jobs jobs;
	struct text output;
	struct adjustments adjustments;
	struct recording recording;
	struct jit_code jit;
	struct timeline timeline;
	/* These load files when they are first needed, and log how that went. */
	struct finder *finder;
	struct objects *objects;
};
