/* A line for each row, or for each branch, bucket, source line or instruction of it. */
#include "output/csv/csv_table.h"

#include "base/column_name.h"
#include "output/choice.h"
#include "output/csv/csv_cells.h"

#include <inttypes.h>

struct liner {
	struct writer *writer;
	column_choice columns; /* only the keys, where a row has many lines */
	bool has_detail, has_branches;
	const struct pidx_table *table;
	const struct pidx_row *row;
};

/* What the lines of a view are. */
struct line_kind {
	const char *headings[5]; /* after the keys */
	bool are_weighed;	 /* then samples, period and percent follow */
	void (*put)(const struct liner *liner);
	bool have_totals; /* then the same three follow for those */
};

static const char *const branch_headings[] = { "runs", "taken", "mispredicted" };

static void liner_deinit(struct liner *liner)
{
	vec_deinit(&liner->columns);
}

static void put_weight(struct writer *writer, struct pidx_weight weight, uint64_t base)
{
	csv_number(writer, weight.samples);
	csv_number(writer, weight.period);
	csv_typed(
		writer, PIDX_TYPE_PERCENT,
		(struct pidx_value){ .number = pidx_weigh(writer->report, weight), .base = base });
}

static void begin_line(const struct liner *liner)
{
	const struct pidx_report *report = liner->writer->report;

	if (!report->describes_index)
		csv_string(liner->writer, liner->table->event);
	vec_each(number, &liner->columns) {
		const struct pidx_column *column = &report->columns[*number];
		struct pidx_value value = pidx_table_cell(
			report, liner->table, (size_t)(liner->row - liner->table->rows), *number);

		if (column->type == PIDX_TYPE_STRING && !value.missing)
			value.string = cell_string(column, liner->row, value);
		csv_typed(liner->writer, column->type, value);
	}
}

static void end_line(const struct liner *liner)
{
	if (liner->has_detail)
		csv_string(liner->writer, liner->row->detail ? liner->row->detail : "");
	csv_end_line(liner->writer);
}

static void put_row(const struct liner *liner)
{
	begin_line(liner);
	end_line(liner);
}

static void put_branches(const struct liner *liner)
{
	struct writer *writer = liner->writer;
	SCOPED_TEXT frames = { 0 };

	for (const struct pidx_branch *branch = liner->row->tree, *next; branch; branch = next) {
		for (uint32_t i = 0; i < branch->length; i++) {
			text_puts(&frames, frames.size ? ";" : "");
			names_put(&writer->names, branch->labels[i], &frames);
		}
		begin_line(liner);
		csv_escaped(writer, bytes_in_text(&frames));
		put_weight(writer, branch->total,
			   branch->parent ? branch_base(writer->report, liner->table, branch)
					  : pidx_weigh(writer->report, liner->table->base));
		end_line(liner);
		next = pidx_branch_next(branch);
		for (; next && branch && branch != next->parent; branch = branch->parent)
			for (uint32_t i = 0; i < branch->length; i++)
				while (frames.size && frames.bytes[--frames.size] != ';')
					continue;
	}
	writer->sink.text.failed |= frames.failed;
}

static void put_buckets(const struct liner *liner)
{
	const struct pidx_report *report = liner->writer->report;

	for (size_t i = 0; i < report->bucket_count; i++) {
		begin_line(liner);
		csv_number(liner->writer, report->first_bucket_ns + i * report->bucket_ns);
		csv_number(liner->writer, liner->row->series[i]);
		end_line(liner);
	}
}

static void put_listed(const struct liner *liner, const struct pidx_listing *listing,
		       const struct pidx_listed *item, bool is_instruction)
{
	struct writer *writer = liner->writer;

	begin_line(liner);
	csv_string(writer, item->file);
	csv_number(writer, item->line);
	if (is_instruction)
		text_printf(&writer->sink.text, "0x%" PRIx64, item->address);
	text_putc(&writer->sink.text, writer->format->delimiter);
	csv_string(writer, item->text ? item->text : "");
	put_weight(writer, item->weight, pidx_weigh(writer->report, liner->row->weight));
	put_weight(writer, item->total, pidx_weigh(writer->report, listing->total));
	if (is_instruction && listing->has_branches) {
		csv_number(writer, item->runs);
		csv_number(writer, item->taken);
		csv_number(writer, item->mispredicted);
	} else if (liner->has_branches) {
		for (size_t i = 0; i < COUNT_OF(branch_headings); i++)
			csv_string(writer, "");
	}
	end_line(liner);
}

