#include "output/export/firefox_waits.h"

static size_t find_column(const struct pidx_report *report, const char *name)
{
	for (size_t i = 0; i < report->column_count; i++)
		if (report->columns[i].type == PIDX_TYPE_STRING &&
		    strcmp(report->columns[i].name, name) == 0)
			return i;
	return SIZE_MAX;
}

struct pidx_error *firefox_waits_prepare(struct firefox_waits *waits,
					 const struct pidx_report *report, struct profile *profile)
{
	waits->state_column = find_column(report, "state");
	waits->waker_column = find_column(report, "waker");
	waits->has_states =
		report->has_intervals && !report->weight && waits->state_column != SIZE_MAX;
	for (size_t i = 0; waits->has_states && i < report->column_count; i++)
		TRY(vec_push(&waits->is_tagged,
			     i == waits->state_column || i == waits->waker_column));
	profile->is_tagged = waits->is_tagged.at;
	return NULL;
}

static struct pidx_error *number_state(state_names *states, const char *name, uint32_t *out)
{
	*out = 0;
	if (strcmp(name, "running") == 0)
		return NULL;
	for (*out = 1; *out <= states->count; ++*out)
		if (strcmp(states->at[*out - 1], name) == 0)
			return NULL;
	return vec_push(states, name);
}

struct pidx_error *firefox_waits_find(struct firefox_waits *waits, const struct profile *profile)
{
	if (!waits->has_states)
		return NULL;
	TRY(vec_resize(&waits->by_tags, 1));
	vec_each(tag, &profile->tags) {
		struct firefox_wait wait = waits->by_tags.at[tag->key.before];

		if (tag->key.column == waits->waker_column)
			wait.waker = tag->string;
		else
			TRY(number_state(&waits->states, tag->string, &wait.state));
		TRY(vec_push(&waits->by_tags, wait));
	}
	TRY(vec_resize(&waits->uses, profile->nodes.count + 1));
	vec_each(sample, &profile->samples)
		waits->uses.at[sample->node] |=
			firefox_wait_of(waits, sample).state ? USED_BY_WAIT : USED_BY_RUN;
	return NULL;
}

void firefox_waits_deinit(struct firefox_waits *waits)
{
	vec_deinit(&waits->is_tagged);
	vec_deinit(&waits->states);
	vec_deinit(&waits->by_tags);
	vec_deinit(&waits->uses);
}
