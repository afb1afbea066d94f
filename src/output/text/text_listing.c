/* A function's source lines and instructions, each with its shares of the function. */
#include "output/text/text_parts.h"

#include <inttypes.h>

enum {
	SHARE_WIDTH = 10,
	SAMPLES_WIDTH = 14,
	COUNT_WIDTH = 13
};

struct lister {
	struct writer *writer;
	const struct pidx_row *row;
	const struct pidx_listing *listing;
	bool shows_totals;
};

void listing_put_size(const struct pidx_report *report, struct pidx_weight weight, size_t width,
		      struct text *out)
{
	SCOPED_TEXT time = { 0 };

	if (!weighs_time(report)) {
		put_number(out, weight.samples, width);
		return;
	}
	put_duration(&time, weight.period);
	text_printf(out, "%*s", (int)width, text_string(&time));
	out->failed |= time.failed;
}

const char *listing_size_title(const struct pidx_report *report)
{
	return weighs_time(report) ? "Time" : "Samples";
}

static void put_weight(struct writer *writer, struct pidx_weight weight, struct pidx_weight whole)
{
	if (!weight.samples) {
		text_spaces(&writer->sink.text, SHARE_WIDTH + SAMPLES_WIDTH);
		return;
	}
	put_share(writer, pidx_weigh(writer->report, weight), pidx_weigh(writer->report, whole),
		  SHARE_WIDTH - 1);
	listing_put_size(writer->report, weight, SAMPLES_WIDTH, &writer->sink.text);
}

/* Where nothing is called, totals would only repeat the self weights. */
static bool shows_totals(const struct pidx_row *row, const struct pidx_listing *listing)
{
	bool differ = listing->total.samples != row->weight.samples;

	for (size_t i = 0; i < listing->line_count; i++)
		differ |= listing->lines[i].total.samples != listing->lines[i].weight.samples;
	return differ;
}

/* Returns their width. */
static size_t put_weights(const struct lister *lister, const struct pidx_listed *item)
{
	if (lister->shows_totals)
		put_weight(lister->writer, item->total, lister->listing->total);
	put_weight(lister->writer, item->weight, lister->row->weight);
	return (size_t)(1 + lister->shows_totals) * (SHARE_WIDTH + SAMPLES_WIDTH);
}

/* Returns their width. */
static size_t put_branch_counts(struct text *out, const struct pidx_listed *item)
{
	const uint64_t counts[] = { item->runs, item->taken, item->mispredicted };

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		if (counts[i])
			put_number(out, counts[i], COUNT_WIDTH);
		else
			text_spaces(out, COUNT_WIDTH);
	}
	return COUNT_OF(counts) * COUNT_WIDTH;
}

static void put_line(struct writer *writer, const char *raw, size_t used)
{
	put_fitted(writer, names_escape(&writer->names, raw, ESCAPE_TERMINAL), used);
	text_putc(&writer->sink.text, '\n');
}

/* A long path loses its folders, and not the file's name or the note. */
static void put_file(struct writer *writer, const char *path, const char *note, struct text *raw)
{
	size_t screen = writer->style->screen_columns;
	const char *rest = path;

	while (screen && strlen("# ...") + strlen(rest) + strlen(note) > screen && *rest &&
	       strchr(rest + 1, '/'))
		rest = strchr(rest + 1, '/');
	text_escape(&writer->sink.text,
		    text_set(raw, "# %s%s%s", rest == path ? "" : "...", rest, note),
		    ESCAPE_TERMINAL);
	text_putc(&writer->sink.text, '\n');
}

