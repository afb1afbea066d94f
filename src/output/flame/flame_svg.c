/* A flame graph as one SVG file, which also shows where scripts do not run. */
#include "base/embed.h"
#include "base/hash.h"
#include "output/flame/flame.h"
#include "output/flame/flame_writers.h"

#include <inttypes.h>
#include <math.h>

EMBED(flamegraph_script, "src/output/flame/flame_svg.js");

enum {
	LEFT = 10,
	WIDTH = 1180,
	ROW = 16,
	ABOVE = 64,
	BELOW = 10,
	CHARACTER_TENTHS = 71
};

struct drawing {
	struct writer *writer;
	const struct flame *flame;
};

/* Red has grown and blue has shrunk. Otherwise the hue tells kernel, inlined and other code apart.
 */
static void put_colour(const struct drawing *drawing, struct pidx_weight weight,
		       const struct pidx_label *label, struct bytes name)
{
	struct text *out = &drawing->writer->sink.text;
	unsigned shade = (unsigned)(XXH3_64bits(name.data, name.size) % 50), red = 235,
		 green = 110 + 2 * shade, blue = 70;

	if (drawing->writer->report->compares) {
		double change = ((double)weight.after - (double)weight.before) /
				fmax(1, (double)weight.after + (double)weight.before);

		red = green = blue = 235 - (unsigned)(150 * sqrt(fabs(change)));
		*(change > 0 ? &red : &blue) = change == 0 ? 235 : 245;
	} else if (!label || !label->binary || !label->name) {
		red = green = blue = 185 + shade / 2;
	} else if (label->in_kernel || label->inlined) {
		red = 110 + shade;
		green = label->inlined ? 205 : 160 + shade / 2;
		blue = label->inlined ? 170 : 235;
	}
	text_printf(out, "#%02x%02x%02x", red, green, blue);
}

static void put_sum(const struct drawing *drawing, struct pidx_weight weight)
{
	struct text *out = &drawing->writer->sink.text;

	text_printf(out, " (%" PRIu64 " ", weight.period);
	text_escape(out, drawing->writer->report->weight, ESCAPE_XML);
	text_printf(out, " in %" PRIu64 " samples, %.2f%%)", weight.samples,
		    100 * (double)weight.period / (double)drawing->flame->whole);
}

static void put_times(const struct drawing *drawing, struct pidx_weight weight)
{
	struct text *out = &drawing->writer->sink.text;

	text_puts(out, " (");
	if (drawing->writer->report->compares) {
		put_duration(out, weight.before);
		text_puts(out, " to ");
		put_duration(out, weight.after);
		text_putc(out, ')');
	} else {
		put_duration(out, weight.period);
		text_printf(out, ", %.2f%%)",
			    100 * (double)weight.period / (double)drawing->flame->whole);
	}
}

static void put_tip(const struct drawing *drawing, struct pidx_weight weight)
{
	const struct pidx_report *report = drawing->writer->report;
	struct text *out = &drawing->writer->sink.text;

	if (report->has_intervals && !report->weight && !report->weigh_samples)
		put_times(drawing, weight);
	else if (report->compares && weight.before)
		text_printf(out, " (%" PRIu64 " to %" PRIu64 ", %+.1f%%)", weight.before,
			    weight.after, 100 * ((double)weight.after / (double)weight.before - 1));
	else if (report->compares)
		text_printf(out, " (0 to %" PRIu64 ", new)", weight.after);
	else if (report->weight)
		put_sum(drawing, weight);
	else
		text_printf(out, " (%" PRIu64 " samples, %.2f%%)", weight.samples,
			    100 * (double)pidx_weigh(report, weight) /
				    (double)drawing->flame->whole);
}

/* As much of an escaped name as fits, without cutting a character or a reference. */
static void put_caption(struct text *out, struct bytes name, double width)
{
	size_t room = width > 6 ? (size_t)((fmin(width, WIDTH) - 6) * 10 / CHARACTER_TENTHS) : 0,
	       end = 0, shortened = 0, characters = 0;

	for (; room >= 3 && end < name.size && characters < room; characters++) {
		shortened = characters == room - 2 ? end : shortened;
		if (name.data[end++] == '&')
			end += strcspn((const char *)name.data + end, ";") + 1;
		while (end < name.size && (name.data[end] & 0xc0) == 0x80)
			end++;
	}
	text_append(out, name.data, end >= name.size ? name.size : shortened);
	text_puts(out, end < name.size && room >= 3 ? ".." : "");
}

