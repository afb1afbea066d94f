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

/* Replaces the date after a label with the local one, and drops its " UTC". False if there is none.
 */
static bool put_dated(const char *line, const char *label, bool in_words, struct text *out)
{
	struct tm parts = { 0 };
	const char *rest =
		starts_with(line, label) ? strptime(line + strlen(label), "%F %T", &parts) : NULL;
	const char *zone = rest ? strstr(rest, " UTC") : NULL;
	char date[64];

	if (!zone || !localtime_r(&(time_t){ timegm(&parts) }, &parts))
		return false;
	if (in_words)
		strftime(date, sizeof(date), "%a %b %e %T %Y", &parts);
	else
		strftime(date, sizeof(date), "%F %T", &parts);
	text_printf(out, "%s%s%.*s%s", label, date, (int)(zone - rest), rest,
		    zone + strlen(" UTC"));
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

static void put_line(const char *line, struct text *out)
{
	if (put_dated(line, "captured on    : ", true, out) ||
	    put_dated(line, "reference time: ", false, out))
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

static void put_header(const char *lines, struct text *out)
{
	SCOPED_TEXT line = { 0 }, header = { 0 };
	const struct section *last = NULL;

	for (const char *next = lines, *end; *next; next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		const struct section *section =
			section_of(text_set(&line, "%.*s", (int)(end - next), next), last);

		if (!section) {
			put_line(text_string(&line), &header);
			text_putc(&header, '\n');
		} else if (section != last && section->feature) {
			text_printf(&header, "%s info available, use -I to display\n",
				    section->feature);
		}
		last = section;
	}
	text_puts(out, "# ========\n");
	put_lines(out, "# ", text_string(&header));
	text_puts(out, "# ========\n#\n");
	out->failed |= line.failed || header.failed;
}

void put_script_header(const struct pidx_report *report, struct text *out)
{
	const struct pidx_index *input;

	for (size_t i = 0; (input = pidx_index_input(pidx_report_index(report), i)); i++)
		put_header(pidx_index_info(input).header, out);
}
