/* Turning the samples of a recording into rows of the index, chunk by chunk and in parallel. */
#pragma once

#include "base/crew.h"
#include "build/resolved.h"

MUST struct pidx_error *resolve_samples(const struct recording *recording,
					struct unwind_world *world, struct field_plan *fields,
					struct index_writer *writer, struct jobs jobs,
					struct resolved *out);
