#include "output/text/text_parts.h"
#include "tui/sheet/figures.h"
#include "tui/sheet/make.h"

#include <inttypes.h>

enum {
	TOTAL,
	SELF,
	SAMPLES,
	PLACE
};

struct lister {
	struct sheet *sheet;
	struct pidx_report *report;
	const struct pidx_row *row;
	const struct pidx_listing *listing;
	uint32_t depth;
	struct text raw;
};

static struct pidx_error *add_heading(struct lister *l, const char *raw)
{
	return sheet_add_line(l->sheet, (struct sheet_line){ .id = l->sheet->lines.count + 1,
							     .name = sheet_escape(l->sheet, raw),
							     .depth = l->depth });
}

/* `l->raw` is its text, and the sheet's scratch its line or address. */
static struct pidx_error *add_item(struct lister *l, const struct pidx_listed *item)
{
	struct sheet *sheet = l->sheet;
	uint64_t all = pidx_weigh(l->report, l->listing->total);
	struct sheet_line line = { .id = sheet->lines.count + 1,
				   .breadth = pidx_weigh(l->report, item->total),
				   .depth = l->depth };

	TRY(sheet_new_cells(sheet, &line));
	line.cells[PLACE] = sheet_take(sheet);
	line.name = sheet_escape(sheet, text_string(&l->raw));
	line.tone = tone_of_share(line.breadth, all);
	if (item->total.samples)
		figure_share(sheet, line.breadth, all);
	line.cells[TOTAL] = sheet_take(sheet);
	if (item->weight.samples) {
		figure_share(sheet, pidx_weigh(l->report, item->weight),
			     pidx_weigh(l->report, l->row->weight));
		line.cells[SELF] = sheet_take(sheet);
		listing_put_size(l->report, item->weight, 0, &sheet->scratch);
		line.cells[SAMPLES] = sheet_take(sheet);
	}
	return sheet_add_line(sheet, line);
}

static struct pidx_error *add_source(struct lister *l)
{
	for (size_t i = 0; i < l->listing->line_count; i++) {
		const struct pidx_listed *item = &l->listing->lines[i];

		if (!i || item->file != item[-1].file)
			TRY(add_heading(l, text_set(&l->raw, "# %s%s", item->file,
						    listing_file_note(item))));
		else if (item->line != item[-1].line + 1 && item->text)
			TRY(add_heading(l, "..."));
		text_set(&l->raw, "%s", item->text ? item->text : "");
		put_number(&l->sheet->scratch, item->line, 0);
		TRY(add_item(l, item));
	}
	return NULL;
}

static struct pidx_error *add_instructions(struct lister *l)
{
	TRY(add_heading(l, listing_code_heading(l->listing)));
	for (size_t i = 0; i < l->listing->instruction_count; i++) {
		const struct pidx_listed *item = &l->listing->instructions[i];

		text_set(&l->raw, "%-*s", *item->file ? 32 : 0, item->text ? item->text : "");
		if (*item->file)
			text_printf(&l->raw, " # %s:%" PRIu32,
				    pidx_report_file_name(l->report, item->file), item->line);
		text_printf(&l->sheet->scratch, "%" PRIx64, item->address);
		TRY(add_item(l, item));
	}
	return NULL;
}

struct pidx_error *sheet_of_listing(struct sheet *sheet, struct pidx_report *report)
{
	const struct pidx_table *table = report->tables;
	struct lister l = { sheet, .report = report };
	struct pidx_error *error = NULL;

	TRY(sheet_add_column(sheet, "total_percent", "Total"));
	TRY(sheet_add_column(sheet, "percent", "Self"));
	TRY(sheet_add_column(sheet, "samples", listing_size_title(report)));
	TRY(sheet_add_column(sheet, "place", "At"));
	for (l.depth = 0; l.depth < 2; l.depth++) {
		for (size_t i = 0; !error && i < table->row_count; i++) {
			l.row = &table->rows[i];
			l.listing = &table->listings[i];
			error = l.depth ? add_instructions(&l) : add_source(&l);
		}
	}
	sheet->scratch.failed |= l.raw.failed;
	text_deinit(&l.raw);
	return error;
}
