/* Weight over time, as bars one character wide. */
#include "output/text/text_parts.h"

void write_text_series(struct writer *writer, const uint64_t *series, uint64_t highest)
{
	static const char bars[][sizeof("█")] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

	text_puts(&writer->sink.text, "  ");
	for (size_t i = 0, count = writer->report->bucket_count; i < count; i++) {
		size_t first = i;

		while (i < count && !series[i])
			i++;
		text_spaces(&writer->sink.text, i - first);
		if (i < count)
			text_append(&writer->sink.text,
				    bars[(size_t)(7 * (double)series[i] / (double)highest)],
				    sizeof(*bars) - 1);
	}
}

/* As --time takes it, with no more digits than it needs. */
static void put_edge(const struct pidx_report *report, size_t bucket, struct text *out)
{
	text_putc(out, '+');
	put_seconds(out, report->first_bucket_ns + bucket * report->bucket_ns, 9, 0);
	while (!out->failed && out->bytes[out->size - 1] == '0')
		out->size--;
	out->size -= !out->failed && out->bytes[out->size - 1] == '.';
	text_putc(out, 's');
}

void write_text_peak(struct writer *writer, const struct pidx_table *table, size_t indent)
{
	const struct pidx_report *report = writer->report;
	const uint64_t *series = table->series;
	struct text *out = &writer->sink.text;
	size_t peak = 0, count = report->bucket_count;
	SCOPED_TEXT end = { 0 };

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		peak = series[i] > series[peak] ? i : peak;
	/* The peak reaches as far as the weight stays nearer to its top than to the mean. */
	uint64_t mean = pidx_weigh(report, table->selected) / count,
		 edge = mean + (series[peak] - mean) / 2;
	size_t first = peak, last = peak;
	while (first && series[first - 1] > edge)
		first--;
	while (last + 1 < count && series[last + 1] > edge)
		last++;

	text_printf(out, "#%*s", (int)indent - 1, "all");
	write_text_series(writer, series, series[peak]);
	if (table->matched_series) {
		text_printf(out, "\n#%*s", (int)indent - 1, "matched");
		write_text_series(writer, table->matched_series, series[peak]);
	}
	text_printf(out, "\n#%*s", (int)indent + 1, "");
	size_t start = out->size;
	put_edge(report, 0, out);
	put_edge(report, count, &end);
	text_spaces(out, count > out->size - start + end.size
				 ? count - (out->size - start) - end.size
				 : 1);
	text_printf(out, "%s\n# Select the peak with --time ", text_string(&end));
	put_edge(report, first, out);
	text_putc(out, ',');
	put_edge(report, last + 1, out);
	text_putc(out, '\n');
}
