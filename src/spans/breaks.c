/*
 * The kernel reports a loss before the next record that fits into the same CPU's buffer. That
 * record may have taken its time a moment before the report did. What is missing therefore lies
 * between the CPU's last sample but one and the report. It may be of any thread, since threads move
 * between CPUs.
 */
#include "spans/breaks.h"

static int compare_breaks(const void *first, const void *second)
{
	const struct index_break *a = first, *b = second;

	return a->owner != b->owner ? COMPARE(a->owner, b->owner) : COMPARE(a->time, b->time);
}

struct pidx_error *breaks_read(struct breaks *breaks, struct pidx_index *index)
{
	TRY(index_load(index, INDEX_NEEDS(BREAKS)));
	/* perf adds up what each event lost, which includes what no later record reported. */
	breaks->has_unplaced_losses = index->summary.lost_samples > index->summary.lost_records;
	for (size_t i = 0; i < index_count(index, ARRAY_BREAKS); i++) {
		const struct index_break *one = &index->tables.breaks[i];

		if (one->kind != BREAK_LOSS)
			TRY(vec_push(&breaks->of_threads, *one));
		else if (one->time)
			TRY(vec_push(&breaks->losses, *one));
		else
			breaks->has_unplaced_losses = true;
	}
	vec_sort(&breaks->of_threads, compare_breaks);
	vec_sort(&breaks->losses, compare_breaks);
	breaks->before = calloc(breaks->losses.count + 1, sizeof(*breaks->before));
	return breaks->before ? NULL : error_no_memory();
}

void breaks_deinit(struct breaks *breaks)
{
	vec_deinit(&breaks->of_threads);
	vec_deinit(&breaks->losses);
	vec_deinit(&breaks->gaps);
	free(breaks->before);
}

/* Keeps the later time there, and returns the other. */
static uint64_t keep_later(_Atomic uint64_t *kept, uint64_t time)
{
	uint64_t known = atomic_load_explicit(kept, memory_order_relaxed);

	while (time > known && !atomic_compare_exchange_weak(kept, &known, time))
		continue;
	return time < known ? time : known;
}

/* From the end, where the latest samples are, so that few of them raise a time. */
void breaks_see_block(const struct breaks *breaks, const struct block *block)
{
	const struct index_break *losses = breaks->losses.at;

	for (size_t row = breaks->losses.count ? block->rows : 0; row--;) {
		int32_t cpu = (int32_t)(block_at(block, COLUMN_CPU, row) - 1);
		uint64_t time = block_at(block, COLUMN_TIME, row);
		size_t next = COUNT_BEFORE(losses, breaks->losses.count, loss,
					   loss->owner < cpu ||
						   (loss->owner == cpu && loss->time <= time));

		if (cpu < 0 || next == breaks->losses.count || losses[next].owner != cpu)
			continue;
		keep_later(&breaks->before[next].second_last,
			   keep_later(&breaks->before[next].last, time));
	}
}

static int compare_gaps(const void *a, const void *b)
{
	return COMPARE(((const struct gap *)a)->from, ((const struct gap *)b)->from);
}

struct pidx_error *breaks_find_gaps(struct breaks *breaks)
{
	const struct index_break *losses = breaks->losses.at;
	struct gap *last = NULL;

	for (size_t i = 0; i < breaks->losses.count; i++) {
		struct gap gap = { breaks->before[i].second_last, losses[i].time };

		/* This report follows the one before at once. */
		if (!gap.from && i && losses[i - 1].owner == losses[i].owner)
			gap.from = breaks->gaps.at[i - 1].from;
		TRY(vec_push(&breaks->gaps, gap));
	}
	vec_sort(&breaks->gaps, compare_gaps);
	vec_each(gap, &breaks->gaps) {
		if (!last || gap->from >= last->until)
			*(last = last ? last + 1 : gap) = *gap;
		else if (gap->until > last->until)
			last->until = gap->until;
	}
	breaks->gaps.count = last ? (size_t)(last - breaks->gaps.at) + 1 : 0;
	return NULL;
}
