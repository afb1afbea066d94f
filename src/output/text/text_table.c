/* Tables as aligned text, laid out as `perf report --stdio -n` lays them out. */
#include "output/rows.h"

#include <inttypes.h>

/* A longer cell pushes the rest of its own line along, and not every line. */
enum {
	WIDEST_COLUMN = 60,
	ROOM_FOR_LAST = 24,
	SCREEN_FOR_SHARES = 110,
	SHARE_WIDTH = 10,
	SAMPLES_WIDTH = 14,
	HEADING_LINES = 4,
	FOOTER_LINES = 3,
	FOOTER_OF_TIMELINE = 4
};

static const char *const titles[PIDX_KEYS] = { "Command",	"Pid",	  "Tid",     "CPU",
					       "Shared Object", "Symbol", "Address", "Source:Line",
					       "Source File",	"Time",	  "Host" };

struct layout {
	struct writer *writer;
	const struct pidx_table *table;
	size_t widths[PIDX_KEYS];
	size_t before_keys; /* the columns that the numbers take */
	uint64_t highest;   /* of the rows' series */
};

static const char *make_cell(struct writer *writer, const struct pidx_row *row, enum pidx_key key)
{
	struct text *raw = &writer->names.raw, *cell = &writer->names.escaped;

	raw->size = cell->size = 0;
	if (key == PIDX_KEY_SYMBOL)
		text_puts(raw, row->in_kernel ? "[k] " : "[.] ");
	row_cell(writer, row, key, raw);
	if (key == PIDX_KEY_SYMBOL && row->inlined)
		text_puts(raw, INLINED_MARK);
	if (key == PIDX_KEY_SYMBOL && row->detail)
		text_printf(raw, "  (%s)", row->detail);
	text_escape(cell, text_string(raw), ESCAPE_TERMINAL);
	return text_string(cell);
}

static void measure(struct layout *layout, size_t count)
{
	const struct pidx_report *report = layout->writer->report;
	const struct pidx_row *rows = layout->table->rows;
	size_t screen = layout->writer->style->screen_columns;
	size_t widest = screen ? screen / (report->key_count + 1) : WIDEST_COLUMN;

	for (size_t column = 0; column < report->key_count; column++) {
		size_t *width = &layout->widths[column];

		*width = strlen(titles[report->keys[column]]);
		for (size_t i = 0; i < count && column + 1 < report->key_count; i++) {
			size_t columns = text_columns(
				make_cell(layout->writer, &rows[i], report->keys[column]));

			columns =
				screen && columns > widest ? (widest > 24 ? widest : 24) : columns;
			if (columns > *width && (screen || columns <= widest))
				*width = columns;
		}
	}
	for (size_t i = 0; i < count * report->bucket_count; i++) {
		uint64_t value = rows[i / report->bucket_count].series[i % report->bucket_count];

		layout->highest = value > layout->highest ? value : layout->highest;
	}
}

/* Time where the period is time, and otherwise the count. */
static void put_amount(const struct layout *layout, double amount, bool with_sign)
{
	struct text *out = &layout->writer->sink.text;

	if (layout->table->period_is_time && !layout->writer->report->weigh_samples)
		text_printf(out, with_sign ? "%+10.1f ms" : "%10.1f ms", amount / 1e6);
	else
		text_printf(out, with_sign ? "%+13.0f" : "%13.0f", amount);
}

/* Then a comparison goes without its shares, to leave room for the names. */
static bool is_narrow(const struct layout *layout)
{
	size_t screen = layout->writer->style->screen_columns;

	return screen && screen < SCREEN_FOR_SHARES;
}

static void put_side(const struct layout *layout, uint64_t amount, struct pidx_weight whole)
{
	struct writer *writer = layout->writer;

	put_amount(layout, (double)amount, false);
	if (is_narrow(layout))
		return;
	put_percent(&writer->sink.text, amount, pidx_weigh(writer->report, whole), 7);
	text_putc(&writer->sink.text, '%');
}

