#include "output/flame/flame.h"

void flame_deinit(struct flame *flame)
{
	vec_deinit(&flame->pending);
	vec_deinit(&flame->boxes);
}

static int compare_names_falling(const void *first, const void *second, void *names)
{
	uint32_t a = ((const struct box *)second)->branch->labels[0],
		 b = ((const struct box *)first)->branch->labels[0];
	int order = strcmp((const char *)names_get(names, a).data,
			   (const char *)names_get(names, b).data);

	return order ? order : COMPARE(a, b);
}

struct pidx_error *flame_lay_out(struct flame *flame, struct writer *writer)
{
	const struct pidx_report *report = writer->report;

	flame->table = report->table_count ? report->tables : NULL;
	flame->whole = flame->table ? flame_breadth(report, flame->table->rows->tree->total) : 0;
	if (flame->whole)
		TRY(vec_push(&flame->pending, (struct box){ flame->table->rows->tree, 0, 1 }));
	while (flame->pending.count) {
		struct box box = flame->pending.at[--flame->pending.count];
		size_t first = flame->pending.count, depth = box.depth + box.branch->length;

		TRY(vec_push(&flame->boxes, box));
		flame->rows = depth > flame->rows ? depth : flame->rows;
		for (uint32_t i = 0; i < box.branch->child_count; i++)
			TRY(vec_push(&flame->pending,
				     (struct box){ &box.branch->children[i], 0, depth }));
		qsort_r(flame->pending.at + first, box.branch->child_count, sizeof(box),
			compare_names_falling, &writer->names);
		for (size_t i = flame->pending.count; i-- > first;) {
			flame->pending.at[i].start = box.start;
			box.start += flame_breadth(report, flame->pending.at[i].branch->total);
		}
	}
	return NULL;
}