static void put_listing(const struct liner *liner)
{
	const struct pidx_listing *listing =
		&liner->table->listings[liner->row - liner->table->rows];

	for (size_t i = 0; i < listing->line_count; i++)
		put_listed(liner, listing, &listing->lines[i], false);
	for (size_t i = 0; i < listing->instruction_count; i++)
		put_listed(liner, listing, &listing->instructions[i], true);
}

static struct line_kind lines_of(enum pidx_view view)
{
	switch (view) {
	case PIDX_VIEW_CALLGRAPH:
	case PIDX_VIEW_TREE:
		return (struct line_kind){ { "frames" }, true, .put = put_branches };
	case PIDX_VIEW_TIMELINE:
		return (struct line_kind){ { "start_ns", "weight" }, false, .put = put_buckets };
	case PIDX_VIEW_ANNOTATE:
		return (struct line_kind){
			{ "file", "line", "address", "text" }, true, put_listing, true
		};
	default:
		return (struct line_kind){ .put = put_row };
	}
}

static struct pidx_error *choose_columns(struct liner *liner, bool only_keys)
{
	const struct pidx_column *columns = liner->writer->report->columns;
	size_t kept = 0;

	TRY(choice_make(liner->writer, NULL, 0, &liner->columns));
	vec_each(number, &liner->columns) {
		liner->has_detail |= columns[*number].subject == PIDX_SUBJECT_FUNCTION;
		if (!only_keys || columns[*number].role == PIDX_ROLE_KEY)
			liner->columns.at[kept++] = *number;
	}
	liner->columns.count = kept;
	return NULL;
}

static void put_heading(const struct liner *liner, const struct line_kind *lines)
{
	struct writer *writer = liner->writer;
	SCOPED_TEXT name = { 0 };

	if (!writer->report->describes_index)
		csv_string(writer, "event");
	vec_each(number, &liner->columns)
		csv_string(writer, column_flat_name(&writer->report->columns[*number], &name));
	for (const char *const *heading = lines->headings; *heading; heading++)
		csv_string(writer, *heading);
	if (lines->are_weighed) {
		csv_string(writer, "samples");
		csv_string(writer, period_name(writer->report));
		csv_string(writer, "percent");
	}
	if (lines->have_totals) {
		csv_string(writer, "total_samples");
		csv_string(writer, total_period_name(writer->report));
		csv_string(writer, "total_percent");
	}
	for (size_t i = 0; liner->has_branches && i < COUNT_OF(branch_headings); i++)
		csv_string(writer, branch_headings[i]);
	if (liner->has_detail)
		csv_string(writer, "detail");
	writer->sink.text.failed |= name.failed;
	csv_end_line(writer);
}

static bool lists_branches(const struct pidx_report *report)
{
	for (const struct pidx_table *table = report->tables;
	     table < report->tables + report->table_count; table++)
		for (size_t i = 0; table->listings && i < table->row_count; i++)
			if (table->listings[i].has_branches)
				return true;
	return false;
}

struct pidx_error *write_csv_tables(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	struct line_kind lines = lines_of(report->view);
	SCOPED(liner_deinit)
	struct liner liner = { .writer = writer, .has_branches = lists_branches(report) };

	TRY(names_init(&writer->names, report, NAME_IN_TREE, ESCAPE_FOLDED));
	TRY(choose_columns(&liner, lines.headings[0]));
	if (!writer->style->quiet)
		put_heading(&liner, &lines);
	for (size_t t = 0; t < report->table_count; t++) {
		liner.table = &report->tables[t];
		for (size_t i = 0; i < liner.table->row_count && sink_drain(&writer->sink); i++) {
			liner.row = &liner.table->rows[i];
			lines.put(&liner);
		}
	}
	return NULL;
}
