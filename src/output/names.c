#include "output/names.h"

#include <inttypes.h>

struct pidx_error *names_init(struct names *names, const struct pidx_report *report,
			      enum escape escape)
{
	names->report = report;
	names->escape = escape;
	return arena_new(&names->arena, &names->known, report->label_count);
}

void names_deinit(struct names *names)
{
	text_deinit(&names->raw);
	text_deinit(&names->escaped);
	arena_deinit(&names->arena);
}

static const char *spell(struct pidx_label label, struct text *out)
{
	const char *name = label.name ? label.name : label.binary;

	if (!name)
		return label.has_address ? text_set(out, "0x%016" PRIx64, label.address)
					 : "[unknown]";
	if (label.has_address)
		return text_set(out, "%s+0x%" PRIx64, name, label.address);
	return label.name || name[0] == '[' ? name : text_set(out, "[%s]", name);
}

struct bytes names_make(struct names *names, uint32_t number)
{
	struct pidx_label label = pidx_report_label(names->report, number);

	names->escaped.size = 0;
	text_escape(&names->escaped, spell(label, &names->raw), names->escape);
	if (label.file) {
		text_escape(
			&names->escaped,
			text_set(&names->raw, " %s:%" PRIu32, path_base(label.file), label.line),
			names->escape);
	}
	if (label.inlined && names->escape == ESCAPE_TERMINAL)
		text_puts(&names->escaped, " (inlined)");
	const uint8_t *copy = arena_copy(&names->arena, names->escaped.bytes, names->escaped.size);

	names->escaped.failed |= !copy || names->raw.failed;
	names->known[number] =
		(struct bytes){ copy ? copy : (const uint8_t *)"", copy ? names->escaped.size : 0 };
	return names->known[number];
}
