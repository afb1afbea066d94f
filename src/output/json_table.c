/* Tables and their trees as JSON, a row to a line. */
#include "output/formats.h"

static void put_weight(struct text *out, struct pidx_weight weight)
{
	text_puts(out, "\"samples\": ");
	put_number(out, weight.samples, 0);
	text_puts(out, ", \"period\": ");
	put_number(out, weight.period, 0);
}

static void put_share(const struct pidx_report *report, struct text *out, struct pidx_weight weight,
		      uint64_t base)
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
		put_share(writer->report, out, branch->total,
			  branch_base(writer->report, table, branch));
		text_puts(out, ", \"children\": [");
		next = pidx_branch_next(branch);
		for (; branch != (next ? next->parent : NULL); branch = branch->parent)
			text_puts(out, "]}");
		text_puts(out, next && next != next->parent->children ? ", " : "");
	}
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
	text_puts(out, ", ");
	put_share(report, out, row->weight, pidx_weigh(report, table->base));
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
		put_share(report, out, table->selected, pidx_weigh(report, table->whole));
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
