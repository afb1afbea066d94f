/* A flame graph as JSON, for a program that draws it. */
#include "output/flame/flame.h"
#include "output/flame/flame_writers.h"
#include "output/json.h"

static void put_weights(const struct writer *writer, const struct flame *flame,
			struct pidx_weight total, struct json *json)
{
	const struct pidx_report *report = writer->report;
	SCOPED_TEXT figures = { 0 };

	if (report->compares)
		json_number(json, "base", total.before);
	else
		json_number(json, "samples", total.samples);
	json_number(json, "weight", flame_weight(report, total));
	if (!writer->style->for_explorer)
		return;
	flame_put_figures(flame, report, total, &figures);
	json_string(json, "figures", text_string(&figures));
	json->out->failed |= figures.failed;
}

static void put_narrow(const struct pidx_report *report, const struct pidx_branch *branch,
		       struct json *json)
{
	uint64_t narrow =
		flame_breadth(report, branch->total) - flame_breadth(report, branch->self);

	for (uint32_t i = 0; i < branch->child_count; i++)
		narrow -= flame_breadth(report, branch->children[i].total);
	if (narrow)
		json_number(json, "narrow", narrow);
}

static void put_summary(const struct writer *writer, const struct flame *flame, struct json *json)
{
	const struct pidx_report *report = writer->report;

	json_string(json, "event", flame->table ? flame->table->event : "");
	json_number(json, "selected",
		    flame->table ? pidx_weigh(report, flame->table->selected) : 0);
	if (report->weight)
		json_string(json, "weighed_by", report->weight);
	if (report->one_in > 1)
		json_number(json, "one_in", report->one_in);
	if (report->note && writer->style->for_explorer)
		json_string(json, "note", report->note);
	if (report->search && flame->table) {
		json_number(json, "matched", pidx_weigh(report, flame->table->matched));
		flame_put_matched(flame, report, json_value(json, "matched_percent"));
	}
	if (!report->zoom_depth)
		return;
	json_array(json, "above");
	for (size_t i = 0; i < report->zoom_depth; i++) {
		json_object(json, NULL);
		put_weights(writer, flame, report->above_zoom[i], json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_frame(struct writer *writer, uint32_t number, struct json *json)
{
	struct pidx_label label = pidx_report_label(writer->report, number);
	const char *folded = (const char *)names_get(&writer->names, number).data;
	SCOPED_TEXT name = { 0 };

	json_line(json, 1);
	json_object(json, NULL);
	json_string(json, "name", label_text(label, NAME_PLAIN, &name));
	if (strcmp(text_string(&name), folded) != 0)
		json_string(json, "folded", folded);
	if (label.binary)
		json_string(json, "dso", label.binary);
	json_flag(json, "unnamed", !label.name);
	json_flag(json, "kernel", label.in_kernel);
	json_flag(json, "inlined", label.inlined);
	json_flag(json, "matches", label.matches);
	if (label.exact_name) {
		json_string(json, "exact", label.exact_name);
		json_short_forms(json, "short", label.name);
	}
	json_end_object(json);
	json->out->failed |= name.failed;
}

struct pidx_error *write_flame_json(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	struct json json = { .out = &writer->sink.text };
	SCOPED(flame_deinit) struct flame flame = { 0 };
	uint32_t number;

	TRY(names_init(&writer->names, report, NAME_PLAIN, ESCAPE_FOLDED));
	TRY(flame_lay_out(&flame, writer));
	json_object(&json, NULL);
	put_summary(writer, &flame, &json);
	json_array(&json, "boxes");
	vec_each(box, &flame.boxes) {
		json_line(&json, 1);
		json_object(&json, NULL);
		json_number(&json, "depth", box->depth);
		json_number(&json, "start", box->start);
		put_weights(writer, &flame, box->branch->total, &json);
		put_narrow(report, box->branch, &json);
		json_array(&json, "frames");
		for (uint32_t i = 0; i < box->branch->length; i++) {
			TRY(flame_number(&flame, box->branch->labels[i], &number));
			json_tight(&json);
			json_number(&json, NULL, number);
		}
		json_end_array(&json);
		json_end_object(&json);
		sink_drain(&writer->sink);
	}
	json_end_array(&json);
	json_line(&json, 0);
	json_array(&json, "frames");
	vec_each(label, &flame.used)
		put_frame(writer, *label, &json);
	json_end_array(&json);
	json_finish(&json);
	return NULL;
}
