#include "query/table/tables.h"

#include "base/sort.h"
#include "query/notes.h"
#include "query/select/events.h"
#include "query/select/functions.h"
#include "query/table/comparison.h"
#include "query/table/ties.h"

enum {
	AHEAD = 16, /* sums, which in the order of the rows lie all over memory */
	FEWEST_TIES_SORTED = 256
};

struct lookalikes {
	struct {
		uint32_t name, dso;
	} key;
	uint32_t count;
};

struct maker {
	struct tables *tables;
	vec_keyed order, spare; /* the values are numbers of sums */
	cutoffs cutoffs;
	struct ties ties;
	DICT(struct lookalikes) lookalikes;
};

void tables_deinit(struct tables *tables)
{
	vec_deinit(&tables->totals);
	vec_deinit(&tables->above_zoom);
	vec_deinit(&tables->list);
	vec_deinit(&tables->events);
	vec_deinit(&tables->shown);
	vec_deinit(&tables->selected);
}

static void maker_deinit(struct maker *maker)
{
	vec_deinit(&maker->order);
	vec_deinit(&maker->spare);
	cutoffs_deinit(&maker->cutoffs);
	ties_deinit(&maker->ties);
	dict_deinit(&maker->lookalikes);
}

static inline struct row_sum *sum_in_order(const struct tables *tables, const struct keyed *order,
					   size_t i, size_t count)
{
	if (count - i > AHEAD)
		__builtin_prefetch(&tables->sums->at[order[i + AHEAD].value].weight);
	if (count - i > AHEAD)
		__builtin_prefetch(&tables->sums->at[order[i + AHEAD].value]);
	return &tables->sums->at[order[i].value];
}

static inline struct pidx_weight total_of(const struct tables *tables, const struct row_sum *sum)
{
	return tables->totals.at[sum - tables->sums->at];
}

static bool names_code(const struct plan *plan)
{
	return plan->has_key[PIDX_KEY_DSO] || plan->has_key[PIDX_KEY_SYMBOL];
}

static struct pidx_row members_of(const struct tables *tables, const struct row_sum *sum)
{
	const struct pidx_index *index = tables->index;
	struct pidx_row row = blank_row();

	row.time = sum->key.time;
	row.cpu = (int32_t)(sum->key.cpu - 1);
	row.address = sum->key.address;
	row.file = index_string(index, sum->key.file);
	row.line = sum->key.line;
	row.weight = sum->weight;
	row.other = tables->totals.count ? total_of(tables, sum) : sum->base;
	if (tables->grouping->thread_stands_for.count) {
		const struct index_thread *thread = &index->tables.threads[sum->key.thread];

		row.comm = index_string(index, thread->comm);
		row.pid = thread->pid;
		row.tid = thread->tid;
		row.host = index_part_host(index_part_of(index, ARRAY_THREADS, sum->key.thread));
	}
	if (sum->key.function == ROW_OF_NO_FUNCTION) {
		row.symbol =
			tables->plan->query.view == PIDX_VIEW_CALLEES ? "[self]" : "[no caller]";
	} else if (names_code(tables->plan)) {
		const struct index_function *function = &index->tables.functions[sum->key.function];
		const struct index_binary *binary = &index->tables.binaries[function->binary];

		row.dso = index_string(index, binary->name);
		row.inlined = function->inlined && tables->plan->has_key[PIDX_KEY_SYMBOL];
		row.in_kernel = binary->flags & BINARY_IN_KERNEL;
		row.symbol = index_string(index, function->names[tables->plan->query.demangle]);
		if (tables->plan->has_key[PIDX_KEY_SYMBOL])
			row.aliases = function_aliases(index, function);
	}
	return row;
}

static struct pidx_error *describe(const struct tables *tables, const struct row_sum *sum,
				   struct arena *arena, struct pidx_row *out)
{
	*out = members_of(tables, sum);
	return tables->grouping->tuples
		       ? grouping_values(tables->grouping, sum->key.tuple, arena, &out->values)
		       : NULL;
}

/* Rows of one weight go by that of each event of a group, by their keys, and by their function. */
static struct pidx_error *fill_cells(struct maker *maker, const struct row_sum *sum, size_t place,
				     struct arena *arena)
{
	const struct tables *tables = maker->tables;
	const struct keys *keys = tables->grouping->keys;
	size_t events = tables->group->events.count;
	struct ordered_cell *cells = &maker->ties.cells.at[place * maker->ties.width];
	struct pidx_row row;

	for (size_t event = 0; event < events; event++) {
		const struct event_weight *weight =
			&tables->group->weights
				 .at[(size_t)(sum - tables->sums->at) * events + event];

		*cells++ = ordered_number(~plan_weigh(
			tables->plan, tables->plan->query.children ? weight->total : weight->self));
	}
	TRY(describe(tables, sum, arena, &row));
	keys_order(keys, &row, cells);
	cells[keys->fields.count] = ordered_number(sum->key.function);
	return NULL;
}

