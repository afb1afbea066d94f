/* The formats csv and tsv, with their samples and folded stacks. */
#include "output/csv/csv_cells.h"
#include "output/csv/csv_table.h"
#include "output/flame/flame_writers.h"
#include "output/flame/folded.h"
#include "output/samples/record_lines.h"

static void put_record_value(struct writer *own, const struct record_column *column, bool is_first,
			     struct pidx_value value)
{
	(void)is_first;
	csv_typed(own, column->type, value);
}

static const char *begin_number(struct writer *own, const struct record_column *column,
				bool is_first)
{
	(void)is_first;
	text_puts(&own->sink.text, column->type == PIDX_TYPE_ADDRESS ? "0x" : "");
	return own->format->delimiter == ',' ? "," : "\t";
}

static void put_record_stack(struct writer *own, const struct record_column *column, bool is_first,
			     struct pidx_stack stack)
{
	(void)column;
	(void)is_first;
	own->cell.size = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		struct bytes name = record_frame(own, stack.labels[i]);

		if (i)
			text_putc(&own->cell, ';');
		text_append(&own->cell, name.data, name.size);
	}
	csv_escaped(own, bytes_in_text(&own->cell));
}

static struct pidx_error *write_samples(struct writer *writer)
{
	static const struct record_syntax syntax = { NULL, put_record_value, begin_number,
						     put_record_stack, csv_end_line };
	SCOPED(records_deinit) struct records records = { 0 };

	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_FOLDED));
	TRY(records_init(&records, writer, ESCAPE_TERMINAL));
	if (!writer->style->quiet) {
		vec_each(column, &records.columns)
			csv_escaped(writer, bytes_of(column->name));
		csv_end_line(writer);
	}
	return record_lines_write(writer, &records, &syntax);
}

static void put_folded_line(struct writer *writer, const struct folded_line *line)
{
	csv_escaped(writer, line->stack);
	if (writer->report->compares)
		csv_number(writer, line->base);
	csv_number(writer, line->weight);
	csv_end_line(writer);
}

static struct pidx_error *write_folded(struct writer *writer)
{
	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_FOLDED));
	if (!writer->style->quiet) {
		csv_string(writer, "stack");
		if (writer->report->compares)
			csv_string(writer, "base");
		csv_string(writer, "weight");
		csv_end_line(writer);
	}
	return folded_walk(writer, ";", put_folded_line);
}

#define DELIMITED(its_delimiter)                                                                   \
	{                                                                                          \
		.write = { [SHAPE_TABLES] = write_csv_tables,                                      \
			   [SHAPE_SAMPLES] = write_samples,                                        \
			   [SHAPE_FOLDED] = write_folded,                                          \
			   [SHAPE_FLAMEGRAPH] = write_flame_svg },                                 \
		.list_fields = records_list_fields, .delimiter = (its_delimiter)                   \
	}

const struct format format_csv = DELIMITED(','), format_tsv = DELIMITED('\t');
