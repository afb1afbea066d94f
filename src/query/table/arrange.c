#include "query/table/arrange.h"

#include "base/column_name.h"

#include <inttypes.h>

struct place {
	size_t row;
	struct pidx_value value; /* that it is ordered by */
};

struct arranger {
	const struct tables *tables;
	const struct pidx_report *report;
	const vec_bool *matches;
	const struct pidx_column *column; /* NULL keeps the order */
	bool is_reversed;
	VEC(struct place) places;
	struct text room;
};

static void arranger_deinit(struct arranger *arranger)
{
	vec_deinit(&arranger->places);
	text_deinit(&arranger->room);
}

static struct pidx_error *find_column(struct arranger *arranger, const char *name)
{
	const struct pidx_report *report = arranger->report;
	SCOPED_TEXT all = { 0 };

	arranger->is_reversed = *name == '-';
	name += arranger->is_reversed;
	for (size_t i = 0; i < report->column_count; i++) {
		arranger->column = &report->columns[i];
		if (strcmp(name, column_flat_name(arranger->column, &arranger->room)) == 0)
			return NULL;
		text_printf(&all, "%s%s", i ? ", " : "", text_string(&arranger->room));
	}
	return error_usage("--order-by: this table has no column '%s', only %s", name,
			   text_string(&all));
}

static const char *key_text(enum pidx_type type, struct pidx_value value, struct text *room)
{
	if (value.missing || type == PIDX_TYPE_STRING)
		return value.missing ? "-" : value.string;
	if (type == PIDX_TYPE_SIGNED)
		return text_set(room, "%" PRId64, value.integer);
	return text_set(room, type == PIDX_TYPE_ADDRESS ? "0x%016" PRIx64 : "%" PRIu64,
			value.number);
}

static bool is_found(struct arranger *arranger, const struct pidx_table *table, size_t row,
		     uint32_t function)
{
	const struct pidx_report *report = arranger->report;
	const struct plan *plan = arranger->tables->plan;
	const char *text = plan->query.search;

	if (!text || arranger->matches->count)
		return !text || arranger->matches->at[function];
	for (size_t i = 0; i < report->column_count && report->columns[i].role == PIDX_ROLE_KEY;
	     i++)
		if (strstr(key_text(report->columns[i].type, pidx_table_cell(report, table, row, i),
				    &arranger->room),
			   text))
			return true;
	return plan_names_threads(plan) && strstr(table->rows[row].comm, text);
}

/* Names rise, and numbers fall. */
static int compare_values(enum pidx_type type, struct pidx_value a, struct pidx_value b)
{
	switch (type) {
	case PIDX_TYPE_STRING:
		return strcmp(a.string, b.string);
	case PIDX_TYPE_SIGNED:
		return COMPARE(b.integer, a.integer);
	case PIDX_TYPE_REAL:
	case PIDX_TYPE_POINTS:
		return COMPARE(b.real, a.real);
	case PIDX_TYPE_CHANGE:
		return COMPARE((double)b.number - (double)b.base,
			       (double)a.number - (double)a.base);
	default:
		return COMPARE(b.number, a.number);
	}
}

/* What is missing comes last either way, and ties keep their order. */
static int compare_places(const void *first, const void *second, void *context)
{
	const struct arranger *arranger = context;
	const struct place *a = first, *b = second;
	int order = COMPARE(a->value.missing, b->value.missing);

	if (!a->value.missing && !b->value.missing)
		order = arranger->is_reversed
				? compare_values(arranger->column->type, b->value, a->value)
				: compare_values(arranger->column->type, a->value, b->value);
	return order ? order : COMPARE(a->row, b->row);
}

/* Its first row has the number `first`. */
static struct pidx_error *order_rows(struct arranger *arranger, const struct pidx_table *table,
				     size_t first)
{
	const struct pidx_report *report = arranger->report;

	arranger->places.count = 0;
	for (size_t row = 0; row < table->row_count; row++) {
		struct place place = { .row = row };

		if (!is_found(arranger, table, row,
			      arranger->tables->shown.at[first + row].function))
			continue;
		if (arranger->column)
			place.value = pidx_table_cell(report, table, row,
						      (size_t)(arranger->column - report->columns));
		TRY(vec_push(&arranger->places, place));
	}
	if (arranger->column && arranger->places.count)
		qsort_r(arranger->places.at, arranger->places.count, sizeof(struct place),
			compare_places, arranger);
	return text_check(&arranger->room);
}

struct pidx_error *tables_arrange(struct tables *tables, const struct pidx_report *report,
				  const vec_bool *matches, size_t limit, vec_size *numbers)
{
	SCOPED(arranger_deinit)
	struct arranger arranger = { .tables = tables, .report = report, .matches = matches };
	size_t first = 0;

	if (tables->plan->query.order_by)
		TRY(find_column(&arranger, tables->plan->query.order_by));
	TRY(vec_resize(numbers, tables->shown.count));
	for (size_t i = 0; i < numbers->count; i++)
		numbers->at[i] = i;
	vec_each(table, &tables->list) {
		struct pidx_row *rows;

		TRY(order_rows(&arranger, table, first));
		size_t found = arranger.places.count,
		       count = limit && limit < found ? limit : found;

		TRY(arena_new(tables->arena, &rows, count));
		for (size_t i = 0; i < count; i++) {
			rows[i] = table->rows[arranger.places.at[i].row];
			numbers->at[first + i] = first + arranger.places.at[i].row;
		}
		first += table->row_count;
		table->rows = rows;
		table->row_count = count;
		table->rows_cut =
			found - count + (tables->plan->query.search ? 0 : table->rows_cut);
	}
	return NULL;
}
