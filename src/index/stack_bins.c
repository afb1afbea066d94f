#include "index/stack_bins.h"

struct pidx_error *bins_init(struct stack_bins *bins, const struct pidx_index *index, uint64_t rows)
{
	size_t count = chunks_for(index->summary.stack_count);

	bins->at = aligned_alloc(_Alignof(struct stack_bin), (count + 1) * sizeof(*bins->at));
	if (!bins->at)
		return error_no_memory();
	for (; bins->count < count; bins->count++)
		bins->at[bins->count] = (struct stack_bin){ .lock = PTHREAD_MUTEX_INITIALIZER };
	/* Room that stays unused is never touched, while growing would copy. */
	rows = 2 * rows / (count + 1);
	bins->first_room =
		rows < CHUNK_ROWS + CHUNK_ROWS / 8 ? (size_t)rows : CHUNK_ROWS + CHUNK_ROWS / 8;
	return NULL;
}

static void free_staged(struct bin_writer *writer)
{
	free(writer->staged);
	free(writer->staged_counts);
	writer->staged = NULL;
	writer->staged_counts = NULL;
}

void wide_sums_deinit(struct wide_sums *wide)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&wide->writers[i].list);
}

void bins_deinit(struct stack_bins *bins)
{
	for (size_t i = 0; i < bins->count; i++)
		vec_deinit(&bins->at[i].sums);
	free(bins->at);
	wide_sums_deinit(&bins->wide);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		free_staged(&bins->writers[i]);
}

struct pidx_error *bins_begin(struct stack_bins *bins, unsigned writer)
{
	struct bin_writer *own = &bins->writers[writer];

	own->staged = reallocarray(NULL, bins->count + 1, sizeof(*own->staged));
	own->staged_counts = calloc(bins->count + 1, 1);
	return own->staged && own->staged_counts ? NULL : error_no_memory();
}

struct pidx_error *bins_flush(struct stack_bins *bins, unsigned writer, size_t number)
{
	struct bin_writer *own = &bins->writers[writer];
	struct stack_bin *bin = &bins->at[number];
	size_t count = own->staged_counts[number];
	SCOPED_LOCK(&bin->lock);

	own->staged_counts[number] = 0;
	if (!bin->sums.count)
		TRY(vec_reserve(&bin->sums, bins->first_room));
	return vec_append(&bin->sums, own->staged[number], count);
}

struct pidx_error *bins_end(struct stack_bins *bins, unsigned writer)
{
	for (size_t bin = 0; bin < bins->count; bin++)
		if (bins->writers[writer].staged_counts[bin])
			TRY(bins_flush(bins, writer, bin));
	free_staged(&bins->writers[writer]);
	return NULL;
}

void sorted_bin_deinit(struct sorted_bin *sorted)
{
	vec_deinit(&sorted->order);
	vec_deinit(&sorted->spare);
}

struct pidx_error *bins_sort(const struct stack_bins *bins, size_t bin, bool by_tag,
			     struct sorted_bin *out)
{
	const vec_u64 *words = &bins->at[bin].sums;

	out->order.count = out->next = 0;
	TRY(vec_reserve(&out->order, words->count));
	struct keyed *order = out->order.at;

	for (size_t i = 0, count = words->count; i < count; i++) {
		struct stack_sum sum = sum_unpack(&bins->wide, words->at[i]);

		order[i] = (struct keyed){ (by_tag ? (uint64_t)sum.tag << CHUNK_BITS : 0) | sum.row,
					   words->at[i] };
	}
	out->order.count = words->count;
	return sort_keyed(&out->order, &out->spare);
}
