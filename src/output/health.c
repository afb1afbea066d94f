/* The health of an index, as text or JSON. */
#include "output/json.h"
#include "output/sink.h"

#include <inttypes.h>
#include <pidx/about.h>

static void release_health(struct pidx_health **health)
{
	pidx_health_free(*health);
}

static void put(struct text *out, const char *before, const char *raw, const char *after)
{
	text_puts(out, before);
	text_escape(out, raw, ESCAPE_TERMINAL);
	text_puts(out, after);
}

static void put_search(const struct pidx_search *search, struct text *out)
{
	put_number(out, search->samples, 10);
	put_percent(out, search->unnamed, search->samples, 9);
	put(out, "%  ", search->dso, ": ");
	put(out, "", search->status, "");
	put(out, *search->source ? ", from " : "", search->source, "\n");
	if (!search->unnamed && *search->source)
		return;
	if (*search->build_id)
		put(out, "                        build-id ", search->build_id, "\n");
	put_lines(out, "                        tried ", search->tried);
}

static void put_text(const struct pidx_health *health, const char *options, struct text *out)
{
	text_printf(out, "%" PRIu64 " of %" PRIu64 " samples (", health->unnamed, health->samples);
	put_percent(out, health->unnamed, health->samples, 0);
	text_printf(out, "%%) have no function name.%s\n",
		    health->finding_count ? ""
		    : health->unverified  ? " Some binaries are unverified."
					  : " Nothing is amiss.");
	for (size_t i = 0; i < health->finding_count; i++) {
		const struct pidx_finding *finding = &health->findings[i];

		put(out, "\n", finding->kind, ":");
		put(out, *finding->subject ? " " : "", finding->subject, "");
		if (finding->samples)
			text_printf(out, " %" PRIu64 " samples", finding->samples);
		put(out, "\n    ", finding->detail, "\n");
		put(out, "    remedy: ", finding->remedy, "\n");
	}
	if (health->finding_count && *options)
		put(out, "\nThe index was built with", options,
		    "; give a remedy's option beside those.\n");
	text_puts(out, "\n   Samples   Unnamed  Binary\n");
	for (size_t i = 0; i < health->search_count; i++)
		put_search(&health->searches[i], out);
}

static void put_json(const struct pidx_health *health, struct json *json)
{
	json_object(json, NULL);
	json_number(json, "samples", health->samples);
	json_number(json, "unnamed", health->unnamed);
	json_line(json, 1);
	json_array(json, "findings");
	for (size_t i = 0; i < health->finding_count; i++) {
		const struct pidx_finding *finding = &health->findings[i];

		json_line(json, 2);
		json_object(json, NULL);
		json_string(json, "kind", finding->kind);
		json_string(json, "subject", finding->subject);
		json_string(json, "detail", finding->detail);
		json_string(json, "remedy", finding->remedy);
		json_number(json, "samples", finding->samples);
		json_end_object(json);
	}
	json_end_array(json);
	json_line(json, 1);
	json_array(json, "binaries");
	for (size_t i = 0; i < health->search_count; i++) {
		const struct pidx_search *search = &health->searches[i];

		json_line(json, 2);
		json_object(json, NULL);
		json_string(json, "dso", search->dso);
		json_string(json, "path", search->path);
		json_string(json, "build_id", search->build_id);
		json_string(json, "status", search->status);
		json_string(json, "source", search->source);
		json_lines(json, "tried", search->tried);
		json_number(json, "samples", search->samples);
		json_number(json, "unnamed", search->unnamed);
		json_end_object(json);
	}
	json_end_array(json);
	json_finish(json);
}

struct pidx_error *pidx_write_health(struct pidx_index *index, const struct pidx_style *style,
				     FILE *stream)
{
	SCOPED(release_health) struct pidx_health *health = NULL;
	SCOPED_SINK sink = { .stream = stream };

	TRY(pidx_index_health(index, &health));
	if (style->format == PIDX_FORMAT_JSON)
		put_json(health, &(struct json){ .out = &sink.text });
	else
		put_text(health, pidx_index_info(index).options, &sink.text);
	return sink_finish(&sink);
}
