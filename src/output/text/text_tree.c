/* The tree under a row, drawn as perf draws it. */
#include "output/text/text_parts.h"

#define MARGIN "            "
#define RAIL "|          "
#define NO_RAIL "           "

struct drawing {
	struct writer *writer;
	const struct pidx_table *table;
	struct text *out;
	struct text indent; /* the margin, and a column for each fork above */
};

static void put_worth(const struct drawing *drawing, struct pidx_weight weight, uint64_t base)
{
	const struct pidx_report *report = drawing->writer->report;

	if (report->graph_value == PIDX_VALUE_PERIOD && report->has_intervals &&
	    drawing->table->period_is_time && report->graph_mode != PIDX_GRAPH_FOLDED) {
		put_duration(drawing->out, weight.period);
		return;
	}
	if (report->graph_value != PIDX_VALUE_PERCENT) {
		put_number(drawing->out,
			   report->graph_value == PIDX_VALUE_COUNT ? weight.samples : weight.period,
			   0);
		return;
	}
	put_share(drawing->writer, pidx_weigh(report, weight), base, 0);
}

static inline void start_line(struct drawing *drawing, const char *text)
{
	text_append(drawing->out, drawing->indent.bytes, drawing->indent.size);
	text_puts(drawing->out, text);
}

/* The `--` between the stacks of a thread and its waker would be lost among the lines. */
static bool is_joint(struct writer *writer, uint32_t label)
{
	if (!writer->report->has_intervals)
		return false;
	struct bytes name = names_get(&writer->names, label);

	return name.size == 2 && memcmp(name.data, "--", 2) == 0;
}

/* The first goes on the line that has been begun. */
static void put_frames(struct drawing *drawing, const struct pidx_branch *branch)
{
	for (uint32_t i = 0; i < branch->length; i++) {
		if (i)
			start_line(drawing, "");
		if (is_joint(drawing->writer, branch->labels[i]))
			text_puts(drawing->out, "[wake-up]");
		else if (drawing->writer->style->screen_columns)
			put_fitted_function(drawing->writer,
					    names_get(&drawing->writer->names, branch->labels[i]),
					    drawing->indent.size + 1);
		else
			names_put(&drawing->writer->names, branch->labels[i], drawing->out);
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

static bool branch_is_last(const struct pidx_branch *branch)
{
	return branch + 1 == branch->parent->children + branch->parent->child_count;
}

static bool closes_rail(const struct pidx_report *report, const struct pidx_branch *branch)
{
	return branch_is_last(branch) && !left_over(report, branch->parent).samples;
}

static void enter(struct drawing *drawing, const struct pidx_branch *branch)
{
	const struct pidx_report *report = drawing->writer->report;
	bool closes = closes_rail(report, branch);

	start_line(drawing, RAIL "\n");
	start_line(drawing, closes ? " --" : "|--");
	put_worth(drawing, branch->total, branch_base(report, drawing->table, branch));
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
		put_worth(drawing, rest, branch_base(report, drawing->table, branch->children));
		text_puts(drawing->out, "--[...]\n");
	}
	if (branch->parent && !drawing->indent.failed)
		drawing->indent.size -= strlen(RAIL);
}

/* As it is inside the branch. */
static void make_indent(struct drawing *drawing, const struct pidx_branch *branch)
{
	const struct pidx_branch *root = branch;
	struct text *indent = &drawing->indent;

	text_puts(indent, MARGIN);
	for (; root->parent; root = root->parent)
		text_puts(indent, NO_RAIL);
	text_puts(indent, root->length ? "   " : "");
	for (size_t at = indent->size; branch->parent && !indent->failed; branch = branch->parent) {
		at -= strlen(RAIL);
		indent->bytes[at] = closes_rail(drawing->writer->report, branch) ? ' ' : '|';
	}
}

static void draw_graph(struct drawing *drawing, const struct pidx_branch *branch,
		       const struct pidx_branch *end)
{
	make_indent(drawing, branch->parent ? branch->parent : branch);
	for (const struct pidx_branch *next; branch && branch != end && !drawing->indent.failed;
	     branch = next) {
		if (branch->parent) {
			enter(drawing, branch);
		} else if (branch->length) {
			text_puts(drawing->out, MARGIN "|\n" MARGIN "---");
			put_frames(drawing, branch);
		}
		next = pidx_branch_next(branch);
		for (; branch && branch != (next ? next->parent : NULL); branch = branch->parent)
			leave(drawing, branch);
	}
	text_append(drawing->out, "\n", !end);
}

static void draw_chain(struct drawing *drawing, const struct pidx_branch *chain, bool on_one_line)
{
	text_puts(drawing->out, on_one_line ? "" : NO_RAIL);
	put_worth(drawing, chain->total,
		  branch_base(drawing->writer->report, drawing->table, chain));
	for (uint32_t i = 0; i < chain->length; i++) {
		text_puts(drawing->out, !on_one_line ? "\n" MARGIN "    " : i ? ";" : " ");
		names_put(&drawing->writer->names, chain->labels[i], drawing->out);
	}
	text_puts(drawing->out, on_one_line ? "\n" : "\n\n");
}

void write_text_branches(struct writer *writer, const struct pidx_table *table,
			 const struct pidx_branch *first, const struct pidx_branch *end)
{
	enum pidx_graph_mode mode = writer->report->graph_mode;
	struct drawing drawing = { .writer = writer, .table = table, .out = &writer->sink.text };

	if (mode == PIDX_GRAPH_FLAT || mode == PIDX_GRAPH_FOLDED) {
		for (; first != end; first = pidx_branch_next(first))
			if (first->parent)
				draw_chain(&drawing, first, mode == PIDX_GRAPH_FOLDED);
	} else if (first->length || first->child_count) {
		draw_graph(&drawing, first, end);
	}
	drawing.out->failed |= drawing.indent.failed;
	text_deinit(&drawing.indent);
}
