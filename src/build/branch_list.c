/* The distinct branches, and what a query must know before it reads any branch stack. */
#include "build/branch_ends.h"
#include "build/profile.h"

static struct pidx_error *add_column(vec_u64 *values, vec_u8 *encoded)
{
	size_t count = values->count;

	values->count = 0;
	return column_encode(values->at, count, encoded);
}

static uint64_t value_of(const struct profile *profile, const struct end_facts *facts,
			 uint32_t branch, unsigned column)
{
	const struct branch_set *set = &profile->resolved->branches;
	const struct shared_key *ends = shared_set_key(&set->branches, branch),
				*from = shared_set_key(&set->ends, ends->first),
				*to = shared_set_key(&set->ends, ends->second);
	uint32_t from_frame = profile->frames->numbers.at[from->first],
		 to_frame = profile->frames->numbers.at[to->first];
	const uint64_t values[BRANCH_COLUMNS] = {
		[BRANCH_FROM] = from->wide,
		[BRANCH_TO] = to->wide,
		[BRANCH_FROM_FRAME] = from_frame,
		[BRANCH_TO_FRAME] = to_frame,
		[BRANCH_REACH] = facts[to_frame].reach,
		[BRANCH_DIRECT_REACH] = facts[to_frame].direct_reach,
		[BRANCH_FLAGS] = (facts[from_frame].is_stray ? BRANCH_FROM_IS_STRAY : 0) |
				 (facts[to_frame].is_stray ? BRANCH_TO_IS_STRAY : 0),
	};

	return values[column];
}

static struct pidx_error *encode_list(const struct profile *profile, vec_u8 *encoded)
{
	uint32_t count = shared_set_count(&profile->resolved->branches.branches);
	SCOPED_VEC(struct end_facts) facts = { 0 };
	SCOPED(vec_deinit) vec_u64 values = { 0 };

	TRY(vec_resize(&facts, profile->frames->frames.count));
	TRY(branch_ends_examine(profile->inputs, profile->frames, facts.at));
	for (unsigned column = 0; column < BRANCH_COLUMNS; column++) {
		TRY(vec_resize(&values, count));
		for (uint32_t branch = 1; branch < count; branch++)
			values.at[branch] = value_of(profile, facts.at, branch, column);
		TRY(add_column(&values, encoded));
	}
	return columns_end(encoded);
}

static uint64_t text_plus_one(const struct elf_file *file)
{
	GElf_Phdr segment;

	for (size_t next = 0; file && elf_next_segment(file, &next, &segment);)
		if (segment.p_flags & PF_X)
			return segment.p_vaddr + 1;
	return 0;
}

/* Hardware traces that `perf inject` turns into branch stacks name no kind. */
static bool is_filtered(const struct attr *attr)
{
	const uint64_t kinds = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
			       PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |
			       PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;

	return !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_ANY) &&
	       attr->branch_sample_type & kinds;
}

static struct pidx_error *encode_summary(const struct profile *profile, size_t blocks,
					 vec_u8 *encoded)
{
	const struct branch_set *set = &profile->resolved->branches;
	SCOPED(vec_deinit) vec_u64 values = { 0 };

	TRY(column_encode(set->of_event.at, set->of_event.count, encoded));
	vec_each(event, &profile->inputs->recording.events.list)
		TRY(vec_push(&values, is_filtered(&event->attr)));
	TRY(add_column(&values, encoded));
	TRY(vec_resize(&values, blocks));
	vec_each(one, &set->depths)
		values.at[one->block] = one->depth;
	TRY(add_column(&values, encoded));
	vec_each(one, &profile->inputs->objects->list)
		TRY(vec_push(&values, text_plus_one(one->object.files.runtime)));
	TRY(add_column(&values, encoded));
	TRY(column_encode(&(uint64_t){ set->table_count }, 1, encoded));
	return columns_end(encoded);
}

struct pidx_error *branches_write(const struct profile *profile, struct draft *draft)
{
	SCOPED(vec_deinit) vec_u8 list = { 0 }, summary = { 0 };

	if (!profile->resolved->branches.depths.count)
		return NULL;
	TRY(encode_list(profile, &list));
	TRY(index_write_branches(draft->writer, index_key_of_name("list"), &list));
	TRY(encode_summary(profile, index_writer_block_count(draft->writer), &summary));
	return index_write_branches(draft->writer, index_key_of_name("summary"), &summary);
}
