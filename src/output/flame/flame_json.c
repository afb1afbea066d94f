/* A flame graph as JSON, for a program that draws it. */
#include "output/flame/flame.h"

static void put_weight(const struct pidx_report *report, struct pidx_weight weight,
		       struct text *out)
{
	text_puts(out, report->compares ? ", \"base\": " : ", \"samples\": ");
	put_number(out, weight.samples, 0);
	text_puts(out, ", \"weight\": ");
	put_number(out, report->compares ? weight.after : pidx_weigh(report, weight), 0);
}

static void put_narrow(const struct pidx_report *report, const struct pidx_branch *branch,
		       struct text *out)
{
	uint64_t rest = flame_breadth(report, branch->total) - flame_breadth(report, branch->self);

	for (uint32_t i = 0; i < branch->child_count; i++)
		rest -= flame_breadth(report, branch->children[i].total);
	if (!rest)
		return;
	text_puts(out, ", \"narrow\": ");
	put_number(out, rest, 0);
}

static void put_frame(struct writer *writer, uint32_t number)
{
	struct pidx_label label = pidx_report_label(writer->report, number);
	const char *folded = (const char *)names_get(&writer->names, number).data;
	struct text *out = &writer->sink.text;

	put_json(out, "\n {\"name\": ", label_text(label, NAME_PLAIN, &writer->names.raw));
	if (strcmp(text_string(&writer->names.raw), folded) != 0)
		put_json(out, ", \"folded\": ", folded);
	if (label.binary)
		put_json(out, ", \"dso\": ", label.binary);
	text_puts(out, label.name ? "" : ", \"unnamed\": true");
	text_puts(out, label.in_kernel ? ", \"kernel\": true" : "");
	text_puts(out, label.inlined ? ", \"inlined\": true}" : "}");
}

struct pidx_error *write_flame_json(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text;
	SCOPED(flame_deinit) struct flame flame = { 0 };
	SCOPED(vec_deinit) vec_u32 number_plus_one = { 0 }, used = { 0 };

	TRY(flame_lay_out(&flame, writer));
	TRY(vec_resize(&number_plus_one, report->label_count));
	put_json(out, "{\"event\": ", flame.table ? flame.table->event : "");
	text_puts(out, ", \"selected\": ");
	put_number(out, flame.table ? pidx_weigh(report, flame.table->selected) : 0, 0);
	if (report->one_in > 1)
		text_printf(out, ", \"one_in\": %zu", report->one_in);
	text_puts(out, ", \"boxes\": [");
	vec_each(box, &flame.boxes) {
		text_puts(out, box == flame.boxes.at ? "\n {\"depth\": " : ",\n {\"depth\": ");
		put_number(out, box->depth, 0);
		text_puts(out, ", \"start\": ");
		put_number(out, box->start, 0);
		put_weight(report, box->branch->total, out);
		put_narrow(report, box->branch, out);
		text_puts(out, ", \"frames\": [");
		for (uint32_t i = 0; i < box->branch->length; i++) {
			uint32_t *number = &number_plus_one.at[box->branch->labels[i]];

			if (!*number) {
				TRY(vec_push(&used, box->branch->labels[i]));
				*number = (uint32_t)used.count;
			}
			text_append(out, ",", i > 0);
			put_number(out, *number - 1, 0);
		}
		text_puts(out, "]}");
		sink_drain(&writer->sink);
	}
	text_puts(out, "],\n\"frames\": [");
	vec_each(label, &used) {
		text_append(out, ",", label != used.at);
		put_frame(writer, *label);
	}
	text_puts(out, "]}\n");
	return NULL;
}
