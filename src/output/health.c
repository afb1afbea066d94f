/* What is unnamed, unverified or lost, as the build noted it. */
#include "base/sort.h"
#include "index/reader.h"
#include "output/sink.h"

#include <inttypes.h>

struct health {
	const struct pidx_index *index;
	struct text *out;
	vec_keyed findings, searches, spare; /* those with the most samples first */
	uint64_t unnamed, unverified;	     /* samples */
};

static void health_deinit(struct health *health)
{
	vec_deinit(&health->findings);
	vec_deinit(&health->searches);
	vec_deinit(&health->spare);
}

static void put(const struct health *health, const char *before, uint32_t string, const char *after)
{
	text_puts(health->out, before);
	text_escape(health->out, index_string(health->index, string), ESCAPE_TERMINAL);
	text_puts(health->out, after);
}

static void put_member(const struct health *health, const char *before, uint32_t string)
{
	put_json(health->out, before, index_string(health->index, string));
}

static void put_search(const struct health *health, const struct index_search *search)
{
	const struct index_binary *binary = &health->index->tables.binaries[search->binary];
	SCOPED_TEXT line = { 0 };

	put_number(health->out, search->samples, 10);
	put_percent(health->out, search->unnamed, search->samples, 9);
	put(health, "%  ", binary->name, ": ");
	put(health, "", search->status, "");
	put(health, search->source ? ", from " : "", search->source, "\n");
	if (!search->unnamed && search->source)
		return;
	if (binary->build_id)
		put(health, "                        build-id ", binary->build_id, "\n");
	for (const char *next = index_string(health->index, search->tried), *end; *next;
	     next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		text_escape(health->out,
			    text_set(&line, "%24stried %.*s", "", (int)(end - next), next),
			    ESCAPE_TERMINAL);
		text_putc(health->out, '\n');
	}
}

static void put_text(const struct health *health)
{
	const struct pidx_index *index = health->index;

	text_printf(health->out, "%" PRIu64 " of %" PRIu64 " samples (", health->unnamed,
		    index->summary.samples);
	put_percent(health->out, health->unnamed, index->summary.samples, 0);
	text_printf(health->out, "%%) have no function name.%s\n",
		    health->findings.count ? ""
		    : health->unverified   ? " Some binaries are unverified."
					   : " Nothing is amiss.");
	vec_each(item, &health->findings) {
		const struct index_finding *finding = &index->tables.findings[item->value];

		put(health, "\n", finding->kind, ":");
		put(health, finding->subject ? " " : "", finding->subject, "");
		if (finding->samples)
			text_printf(health->out, " %" PRIu64 " samples", finding->samples);
		put(health, "\n    ", finding->detail, "\n");
		put(health, "    remedy: ", finding->remedy, "\n");
	}
	if (health->findings.count && index->summary.options)
		put(health, "\nThe index was built with", index->summary.options,
		    "; give a remedy's option beside those.\n");
	text_puts(health->out, "\n   Samples   Unnamed  Binary\n");
	vec_each(item, &health->searches)
		put_search(health, &index->tables.searches[item->value]);
}

static void put_as_json(const struct health *health)
{
	const struct pidx_index *index = health->index;

	text_printf(health->out,
		    "{\"samples\": %" PRIu64 ", \"unnamed\": %" PRIu64 ",\n \"findings\": [",
		    index->summary.samples, health->unnamed);
	vec_each(item, &health->findings) {
		const struct index_finding *finding = &index->tables.findings[item->value];

		put_member(health,
			   item == health->findings.at ? "\n  {\"kind\": " : ",\n  {\"kind\": ",
			   finding->kind);
		put_member(health, ", \"subject\": ", finding->subject);
		put_member(health, ", \"detail\": ", finding->detail);
		put_member(health, ", \"remedy\": ", finding->remedy);
		text_printf(health->out, ", \"samples\": %" PRIu64 "}", finding->samples);
	}
	text_puts(health->out, "],\n \"binaries\": [");
	vec_each(item, &health->searches) {
		const struct index_search *search = &index->tables.searches[item->value];
		const struct index_binary *binary = &index->tables.binaries[search->binary];

		put_member(health,
			   item == health->searches.at ? "\n  {\"dso\": " : ",\n  {\"dso\": ",
			   binary->name);
		put_member(health, ", \"path\": ", binary->path);
		put_member(health, ", \"build_id\": ", binary->build_id);
		put_member(health, ", \"status\": ", search->status);
		put_member(health, ", \"source\": ", search->source);
		put_json_lines(health->out, ", \"tried\": ", index_string(index, search->tried));
		text_printf(health->out, ", \"samples\": %" PRIu64 ", \"unnamed\": %" PRIu64 "}",
			    search->samples, search->unnamed);
	}
	text_puts(health->out, "]}\n");
}

struct pidx_error *pidx_write_health(struct pidx_index *index, const struct pidx_style *style,
				     FILE *stream)
{
	SCOPED_SINK sink = { .stream = stream };
	SCOPED(health_deinit) struct health health = { .index = index, .out = &sink.text };

	TRY(index_load(index,
		       INDEX_NEEDS(FINDINGS) | INDEX_NEEDS(SEARCHES) | INDEX_NEEDS(BINARIES)));
	/* A finding about no binary concerns the whole recording. */
	for (size_t i = 0; i < index_count(index, ARRAY_FINDINGS); i++)
		TRY(vec_push(&health.findings,
			     (struct keyed){ index->tables.findings[i].subject
						     ? ~index->tables.findings[i].samples
						     : 0,
					     i }));
	for (size_t i = 0; i < index_count(index, ARRAY_SEARCHES); i++) {
		TRY(vec_push(&health.searches,
			     (struct keyed){ ~index->tables.searches[i].samples, i }));
		if (strcmp(index_string(index, index->tables.searches[i].status), "unverified") ==
		    0)
			health.unverified += index->tables.searches[i].samples;
		health.unnamed += index->tables.searches[i].unnamed;
	}
	TRY(sort_keyed(&health.findings, &health.spare));
	TRY(sort_keyed(&health.searches, &health.spare));
	(style->format == PIDX_FORMAT_JSON ? put_as_json : put_text)(&health);
	return sink_finish(&sink);
}
