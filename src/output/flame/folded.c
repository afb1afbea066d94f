/* A line for each stack, in the byte order of the lines, without ever holding them all. */
#include "base/vec.h"
#include "output/formats.h"

/* Lines that begin alike: the one that ends at a branch's first frame, or all that go on from it.
 */
struct item {
	const struct pidx_branch *branch;
	struct bytes name;
	size_t prefix_size;
	bool ends;
};

struct folder {
	struct writer *writer;
	VEC(struct item) pending; /* the next is last */
	struct text line;
	const char *separator;
	bool json, begun;
};

static void folder_deinit(struct folder *folder)
{
	vec_deinit(&folder->pending);
	text_deinit(&folder->line);
}

static bool ends_stacks(const struct pidx_branch *branch)
{
	return branch->self.before || branch->self.after;
}

/* What follows the name in an item's lines. */
static void put_rest(const struct pidx_report *report, const struct item *item, size_t from,
		     struct text *out)
{
	text_append(out, item->name.data + from, item->name.size - from);
	text_putc(out, item->ends ? ' ' : ';');
	if (item->ends)
		put_number(out,
			   report->compares ? item->branch->self.before
					    : pidx_weigh(report, item->branch->self),
			   0);
}

static int compare_items_falling(const void *first, const void *second, void *report)
{
	const struct item *a = second, *b = first;
	size_t common = a->name.size < b->name.size ? a->name.size : b->name.size;
	int order = memcmp(a->name.data, b->name.data, common);

	if (order)
		return order;
	SCOPED_TEXT rest_a = { 0 }, rest_b = { 0 };
	put_rest(report, a, common, &rest_a);
	put_rest(report, b, common, &rest_b);
	return strcmp(text_string(&rest_a), text_string(&rest_b));
}

static struct pidx_error *add_items(struct folder *folder, const struct pidx_branch *branches,
				    size_t count)
{
	size_t first = folder->pending.count;

	for (const struct pidx_branch *branch = branches; branch < branches + count; branch++) {
		struct item item = { branch, names_get(&folder->writer->names, branch->labels[0]),
				     folder->line.size, false };

		if (branch->length > 1 || branch->child_count)
			TRY(vec_push(&folder->pending, item));
		item.ends = true;
		if (branch->length == 1 && ends_stacks(branch))
			TRY(vec_push(&folder->pending, item));
	}
	if (folder->pending.count > first + 1)
		qsort_r(folder->pending.at + first, folder->pending.count - first,
			sizeof(struct item), compare_items_falling, (void *)folder->writer->report);
	return NULL;
}

static void put_line(struct folder *folder, struct pidx_weight weight)
{
	struct writer *writer = folder->writer;
	struct text *out = &writer->sink.text;
	const char between[] = {
		(char)(writer->style->format == PIDX_FORMAT_TEXT ? ' ' : delimiter(writer)), 0
	};

	if (folder->json)
		text_puts(out, folder->begun ? ",\n {\"stack\": [\"" : "\n {\"stack\": [\"");
	if (writer->style->format > PIDX_FORMAT_JSON)
		put_field(writer, bytes_in_text(&folder->line));
	else
		text_append(out, text_string(&folder->line), folder->line.size);
	text_puts(out, folder->json ? "\"]" : "");
	if (writer->report->compares) {
		text_puts(out, folder->json ? ", \"base\": " : between);
		put_number(out, weight.before, 0);
	}
	text_puts(out, folder->json ? ", \"weight\": " : between);
	put_number(out,
		   writer->report->compares ? weight.after : pidx_weigh(writer->report, weight), 0);
	text_putc(out, folder->json ? '}' : '\n');
	folder->begun = true;
}

static struct pidx_error *put_stacks(struct folder *folder, const struct pidx_branch *root)
{
	TRY(root->length ? add_items(folder, root, 1)
			 : add_items(folder, root->children, root->child_count));
	while (folder->pending.count && sink_drain(&folder->writer->sink)) {
		struct item item = folder->pending.at[--folder->pending.count];
		const struct pidx_branch *branch = item.branch;

		folder->line.size = item.prefix_size;
		for (uint32_t i = 0; i < branch->length; i++) {
			text_puts(&folder->line, i ? folder->separator : "");
			names_put(&folder->writer->names, branch->labels[i], &folder->line);
		}
		TRY(text_check(&folder->line));
		if (item.ends || (branch->length > 1 && ends_stacks(branch)))
			put_line(folder, branch->self);
		text_puts(&folder->line, folder->separator);
		if (!item.ends)
			TRY(add_items(folder, branch->children, branch->child_count));
	}
	return NULL;
}

struct pidx_error *write_folded(struct writer *writer)
{
	const struct pidx_table *table =
		writer->report->table_count ? writer->report->tables : NULL;
	bool json = writer->style->format == PIDX_FORMAT_JSON;
	SCOPED(folder_deinit)
	struct folder folder = { .writer = writer,
				 .json = json,
				 .separator = json ? "\", \"" : ";" };

	if (json) {
		put_json(&writer->sink.text, "{\"event\": ", table ? table->event : "");
		text_puts(&writer->sink.text, ", \"stacks\": [");
	}
	if (writer->style->format > PIDX_FORMAT_JSON)
		text_printf(&writer->sink.text,
			    writer->report->compares ? "stack%1$cbase%1$cweight\n"
						     : "stack%1$cweight\n",
			    delimiter(writer));
	if (table)
		TRY(put_stacks(&folder, table->rows[0].tree));
	text_puts(&writer->sink.text, json ? "]}\n" : "");
	return NULL;
}
