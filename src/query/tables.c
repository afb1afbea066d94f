/* From sums to tables: ordering, cutting and naming the rows. */
#include "base/sort.h"
#include "base/text.h"
#include "query/events.h"
#include "query/report.h"

#include <inttypes.h>

struct lookalikes {
	struct {
		uint32_t name, dso;
	} key;
	uint32_t count;
};

struct maker {
	struct report *report;
	struct arena *arena;
	vec_keyed order, spare; /* the values are numbers of sums */
	DICT(struct lookalikes) lookalikes;
};

static void maker_deinit(struct maker *maker)
{
	vec_deinit(&maker->order);
	vec_deinit(&maker->spare);
	dict_deinit(&maker->lookalikes);
}

static struct pidx_row describe(const struct report *report, const struct row_sum *sum)
{
	const struct pidx_index *index = report->index;
	struct pidx_row row = { .comm = "",
				.dso = "",
				.symbol = "",
				.cpu = (int32_t)(sum->key.cpu - 1),
				.address = sum->key.address,
				.file = index_string(index, sum->key.file),
				.line = sum->key.line,
				.aliases = "",
				.weight = sum->weight };

	if (report->grouping.thread_stands_for.count) {
		const struct index_thread *thread = &index->tables.threads[sum->key.thread];

		row.comm = index_string(index, thread->comm);
		row.pid = thread->pid;
		row.tid = thread->tid;
	}
	if (report->grouping.function_stands_for.count) {
		const struct index_function *function = &index->tables.functions[sum->key.function];
		const struct index_binary *binary = &index->tables.binaries[function->binary];

		row.dso = index_string(index, binary->name);
		row.inlined = function->inlined && report->plan.has_key[PIDX_KEY_SYMBOL];
		row.in_kernel = binary->flags & BINARY_IN_KERNEL;
		row.symbol = index_string(index, function->names[report->plan.query.demangle]);
		if (report->plan.has_key[PIDX_KEY_SYMBOL])
			row.aliases = index_string(index, function->aliases);
	}
	return row;
}

static int compare_cells(enum pidx_key key, const struct pidx_row *a, const struct pidx_row *b)
{
	switch (key) {
	case PIDX_KEY_COMM:
		return strcmp(a->comm, b->comm);
	case PIDX_KEY_PID:
		return COMPARE(a->pid, b->pid);
	case PIDX_KEY_TID:
		return COMPARE(a->tid, b->tid);
	case PIDX_KEY_CPU:
		return COMPARE(a->cpu, b->cpu);
	case PIDX_KEY_DSO:
		return a->dso == b->dso ? 0 : strcmp(a->dso, b->dso);
	case PIDX_KEY_SYMBOL:
		return strcmp(a->symbol, b->symbol);
	case PIDX_KEY_SRCLINE:
	case PIDX_KEY_SRCFILE:
		return a->file != b->file ? strcmp(a->file, b->file) : COMPARE(a->line, b->line);
	default:
		return COMPARE(a->address, b->address);
	}
}

/* Rows of one weight go by their cells, so that the order never depends on the threads. */
static int compare_ties(const void *first, const void *second, void *context)
{
	const struct report *report = context;
	const struct row_sum *sum_a = &report->sums.at[((const struct keyed *)first)->value];
	const struct row_sum *sum_b = &report->sums.at[((const struct keyed *)second)->value];
	struct pidx_row a = describe(report, sum_a), b = describe(report, sum_b);

	for (size_t i = 0; i < report->plan.key_count; i++) {
		int order = compare_cells(report->plan.keys[i], &a, &b);

		if (order)
			return order;
	}
	return COMPARE(sum_a->key.function, sum_b->key.function);
}

static struct pidx_error *count_lookalikes(struct maker *maker, uint32_t function_number,
					   bool in_dso, uint32_t more, uint32_t *count)
{
	const struct pidx_index *index = maker->report->index;
	const struct index_function *function = &index->tables.functions[function_number];
	struct lookalikes wanted = { .key = { function->names[maker->report->plan.query.demangle],
					      in_dso ? index->tables.binaries[function->binary].name
						     : UINT32_MAX } },
			  *found;

	TRY(dict_get(&maker->lookalikes, &wanted.key, &found));
	*count = found->count += more;
	return NULL;
}

/* Counts the selected functions by name, and by name within a binary. */
static struct pidx_error *find_lookalikes(struct maker *maker)
{
	const struct report *report = maker->report;
	SCOPED_VEC(bool) seen = { 0 };
	uint32_t count;

	TRY(vec_resize(&seen, index_count(report->index, ARRAY_FUNCTIONS)));
	vec_each(sum, &report->sums) {
		if (seen.at[sum->key.function])
			continue;
		seen.at[sum->key.function] = true;
		TRY(count_lookalikes(maker, sum->key.function, true, 1, &count));
		if (!report->plan.has_key[PIDX_KEY_DSO])
			TRY(count_lookalikes(maker, sum->key.function, false, 1, &count));
	}
	return NULL;
}

static struct pidx_error *add_detail(struct maker *maker, uint32_t function_number,
				     struct pidx_row *row)
{
	const struct pidx_index *index = maker->report->index;
	const struct index_function *function = &index->tables.functions[function_number];
	uint32_t in_dso, anywhere = 0;

