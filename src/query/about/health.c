/* What is unnamed, unverified or lost, as the build noted it. */
#include "base/sort.h"
#include "waits/summary.h"

#include <pidx/about.h>
#include <string.h>

struct health {
	struct pidx_health public;
	wait_findings findings;
	struct arena texts;
	VEC(struct pidx_search) searches;
};

static struct pidx_error *list_findings(struct pidx_index *index, struct health *health)
{
	const struct index_finding *findings = index->tables.findings;
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };
	struct wait_summary waits;
	bool has_waits;

	TRY(wait_summary_read(index->parts->index, &has_waits, &waits));
	if (!index->is_joined)
		TRY(wait_summary_explain(&waits, &health->texts, &health->findings));
	/* A finding about no binary concerns the whole recording. */
	for (size_t i = 0; i < index_count(index, ARRAY_FINDINGS); i++)
		TRY(vec_push(&order,
			     (struct keyed){ findings[i].subject ? ~findings[i].samples : 0, i }));
	TRY(sort_keyed(&order, &spare));
	vec_each(item, &order) {
		const struct index_finding *finding = &findings[item->value];

		TRY(vec_push(&health->findings,
			     (struct pidx_finding){ index_string(index, finding->kind),
						    index_string(index, finding->subject),
						    index_string(index, finding->detail),
						    index_string(index, finding->remedy),
						    finding->samples }));
	}
	health->public.findings = health->findings.at;
	health->public.finding_count = health->findings.count;
	return NULL;
}

static struct pidx_error *list_searches(const struct pidx_index *index, struct health *health)
{
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };

	for (size_t i = 0; i < index_count(index, ARRAY_SEARCHES); i++)
		TRY(vec_push(&order, (struct keyed){ ~index->tables.searches[i].samples, i }));
	TRY(sort_keyed(&order, &spare));
	vec_each(item, &order) {
		const struct index_search *stored = &index->tables.searches[item->value];
		const struct index_binary *binary = &index->tables.binaries[stored->binary];
		struct pidx_search search = { .dso = index_string(index, binary->name),
					      .path = index_string(index, binary->path),
					      .build_id = index_string(index, binary->build_id),
					      .status = index_string(index, stored->status),
					      .source = index_string(index, stored->source),
					      .tried = index_string(index, stored->tried),
					      .samples = stored->samples,
					      .unnamed = stored->unnamed };

		TRY(vec_push(&health->searches, search));
		if (strcmp(search.status, "unverified") == 0)
			health->public.unverified += search.samples;
		health->public.unnamed += search.unnamed;
	}
	health->public.searches = health->searches.at;
	health->public.search_count = health->searches.count;
	return NULL;
}

static struct pidx_error *gather(struct pidx_index *index, struct health *health)
{
	TRY(index_load(index,
		       INDEX_NEEDS(FINDINGS) | INDEX_NEEDS(SEARCHES) | INDEX_NEEDS(BINARIES)));
	health->public.samples = index->summary.samples;
	TRY(list_findings(index, health));
	return list_searches(index, health);
}

struct pidx_error *pidx_index_health(struct pidx_index *index, struct pidx_health **out)
{
	struct health *health = calloc(1, sizeof(*health));

	*out = NULL;
	if (!health)
		return error_no_memory();
	struct pidx_error *error = gather(index, health);

	if (error)
		pidx_health_free(&health->public);
	else
		*out = &health->public;
	return error;
}

void pidx_health_free(struct pidx_health *public)
{
	struct health *health = (struct health *)public;

	if (!health)
		return;
	vec_deinit(&health->findings);
	vec_deinit(&health->searches);
	arena_deinit(&health->texts);
	free(health);
}
