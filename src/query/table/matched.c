#include "query/table/matched.h"

struct weigher {
	size_t event_count;
	vec_weight sums[PARALLEL_MAX]; /* by event */
};

static void weigher_deinit(struct weigher *weigher)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&weigher->sums[i]);
}

static struct pidx_error *weigh_block(void *context, unsigned worker, const struct picked *picked)
{
	struct weigher *weigher = context;
	vec_weight *sums = &weigher->sums[worker];

	TRY(vec_resize(sums, weigher->event_count));
	for (size_t i = 0; !picked->part->is_base && i < picked->count; i++)
		weight_add(&sums->at[block_at(&picked->block, COLUMN_EVENT, picked->rows[i])],
			   row_weight(&picked->block, picked->rows[i]));
	return NULL;
}

struct pidx_error *matched_weigh(struct tables *tables, struct selection *selection,
				 const struct buckets *steps, const vec_bool *matches)
{
	SCOPED(weigher_deinit)
	struct weigher weigher = { .event_count = index_count(tables->index, ARRAY_EVENTS) };

	TRY(places_keep_with(&selection->places, tables->index, tables->plan, matches));
	TRY(selection_scan(selection, false, weigh_block, &weigher));
	/* The one table of a flame graph has all events that are still selected. */
	for (size_t i = 0; i < tables->list.count; i++)
		for (size_t worker = 0; worker < PARALLEL_MAX; worker++)
			for (size_t event = 0; event < weigher.sums[worker].count; event++)
				if (!steps->count || tables->events.at[i] == event)
					weight_add(&tables->list.at[i].matched,
						   weigher.sums[worker].at[event]);
	return steps->count ? series_make_matched(tables, steps) : NULL;
}
