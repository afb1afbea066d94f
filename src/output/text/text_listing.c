/* A function's source lines and instructions, each with its share of the function. */
#include "output/text/text_parts.h"

#include <inttypes.h>

enum {
	SHARE_WIDTH = 10,
	SAMPLES_WIDTH = 14
};

static void put_weight(struct writer *writer, const struct pidx_row *row,
		       const struct pidx_listed *item)
{
	if (!item->weight.samples) {
		text_spaces(&writer->sink.text, SHARE_WIDTH + SAMPLES_WIDTH);
		return;
	}
	put_share(writer, pidx_weigh(writer->report, item->weight),
		  pidx_weigh(writer->report, row->weight), SHARE_WIDTH - 1);
	put_number(&writer->sink.text, item->weight.samples, SAMPLES_WIDTH);
}

static void put_line(struct writer *writer, const char *raw, size_t used)
{
	put_fitted(writer, names_escape(&writer->names, raw, ESCAPE_TERMINAL), used);
	text_putc(&writer->sink.text, '\n');
}

static void put_source(struct writer *writer, const struct pidx_row *row,
		       const struct pidx_listing *listing, struct text *raw)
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
	struct text *out = &writer->sink.text;

	for (const struct pidx_listed *item = listing->lines;
	     item < listing->lines + listing->line_count; item++) {
		if (item == listing->lines || item->file != item[-1].file) {
			text_putc(out, '\n');
			put_line(writer,
				 !*item->file
					 ? "# No line information"
					 : text_set(raw, "# %s%s", item->file, notes[item->source]),
				 0);
		} else if (item->line != item[-1].line + 1 && item->text) {
			text_printf(out, "%*s\n", SHARE_WIDTH + SAMPLES_WIDTH + 8, "...");
		}
		put_weight(writer, row, item);
		put_line(
			writer,
			text_set(raw, "%8" PRIu32 "  %s", item->line, item->text ? item->text : ""),
			SHARE_WIDTH + SAMPLES_WIDTH);
	}
}

void write_text_listing(struct writer *writer, const struct pidx_row *row,
			const struct pidx_listing *listing)
{
	struct text *out = &writer->sink.text;
	SCOPED_TEXT raw = { 0 };

	for (const char *next = row->aliases, *end; *next; next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		put_line(writer,
			 text_set(&raw, "# The same code is also called %.*s", (int)(end - next),
				  next),
			 0);
	}
	put_source(writer, row, listing, &raw);
	text_puts(out, listing->instruction_count && listing->instructions->text
			       ? "\n# Instructions\n"
			       : "\n# Sampled addresses; the index does not have this code\n");
	for (size_t i = 0; i < listing->instruction_count && sink_drain(&writer->sink); i++) {
		const struct pidx_listed *item = &listing->instructions[i];

		put_weight(writer, row, item);
		text_set(&raw, "  %6" PRIx64 ":  %-*s", item->address, *item->file ? 44 : 0,
			 item->text ? item->text : "");
		if (*item->file)
			text_printf(&raw, " # %s:%" PRIu32,
				    pidx_report_file_name(writer->report, item->file), item->line);
		put_line(writer, text_string(&raw), SHARE_WIDTH + SAMPLES_WIDTH);
	}
	text_putc(out, '\n');
	out->failed |= raw.failed;
}