static void put_comparison(const struct layout *layout, struct pidx_weight after,
			   struct pidx_weight before, bool noise)
{
	struct writer *writer = layout->writer;
	uint64_t now = pidx_weigh(writer->report, after), then = pidx_weigh(writer->report, before);
	bool coloured = writer->style->colour && !noise;

	text_puts(&writer->sink.text, !coloured ? "" : now > then ? "\033[31m" : "\033[32m");
	put_amount(layout, (double)now - (double)then, true);
	text_puts(&writer->sink.text, coloured ? "\033[m  " : noise ? " ~" : "  ");
	put_side(layout, then, layout->table->before);
	put_side(layout, now, layout->table->base);
}

static void put_summary(const struct layout *layout)
{
	const struct pidx_report *report = layout->writer->report;
	const struct pidx_table *table = layout->table;
	struct text *out = &layout->writer->sink.text;

	text_printf(out, "# Samples: %" PRIu64 " of event '", table->selected.samples);
	text_escape(out, table->event, ESCAPE_TERMINAL);
	text_printf(out, "', period %" PRIu64, table->selected.period);
	if (table->selected.samples != table->whole.samples) {
		text_puts(out, " (");
		put_percent(out, pidx_weigh(report, table->selected),
			    pidx_weigh(report, table->whole), 0);
		text_puts(out, "% of the whole)");
	}
	if (report->compares && pidx_weigh(report, table->before))
		text_printf(out,
			    "\n# %+.2f%% against the base's %" PRIu64
			    " samples; ~ is within sampling noise",
			    100 * ((double)pidx_weigh(report, table->selected) /
					   (double)pidx_weigh(report, table->before) -
				   1),
			    table->before.samples);
	text_puts(out, "\n#\n");
}

/* The widest columns give way until the last has some room. */
static void squeeze(struct layout *layout)
{
	size_t screen = layout->writer->style->screen_columns,
	       count = layout->writer->report->key_count,
	       used = layout->before_keys + 2 + ROOM_FOR_LAST;

	for (size_t i = 0; i + 1 < count; i++)
		used += 2 + layout->widths[i];
	for (; screen && count > 1 && used > screen; used--) {
		size_t *widest = layout->widths;

		for (size_t i = 1; i + 1 < count; i++)
			widest = layout->widths[i] > *widest ? &layout->widths[i] : widest;
		*widest -= *widest > NARROWEST_NAME;
	}
}

static void put_heading(struct layout *layout)
{
	const struct pidx_report *report = layout->writer->report;
	struct text *out = &layout->writer->sink.text;

	put_summary(layout);
	size_t start = out->size;
	if (report->compares)
		text_printf(out,
			    is_narrow(layout) ? "#%12s  %13s%.0s%13s%.0s" : "#%12s  %13s%8s%13s%8s",
			    "Change", report->children ? "Base total" : "Base", "Share",
			    report->children ? "Total now" : "Now", "Share");
	else
		text_printf(out, report->children ? "# Children      Self%*s" : "# Overhead%*s",
			    report->bucket_count ? 0 : SAMPLES_WIDTH,
			    report->bucket_count ? "" : "Samples");
	text_spaces(out, report->bucket_count ? report->bucket_count + 2 : 0);
	layout->before_keys = out->size - start;
	squeeze(layout);
	for (size_t column = 0; column < report->key_count; column++)
		text_printf(out, "  %-*s", (int)layout->widths[column],
			    titles[report->keys[column]]);
	text_puts(out, "\n#\n");
}

static void put_numbers(const struct layout *layout, const struct pidx_row *row)
{
	struct writer *writer = layout->writer;
	const struct pidx_report *report = writer->report;
	uint64_t base = pidx_weigh(report, layout->table->base);

	if (report->compares) {
		put_comparison(layout, row->weight, row->other, row->within_noise);
		return;
	}
	if (report->children)
		put_share(writer, pidx_weigh(report, row->other), base, SHARE_WIDTH - 1);
	put_share(writer, pidx_weigh(report, row->weight), base, SHARE_WIDTH - 1);
	if (row->series)
		write_text_series(writer, row->series, layout->highest);
	else
		put_number(&writer->sink.text, row->weight.samples, SAMPLES_WIDTH);
}

