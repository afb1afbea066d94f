#include "output/flame/flame.h"

#include "output/cells.h"

void flame_deinit(struct flame *flame)
{
	vec_deinit(&flame->pending);
	vec_deinit(&flame->boxes);
	vec_deinit(&flame->used);
	vec_deinit(&flame->number_plus_one);
}

struct pidx_error *flame_number(struct flame *flame, uint32_t label, uint32_t *number)
{
	if (!flame->number_plus_one.at[label]) {
		TRY(vec_push(&flame->used, label));
		flame->number_plus_one.at[label] = (uint32_t)flame->used.count;
	}
	*number = flame->number_plus_one.at[label] - 1;
	return NULL;
}

size_t flame_drawn_children(const struct flame *flame, const struct pidx_report *report,
			    const struct pidx_branch *branch)
{
	size_t count = branch->child_count;

	/* Levelling the base by share changes breadths, and nothing narrow was kept for it. */
	while (count && report->diff_by != PIDX_DIFF_BY_SHARE &&
	       100 * (double)flame_breadth(report, branch->children[count - 1].total) <
		       report->narrowest * (double)flame->whole)
		count--;
	return count;
}

static void put_unit(const struct flame *flame, const struct pidx_report *report, struct text *out)
{
	if (report->weigh_samples)
		text_puts(out, " samples");
	else if (!flame->table->period_is_time)
		text_printf(out, " %s", report->weight ? report->weight : flame->table->event);
}

static void put_change_of(const struct flame *flame, const struct pidx_report *report,
			  struct pidx_weight weight, struct text *out)
{
	uint64_t before = weight.before * report->one_in, now = weight.after * report->one_in;

	put_amount_changed(report, flame->table, now, before, out);
	put_unit(flame, report, out);
	text_puts(out, ", from ");
	put_amount(report, flame->table, before, out);
	text_puts(out, " to ");
	put_amount(report, flame->table, now, out);
	if (!weight.before)
		text_puts(out, ", new");
	else if (weight.after)
		text_printf(out, ", %.2f times as much",
			    (double)weight.after / (double)weight.before);
}

static void put_sum(const struct flame *flame, const struct pidx_report *report,
		    struct pidx_weight weight, struct text *out)
{
	if (!report->weight)
		return;
	put_amount(report, flame->table, weight.period * report->one_in, out);
	put_unit(flame, report, out);
	text_puts(out, " in ");
}

void flame_put_figures(const struct flame *flame, const struct pidx_report *report,
		       struct pidx_weight weight, struct text *out)
{
	text_puts(out, report->one_in > 1 ? "about " : "");
	if (report->compares) {
		put_change_of(flame, report, weight, out);
		return;
	}
	if (weighs_time(report)) {
		put_duration(out, weight.period * report->one_in);
	} else {
		put_sum(flame, report, weight, out);
		put_number(out, weight.samples * report->one_in, 0);
		text_puts(out, report->has_intervals ? " interval" : " sample");
		text_append(out, "s", weight.samples * report->one_in != 1);
	}
	text_puts(out, ", ");
	put_percent(out, pidx_weigh(report, weight), pidx_weigh(report, flame->table->selected), 0);
	text_putc(out, '%');
}

void flame_put_matched(const struct flame *flame, const struct pidx_report *report,
		       struct text *out)
{
	put_percent(out, pidx_weigh(report, flame->table->matched),
		    pidx_weigh(report, flame->table->selected), 0);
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
	TRY(vec_resize(&flame->number_plus_one, report->label_count));
	if (flame->whole)
		TRY(vec_push(&flame->pending, (struct box){ flame->table->rows->tree, 0, 1 }));
	while (flame->pending.count) {
		struct box box = flame->pending.at[--flame->pending.count];
		size_t first = flame->pending.count, depth = box.depth + box.branch->length,
		       drawn = flame_drawn_children(flame, report, box.branch);

		TRY(vec_push(&flame->boxes, box));
		flame->rows = depth > flame->rows ? depth : flame->rows;
		for (size_t i = 0; i < drawn; i++)
			TRY(vec_push(&flame->pending,
				     (struct box){ &box.branch->children[i], 0, depth }));
		qsort_r(flame->pending.at + first, drawn, sizeof(box), compare_names_falling,
			&writer->names);
		for (size_t i = flame->pending.count; i-- > first;) {
			flame->pending.at[i].start = box.start;
			box.start += flame_breadth(report, flame->pending.at[i].branch->total);
		}
	}
	return NULL;
}
