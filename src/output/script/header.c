/* The index holds the long form, with dates in UTC. perf's short form only mentions some sections.
 */
#include "output/script/header.h"

#include "base/parse.h"
#include "output/sink.h"

#include <fnmatch.h>
#include <pidx/about.h>
#include <time.h>

/* The lines of the long form. One that begins with a space belongs to the line before it. */
static const struct section {
	const char *pattern;
	const char *feature; /* NULL if perf does not mention it */
} sections[] = {
	{ "sibling *", "CPU_TOPOLOGY" },
	{ "CPU [0-9]*: Core ID *", "CPU_TOPOLOGY" },
	{ "node[0-9]* meminfo  : *", "NUMA_TOPOLOGY" },
	{ "node[0-9]* cpu list : *", "NUMA_TOPOLOGY" },
	{ "CPU cache info:", "CACHE" },
	{ "memory nodes *", "MEM_TOPOLOGY" },
	{ "hybrid cpu system:", "HYBRID_TOPOLOGY" },
	{ "cpu_* cpu list : *", "HYBRID_TOPOLOGY" },
	{ "build-id : *", NULL },
	{ "contains tracepoint formats", NULL },
};

static const struct section *section_of(const char *line, const struct section *last)
{
	if (*line == ' ')
		return last;
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (fnmatch(sections[i].pattern, line, 0) == 0)
			return &sections[i];
	return NULL;
}

static bool put_local_date(const char *label, time_t time, bool in_words, struct text *out)
{
	struct tm parts;
	char date[64];

	if (!localtime_r(&time, &parts))
		return false;
	if (in_words)
		strftime(date, sizeof(date), "%a %b %e %T %Y", &parts);
	else
		strftime(date, sizeof(date), "%F %T", &parts);
	text_printf(out, "%s%s", label, date);
	return true;
}

/* Replaces the date after a label with the local one, and drops its " UTC". False if there is none.
 */
static bool put_dated(const char *line, const char *label, bool in_words, struct text *out)
{
	struct tm parts = { 0 };
	const char *rest =
		starts_with(line, label) ? strptime(line + strlen(label), "%F %T", &parts) : NULL;
	const char *zone = rest ? strstr(rest, " UTC") : NULL;

	if (!zone || !put_local_date(label, timegm(&parts), in_words, out))
		return false;
	text_printf(out, "%.*s%s", (int)(zone - rest), rest, zone + strlen(" UTC"));
	return true;
}

/* perf 6.1 does not miss the features that came after it. */
static void put_missing(const char *line, struct text *out)
{
	for (const char *word = line, *end; *word; word = end + (*end != '\0')) {
		end = strchrnul(word, ' ');
		struct bytes name = { (const uint8_t *)word, (size_t)(end - word) };

		if (!bytes_equal(name, "CPU_DOMAIN_INFO") && !bytes_equal(name, "E_MACHINE") &&
		    !bytes_equal(name, "CLN_SIZE"))
			text_printf(out, "%.*s ", BYTES_ARGUMENTS(name));
	}
}

static void put_line(const char *line, time_t file_time, struct text *out)
{
	static const char captured[] = "captured on    : ";

	if ((file_time && starts_with(line, captured) &&
	     put_local_date(captured, file_time, true, out)) ||
	    put_dated(line, captured, true, out) || put_dated(line, "reference time: ", false, out))
		return;
	if (starts_with(line, "missing features:")) {
		put_missing(line, out);
		return;
	}
	const char *ids = starts_with(line, "event : ") ? strstr(line, ", id = { ") : NULL;

	if (starts_with(line, "event : ") && !ids)
		ids = strstr(line, ", type = ") ? strstr(line, ", type = ")
						: strstr(line, ", size = ");
	if (ids)
		text_printf(out, "%.*s, %s", (int)(ids - line), line, ids);
	else
		text_puts(out, line);
	if (starts_with(line, "cmdline :"))
		text_putc(out, ' ');
}

static void put_framed(struct text *lines, struct text *out)
{
	text_puts(out, "# ========\n");
	put_lines(out, "# ", text_string(lines));
	text_puts(out, "# ========\n#\n");
}

/* The features of a pipe follow the header's end, and none of them is missed. */
static void put_header(const struct pidx_index *index, struct text *out)
{
	const char *lines = pidx_index_info(index).header;
	time_t file_time = (time_t)pidx_index_file_time(index);
	bool is_pipe = strstr(lines, "\ndata offset    : 0\n");
	SCOPED_TEXT line = { 0 }, header = { 0 };
	const struct section *last = NULL;
	const char *mentioned = "";

	for (const char *next = lines, *end; *next; next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		const struct section *section =
			section_of(text_set(&line, "%.*s", (int)(end - next), next), last);

		if (is_pipe && starts_with(next, "missing features:"))
			continue;
		if (!section) {
			put_line(text_string(&line), file_time, &header);
			text_putc(&header, '\n');
		} else if (section->feature && strcmp(section->feature, mentioned) != 0) {
			mentioned = section->feature;
			text_printf(&header, "%s info available, use -I to display\n",
				    section->feature);
		}
		last = section;
		if (is_pipe && starts_with(next, "feat offset")) {
			put_framed(&header, out);
			header.size = 0;
		}
	}
	if (is_pipe)
		put_lines(out, "# ", text_string(&header));
	else
		put_framed(&header, out);
	out->failed |= line.failed || header.failed;
}

void put_script_header(const struct pidx_report *report, struct text *out)
{
	const struct pidx_index *input;

	for (size_t i = 0; (input = pidx_index_input(pidx_report_index(report), i)); i++)
		put_header(input, out);
}