static void put_row(struct writer *writer, const void *shared, const struct pidx_row *row)
{
	struct layout own = *(const struct layout *)shared, *layout = &own;
	const struct pidx_report *report = writer->report;
	size_t padding = 0, used = layout->before_keys, screen = writer->style->screen_columns;

	own.writer = writer;
	put_numbers(layout, row);
	for (size_t column = 0; column < report->key_count; column++) {
		bool last = column + 1 == report->key_count;
		size_t width = layout->widths[column];

		text_spaces(&writer->sink.text, 2 + padding);
		size_t start = writer->sink.text.size;
		make_cell(writer, row, report->keys[column]);
		put_fitted(writer, bytes_in_text(&writer->names.escaped),
			   last || screen < width ? used + 2 : screen - width);
		size_t columns = last || writer->sink.text.failed
					 ? 0
					 : text_columns(text_string(&writer->sink.text) + start);
		padding = width > columns ? width - columns : 0;
		used += 2 + width;
	}
	text_putc(&writer->sink.text, '\n');
}

static void put_rest(const struct layout *layout, size_t count, uint64_t shown)
{
	const struct pidx_table *table = layout->table;
	const struct pidx_report *report = layout->writer->report;
	struct text *out = &layout->writer->sink.text;

	if (count == table->row_count && !table->rows_cut)
		return;
	text_printf(out, "# %zu more rows", table->row_count - count + table->rows_cut);
	if (!report->compares || !report->children) {
		text_puts(out, " hold ");
		put_percent(out, pidx_weigh(report, table->selected) - shown,
			    pidx_weigh(report, table->base), 0);
		text_putc(out, '%');
	}
	text_puts(out, layout->writer->style->screen_lines ? "; --limit 0 shows all\n" : "\n");
}

static void put_listing(struct writer *writer, const struct pidx_table *table,
			const struct pidx_row *row)
{
	if (table->listings)
		write_text_listing(writer, row, &table->listings[row - table->rows]);
}

static size_t rows_that_fit(const struct pidx_table *table, size_t room)
{
	size_t count = room == SIZE_MAX ? table->row_count : 0;

	for (size_t lines = 0; count < table->row_count && lines < room; count++, lines++)
		for (const struct pidx_branch *branch = table->rows[count].tree;
		     branch && lines < room; branch = pidx_branch_next(branch))
			lines += branch_lines(branch);
	return count;
}

static struct pidx_error *put_table(struct writer *writer, const struct pidx_table *table,
				    size_t room)
{
	struct layout layout = { .writer = writer, .table = table };
	size_t count = rows_that_fit(table, room);
	uint64_t shown = 0;

	measure(&layout, count);
	put_heading(&layout);
	TRY(write_rows(writer, table, count,
		       (struct row_steps){ put_row, write_text_branches, put_listing }, &layout));
	for (size_t i = 0; i < count; i++)
		shown += pidx_weigh(writer->report, table->rows[i].weight);
	put_rest(&layout, count, shown);
	if (table->series && table->row_count)
		write_text_peak(writer, table, SHARE_WIDTH);
	return NULL;
}

struct pidx_error *write_text_tables(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	size_t room = SIZE_MAX, frame = HEADING_LINES + FOOTER_LINES +
					(report->bucket_count ? FOOTER_OF_TIMELINE : 0);

	if (writer->style->screen_lines && report->table_count) {
		room = writer->style->screen_lines / report->table_count;
		room = room > frame + 5 ? room - frame : 5;
	}
	for (size_t i = 0; i < report->table_count; i++) {
		text_puts(&writer->sink.text, i ? "\n" : "");
		TRY(put_table(writer, &report->tables[i], room));
	}
	return NULL;
}
