/* What is asked of a report once it is made. */
#include "query/report.h"

static inline struct cell cell_at(const struct pidx_report *public, const struct pidx_table *table,
				  size_t row)
{
	const struct report *report = (const struct report *)public;
	size_t place = report->first_rows.at[table - public->tables] + row;

	return (struct cell){ .report = public,
			      .table = table,
			      .row = &table->rows[row],
			      .number = report->row_numbers.count ? report->row_numbers.at[place]
								  : place,
			      .tallies = &report->tallies,
			      .group = &report->group };
}

struct pidx_value pidx_table_cell(const struct pidx_report *report, const struct pidx_table *table,
				  size_t row, size_t column)
{
	struct cell cell = cell_at(report, table, row);

	return schema_cell(&((const struct report *)report)->schema, column, &cell);
}

size_t pidx_table_column(const struct pidx_report *report, const struct pidx_table *table,
			 size_t column, size_t first, size_t most, struct pidx_value *out)
{
	size_t left = first < table->row_count ? table->row_count - first : 0,
	       count = most < left ? most : left;

	for (size_t i = 0; i < count; i++) {
		struct cell cell = cell_at(report, table, first + i);

		out[i] = schema_cell(&((const struct report *)report)->schema, column, &cell);
	}
	return count;
}

const char *pidx_report_file_name(const struct pidx_report *report, const char *path)
{
	return file_names_find(&((const struct report *)report)->selection.file_names, path);
}

struct pidx_label pidx_report_label(const struct pidx_report *report, uint32_t label)
{
	return legend_describe(&((const struct report *)report)->legend, label);
}

struct pidx_error *pidx_report_next_sample(struct pidx_report *report,
					   const struct pidx_sample **out)
{
	return samples_next(((struct report *)report)->stream, out);
}
