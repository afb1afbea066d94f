#include "query/select/weighing.h"

struct totals {
	const struct field *field;
	pthread_mutex_t lock; /* of what follows */
	vec_weight of_event;  /* without the base */
	uint64_t of_all;      /* these sums stop at UINT64_MAX */
};

static void totals_deinit(struct totals *totals)
{
	vec_deinit(&totals->of_event);
}

static struct pidx_error *add_block(void *context, unsigned worker, const struct picked *picked)
{
	struct totals *totals = context;
	SCOPED(release_memory) struct stored_values *values = NULL;
	SCOPED(vec_deinit) vec_weight own = { 0 };
	bool is_signed = totals->field->type == PIDX_TYPE_SIGNED;

	(void)worker;
	TRY(field_room(&values));
	TRY(field_load(totals->field, picked, values));
	TRY(vec_resize(&own, totals->of_event.count));
	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i];
		struct pidx_weight *sum = &own.at[block_at(&picked->block, COLUMN_EVENT, row)];

		sum->samples++;
		if (values->has[row] && !(is_signed && values->at[row] > INT64_MAX))
			sum->period = add_saturating(sum->period, values->at[row]);
	}
	SCOPED_LOCK(&totals->lock);

	for (size_t i = 0; i < own.count; i++) {
		struct pidx_weight *sum = &totals->of_event.at[i];

		totals->of_all = add_saturating(totals->of_all, own.at[i].period);
		if (picked->part->is_base)
			continue;
		sum->samples += own.at[i].samples;
		sum->period = add_saturating(sum->period, own.at[i].period);
	}
	return NULL;
}

static struct pidx_error *add_up(const struct selection *selection, struct totals *totals)
{
	TRY(vec_resize(&totals->of_event, selection->events.count));
	return selection_scan(selection, true, add_block, totals);
}

struct pidx_error *weighing_wholes(const struct selection *selection, vec_weight *out)
{
	const struct plan unfiltered = { .jobs = selection->plan->jobs };
	const struct selection everything = { .index = selection->index,
					      .plan = &unfiltered,
					      .events = selection->events,
					      .one_in = 1,
					      .needs = selection->needs };
	SCOPED(totals_deinit)
	struct totals whole = { .field = &selection->weight }, selected = whole;

	for (size_t i = 0; !selection->weight.kind && i < selection->events.count; i++)
		TRY(vec_push(out, selection->index->tables.events[i].total));
	if (!selection->weight.kind)
		return NULL;
	TRY(add_up(&everything, &whole));
	if (whole.of_all == UINT64_MAX)
		TRY(add_up(selection, &selected));
	if (selected.of_all == UINT64_MAX)
		return error_new(
			"--weight: the values of %s add up to more than 64 bits hold; select fewer with --where, or see them with --histogram",
			selection->weight.name);
	return vec_append(out, whole.of_event.at, whole.of_event.count);
}