const char *listing_file_note(const struct pidx_listed *item)
{
	static const char *const notes[] = {
		[PIDX_SOURCE_VERIFIED] = "",
		[PIDX_SOURCE_OLDER] = "",
		[PIDX_SOURCE_UNVERIFIED] = " (unverified: the index has no checksum of it)",
		[PIDX_SOURCE_MISSING] = " is not found; see --source-dir",
		[PIDX_SOURCE_NEWER] =
			" is not shown: it is newer than the build, and may have been edited",
		[PIDX_SOURCE_CHANGED] = " is not shown: it is not the text that was compiled",
	};

	return *item->file ? notes[item->source] : "No line information";
}

static void put_source(const struct lister *lister, struct text *raw)
{
	struct writer *writer = lister->writer;
	const struct pidx_listing *listing = lister->listing;
	struct text *out = &writer->sink.text;

	for (const struct pidx_listed *item = listing->lines;
	     item < listing->lines + listing->line_count; item++) {
		if (item == listing->lines || item->file != item[-1].file) {
			text_putc(out, '\n');
			put_file(writer, item->file, listing_file_note(item), raw);
		} else if (item->line != item[-1].line + 1 && item->text) {
			put_weights(lister, &(struct pidx_listed){ 0 });
			text_printf(out, "%8s\n", "...");
		}
		size_t used = put_weights(lister, item);

		put_line(
			writer,
			text_set(raw, "%8" PRIu32 "  %s", item->line, item->text ? item->text : ""),
			used);
	}
}

const char *listing_code_heading(const struct pidx_listing *listing)
{
	if (!listing->instruction_count)
		return "# No instructions: the index keeps the code only of functions with samples of their own";
	return listing->instructions->text
		       ? "# Instructions"
		       : "# Sampled addresses; the index does not have this code";
}

static void put_totals_heading(const struct lister *lister)
{
	const struct pidx_report *report = lister->writer->report;
	const char *title = listing_size_title(report);
	struct text *out = &lister->writer->sink.text;

	text_puts(out, "\n# With its callees it has ");
	listing_put_size(report, lister->listing->total, 0, out);
	text_puts(out, weighs_time(report) ? ", and itself " : " samples, and itself ");
	listing_put_size(report, lister->row->weight, 0, out);
	text_printf(out, "\n#%*s%*s%*s%*s\n", SHARE_WIDTH - 1, "Total", SAMPLES_WIDTH, title,
		    SHARE_WIDTH, "Self", SAMPLES_WIDTH, title);
}

void write_text_listing(struct writer *writer, const struct pidx_row *row,
			const struct pidx_listing *listing)
{
	struct text *out = &writer->sink.text;
	const struct lister lister = { writer, row, listing, shows_totals(row, listing) };
	SCOPED_TEXT raw = { 0 };

	for (const char *next = row->aliases, *end; *next; next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		put_line(writer,
			 text_set(&raw, "# The same code is also called %.*s", (int)(end - next),
				  next),
			 0);
	}
	if (lister.shows_totals)
		put_totals_heading(&lister);
	put_source(&lister, &raw);
	text_printf(out, "\n%s\n", listing_code_heading(listing));
	if (listing->has_branches)
		text_printf(out, "#%*s%*s%*s\n",
			    (1 + lister.shows_totals) * (SHARE_WIDTH + SAMPLES_WIDTH) +
				    COUNT_WIDTH - 1,
			    "Runs", COUNT_WIDTH, "Taken", COUNT_WIDTH, "Mispredicted");
	for (size_t i = 0; i < listing->instruction_count && sink_drain(&writer->sink); i++) {
		const struct pidx_listed *item = &listing->instructions[i];
		size_t used = put_weights(&lister, item);

		used += listing->has_branches ? put_branch_counts(out, item) : 0;
		text_set(&raw, "  %6" PRIx64 ":  %-*s", item->address, *item->file ? 44 : 0,
			 item->text ? item->text : "");
		if (*item->file)
			text_printf(&raw, " # %s:%" PRIu32,
				    pidx_report_file_name(writer->report, item->file), item->line);
		put_line(writer, text_string(&raw), used);
	}
	text_putc(out, '\n');
	out->failed |= raw.failed;
}
