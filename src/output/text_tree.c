/* The tree under a row, drawn as perf draws it. */
#include "output/formats.h"

#define MARGIN "            "
#define RAIL "|          "
#define NO_RAIL "           "

struct drawing {
	struct writer *writer;
	const struct pidx_table *table;
	struct text *out;
	struct text indent; /* the margin, and a column for each fork above */
	size_t lines;
};

static void put_value(const struct drawing *drawing, struct pidx_weight weight, uint64_t base)
{
	const struct pidx_report *report = drawing->writer->report;

	if (report->graph_value != PIDX_VALUE_PERCENT) {
		put_number(drawing->out,
			   report->graph_value == PIDX_VALUE_COUNT ? weight.samples : weight.period,
			   0);
		return;
	}
	put_share(drawing->writer, pidx_weigh(report, weight), base, 0);
}

static void start_line(struct drawing *drawing, const char *text)
{
	text_append(drawing->out, text_string(&drawing->indent), drawing->indent.size);
	text_puts(drawing->out, text);
	drawing->lines++;
}

/* The first goes on the line that has been begun. */
static void put_frames(struct drawing *drawing, const struct pidx_branch *branch)
{
	for (uint32_t i = 0; i < branch->length; i++) {
		if (i)
			start_line(drawing, "");
		put_fitted(drawing->writer, names_get(&drawing->writer->names, branch->labels[i]),
			   drawing->indent.size + 1);
		text_putc(drawing->out, '\n');
	}
}

/* In fractal mode, a last line accounts for what the children shown leave over. */
static struct pidx_weight left_over(const struct pidx_report *report,
				    const struct pidx_branch *branch)
{
	struct pidx_weight rest = branch->total;

	if (report->graph_mode != PIDX_GRAPH_FRACTAL || !branch->child_count || !branch->children)
		return (struct pidx_weight){ 0 };
	if (branch->parent) {
		rest.samples -= branch->self.samples;
		rest.period -= branch->self.period;
	}
	for (uint32_t i = 0; i < branch->child_count; i++) {
		rest.samples -= branch->children[i].total.samples;
		rest.period -= branch->children[i].total.period;
	}
	return rest;
}

static void enter(struct drawing *drawing, const struct pidx_branch *branch)
{
	const struct pidx_report *report = drawing->writer->report;
	bool closes = branch_is_last(branch) && !left_over(report, branch->parent).samples;

	start_line(drawing, RAIL "\n");
	start_line(drawing, closes ? " --" : "|--");
	put_value(drawing, branch->total, branch_base(report, drawing->table, branch));
	text_puts(drawing->out, "--");
	text_puts(&drawing->indent, closes ? NO_RAIL : RAIL);
	put_frames(drawing, branch);
}

static void leave(struct drawing *drawing, const struct pidx_branch *branch)
{
	const struct pidx_report *report = drawing->writer->report;
	struct pidx_weight rest = left_over(report, branch);

	if (rest.samples) {
		start_line(drawing, " --");
		put_value(drawing, rest, branch_base(report, drawing->table, branch->children));
		text_puts(drawing->out, "--[...]\n");
	}
	if (branch->parent && !drawing->indent.failed)
		drawing->indent.size -= strlen(RAIL);
}

static void draw_graph(struct drawing *drawing, const struct pidx_branch *root)
{
	text_puts(&drawing->indent, MARGIN);
	if (root->length) {
		start_line(drawing, "|\n");
		start_line(drawing, "---");
		text_puts(&drawing->indent, "   ");
		put_frames(drawing, root);
	}
	for (const struct pidx_branch *branch = root, *next;
	     branch && sink_drain(&drawing->writer->sink); branch = next) {
		next = pidx_branch_next(branch);
		for (; branch != (next ? next->parent : NULL); branch = branch->parent)
			leave(drawing, branch);
		if (next && next->parent)
			enter(drawing, next);
	}
	text_putc(drawing->out, '\n');
}

static void draw_chain(struct drawing *drawing, const struct pidx_branch *chain, bool on_one_line)
{
	text_puts(drawing->out, on_one_line ? "" : NO_RAIL);
	put_value(drawing, chain->total,
		  branch_base(drawing->writer->report, drawing->table, chain));
	for (uint32_t i = 0; i < chain->length; i++) {
		text_puts(drawing->out, !on_one_line ? "\n" MARGIN "    " : i ? ";" : " ");
		names_put(&drawing->writer->names, chain->labels[i], drawing->out);
	}
	text_puts(drawing->out, on_one_line ? "\n" : "\n\n");
	drawing->lines += on_one_line ? 1 : chain->length + 2;
}

size_t write_text_tree(struct writer *writer, const struct pidx_table *table,
		       const struct pidx_branch *root)
{
	const struct pidx_report *report = writer->report;
	struct drawing drawing = { .writer = writer, .table = table, .out = &writer->sink.text };

	if (report->graph_mode == PIDX_GRAPH_FLAT || report->graph_mode == PIDX_GRAPH_FOLDED) {
		for (uint32_t i = 0; i < root->child_count && sink_drain(&writer->sink); i++)
			draw_chain(&drawing, &root->children[i],
				   report->graph_mode == PIDX_GRAPH_FOLDED);
	} else if (root->length || root->child_count) {
		draw_graph(&drawing, root);
	}
	drawing.out->failed |= drawing.indent.failed;
	text_deinit(&drawing.indent);
	return drawing.lines;
}