static void put_frame(const struct drawing *drawing, struct box box, const struct pidx_label *label,
		      struct bytes name)
{
	const struct pidx_report *report = drawing->writer->report;
	struct text *out = &drawing->writer->sink.text;
	double scale = WIDTH / (double)drawing->flame->whole, x = LEFT + (double)box.start * scale,
	       width = (double)flame_breadth(report, box.branch->total) * scale;
	size_t y =
		ABOVE + ROW * (report->inverted ? box.depth : drawing->flame->rows - 1 - box.depth);

	text_printf(out, "<g data-depth=\"%zu\"><title>%.*s", box.depth, BYTES_ARGUMENTS(name));
	put_tip(drawing, box.branch->total);
	text_printf(out, "</title><rect x=\"%.4f\" y=\"%zu\" width=\"%.4f\" height=\"%d\" fill=\"",
		    x, y, width, ROW - 1);
	put_colour(drawing, box.branch->total, label, name);
	text_printf(out, "\"/><text x=\"%.0f\" y=\"%zu\">", x + 3, y + ROW - 5);
	put_caption(out, name, width);
	text_puts(out, "</text></g>\n");
}

static void put_head(const struct drawing *drawing)
{
	const struct pidx_report *report = drawing->writer->report;
	struct text *out = &drawing->writer->sink.text;
	size_t height = ABOVE + ROW * drawing->flame->rows + BELOW;

	text_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11.8\">\n"
		"<style>#frames g,#reset,#search{cursor:pointer}#frames g:hover rect{stroke:#000;stroke-width:.6}#frames text{pointer-events:none}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fcfcfa\"/>\n<text x=\"%d\" y=\"24\" font-size=\"15\" text-anchor=\"middle\">",
		WIDTH + 2 * LEFT, height, WIDTH + 2 * LEFT, height, LEFT + WIDTH / 2);
	text_escape(out, drawing->flame->table ? drawing->flame->table->event : "No samples",
		    ESCAPE_XML);
	if (report->weight) {
		text_puts(out, " by ");
		text_escape(out, report->weight, ESCAPE_XML);
	}
	text_printf(
		out,
		"%s%s</text>\n<text id=\"reset\" x=\"%d\" y=\"24\" style=\"display:none\">Reset zoom</text>\n"
		"<text id=\"search\" x=\"%d\" y=\"24\" text-anchor=\"end\">Search</text>\n<text id=\"matched\" x=\"%d\" y=\"48\" text-anchor=\"end\"/>\n"
		"<text id=\"details\" x=\"%d\" y=\"48\"/>\n<g id=\"frames\">\n",
		report->inverted ? ", from the leaves" : "",
		report->compares ? ": red has grown, blue has shrunk" : "", LEFT, LEFT + WIDTH,
		LEFT + WIDTH, LEFT);
}

struct pidx_error *write_flame_svg(struct writer *writer)
{
	SCOPED(flame_deinit) struct flame flame = { 0 };
	struct drawing drawing = { writer, &flame };

	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_XML));
	TRY(flame_lay_out(&flame, writer));
	put_head(&drawing);
	if (flame.whole)
		put_frame(&drawing, (struct box){ flame.table->rows->tree, 0, 0 }, NULL,
			  (struct bytes){ (const uint8_t *)"all", 3 });
	vec_each(box, &flame.boxes) {
		for (uint32_t i = 0; i < box->branch->length && sink_drain(&writer->sink);
		     i++, box->depth++) {
			struct pidx_label label =
				pidx_report_label(writer->report, box->branch->labels[i]);

			put_frame(&drawing, *box, &label,
				  names_get(&writer->names, box->branch->labels[i]));
		}
	}
	text_printf(&writer->sink.text, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		    flamegraph_script);
	return NULL;
}
