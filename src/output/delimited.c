/* Tables as CSV or TSV: a line for each row, or for each branch, bucket, source line or instruction
 * of it. */
#include "output/formats.h"

#include <inttypes.h>

static void put_count(struct writer *writer, uint64_t number)
{
	put_number(&writer->sink.text, number, 0);
	text_putc(&writer->sink.text, delimiter(writer));
}

static void put_weight(struct writer *writer, struct pidx_weight weight, uint64_t base)
{
	put_count(writer, weight.samples);
	put_count(writer, weight.period);
	put_percent(&writer->sink.text, pidx_weigh(writer->report, weight), base, 0);
	text_putc(&writer->sink.text, delimiter(writer));
}

static void end_line(struct writer *writer)
{
	if (!writer->sink.text.failed)
		writer->sink.text.bytes[writer->sink.text.size - 1] = '\n';
	sink_drain(&writer->sink);
}

static void end_line_of(struct writer *writer, const struct pidx_row *row)
{
	if (has_key(writer->report, PIDX_KEY_SYMBOL))
		put_raw_field(writer, row->detail ? row->detail : "");
	end_line(writer);
}

static void put_keys(struct writer *writer, const struct pidx_table *table,
		     const struct pidx_row *row)
{
	struct text *cell = &writer->names.raw;

	put_raw_field(writer, table->event);
	for (size_t column = 0; column < writer->report->key_count; column++) {
		cell->size = 0;
		if (row_cell(writer, row, writer->report->keys[column], cell))
			text_printf(&writer->sink.text, "%s%c", text_string(cell),
				    delimiter(writer));
		else
			put_raw_field(writer, text_string(cell));
	}
}

static bool lists_branches(const struct pidx_report *report)
{
	return report->view == PIDX_VIEW_CALLGRAPH || report->view == PIDX_VIEW_TREE;
}

static void put_heading(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text;

	text_puts(out, "event,");
	for (size_t column = 0; column < report->key_count; column++)
		text_printf(out, "%s,", pidx_key_name(report->keys[column]));
	if (report->view == PIDX_VIEW_TIMELINE)
		text_puts(out, "start_ns,weight,");
	else
		text_printf(out, "%ssamples,period,percent,",
			    lists_branches(report)		 ? "frames,"
			    : report->view == PIDX_VIEW_ANNOTATE ? "file,line,address,text,"
								 : "");
	if (report->children && !report->compares)
		text_puts(out, "total_samples,total_period,total_percent,");
	if (report->compares)
		text_puts(out, "base_samples,base_period,base_percent,change,within_noise,");
	if (has_key(report, PIDX_KEY_SYMBOL))
		text_puts(out, "detail,");
	for (size_t i = 0; i < out->size; i++)
		if (out->bytes[i] == ',')
			out->bytes[i] = delimiter(writer);
	end_line(writer);
}

static void put_branches(struct writer *writer, const struct pidx_table *table,
			 const struct pidx_row *row)
{
	SCOPED_TEXT frames = { 0 };

	for (const struct pidx_branch *branch = row->tree, *next; branch; branch = next) {
		for (uint32_t i = 0; i < branch->length; i++) {
			text_puts(&frames, frames.size ? ";" : "");
			names_put(&writer->names, branch->labels[i], &frames);
		}
		put_keys(writer, table, row);
		put_field(writer, bytes_in_text(&frames));
		text_putc(&writer->sink.text, delimiter(writer));
		put_weight(writer, branch->total,
			   branch->parent ? branch_base(writer->report, table, branch)
					  : pidx_weigh(writer->report, table->base));
		end_line_of(writer, row);
		next = pidx_branch_next(branch);
		for (; next && branch && branch != next->parent; branch = branch->parent)
			for (uint32_t i = 0; i < branch->length; i++)
				while (frames.size && frames.bytes[--frames.size] != ';')
					continue;
	}
	writer->sink.text.failed |= frames.failed;
}

static void put_listed(struct writer *writer, const struct pidx_table *table,
		       const struct pidx_row *row, const struct pidx_listed *item,
		       bool is_instruction)
{
	put_keys(writer, table, row);
	put_raw_field(writer, item->file);
	put_count(writer, item->line);
	put_raw_field(writer, is_instruction
				      ? text_set(&writer->names.raw, "0x%" PRIx64, item->address)
				      : "");
	put_raw_field(writer, item->text ? item->text : "");
	put_weight(writer, item->weight, pidx_weigh(writer->report, row->weight));
	end_line_of(writer, row);
}

static void put_row(struct writer *writer, const struct pidx_table *table,
		    const struct pidx_row *row)
{
	const struct pidx_report *report = writer->report;
	uint64_t now = pidx_weigh(report, row->weight), then = pidx_weigh(report, row->other);

	put_keys(writer, table, row);
	put_weight(writer, row->weight, pidx_weigh(report, table->base));
	if (report->children || report->compares)
		put_weight(writer, row->other,
			   pidx_weigh(report, report->compares ? table->before : table->base));
	if (report->compares) {
		put_change(&writer->sink.text, now, then);
		text_putc(&writer->sink.text, delimiter(writer));
		put_count(writer, row->within_noise);
	}
	end_line_of(writer, row);
}

static void put_lines_of_row(struct writer *writer, const struct pidx_table *table, size_t number)
{
	const struct pidx_report *report = writer->report;
	const struct pidx_row *row = &table->rows[number];
	const struct pidx_listing *listing = table->listings ? &table->listings[number] : NULL;

	for (size_t i = 0; i < report->bucket_count; i++) {
		put_keys(writer, table, row);
		put_count(writer, report->first_bucket_ns + i * report->bucket_ns);
		put_count(writer, row->series[i]);
		end_line_of(writer, row);
	}
	for (size_t i = 0; listing && i < listing->line_count; i++)
		put_listed(writer, table, row, &listing->lines[i], false);
	for (size_t i = 0; listing && i < listing->instruction_count; i++)
		put_listed(writer, table, row, &listing->instructions[i], true);
	if (lists_branches(report))
		put_branches(writer, table, row);
	else if (!listing && !report->bucket_count)
		put_row(writer, table, row);
}

void write_delimited_tables(struct writer *writer)
{
	put_heading(writer);
	for (size_t t = 0; t < writer->report->table_count; t++)
		for (size_t i = 0;
		     i < writer->report->tables[t].row_count && sink_drain(&writer->sink); i++)
			put_lines_of_row(writer, &writer->report->tables[t], i);
}