/*
 * Puts the first `wanted` in order, and spoils the values of the others. The best so far are held
 * at the front, and once they have been sorted, a row that follows them all is passed over.
 */
static struct pidx_error *break_ties(struct maker *maker, struct keyed *order, size_t count,
				     size_t wanted)
{
	const struct tables *tables = maker->tables;
	struct ties *ties = &maker->ties;
	size_t held = 0, most_held = 2 * wanted + FEWEST_TIES_SORTED;
	SCOPED_ARENA arena = { 0 };

	if (count < 2)
		return NULL;
	ties->width = tables->group->events.count + tables->grouping->keys->fields.count + 1;
	TRY(vec_reserve(&ties->cells, (count < most_held ? count : most_held) * ties->width));
	for (size_t i = 0; i < count; i++) {
		if (held == most_held) {
			TRY(ties_break(ties, order, held));
			for (held = 0; held < wanted; held++)
				TRY(fill_cells(maker, &tables->sums->at[order[held].value], held,
					       &arena));
		}
		TRY(fill_cells(maker, sum_in_order(tables, order, i, count), held, &arena));
		if (i < most_held || ties_compare(ties, held, wanted - 1) < 0)
			order[held++].value = order[i].value;
	}
	return ties_break(ties, order, held);
}

static struct pidx_error *count_lookalikes(struct maker *maker, uint32_t function_number,
					   bool in_dso, uint32_t more, uint32_t *count)
{
	const struct pidx_index *index = maker->tables->index;
	const struct index_function *function = &index->tables.functions[function_number];
	const struct plan *plan = maker->tables->plan;
	struct lookalikes wanted = { .key = { plan->has_key[PIDX_KEY_SYMBOL]
						      ? function->names[plan->query.demangle]
						      : 0,
					      in_dso ? index->tables.binaries[function->binary].name
						     : UINT32_MAX } },
			  *found;

	TRY(dict_get(&maker->lookalikes, &wanted.key, &found));
	*count = found->count += more;
	return NULL;
}

/* Counts the selected functions by name, and by name within a binary; or without that key, the
 * binaries. */
static struct pidx_error *find_lookalikes(struct maker *maker)
{
	const struct tables *tables = maker->tables;
	bool of_neighbours = tables->plan->view->of_neighbours;
	const vec_bool *cut = &tables->grouping->cut_functions;
	SCOPED_VEC(bool) seen = { 0 };
	uint32_t count;

	TRY(vec_append(&seen, cut->at, cut->count));
	TRY(vec_resize(&seen, index_count(tables->index, ARRAY_FUNCTIONS)));
	vec_each(sum, tables->sums)
		if (sum->key.function != ROW_OF_NO_FUNCTION)
			seen.at[sum->key.function] = true;
	/* One neighbour leads to the next, so there a name must fit no other function at all. */
	for (uint32_t i = 0; i < seen.count; i++) {
		if (!seen.at[i] &&
		    !(of_neighbours && tables->index->tables.functions[i].same_as == i))
			continue;
		TRY(count_lookalikes(maker, i, true, 1, &count));
		if (!tables->plan->has_key[PIDX_KEY_DSO])
			TRY(count_lookalikes(maker, i, false, 1, &count));
	}
	return NULL;
}

static struct pidx_error *add_detail(struct maker *maker, uint32_t function_number,
				     struct pidx_row *row)
{
	const struct pidx_index *index = maker->tables->index;
	const struct index_function *function = &index->tables.functions[function_number];
	uint32_t in_dso, anywhere = 0;

	TRY(count_lookalikes(maker, function_number, true, 0, &in_dso));
	if (!maker->tables->plan->has_key[PIDX_KEY_DSO])
		TRY(count_lookalikes(maker, function_number, false, 0, &anywhere));
	row->detail = anywhere > 1 ? row->dso : NULL;
	if (in_dso < 2)
		return NULL;
	if (!maker->tables->plan->has_key[PIDX_KEY_SYMBOL]) {
		row->detail = index_string(index, index->tables.binaries[function->binary].path);
		return NULL;
	}
	SCOPED_TEXT place = { 0 };

	function_place(index, function, &place);
	TRY(text_check(&place));
	return arena_printf(maker->tables->arena, &row->detail, "%s", text_string(&place));
}

static struct sides sides_of(const struct row_sum *sum)
{
	return (struct sides){ sum->weight, sum->base };
}

/* What a row is ordered and cut by. A comparison has kept what is selected. */
static inline uint64_t rank(const struct tables *tables, const struct row_sum *sum)
{
	if (tables->plan->compares)
		return comparison_rank(tables->plan, sides_of(sum),
				       sides_of(&tables->selected.at[sum->key.event]));
	return plan_weigh(tables->plan, tables->totals.count ? total_of(tables, sum) : sum->weight);
}

