/* Which row of a table a sample belongs to, and the sum of each row. */
#pragma once

#include "base/dict.h"
#include "query/selection.h"

/* Each member is 0 unless a sort key needs it. Threads and functions stand for all that sort alike.
 */
struct row_key {
	uint64_t address;
	uint32_t event, thread, cpu, function, file, line;
};

struct row_sum {
	struct row_key key;
	struct pidx_weight weight;
	uint32_t shown; /* 0, or one more than its number among the rows that get a tree */
};

typedef DICT(struct row_sum) row_sums;

struct grouping {
	const struct selection *selection;
	vec_u32 thread_stands_for, function_stands_for; /* empty if no key needs them */
	bool by_cpu, by_address, by_file, by_line, by_inlined;
};

/* `grouping` starts as zeroes. */
MUST struct pidx_error *grouping_init(struct grouping *grouping, const struct selection *selection);
void grouping_deinit(struct grouping *grouping);
MUST struct pidx_error *grouping_sum(const struct grouping *grouping, row_sums *out);

static inline bool grouping_needs_each_sample(const struct grouping *grouping)
{
	return grouping->by_cpu || grouping->by_address;
}

static inline bool grouping_needs_sources(const struct grouping *grouping)
{
	return grouping->by_file || grouping->by_inlined;
}

static inline bool grouping_needs_frames(const struct grouping *grouping)
{
	return grouping->function_stands_for.count || grouping->by_address || grouping->by_file;
}

static inline MUST struct pidx_error *grouping_key(const struct grouping *grouping,
						   const struct block *block, size_t row,
						   struct row_key *key)
{
	struct pidx_index *index = grouping->selection->index;
	struct index_node leaf;

	*key = (struct row_key){ .event = (uint32_t)block_at(block, COLUMN_EVENT, row) };
	if (grouping->thread_stands_for.count)
		key->thread = grouping->thread_stands_for.at[block_at(block, COLUMN_THREAD, row)];
	if (grouping->by_cpu)
		key->cpu = (uint32_t)block_at(block, COLUMN_CPU, row);
	if (!grouping_needs_frames(grouping))
		return NULL;
	TRY(index_node(index, (uint32_t)block_at(block, COLUMN_STACK, row), &leaf));
	const struct index_frame *frame = &index->tables.frames[leaf.frame];
	uint32_t function = frame->function;

	if (frame->source && grouping_needs_sources(grouping)) {
		const struct index_source *source = &index->tables.sources[frame->source];

		function = grouping->by_inlined ? index->tables.functions[source->function].same_as
						: function;
		key->file = grouping->by_file ? source->file : 0;
		key->line = grouping->by_line ? source->line : 0;
	}
	if (grouping->function_stands_for.count)
		key->function = grouping->function_stands_for.at[function];
	if (grouping->by_address)
		key->address = row_address(index, block, row, leaf.frame);
	return NULL;
}
