/* A flame graph as JSON, for a program that draws it. */
#include "output/flame/flame.h"
#include "output/flame/flame_writers.h"
#include "output/json.h"

static void put_weights(const struct pidx_report *report, const struct pidx_branch *branch,
			struct json *json)
{
	uint64_t narrow =
		flame_breadth(report, branch->total) - flame_breadth(report, branch->self);

	if (report->compares) {
		json_number(json, "base", branch->total.before);
		json_number(json, "weight", branch->total.after);
	} else {
		json_number(json, "samples", branch->total.samples);
		json_number(json, "weight", pidx_weigh(report, branch->total));
	}
	for (uint32_t i = 0; i < branch->child_count; i++)
		narrow -= flame_breadth(report, branch->children[i].total);
	if (narrow)
		json_number(json, "narrow", narrow);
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
	json_end_object(json);
	json->out->failed |= name.failed;
}

struct pidx_error *write_flame_json(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	struct json json = { .out = &writer->sink.text };
	SCOPED(flame_deinit) struct flame flame = { 0 };
	SCOPED(vec_deinit) vec_u32 number_plus_one = { 0 }, used = { 0 };

	TRY(names_init(&writer->names, report, NAME_PLAIN, ESCAPE_FOLDED));
	TRY(flame_lay_out(&flame, writer));
	TRY(vec_resize(&number_plus_one, report->label_count));
	json_object(&json, NULL);
	json_string(&json, "event", flame.table ? flame.table->event : "");
	json_number(&json, "selected", flame.table ? pidx_weigh(report, flame.table->selected) : 0);
	if (report->weight)
		json_string(&json, "weighed_by", report->weight);
	if (report->one_in > 1)
		json_number(&json, "one_in", report->one_in);
	json_array(&json, "boxes");
	vec_each(box, &flame.boxes) {
		json_line(&json, 1);
		json_object(&json, NULL);
		json_number(&json, "depth", box->depth);
		json_number(&json, "start", box->start);
		put_weights(report, box->branch, &json);
		json_array(&json, "frames");
		for (uint32_t i = 0; i < box->branch->length; i++) {
			uint32_t *number = &number_plus_one.at[box->branch->labels[i]];

			if (!*number) {
				TRY(vec_push(&used, box->branch->labels[i]));
				*number = (uint32_t)used.count;
			}
			json_tight(&json);
			json_number(&json, NULL, *number - 1);
		}
		json_end_array(&json);
		json_end_object(&json);
		sink_drain(&writer->sink);
	}
	json_end_array(&json);
	json_line(&json, 0);
	json_array(&json, "frames");
	vec_each(label, &used)
		put_frame(writer, *label, &json);
	json_end_array(&json);
	json_finish(&json);
	return NULL;
}