static void note_growth(const struct plan *plan, struct pidx_table *table, struct sides row)
{
	double growth =
		comparison_growth(plan, row, (struct sides){ table->selected, table->before });

	table->worst_growth = growth > table->worst_growth ? growth : table->worst_growth;
}

static struct pidx_error *show_row(struct tables *tables, const struct pidx_table *table,
				   struct pidx_row *row, uint32_t function)
{
	struct shown_row shown = { .row = row,
				   .base = plan_weigh(tables->plan, table->base),
				   .function = function };

	if (!plan_marks_rows(tables->plan) && !plan_arranges(tables->plan) &&
	    !tables->plan->query.exact_names)
		return NULL;
	if (tables->plan->view->has_trees) {
		TRY(arena_new(tables->arena, &shown.root, 1));
		shown.root->total = row->weight;
		if (tables->plan->compares)
			shown.root->total = (struct pidx_weight){
				.before = plan_weigh(tables->plan, row->other),
				.after = plan_weigh(tables->plan, row->weight)
			};
		row->tree = tables->plan->graph.hidden ? NULL : shown.root;
	}
	return vec_push(&tables->shown, shown);
}

static void total_and_cut(const struct tables *tables, const struct cutoff *cutoff,
			  struct pidx_table *table, struct keyed *order, size_t count)
{
	const struct plan *plan = tables->plan;

	table->selected = cutoff->cut_weight;
	for (size_t i = 0; i < count; i++) {
		const struct row_sum *sum = sum_in_order(tables, order, i, count);

		weight_add(&table->selected, sum->weight);
		order[i].key = rank(tables, sum);
	}
	if (tables->selected.count) {
		const struct row_sum *all =
			&tables->selected.at[tables->sums->at[order->value].key.event];

		table->selected = all->weight;
		table->before = all->base;
	}
	for (size_t i = 0; plan->compares && i < count; i++)
		note_growth(plan, table, sides_of(&tables->sums->at[order[i].value]));
	struct sides all = { table->selected, table->before };

	if (plan->compares)
		note_growth(plan, table, all);
	table->base = plan->query.absolute ? table->whole : table->selected;

	double least = plan->query.percent_limit *
		       (double)(plan->compares ? comparison_whole(plan, all)
					       : plan_weigh(plan, table->base));
	table->row_count = COUNT_BEFORE(order, count, item, 100 * (double)item->key >= least);
	if (plan->query.limit && plan->query.limit < table->row_count)
		table->row_count = plan->query.limit;
	table->rows_cut = cutoff->cut_count + count - table->row_count;
}

static struct pidx_error *fill_table(struct maker *maker, struct pidx_table *table,
				     struct keyed *order, size_t count)
{
	struct tables *tables = maker->tables;
	bool by_time = tables->grouping->keys->fields.count &&
		       tables->grouping->keys->fields.at->type == PIDX_TYPE_TIME &&
		       tables->grouping->time_quantum;
	struct pidx_row *rows;

	total_and_cut(tables, &maker->cutoffs.at[order->key], table, order, count);
	for (size_t first = 0, end; first < table->row_count; first = end) {
		for (end = first + 1; end < count && order[end].key == order[first].key;)
			end++;
		TRY(break_ties(maker, order + first, end - first, table->row_count - first));
	}
	/* As in perf, rows that go by time first come in its order. */
	for (size_t i = 0; by_time && i < table->row_count; i++)
		order[i].key = tables->sums->at[order[i].value].key.time;
	SCOPED(vec_deinit) vec_keyed shown = { 0 };
	TRY(vec_append(&shown, order, table->row_count));
	if (by_time)
		TRY(sort_keyed(&shown, &maker->spare));

	TRY(arena_new(maker->tables->arena, &rows, shown.count));
	table->rows = rows;
	for (size_t i = 0; i < shown.count; i++) {
		struct row_sum *sum = sum_in_order(tables, shown.at, i, shown.count);

		TRY(describe(tables, sum, maker->tables->arena, &rows[i]));
		if (tables->grouping->by_line)
			TRY(file_names_line(tables->grouping->selection->scope.file_names,
					    sum->key.file, sum->key.line, &rows[i].srcline));
		rows[i].within_noise =
			tables->plan->compares &&
			comparison_is_noise(tables->plan, sides_of(sum),
					    (struct sides){ table->selected, table->before });
		if (names_code(tables->plan) && sum->key.function != ROW_OF_NO_FUNCTION)
			TRY(add_detail(maker, sum->key.function, &rows[i]));
		TRY(show_row(tables, table, &rows[i], sum->key.function));
		sum->shown = (uint32_t)tables->shown.count;
	}
	return NULL;
}

