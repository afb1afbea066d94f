#include "output/flame/folded.h"

#include "base/vec.h"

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
	void (*put)(struct writer *writer, const struct folded_line *line);
	bool begun;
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
	const struct pidx_report *report = folder->writer->report;

	folder->put(
		folder->writer,
		&(struct folded_line){ bytes_in_text(&folder->line),
				       report->compares ? weight.after : pidx_weigh(report, weight),
				       weight.before, !folder->begun });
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

struct pidx_error *folded_walk(struct writer *writer, const char *separator,
			       void (*put)(struct writer *writer, const struct folded_line *line))
{
	SCOPED(folder_deinit)
	struct folder folder = { .writer = writer, .separator = separator, .put = put };

	return writer->report->table_count ? put_stacks(&folder, writer->report->tables->rows->tree)
					   : NULL;
}
