/* The formats csv and tsv, with their samples and folded stacks. */
#include "output/csv/csv_cells.h"
#include "output/csv/csv_table.h"
#include "output/flame/flame_writers.h"
#include "output/flame/folded.h"
#include "output/samples/records.h"

struct lister {
	struct records records;
	struct {
		_Alignas(64) struct text text;
	} stacks[PARALLEL_MAX];
};

static void lister_deinit(struct lister *lister)
{
	records_deinit(&lister->records);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		text_deinit(&lister->stacks[i].text);
}

static struct pidx_error *put_sample(void *context, struct writer *own, struct listed_sample listed)
{
	struct lister *lister = context;
	struct record *record = records_start(&lister->records, own->report, listed);
	struct text *stack = &lister->stacks[listed.worker].text;

	vec_each(column, &lister->records.columns) {
		if (column->part != PART_STACK) {
			csv_typed(own, column->type, record_value(record, column));
			continue;
		}
		stack->size = 0;
		for (size_t i = 0; i < listed.sample->depth; i++) {
			struct bytes name = record_frame(own, record, i);

			if (i)
				text_putc(stack, ';');
			text_append(stack, name.data, name.size);
		}
		csv_escaped(own, bytes_in_text(stack));
	}
	csv_end_line(own);
	return stack->failed ? error_no_memory() : NULL;
}

static struct pidx_error *write_samples(struct writer *writer)
{
	SCOPED(lister_deinit) struct lister lister = { 0 };

	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_FOLDED));
	TRY(records_init(&lister.records, writer, ESCAPE_TERMINAL));
	if (!writer->style->quiet) {
		vec_each(column, &lister.records.columns)
			csv_escaped(writer, bytes_of(column->name));
		csv_end_line(writer);
	}
	return samples_list(writer, put_sample, &lister);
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