struct pidx_error *tables_keep_selected(struct tables *tables)
{
	TRY(vec_resize(&tables->selected, index_count(tables->index, ARRAY_EVENTS)));
	vec_each(sum, tables->sums) {
		weight_add(&tables->selected.at[sum->key.event].weight, sum->weight);
		weight_add(&tables->selected.at[sum->key.event].base, sum->base);
	}
	return NULL;
}

/* By event, which is left as the key, and then by rank. Most that will be cut are left out. */
static struct pidx_error *order_sums(struct maker *maker)
{
	const struct tables *tables = maker->tables;
	/* Otherwise the shares are not of these sums, and a comparison looks at every row. */
	bool cuts = plan_cuts_rows(tables->plan) && !tables->selected.count, admitted = true;

	TRY(vec_resize(&maker->cutoffs, index_count(tables->index, ARRAY_EVENTS)));
	cutoffs_add(&maker->cutoffs, &tables->grouping->cut);
	for (size_t i = 0; i < tables->sums->count; i++) {
		struct row_sum *sum = &tables->sums->at[i];
		uint64_t its_rank = rank(tables, sum);

		sum->shown = 0;
		if (cuts)
			TRY(cutoff_offer(&maker->cutoffs.at[sum->key.event], tables->plan, its_rank,
					 sum->weight, &admitted));
		if (admitted)
			TRY(vec_push(&maker->order, (struct keyed){ ~its_rank, i }));
	}
	TRY(sort_keyed(&maker->order, &maker->spare));
	vec_each(item, &maker->order)
		item->key = tables->sums->at[item->value].key.event;
	return sort_keyed(&maker->order, &maker->spare);
}

struct pidx_error *tables_make(struct tables *tables)
{
	SCOPED(maker_deinit)
	struct maker maker = { .tables = tables };
	const struct pidx_index *index = tables->index;
	size_t first = 0;

	if (tables->plan->compares && !tables->selected.count)
		TRY(tables_keep_selected(tables));
	TRY(order_sums(&maker));
	if (names_code(tables->plan))
		TRY(find_lookalikes(&maker));

	for (uint32_t event = 0; event < index_count(index, ARRAY_EVENTS); event++) {
		struct pidx_table table =
			blank_table(tables->grouping->selection, event, tables->wholes[event]);
		size_t end = first;

		while (end < maker.order.count && maker.order.at[end].key == event)
			end++;
		if (end > first)
			TRY(fill_table(&maker, &table, maker.order.at + first, end - first));
		else if (!tables->grouping->selection->events.at[event] ||
			 tables->group->events.count || index->tables.events[event].is_dummy)
			continue;
		TRY(vec_push(&tables->list, table));
		TRY(vec_push(&tables->events, event));
		first = end;
	}
	return NULL;
}

struct pidx_error *tables_make_single(struct tables *tables, bool *events, struct text *notes)
{
	const struct pidx_index *index = tables->index;
	struct arena *arena = tables->arena;
	size_t chosen = SIZE_MAX;
	uint64_t reach = 0; /* no sum of the view is above it */
	bool others = false;
	struct pidx_row *row;

	/* In a comparison, one that both sides have. */
	for (int is_fussy = tables->plan->compares; chosen == SIZE_MAX && is_fussy >= 0; is_fussy--)
		vec_each(sum, tables->sums)
			if (sum->key.event < chosen &&
			    (!is_fussy || (sum->weight.samples && sum->base.samples)))
				chosen = sum->key.event;
	if (chosen == SIZE_MAX)
		return NULL;
	struct pidx_table table =
		blank_table(tables->grouping->selection, chosen, tables->wholes[chosen]);

	vec_each(sum, tables->sums) {
		sum->shown = events[sum->key.event] = events_are_one(index, chosen, sum->key.event);
		others |= !sum->shown;
		if (!sum->shown)
			continue;
		if (!tables->plan->query.weight &&
		    (__builtin_add_overflow(reach, tables->wholes[sum->key.event].period, &reach) ||
		     __builtin_add_overflow(reach, sum->base.period, &reach)))
			return error_new(
				"the periods of %s on all PMUs add up to more than 64 bits hold; choose one with --event",
				table.event);
		weight_add(&table.selected, sum->weight);
		weight_add(&table.before, sum->base);
		if (sum->key.event != chosen)
			weight_add(&table.whole, tables->wholes[sum->key.event]);
	}
	if (others)
		TRY(notes_add(notes, "showing the event %s; choose another with --event",
			      table.event));
	TRY(arena_new(arena, &row, 1));
	row->weight = table.base = table.selected;
	row->other = table.before;
	table.rows = row;
	table.row_count = 1;
	TRY(show_row(tables, &table, row, 0));
	return vec_push(&tables->list, table);
}
