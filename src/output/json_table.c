/* Tables and their trees as JSON, a row to a line. */
#include "output/rows.h"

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

static void put_branches(struct writer *writer, const struct pidx_table *table,
			 const struct pidx_branch *branch, const struct pidx_branch *end)
{
	struct text *out = &writer->sink.text;

	for (const struct pidx_branch *next; branch != end; branch = next) {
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
	const char *const members[] = { "_samples\": ", "_period\": ", "_percent\": " };

	for (size_t i = 0; i < COUNT_OF(members); i++) {
		text_puts(out, ", \"");
		text_puts(out, name);
		text_puts(out, members[i]);
		if (i < 2)
			put_number(out, i ? weight.period : weight.samples, 0);
	}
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
	static const char *const states[] = { "verified", "older", "unverified",
					      "missing",  "newer", "changed" };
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
		if (!instructions && *items[i].file)
			put_json(out, ", \"source\": ", states[items[i].source]);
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
	if (report->children && !report->compares)
		put_other(report, out, "total", row->other, pidx_weigh(report, table->base));
	if (report->compares) {
		put_other(report, out, "base", row->other, pidx_weigh(report, table->before));
		text_puts(out, ", \"change\": ");
		put_change(out, pidx_weigh(report, row->weight), pidx_weigh(report, row->other));
		text_printf(out, ", \"within_noise\": %s", row->within_noise ? "true" : "false");
	}
	put_series(report, out, row->series);
	if (!table->listings)
		return;
	const struct pidx_listing *listing = &table->listings[row - table->rows];

	put_listed(writer, row, listing->lines, listing->line_count, false);
	put_listed(writer, row, listing->instructions, listing->instruction_count, true);
}

static void begin_row(struct writer *writer, const void *context, const struct pidx_row *row)
{
	const struct pidx_table *table = context;
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text, *cell = &writer->names.raw;

	text_puts(out, row == table->rows ? "\n  " : ",\n  ");

	for (size_t column = 0; column < report->key_count; column++) {
		cell->size = 0;
		put_json(out, column ? ", " : "{", pidx_key_name(report->keys[column]));
		if (row_cell(writer, row, report->keys[column], cell))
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
	text_puts(out, row->tree ? ", \"callgraph\": " : "");
}

static void end_row(struct writer *writer, const struct pidx_table *table,
		    const struct pidx_row *row)
{
	(void)table;
	(void)row;
	text_putc(&writer->sink.text, '}');
}

struct pidx_error *write_json_tables(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text;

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
		TRY(write_rows(writer, table, table->row_count,
			       (struct row_steps){ begin_row, put_branches, end_row }, table));
		text_puts(out, "]}");
	}
	text_puts(out, "]}\n");
	return NULL;
}
