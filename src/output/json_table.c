/* Tables and their trees as JSON, a row to a line. */
#include "output/formats.h"

#include <inttypes.h>

static void put_weight(struct text *out, struct pidx_weight weight)
{
	text_puts(out, "\"samples\": ");
	put_number(out, weight.samples, 0);
	text_puts(out, ", \"period\": ");
	put_number(out, weight.period, 0);
}

static void put_json_share(const struct pidx_report *report, struct text *out,
			   struct pidx_weight weight, uint64_t base)
{
	put_weight(out, weight);
	text_puts(out, ", \"percent\": ");
	put_percent(out, pidx_weigh(report, weight), base, 0);
}

static void put_tree(struct writer *writer, const struct pidx_table *table,
		     const struct pidx_branch *root)
{
	struct text *out = &writer->sink.text;

	for (const struct pidx_branch *branch = root, *next; branch && sink_drain(&writer->sink);
	     branch = next) {
		text_puts(out, "{\"frames\": [");
		for (uint32_t i = 0; i < branch->length; i++) {
			text_puts(out, i ? ", \"" : "\"");
			names_put(&writer->names, branch->labels[i], out);
			text_putc(out, '"');
		}
		text_puts(out, "], ");
		put_json_share(writer->report, out, branch->total,
			       branch_base(writer->report, table, branch));
		text_puts(out, ", \"children\": [");
		next = pidx_branch_next(branch);
		for (; branch != (next ? next->parent : NULL); branch = branch->parent)
			text_puts(out, "]}");
		text_puts(out, next && next != next->parent->children ? ", " : "");
	}
}

static void put_other(const struct pidx_report *report, struct text *out, const char *name,
		      struct pidx_weight weight, uint64_t base)
{
	text_printf(out,
		    ", \"%s_samples\": %" PRIu64 ", \"%s_period\": %" PRIu64 ", \"%s_percent\": ",
		    name, weight.samples, name, weight.period, name);
	put_percent(out, pidx_weigh(report, weight), base, 0);
}

static void put_series(const struct pidx_report *report, struct text *out, const uint64_t *series)
{
	for (size_t i = 0; i < report->bucket_count; i++) {
		text_puts(out, i ? ", " : ", \"series\": [");
		put_number(out, series[i], 0);
	}
	text_puts(out, report->bucket_count ? "]" : "");
}

static void put_listed(struct writer *writer, const struct pidx_row *row,
		       const struct pidx_listed *items, size_t count, bool instructions)
{
	struct text *out = &writer->sink.text;

	text_puts(out, instructions ? ", \"instructions\": [" : ", \"lines\": [");
	for (size_t i = 0; i < count; i++) {
		put_json(out, i ? ",\n   {\"file\": " : "\n   {\"file\": ", items[i].file);
		text_printf(out, ", \"line\": %" PRIu32 ", ", items[i].line);
		put_json_share(writer->report, out, items[i].weight,
			       pidx_weigh(writer->report, row->weight));
		if (instructions)
			text_printf(out, ", \"address\": \"0x%" PRIx64 "\"", items[i].address);
		if (items[i].text)
			put_json(out, ", \"text\": ", items[i].text);
		text_putc(out, '}');
	}
	text_putc(out, ']');
}

static void put_weights(struct writer *writer, const struct pidx_table *table,
			const struct pidx_row *row)
{
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text;

	put_json_share(report, out, row->weight, pidx_weigh(report, table->base));
	if (report->children)
		put_other(report, out, "total", row->other, pidx_weigh(report, table->base));
	if (report->compares) {
		put_other(report, out, "base", row->other, pidx_weigh(report, table->before));
		text_printf(
			out, ", \"change\": %" PRId64 ", \"within_noise\": %s",
			(int64_t)(pidx_weigh(report, row->weight) - pidx_weigh(report, row->other)),
			row->within_noise ? "true" : "false");
	}
	put_series(report, out, row->series);
	if (!table->listings)
		return;
	const struct pidx_listing *listing = &table->listings[row - table->rows];

	put_listed(writer, row, listing->lines, listing->line_count, false);
	put_listed(writer, row, listing->instructions, listing->instruction_count, true);
}

static void put_row(struct writer *writer, const struct pidx_table *table,
		    const struct pidx_row *row, struct text *cell)
{
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text;

	for (size_t column = 0; column < report->key_count; column++) {
		cell->size = 0;
		put_json(out, column ? ", " : "{", pidx_key_name(report->keys[column]));
		if (row_cell(row, report->keys[column], cell))
			text_printf(out, ": %s", text_string(cell));
		else
			put_json(out, ": ", text_string(cell));
	}
	text_puts(out, report->key_count ? ", " : "{");
	put_weights(writer, table, row);
	if (*row->file)
		put_json(out, ", \"path\": ", row->file);
	if (row->inlined)
		text_puts(out, ", \"inlined\": true");
	if (row->detail)
		put_json(out, ", \"detail\": ", row->detail);
	if (*row->aliases)
		put_json_lines(out, ", \"aliases\": ", row->aliases);
	if (row->tree) {
		text_puts(out, ", \"callgraph\": ");
		put_tree(writer, table, row->tree);
	}
	text_putc(out, '}');
}

void write_json_tables(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text;
	SCOPED_TEXT cell = { 0 };

	text_puts(out, "{\"events\": [");
	for (size_t t = 0; t < report->table_count; t++) {
		const struct pidx_table *table = &report->tables[t];

		put_json(out, t ? ",\n {\"name\": " : "\n {\"name\": ", table->event);
		text_puts(out, ", ");
		put_json_share(report, out, table->selected, pidx_weigh(report, table->whole));
		if (report->compares)
			text_printf(out,
				    ", \"base_samples\": %" PRIu64 ", \"base_period\": %" PRIu64,
				    table->before.samples, table->before.period);
		if (report->bucket_count)
			text_printf(out, ", \"start_ns\": %" PRIu64 ", \"bucket_ns\": %" PRIu64,
				    report->first_bucket_ns, report->bucket_ns);
		put_series(report, out, table->series);
		text_puts(out, ", \"rows\": [");
		for (size_t i = 0; i < table->row_count && sink_drain(&writer->sink); i++) {
			text_puts(out, i ? ",\n  " : "\n  ");
			put_row(writer, table, &table->rows[i], &cell);
		}
		text_puts(out, "]}");
	}
	text_puts(out, "]}\n");
	out->failed |= cell.failed;
}
