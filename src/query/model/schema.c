/* The columns of a report's tables, and their cells. */
#include "query/model/schema.h"

#include "query/report.h"

static const struct {
	const char *title;
	enum pidx_type type;
} keys[PIDX_KEYS] = {
	[PIDX_KEY_COMM] = { "Command", PIDX_TYPE_STRING },
	[PIDX_KEY_PID] = { "Pid", PIDX_TYPE_SIGNED },
	[PIDX_KEY_TID] = { "Tid", PIDX_TYPE_SIGNED },
	[PIDX_KEY_CPU] = { "CPU", PIDX_TYPE_SIGNED },
	[PIDX_KEY_DSO] = { "Shared Object", PIDX_TYPE_STRING },
	[PIDX_KEY_SYMBOL] = { "Symbol", PIDX_TYPE_STRING },
	[PIDX_KEY_ADDR] = { "Address", PIDX_TYPE_ADDRESS },
	[PIDX_KEY_SRCLINE] = { "Source:Line", PIDX_TYPE_STRING },
	[PIDX_KEY_SRCFILE] = { "Source File", PIDX_TYPE_STRING },
	[PIDX_KEY_TIME] = { "Time", PIDX_TYPE_TIME },
	[PIDX_KEY_HOST] = { "Host", PIDX_TYPE_STRING },
};

static const struct pidx_column measures[] = {
	{ "samples", NULL, "Samples", .type = PIDX_TYPE_UNSIGNED },
	{ "period", NULL, "Period", .type = PIDX_TYPE_UNSIGNED },
	{ "percent", NULL, "Overhead", .type = PIDX_TYPE_PERCENT },
	{ "total_samples", NULL, "Total samples", .type = PIDX_TYPE_UNSIGNED },
	{ "total_period", NULL, "Total period", .type = PIDX_TYPE_UNSIGNED },
	{ "total_percent", NULL, "Children", .type = PIDX_TYPE_PERCENT },
	{ "base_samples", NULL, "Base", .type = PIDX_TYPE_UNSIGNED },
	{ "base_period", NULL, "Base", .type = PIDX_TYPE_UNSIGNED },
	{ "base_percent", NULL, "Share", .type = PIDX_TYPE_PERCENT, .dispensable = true },
	{ "change", NULL, "Change", .type = PIDX_TYPE_CHANGE, .subject = PIDX_SUBJECT_CHANGE },
	{ "within_noise", NULL, "Noise", .type = PIDX_TYPE_BOOLEAN },
};

static struct pidx_error *spell_lines(struct report *report)
{
	struct pidx_value *value;

	vec_each(table, &report->tables) {
		for (struct pidx_row *row = (struct pidx_row *)table->rows;
		     row && row < table->rows + table->row_count; row++) {
			TRY(arena_new(&report->memory[0].arena, &value, 1));
			TRY(arena_printf(&report->memory[0].arena, &value->string, "%s:%u",
					 *row->file ? report_file_name(&report->public, row->file)
						    : "??",
					 row->line));
			row->values = value;
		}
	}
	return NULL;
}

struct pidx_error *schema_make(struct report *report)
{
	const struct plan *plan = &report->plan;
	size_t count = 0, shown = 0, first = plan->key_count, *text;
	size_t weight = first + !plan->query.weigh_samples;
	struct pidx_column *columns;

