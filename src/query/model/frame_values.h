/* What the fields of a place in the code load for a frame. */
#pragma once

#include "query/select/functions.h"

/* These two are strings of the index. */
static inline uint64_t frame_dso(const struct pidx_index *index, const struct plan *plan,
				 uint32_t frame)
{
	const struct index_tables *tables = &index->tables;

	(void)plan;
	return tables->binaries[tables->functions[tables->frames[frame].function].binary].name;
}

static inline uint64_t frame_symbol(const struct pidx_index *index, const struct plan *plan,
				    uint32_t frame)
{
	const struct index_tables *tables = &index->tables;

	return tables->functions[function_charged(index, plan, &tables->frames[frame])]
		.names[plan->query.demangle];
}

/* For field_spell_line. */
static inline uint64_t frame_line(const struct pidx_index *index, const struct plan *plan,
				  uint32_t frame)
{
	const struct index_source *source =
		&index->tables.sources[index->tables.frames[frame].source];

	(void)plan;
	return (uint64_t)source->file << 32 | source->line;
}
