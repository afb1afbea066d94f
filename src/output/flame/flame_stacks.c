/*
 * #stacks has a line for each branch, depth first: its level, its weight, the weight of callees
 * that are not listed, and the numbers of its frames. #names has a line for each number: 1 for a
 * function and 0 for a thread, the name, and if it is drawn its shorter forms, with tabs between.
 */
#include "output/flame/flame_stacks.h"

#include "base/shorten.h"
#include "output/digits.h"

enum {
	MOST_LISTED = 1000000 /* frames, at about four bytes each */
};

static bool lists_all(const struct flame *flame)
{
	const struct pidx_branch *branch = flame->table->rows->tree;
	size_t frames = 0;

	do
		frames += branch->length + 3; /* its figures take as much room as three */
	while ((branch = pidx_branch_next(branch)));
	return frames <= MOST_LISTED;
}

static struct pidx_error *put_branch(struct flame *flame, struct writer *writer,
				     const struct pidx_branch *branch, size_t level, size_t listed)
{
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text;
	uint64_t weight = flame_weight(report, branch->total),
		 rest = weight - flame_weight(report, branch->self);
	uint32_t number;

	for (size_t i = 0; i < listed; i++)
		rest -= flame_weight(report, branch->children[i].total);
	put_number(out, level, 0);
	text_putc(out, ' ');
	put_number(out, weight, 0);
	text_putc(out, ' ');
	put_number(out, rest, 0);
	for (uint32_t i = 0; i < branch->length; i++) {
		TRY(flame_number(flame, branch->labels[i], &number));
		text_putc(out, ' ');
		put_number(out, number, 0);
	}
	text_putc(out, '\n');
	return NULL;
}

static struct pidx_error *put_branches(struct flame *flame, struct writer *writer)
{
	bool is_whole = lists_all(flame);

	TRY(vec_push(&flame->pending, (struct box){ .branch = flame->table->rows->tree }));
	while (flame->pending.count && sink_drain(&writer->sink)) {
		struct box box = flame->pending.at[--flame->pending.count];
		size_t listed = is_whole ? box.branch->child_count
					 : flame_drawn_children(flame, writer->report, box.branch);

		TRY(put_branch(flame, writer, box.branch, box.depth, listed));
		while (listed--)
			TRY(vec_push(&flame->pending, (struct box){ &box.branch->children[listed],
								    0, box.depth + 1 }));
	}
	return NULL;
}

static void put_name(struct writer *writer, uint32_t number, bool is_drawn)
{
	struct text *out = &writer->sink.text;
	struct pidx_label label = pidx_report_label(writer->report, number);
	SCOPED_TEXT name = { 0 };
	SCOPED(short_forms_deinit)
	struct short_forms forms = { .name = label_text(label, NAME_PLAIN, &name) };

	text_puts(out, label.binary || !label.name ? "1\t" : "0\t");
	names_put(&writer->names, number, out);
	for (const char *form; is_drawn && label.binary && (form = short_forms_next(&forms));) {
		text_putc(out, '\t');
		text_escape(out, form, ESCAPE_XML);
	}
	text_putc(out, '\n');
	out->failed |= name.failed || forms.form.failed;
}

struct pidx_error *flame_put_stacks(struct flame *flame, struct writer *writer)
{
	size_t drawn = flame->used.count;

	text_puts(&writer->sink.text, "<metadata id=\"stacks\">");
	if (flame->whole)
		TRY(put_branches(flame, writer));
	text_puts(&writer->sink.text, "</metadata>\n<metadata id=\"names\">");
	for (size_t i = 0; i < flame->used.count && sink_drain(&writer->sink); i++)
		put_name(writer, flame->used.at[i], i < drawn);
	text_puts(&writer->sink.text, "</metadata>\n");
	return NULL;
}
