#include "output/formats.h"

#include <inttypes.h>

bool row_cell(const struct pidx_row *row, enum pidx_key key, struct text *out)
{
	switch (key) {
	case PIDX_KEY_PID:
	case PIDX_KEY_TID:
	case PIDX_KEY_CPU:
		text_printf(out, "%d",
			    key == PIDX_KEY_PID	  ? row->pid
			    : key == PIDX_KEY_TID ? row->tid
						  : row->cpu);
		return true;
	case PIDX_KEY_SRCLINE:
	case PIDX_KEY_SRCFILE:
		text_puts(out, *row->file ? path_base(row->file) : "??");
		if (key == PIDX_KEY_SRCLINE)
			text_printf(out, ":%" PRIu32, row->line);
		return false;
	case PIDX_KEY_ADDR:
		text_printf(out, "0x%016" PRIx64, row->address);
		return false;
	default:
		text_puts(out, key == PIDX_KEY_COMM  ? row->comm
			       : key == PIDX_KEY_DSO ? row->dso
						     : row->symbol);
		return false;
	}
}

/* As in perf: the first fork is of the row, and later ones are of the stacks that go on. */
uint64_t branch_base(const struct pidx_report *report, const struct pidx_table *table,
		     const struct pidx_branch *branch)
{
	const struct pidx_branch *parent = branch->parent;

	if (report->graph_mode != PIDX_GRAPH_FRACTAL)
		return pidx_weigh(report, table->base);
	if (!parent || !parent->parent)
		return pidx_weigh(report, (parent ? parent : branch)->total);
	return pidx_weigh(report, parent->total) - pidx_weigh(report, parent->self);
}

static void writer_deinit(struct writer *writer)
{
	sink_deinit(&writer->sink);
	names_deinit(&writer->names);
}

struct pidx_error *pidx_write_report(const struct pidx_report *report,
				     const struct pidx_style *style, FILE *stream)
{
	SCOPED(writer_deinit)
	struct writer writer = { .report = report, .style = style, .sink.stream = stream };
	bool json = style->format == PIDX_FORMAT_JSON;
	bool folded = report->view == PIDX_VIEW_FOLDED || report->graph_mode == PIDX_GRAPH_FOLDED;

	TRY(names_init(&writer.names, report,
		       json	? ESCAPE_JSON
		       : folded ? ESCAPE_FOLDED
				: ESCAPE_TERMINAL));
	if (report->view == PIDX_VIEW_FOLDED)
		TRY(write_folded(&writer));
	else if (json)
		write_json_tables(&writer);
	else
		write_text_tables(&writer);
	TRY(text_check(&writer.names.escaped));
	return sink_finish(&writer.sink);
}
