#include "query/select/thread_sets.h"

#include "base/sort.h"

enum {
	SET_ROWS = 1 << 13, /* on average; their sums then stay in the cache */
	FEWEST_SETS = 8,
	MOST_SLICES_PER_BLOCK = 32, /* on average, since each opens its block again */
	LARGEST_SHARE = 4	    /* no set has more than one in so many rows */
};

struct slicer {
	struct pidx_index *index;
	const struct thread_groups *groups;
	vec_u32 blocks, set_of_group;
	atomic_long slices_left;
	struct {
		_Alignas(64) vec_keyed slices; /* by set; the value is a struct row_slice */
	} workers[PARALLEL_MAX];
};

_Static_assert(sizeof(struct row_slice) == sizeof(uint64_t), "a slice is sorted as a value");

struct pidx_error *thread_groups_make(const struct pidx_index *index, const vec_u32 *stands_for,
				      struct thread_groups *out)
{
	SCOPED(vec_deinit) vec_keyed by_pid = { 0 }, spare = { 0 };

	for (uint32_t i = 0; i < stands_for->count; i++)
		if (stands_for->at[i] == i)
			TRY(vec_push(&by_pid,
				     (struct keyed){ (uint32_t)index->tables.threads[i].pid, i }));
	TRY(sort_keyed(&by_pid, &spare));
	TRY(vec_resize(&out->firsts, by_pid.count));
	TRY(vec_resize(&out->of_thread, stands_for->count));
	for (uint32_t i = 0; i < by_pid.count; i++)
		out->of_thread.at[out->firsts.at[i] = (uint32_t)by_pid.at[i].value] = i;
	for (size_t i = 0; i < stands_for->count; i++)
		out->of_thread.at[i] = out->of_thread.at[stands_for->at[i]];
	return NULL;
}

void thread_groups_deinit(struct thread_groups *groups)
{
	vec_deinit(&groups->firsts);
	vec_deinit(&groups->of_thread);
}

void thread_sets_deinit(struct thread_sets *sets)
{
	vec_deinit(&sets->rows.slices);
	vec_deinit(&sets->rows.ends);
	vec_deinit(&sets->first_groups);
}

static void slicer_deinit(struct slicer *slicer)
{
	vec_deinit(&slicer->blocks);
	vec_deinit(&slicer->set_of_group);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&slicer->workers[i].slices);
}

/* Each set has about as many groups. */
static struct pidx_error *divide_groups(struct slicer *slicer, size_t wanted, vec_u32 *firsts)
{
	const struct index_thread *threads = slicer->index->tables.threads;
	const vec_u32 *groups = &slicer->groups->firsts;

	TRY(vec_resize(&slicer->set_of_group, groups->count));
	for (uint32_t i = 0; i < groups->count; i++) {
		if (!i || (threads[groups->at[i]].pid != threads[groups->at[i - 1]].pid &&
			   (uint64_t)(i - firsts->at[firsts->count - 1]) * wanted >= groups->count))
			TRY(vec_push(firsts, i));
		slicer->set_of_group.at[i] = (uint32_t)firsts->count - 1;
	}
	return vec_push(firsts, (uint32_t)groups->count);
}

static uint32_t set_of_row(const struct slicer *slicer, const struct column *threads, size_t row)
{
	return slicer->set_of_group.at[slicer->groups->of_thread.at[column_at(threads, row)]];
}

static struct pidx_error *slice_block(void *context, unsigned worker, size_t item)
{
	struct slicer *slicer = context;
	struct block block;

	if (slicer->slices_left < 0)
		return NULL;
	TRY(index_block(slicer->index, slicer->blocks.at[item], false, &block));
	const struct column threads = block.columns[COLUMN_THREAD];

	for (size_t first = 0, end; first < block.rows && --slicer->slices_left >= 0; first = end) {
		struct keyed keyed = { .key = set_of_row(slicer, &threads, first) };

		for (end = first;
		     end < block.rows && set_of_row(slicer, &threads, end) == keyed.key;)
			end = column_run_end(&threads, end);
		struct row_slice slice = { slicer->blocks.at[item], (uint16_t)first,
					   (uint16_t)(end - first) };

		memcpy(&keyed.value, &slice, sizeof(slice));
		TRY(vec_push(&slicer->workers[worker].slices, keyed));
	}
	return NULL;
}

static struct pidx_error *gather_sets(struct slicer *slicer, uint64_t rows, size_t set_count,
				      struct slice_sets *out)
{
	vec_keyed *all = &slicer->workers[0].slices;
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	for (size_t i = 1; i < PARALLEL_MAX; i++)
		TRY(vec_append(all, slicer->workers[i].slices.at, slicer->workers[i].slices.count));
	TRY(sort_keyed(all, &spare));
	TRY(vec_resize(&out->slices, all->count));
	for (size_t set = 0, i = 0; set < set_count; set++) {
		uint64_t in_set = 0;

		for (; i < all->count && all->at[i].key == set; i++) {
			memcpy(&out->slices.at[i], &all->at[i].value, sizeof(*out->slices.at));
			in_set += out->slices.at[i].count;
		}
		if (in_set > rows / LARGEST_SHARE) {
			out->ends.count = 0;
			return NULL;
		}
		TRY(vec_push(&out->ends, i));
	}
	return NULL;
}

struct pidx_error *thread_sets_make(const struct selection *selection, bool each_sample,
				    const struct thread_groups *groups, struct thread_sets *out)
{
	/* An estimate picks from whole blocks. */
	if (selection->one_in > 1 || selection->rows / SET_ROWS < FEWEST_SETS)
		return NULL;
	SCOPED(slicer_deinit)
	struct slicer slicer = { .index = selection->index, .groups = groups };
	uint64_t rows = 0;

	TRY(selection_blocks(selection, each_sample, &slicer.blocks));
	vec_each(block, &slicer.blocks)
		rows += selection->index->tables.blocks[*block].rows;
	/* Where blocks have the rows of many sets, fewer and larger sets are tried. */
	for (size_t wanted = (size_t)(rows / SET_ROWS); wanted >= FEWEST_SETS; wanted /= 4) {
		out->first_groups.count = 0;
		TRY(divide_groups(&slicer, wanted, &out->first_groups));
		if (out->first_groups.count <= FEWEST_SETS)
			return NULL;
		for (size_t i = 0; i < PARALLEL_MAX; i++)
			slicer.workers[i].slices.count = 0;
		slicer.slices_left = (long)slicer.blocks.count * MOST_SLICES_PER_BLOCK;
		TRY(parallel_for(selection->plan->jobs, slicer.blocks.count, slice_block, &slicer));
		if (slicer.slices_left >= 0)
			return gather_sets(&slicer, rows, out->first_groups.count - 1, &out->rows);
	}
	return NULL;
}
