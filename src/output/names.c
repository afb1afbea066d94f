#include "output/names.h"

#include <inttypes.h>

struct pidx_error *names_init(struct names *names, const struct pidx_report *report,
			      enum name_form form, enum escape escape)
{
	names->report = report;
	names->form = form;
	names->escape = escape;
	return arena_new(&names->arena, &names->known, report->label_count);
}

void names_deinit(struct names *names)
{
	text_deinit(&names->raw);
	text_deinit(&names->escaped);
	arena_deinit(&names->arena);
}

static const char *as_script(struct pidx_label label, struct text *room)
{
	text_set(room, "%16" PRIx64 " %s", label.binary ? label.file_offset : label.address,
		 label.name ? label.name : "[unknown]");
	if (label.name)
		text_printf(room, "+0x%" PRIx32, label.within);
	text_printf(room, " (%s)",
		    label.inlined ? "inlined"
		    : label.path  ? label.path
				  : "[unknown]");
	return text_string(room);
}

const char *label_text(struct pidx_label label, enum name_form form, struct text *room)
{
	const char *name = label.name ? label.name : label.binary;
	bool has_address = label.has_address && form == NAME_IN_TREE;

	if (form == NAME_AS_SCRIPT)
		return as_script(label, room);
	if (!name)
		return has_address ? text_set(room, "0x%016" PRIx64, label.address) : "[unknown]";
	if (has_address)
		text_set(room, "%s+0x%" PRIx64, name, label.name ? label.within : label.address);
	else
		text_set(room, label.name || name[0] == '[' ? "%s" : "[%s]", name);
	if (label.file && form == NAME_IN_TREE)
		text_printf(room, " %s:%" PRIu32, path_base(label.file), label.line);
	return text_string(room);
}

struct bytes names_make(struct names *names, uint32_t number)
{
	struct pidx_label label = pidx_report_label(names->report, number);

	names->escaped.size = 0;
	text_escape(&names->escaped, label_text(label, names->form, &names->raw), names->escape);
	if (label.inlined && names->form == NAME_IN_TREE && names->escape == ESCAPE_TERMINAL)
		text_puts(&names->escaped, " (inlined)");
	names->escaped.failed |= names->raw.failed;
	if (number >= names->report->label_count)
		return (struct bytes){ (const uint8_t *)text_string(&names->escaped),
				       names->escaped.size };
	const uint8_t *copy = arena_copy(&names->arena, names->escaped.bytes, names->escaped.size);

	names->escaped.failed |= !copy;
	names->known[number] =
		(struct bytes){ copy ? copy : (const uint8_t *)"", copy ? names->escaped.size : 0 };
	return names->known[number];
}