	TRY(count_lookalikes(maker, function_number, true, 0, &in_dso));
	if (!maker->report->plan.has_key[PIDX_KEY_DSO])
		TRY(count_lookalikes(maker, function_number, false, 0, &anywhere));
	if (in_dso > 1)
		return arena_printf(
			maker->arena, &row->detail, "%s:%#" PRIx64,
			index_string(index, index->tables.binaries[function->binary].path),
			function->address);
	row->detail = anywhere > 1 ? row->dso : NULL;
	return NULL;
}

static struct pidx_error *add_root(struct report *report, const struct pidx_table *table,
				   struct pidx_row *row)
{
	struct tree_root root = { .base = plan_weigh(&report->plan, table->base) };

	TRY(arena_new(&report->memory[0].arena, &root.branch, 1));
	root.branch->total = row->weight;
	row->tree = root.branch;
	return vec_push(&report->roots, root);
}

static size_t count_shown(const struct report *report, const struct pidx_table *table,
			  const struct keyed *order, size_t count)
{
	const struct plan *plan = &report->plan;
	double least = plan->query.percent_limit * (double)plan_weigh(plan, table->base);
	size_t shown = COUNT_BEFORE(
		order, count, item,
		100 * (double)plan_weigh(plan, report->sums.at[item->value].weight) >= least);

	return plan->query.limit && plan->query.limit < shown ? plan->query.limit : shown;
}

static struct pidx_error *fill_table(struct maker *maker, struct pidx_table *table,
				     struct keyed *order, size_t count)
{
	struct report *report = maker->report;
	struct pidx_row *rows;

	for (size_t i = 0; i < count; i++) {
		weight_add(&table->selected, report->sums.at[order[i].value].weight);
		order[i].key = plan_weigh(&report->plan, report->sums.at[order[i].value].weight);
	}
	table->base = report->plan.query.absolute ? table->whole : table->selected;
	table->row_count = count_shown(report, table, order, count);
	table->rows_cut = count - table->row_count;
	for (size_t first = 0, end; first < table->row_count; first = end) {
		for (end = first + 1; end < count && order[end].key == order[first].key;)
			end++;
		qsort_r(order + first, end - first, sizeof(*order), compare_ties, report);
	}
	TRY(arena_new(maker->arena, &rows, table->row_count));
	table->rows = rows;
	for (size_t i = 0; i < table->row_count; i++) {
		struct row_sum *sum = &report->sums.at[order[i].value];

		rows[i] = describe(report, sum);
		if (report->plan.has_key[PIDX_KEY_SYMBOL])
			TRY(add_detail(maker, sum->key.function, &rows[i]));
		if (report->plan.query.view == PIDX_VIEW_CALLGRAPH) {
			TRY(add_root(report, table, &rows[i]));
			sum->shown = (uint32_t)report->roots.count;
		}
	}
	return NULL;
}

static struct pidx_table empty_table(const struct pidx_index *index, size_t event)
{
	return (struct pidx_table){ .event = index_string(index, index->tables.events[event].name),
				    .whole = index->tables.events[event].total };
}

struct pidx_error *tables_make(struct report *report)
{
	SCOPED(maker_deinit)
	struct maker maker = { .report = report, .arena = &report->memory[0].arena };
	const struct pidx_index *index = report->index;
	size_t first = 0;

	for (size_t i = 0; i < report->sums.count; i++)
		TRY(vec_push(&maker.order,
			     (struct keyed){ ~plan_weigh(&report->plan, report->sums.at[i].weight),
					     i }));
	TRY(sort_keyed(&maker.order, &maker.spare));
	vec_each(item, &maker.order)
		item->key = report->sums.at[item->value].key.event;
	TRY(sort_keyed(&maker.order, &maker.spare));
	if (report->plan.has_key[PIDX_KEY_SYMBOL])
		TRY(find_lookalikes(&maker));

	for (size_t event = 0; event < index_count(index, ARRAY_EVENTS); event++) {
		struct pidx_table table = empty_table(index, event);
		size_t end = first;

		while (end < maker.order.count && maker.order.at[end].key == event)
			end++;
		if (end > first)
			TRY(fill_table(&maker, &table, maker.order.at + first, end - first));
		if (end > first ||
		    (report->selection.events.at[event] && !index->tables.events[event].is_dummy))
			TRY(vec_push(&report->tables, table));
		first = end;
	}
	return NULL;
}

struct pidx_error *tables_make_single(struct report *report)
{
	const struct pidx_index *index = report->index;
	struct arena *arena = &report->memory[0].arena;
	size_t chosen = SIZE_MAX;
	bool others = false;
	struct pidx_row *row;

	vec_each(sum, &report->sums)
		chosen = sum->key.event < chosen ? sum->key.event : chosen;
	if (chosen == SIZE_MAX)
		return NULL;
	struct pidx_table table = empty_table(index, chosen);

	vec_each(sum, &report->sums) {
		sum->shown = events_are_one(index, chosen, sum->key.event);
		others |= !sum->shown;
		if (sum->shown)
			weight_add(&table.selected, sum->weight);
		if (sum->shown && sum->key.event != chosen)
			weight_add(&table.whole, index->tables.events[sum->key.event].total);
	}
	if (others)
		TRY(arena_printf(arena, &report->public.note,
				 "showing the event %s; choose another with --event", table.event));
	TRY(arena_new(arena, &row, 1));
	row->weight = table.base = table.selected;
	table.rows = row;
	table.row_count = 1;
	TRY(add_root(report, &table, row));
	return vec_push(&report->tables, table);
}
