#include "query/select/thread_sets.h"

#include "base/sort.h"

enum {
	SET_ROWS = 1 << 14, /* on average; their sums then stay in the cache */
	FEWEST_SETS = 8,
	MOST_SLICES_PER_BLOCK = 32, /* on average, since each opens its block again */
	LARGEST_SHARE = 4	    /* no set has more than one in so many rows */
};

struct slicer {
	struct pidx_index *index;
	vec_u32 blocks, set_of_thread;
	size_t set_count;
	atomic_long slices_left;
	struct {
		_Alignas(64) vec_keyed slices; /* by set; the value is a struct row_slice */
	} workers[PARALLEL_MAX];
};

_Static_assert(sizeof(struct row_slice) == sizeof(uint64_t), "a slice is sorted as a value");

void slice_sets_deinit(struct slice_sets *sets)
{
	vec_deinit(&sets->slices);
	vec_deinit(&sets->ends);
}

static void slicer_deinit(struct slicer *slicer)
{
	vec_deinit(&slicer->blocks);
	vec_deinit(&slicer->set_of_thread);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&slicer->workers[i].slices);
}

/* A set has the threads of some neighbouring pids, and each has about as many. */
static struct pidx_error *divide_threads(struct slicer *slicer, const vec_u32 *stands_for)
{
	SCOPED(vec_deinit) vec_keyed by_pid = { 0 }, spare = { 0 };
	uint32_t set = 0;

	for (uint32_t i = 0; i < stands_for->count; i++)
		if (stands_for->at[i] == i)
			TRY(vec_push(&by_pid,
				     (struct keyed){ (uint32_t)slicer->index->tables.threads[i].pid,
						     i }));
	TRY(sort_keyed(&by_pid, &spare));
	TRY(vec_resize(&slicer->set_of_thread, stands_for->count));
	for (size_t i = 0; i < by_pid.count; i++) {
		if (i && by_pid.at[i].key != by_pid.at[i - 1].key)
			set = (uint32_t)(i * slicer->set_count / by_pid.count);
		slicer->set_of_thread.at[by_pid.at[i].value] = set;
	}
	for (size_t i = 0; i < stands_for->count; i++)
		slicer->set_of_thread.at[i] = slicer->set_of_thread.at[stands_for->at[i]];
	slicer->set_count = set + 1;
	return NULL;
}

static struct pidx_error *slice_block(void *context, unsigned worker, size_t item)
{
	struct slicer *slicer = context;
	const uint32_t *sets = slicer->set_of_thread.at;
	struct block block;

	if (slicer->slices_left < 0)
		return NULL;
	TRY(index_block(slicer->index, slicer->blocks.at[item], false, &block));
	const struct column threads = block.columns[COLUMN_THREAD];

	for (size_t first = 0, end; first < block.rows && --slicer->slices_left >= 0; first = end) {
		struct keyed keyed = { .key = sets[column_at(&threads, first)] };

		for (end = first + 1;
		     end < block.rows && sets[column_at(&threads, end)] == keyed.key;)
			end++;
		struct row_slice slice = { slicer->blocks.at[item], (uint16_t)first,
					   (uint16_t)(end - first) };

		memcpy(&keyed.value, &slice, sizeof(slice));
		TRY(vec_push(&slicer->workers[worker].slices, keyed));
	}
	return NULL;
}

static struct pidx_error *gather_sets(struct slicer *slicer, uint64_t rows, struct slice_sets *out)
{
	vec_keyed *all = &slicer->workers[0].slices;
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	uint64_t in_set = 0;

	for (size_t i = 1; i < PARALLEL_MAX; i++)
		TRY(vec_append(all, slicer->workers[i].slices.at, slicer->workers[i].slices.count));
	TRY(sort_keyed(all, &spare));
	for (size_t i = 0; i < all->count; i++) {
		struct row_slice slice;

		memcpy(&slice, &all->at[i].value, sizeof(slice));
		TRY(vec_push(&out->slices, slice));
		in_set += slice.count;
		if (in_set > rows / LARGEST_SHARE) {
			slice_sets_deinit(out);
			return NULL;
		}
		if (i + 1 < all->count && all->at[i + 1].key == all->at[i].key)
			continue;
		TRY(vec_push(&out->ends, i + 1));
		in_set = 0;
	}
	return NULL;
}

struct pidx_error *thread_sets_make(const struct selection *selection, bool each_sample,
				    const vec_u32 *stands_for, struct slice_sets *out)
{
	/* An estimate picks from whole blocks. */
	if (selection->one_in > 1 || selection->rows / SET_ROWS < FEWEST_SETS)
		return NULL;
	SCOPED(slicer_deinit) struct slicer slicer = { .index = selection->index };
	uint64_t rows = 0;

	TRY(selection_blocks(selection, each_sample, &slicer.blocks));
	vec_each(block, &slicer.blocks)
		rows += selection->index->tables.blocks[*block].rows;
	slicer.set_count = (size_t)(rows / SET_ROWS);
	if (slicer.set_count >= FEWEST_SETS)
		TRY(divide_threads(&slicer, stands_for));
	if (slicer.set_count < FEWEST_SETS)
		return NULL;
	slicer.slices_left = (long)slicer.blocks.count * MOST_SLICES_PER_BLOCK;
	TRY(parallel_for(selection->plan->query.jobs, slicer.blocks.count, slice_block, &slicer));
	return slicer.slices_left < 0 ? NULL : gather_sets(&slicer, rows, out);
}
