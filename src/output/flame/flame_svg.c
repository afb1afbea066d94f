/* A flame graph as one SVG file, which also shows where scripts do not run. */
#include "base/embed.h"
#include "base/hash.h"
#include "base/shorten.h"
#include "output/digits.h"
#include "output/flame/flame_stacks.h"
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
	struct flame *flame;
	struct text raw, fitted;
};

static void drawing_deinit(struct drawing *drawing)
{
	text_deinit(&drawing->raw);
	text_deinit(&drawing->fitted);
}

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
	text_putc(out, '#');
	put_hex(out, red << 16 | green << 8 | blue, 6, '0');
}

/* A frame has many attributes, and printf would take most of the time. */
static void put_whole(struct text *out, const char *opening, uint64_t value)
{
	text_puts(out, opening);
	put_number(out, value, 0);
	text_putc(out, '"');
}

static void put_length(struct text *out, const char *opening, double value)
{
	text_puts(out, opening);
	put_fixed(out, (uint64_t)llrint(value * 1e4), 4);
	text_putc(out, '"');
}

static void put_caption(struct drawing *drawing, const char *name, double width)
{
	size_t room = width > 6 ? (size_t)((fmin(width, WIDTH) - 6) * 10 / CHARACTER_TENTHS) : 0;

	drawing->fitted.size = 0;
	if (room >= 3)
		shorten_name(name, room, &drawing->fitted);
	text_escape(&drawing->writer->sink.text, text_string(&drawing->fitted), ESCAPE_XML);
}

/* `label` is NULL for the frame of all. The group has been begun. */
static void put_frame(struct drawing *drawing, struct box box, const struct pidx_label *label,
		      struct bytes name)
{
	const struct pidx_report *report = drawing->writer->report;
	struct text *out = &drawing->writer->sink.text;
	struct pidx_weight total = flame_total(report, box.branch, box.depth);
	double scale = WIDTH / (double)drawing->flame->whole, x = LEFT + (double)box.start * scale,
	       width = (double)flame_breadth(report, box.branch->total) * scale;
	size_t y =
		ABOVE + ROW * (report->inverted ? box.depth : drawing->flame->rows - 1 - box.depth);

	put_whole(out, " data-depth=\"", box.depth);
	text_puts(out, "><title>");
	text_append(out, name.data, name.size);
	text_puts(out, " (");
	drawing->raw.size = 0;
	flame_put_figures(drawing->flame, report, total, &drawing->raw);
	text_escape(out, text_string(&drawing->raw), ESCAPE_XML);
	put_length(out, ")</title><rect x=\"", x);
	put_whole(out, " y=\"", y);
	put_length(out, " width=\"", width);
	put_whole(out, " height=\"", ROW - 1);
	text_puts(out, " fill=\"");
	put_colour(drawing, total, label, name);
	text_puts(out, label && label->matches ? "\" class=\"match\"" : "\"");
	put_whole(out, "/><text x=\"", (uint64_t)llrint(x + 3));
	put_whole(out, " y=\"", y + ROW - 5);
	text_putc(out, '>');
	put_caption(drawing, label ? label_text(*label, NAME_PLAIN, &drawing->raw) : "all", width);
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
		"<style>#frames g,#reset,#search{cursor:pointer}#frames g:hover rect{stroke:#000;stroke-width:.6}#frames text{pointer-events:none}.match{fill:#d946ef}</style>\n"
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
		"<text id=\"search\" x=\"%d\" y=\"24\" text-anchor=\"end\">Search</text>\n<text id=\"matched\" x=\"%d\" y=\"48\" text-anchor=\"end\">",
		report->inverted ? ", from the leaves" : "",
		report->compares ? ": red has grown, blue has shrunk" : "", LEFT, LEFT + WIDTH,
		LEFT + WIDTH);
	if (report->search && drawing->flame->table) {
		text_puts(out, "Matched: ");
		flame_put_matched(drawing->flame, report, out);
		text_putc(out, '%');
	}
	text_printf(
		out,
		"</text>\n<text id=\"details\" x=\"%d\" y=\"48\"/>\n<g id=\"frames\" data-selected=\"%" PRIu64
		"\">\n",
		LEFT,
		drawing->flame->table ? pidx_weigh(report, drawing->flame->table->selected) : 0);
}

struct pidx_error *write_flame_svg(struct writer *writer)
{
	SCOPED(flame_deinit) struct flame flame = { 0 };
	SCOPED(drawing_deinit) struct drawing drawing = { .writer = writer, .flame = &flame };
	uint32_t number;

	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_XML));
	TRY(flame_lay_out(&flame, writer));
	put_head(&drawing);
	if (flame.whole) {
		text_puts(&writer->sink.text, "<g");
		put_frame(&drawing, (struct box){ flame.table->rows->tree, 0, 0 }, NULL,
			  bytes_of("all"));
	}
	vec_each(box, &flame.boxes) {
		for (uint32_t i = 0; i < box->branch->length && sink_drain(&writer->sink);
		     i++, box->depth++) {
			struct pidx_label label =
				pidx_report_label(writer->report, box->branch->labels[i]);

			TRY(flame_number(&flame, box->branch->labels[i], &number));
			put_whole(&writer->sink.text, "<g data-name=\"", number);
			put_frame(&drawing, *box, &label,
				  names_get(&writer->names, box->branch->labels[i]));
		}
	}
	text_puts(&writer->sink.text, "</g>\n");
	TRY(flame_put_stacks(&flame, writer));
	text_printf(&writer->sink.text, "<script><![CDATA[\n%s]]></script>\n</svg>\n",
		    flamegraph_script);
	return text_check(drawing.raw.failed ? &drawing.raw : &drawing.fitted);
}
