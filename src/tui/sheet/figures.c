#include "tui/sheet/figures.h"

#include "output/text/text_cells.h"

#include <inttypes.h>

void figure_cell(struct sheet *sheet, struct pidx_report *report, size_t row,
		 const struct pidx_column *column, struct pidx_value value)
{
	struct writer writer = { report, .style = &(struct pidx_style){ 0 } };

	put_text_cell(&writer, report->tables, row, column, value, &sheet->scratch);
}

void figure_share(struct sheet *sheet, uint64_t part, uint64_t whole)
{
	put_percent(&sheet->scratch, part, whole, 0);
	text_putc(&sheet->scratch, '%');
}

void figure_summary(struct sheet *sheet, struct pidx_report *report)
{
	const struct pidx_table *table = report->tables;
	struct text *out = &sheet->scratch;
	uint64_t selected = pidx_weigh(report, table->selected);

	if (report->one_in > 1) {
		text_printf(out, "An estimate, from one sample in %zu", report->one_in);
		return;
	}
	text_escape(out, table->event, ESCAPE_TERMINAL);
	text_printf(out, ": %" PRIu64 " %s", table->selected.samples,
		    report->has_intervals ? "intervals" : "samples");
	if (!report->weigh_samples) {
		text_puts(out, table->period_is_time ? ", "
			       : report->weight	     ? ", sum "
						     : ", period ");
		put_amount(report, table, selected, out);
	}
	if (report->compares) {
		text_puts(out, "; base ");
		put_amount(report, table, pidx_weigh(report, table->before), out);
	} else if (selected != pidx_weigh(report, table->whole)) {
		text_puts(out, ", ");
		figure_share(sheet, selected, pidx_weigh(report, table->whole));
		text_puts(out, " of the whole");
	}
	if (report->search && (report->view == PIDX_VIEW_FLAMEGRAPH || report->bucket_count)) {
		text_puts(out, "; matched ");
		figure_share(sheet, pidx_weigh(report, table->matched), selected);
	}
}

enum tone tone_of_share(uint64_t part, uint64_t whole)
{
	return !part		     ? TONE_PLAIN
	       : part >= whole / 20  ? TONE_HOT
	       : part >= whole / 200 ? TONE_WARM
				     : TONE_PLAIN;
}
