#include "query/table/event_group.h"

#include "query/select/events.h"

#include <inttypes.h>

void event_group_deinit(struct event_group *group)
{
	vec_deinit(&group->events);
	vec_deinit(&group->ratios);
	vec_deinit(&group->weights);
}

static const char *event_name(const struct pidx_index *index, size_t event)
{
	return index_string(index, index->tables.events[event].name);
}

/* Leaves *out NULL unless the name is that of one selected event, perhaps on several PMUs. */
static struct pidx_error *find_event(const struct selection *selection, const char *start,
				     const char *end, struct arena *arena, const bool **out)
{
	const char *name = arena_copy(arena, start, (size_t)(end - start));
	size_t first = SIZE_MAX;
	bool *named;

	*out = NULL;
	TRY(name ? arena_new(arena, &named, selection->events.count + 1) : error_no_memory());
	if (*name)
		events_select(selection->index, name, named);
	for (size_t i = 0; i < selection->events.count; i++) {
		first = named[i] && first == SIZE_MAX ? i : first;
		if (named[i] &&
		    !(selection->events.at[i] && events_are_one(selection->index, first, i)))
			return NULL;
	}
	*out = first == SIZE_MAX ? NULL : named;
	return NULL;
}

/* Names of events have slashes and commas of their own, so each is tried as the one that divides.
 */
static struct pidx_error *take_ratio(const struct selection *selection, const char **text,
				     struct arena *arena, struct ratio *out)
{
	const char *start = *text;

	for (const char *end = start; *end;) {
		end = strchrnul(end + 1, ',');
		for (const char *slash = start; slash < end; slash++) {
			if (*slash != '/')
				continue;
			TRY(find_event(selection, start, slash, arena, &out->above));
			if (!out->above)
				continue;
			TRY(find_event(selection, slash + 1, end, arena, &out->below));
			if (!out->below)
				continue;
			*text = *end ? end + 1 : NULL;
			return arena_printf(arena, &out->name, "%.*s", (int)(end - start), start);
		}
	}
	SCOPED_TEXT events = { 0 };

	for (size_t i = 0; i < selection->events.count; i++)
		if (selection->events.at[i] && !selection->index->tables.events[i].is_dummy)
			text_printf(&events, "%s%s", events.size ? ", " : "",
				    event_name(selection->index, i));
	return error_usage("--ratio: '%s' is not A/B, where each is one of the events: %s", start,
			   text_string(&events));
}

static struct pidx_error *list_ratios(struct event_group *group, const struct selection *selection,
				      struct arena *arena)
{
	for (const char *text = selection->plan->query.ratio; text;) {
		struct ratio ratio;
		bool is_new = true;

		TRY(take_ratio(selection, &text, arena, &ratio));
		vec_each(other, &group->ratios)
			is_new &= strcmp(other->name, ratio.name) != 0;
		if (is_new)
			TRY(vec_push(&group->ratios, ratio));
	}
	return NULL;
}

/* Those with selected samples, since the first orders the rows. */
static struct pidx_error *list_events(struct event_group *group, const struct selection *selection,
				      const struct pidx_weight *wholes, const row_sums *sums,
				      vec_u32 *places)
{
	SCOPED_VEC(struct pidx_weight) selected = { 0 };

	TRY(vec_resize(&selected, selection->events.count));
	vec_each(sum, sums)
		weight_add(&selected.at[sum->key.event], sum->weight);
	for (uint32_t i = 0; i < selected.count; i++) {
		struct grouped_event event = { i, event_name(selection->index, i),
					       selection->plan->query.absolute ? wholes[i]
									       : selected.at[i] };

		TRY(vec_push(places, (uint32_t)group->events.count));
		if (selected.at[i].samples)
			TRY(vec_push(&group->events, event));
	}
	return NULL;
}

struct pidx_error *event_group_merge(struct event_group *group, struct tables *tables)
{
	const struct selection *selection = tables->grouping->selection;
	row_sums *sums = tables->sums;
	SCOPED(dict_deinit) row_sums apart = *sums;
	SCOPED(vec_deinit) vec_weight totals = tables->totals;
	SCOPED(vec_deinit) vec_u32 places = { 0 };
	struct row_sum *merged;

	*sums = (row_sums){ 0 };
	tables->totals = (vec_weight){ 0 };
	TRY(list_ratios(group, selection, tables->arena));
	TRY(list_events(group, selection, tables->wholes, &apart, &places));
	for (size_t i = 0; group->events.count && i < apart.count; i++) {
		const struct row_sum *sum = &apart.at[i];
		struct event_weight weight = { .self = sum->weight };
		struct row_key key = sum->key;

		if (key.event >= places.count || places.at[key.event] == group->events.count)
			continue;
		if (totals.count)
			weight.total = totals.at[i];
		key.event = group->events.at->number;
		TRY(dict_get(sums, &key, &merged));
		TRY(vec_resize(&group->weights, sums->count * group->events.count));
		group->weights.at[(size_t)(merged - sums->at) * group->events.count +
				  places.at[sum->key.event]] = weight;
		if (sum->key.event == key.event)
			*merged = *sum;
	}
	for (size_t i = 0; totals.count && i < sums->count; i++)
		TRY(vec_push(&tables->totals, group->weights.at[i * group->events.count].total));
	return NULL;
}

/* A table's heading is that of its first event. */
static struct pidx_error *describe_totals(const struct event_group *group, struct arena *arena,
					  const char **out)
{
	SCOPED_VEC(struct event_weight) all = { 0 };
	SCOPED_TEXT text = { 0 };

	TRY(vec_resize(&all, group->events.count));
	for (size_t i = 0; all.count && i < group->weights.count; i++)
		weight_add(&all.at[i % all.count].self, group->weights.at[i].self);
	for (size_t i = 1; i < all.count; i++)
		text_printf(&text, "%s%s has %" PRIu64 " samples, which weigh %" PRIu64,
			    text.size ? "\n" : "", group->events.at[i].name, all.at[i].self.samples,
			    all.at[i].self.period);
	const char *lead = text.size ? "\nIn all, " : "In all, ";

	vec_each(ratio, &group->ratios) {
		struct pidx_value value = ratio_of(ratio, group, all.at, false);

		if (value.missing)
			continue;
		text_printf(&text, "%s%s is %.4g", lead, ratio->name, value.real);
		lead = "; ";
	}
	TRY(text_check(&text));
	return text.size ? arena_printf(arena, out, "%s", text_string(&text)) : NULL;
}

struct pidx_error *event_group_finish(struct event_group *group, const row_sums *sums,
				      struct pidx_table *table, struct arena *arena)
{
	size_t count = group->events.count;

	TRY(describe_totals(group, arena, &table->advice));
	SCOPED(vec_deinit) __typeof__(group->weights) by_sum = group->weights;

	memset(&group->weights, 0, sizeof(group->weights));
	TRY(vec_resize(&group->weights, table->row_count * count));
	for (size_t i = 0; i < sums->count; i++)
		if (sums->at[i].shown)
			memcpy(&group->weights.at[(sums->at[i].shown - 1) * count],
			       &by_sum.at[i * count], count * sizeof(*by_sum.at));
	return NULL;
}
