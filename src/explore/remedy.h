/* What an explorer adds to a finding of an index's health. */
#pragma once

#include "base/text.h"

#include <pidx/about.h>

/* The recorded path of the file that it concerns, or "". */
const char *finding_path(const struct pidx_health *health, const struct pidx_finding *finding);
/* Appends the command that builds the index with the remedy's first option, if it has one. */
void finding_command(const struct pidx_index *index, const struct pidx_finding *finding,
		     struct text *out);