	if (plan->query.view == PIDX_VIEW_SAMPLES || plan->query.view == PIDX_VIEW_EXPORT)
		return NULL;
	TRY(arena_new(&report->memory[0].arena, &columns, first + COUNT_OF(measures)));
	TRY(arena_new(&report->memory[0].arena, &text, first + COUNT_OF(measures)));
	for (const enum pidx_key *key = plan->keys; key < plan->keys + first; key++)
		columns[count++] = (struct pidx_column){
			pidx_key_name(*key), NULL, keys[*key].title, keys[*key].type,
			.subject = *key == PIDX_KEY_SYMBOL ? PIDX_SUBJECT_FUNCTION
				   : *key == PIDX_KEY_DSO && !plan->has_key[PIDX_KEY_SYMBOL]
					   ? PIDX_SUBJECT_BINARY
					   : PIDX_SUBJECT_NONE
		};
	for (size_t i = 0; i < COUNT_OF(measures); i++) {
		if (i >= 6 ? !plan->compares : i >= 3 && (plan->compares || !plan->query.children))
			continue;
		columns[count] = measures[i];
		columns[count++].role = PIDX_ROLE_MEASURE;
	}
	if (plan->compares) {
		columns[weight].title = plan->query.children ? "Total now" : "Now";
		columns[weight + 3].title = plan->query.children ? "Base total" : "Base";
		columns[weight].subject = columns[weight + 3].subject = PIDX_SUBJECT_WEIGHT;
		columns[first + 2].title = "Share";
		columns[first + 2].dispensable = true;
		memcpy(text, (size_t[]){ first + 6, weight + 3, first + 5, weight, first + 2 },
		       (shown = 5) * sizeof(*text));
	} else {
		if (plan->query.children) {
			text[shown++] = first + 5;
			columns[first + 2].title = "Self";
		}
		text[shown++] = first + 2;
		if (plan->query.view != PIDX_VIEW_TIMELINE)
			text[shown++] = first;
	}
	for (size_t i = 0; i < first; i++)
		text[shown++] = i;
	report->public.columns = columns;
	report->public.column_count = count;
	report->public.text_columns = text;
	report->public.text_column_count = shown;
	return plan->has_key[PIDX_KEY_SRCLINE] ? spell_lines(report) : NULL;
}

static struct pidx_value key_cell(const struct pidx_report *report, const struct pidx_row *row,
				  enum pidx_key key)
{
	switch (key) {
	case PIDX_KEY_COMM:
		return (struct pidx_value){ .string = row->comm };
	case PIDX_KEY_PID:
		return (struct pidx_value){ .integer = row->pid };
	case PIDX_KEY_TID:
		return (struct pidx_value){ .integer = row->tid };
	case PIDX_KEY_CPU:
		return (struct pidx_value){ .integer = row->cpu };
	case PIDX_KEY_DSO:
		return (struct pidx_value){ .string = row->dso };
	case PIDX_KEY_SYMBOL:
		return (struct pidx_value){ .string = row->symbol };
	case PIDX_KEY_ADDR:
		return (struct pidx_value){ .number = row->address };
	case PIDX_KEY_SRCLINE:
		return *row->values;
	case PIDX_KEY_SRCFILE:
		return (struct pidx_value){ .string = *row->file
							      ? report_file_name(report, row->file)
							      : "??" };
	case PIDX_KEY_TIME:
		return row->time < PIDX_NO_TIME ? (struct pidx_value){ .number = row->time }
						: (struct pidx_value){ .missing = true };
	default:
		return (struct pidx_value){ .string = row->host };
	}
}

struct pidx_value pidx_table_cell(const struct pidx_report *report, const struct pidx_table *table,
				  size_t number, size_t column)
{
	const struct pidx_row *row = &table->rows[number];

	if (column < report->key_count)
		return key_cell(report, row, report->keys[column]);
	column -= report->key_count;
	struct pidx_weight weight = column < 3 ? row->weight : row->other,
			   base = column >= 3 && report->compares ? table->before : table->base;

	if (column == 6)
		return (struct pidx_value){ .number = pidx_weigh(report, row->weight),
					    .base = pidx_weigh(report, row->other) };
	if (column == 7)
		return (struct pidx_value){ .number = row->within_noise };
	if (column % 3 == 2)
		return (struct pidx_value){ .number = pidx_weigh(report, weight),
					    .base = pidx_weigh(report, base) };
	return (struct pidx_value){ .number = column % 3 ? weight.period : weight.samples };
}

size_t pidx_table_column(const struct pidx_report *report, const struct pidx_table *table,
			 size_t column, size_t first, size_t most, struct pidx_value *out)
{
	size_t count = 0;

	for (; count < most && first + count < table->row_count; count++)
		out[count] = pidx_table_cell(report, table, first + count, column);
	return count;
}
