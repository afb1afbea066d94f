#include "output/names.h"

#include "output/digits.h"

#include <inttypes.h>
#include <stdlib.h>

struct pidx_error *names_init(struct names *names, const struct pidx_report *report,
			      enum name_form form, enum escape escape)
{
	names->report = report;
	names->form = form;
	names->escape = escape;
	names->known = calloc(report->label_count + 1, sizeof(*names->known));
	return names->known ? NULL : error_no_memory();
}

void names_deinit(struct names *names)
{
	free(names->known);
	text_deinit(&names->raw);
	text_deinit(&names->escaped);
	arena_deinit(&names->arena);
}

static void put_name(const struct pidx_label *label, bool in_tree, struct text *out)
{
	const char *name = label->name ? label->name : label->binary;

	if (label->has_address && in_tree) {
		text_puts(out, name ? name : "");
		text_puts(out, name ? "+0x" : "0x");
		put_hex(out, label->name ? label->within : label->address, name ? 0 : 16, '0');
	} else {
		bool bracketed;
		const char *plain = pidx_label_name(label, &bracketed);

		text_append(out, "[", bracketed);
		text_puts(out, plain);
		text_append(out, "]", bracketed);
	}
	if (name && label->file && in_tree)
		text_printf(out, " %s:%" PRIu32, label->file, label->line);
}

const char *label_text(struct pidx_label label, enum name_form form, struct text *room)
{
	room->size = 0;
	put_name(&label, form == NAME_IN_TREE, room);
	return text_string(room);
}

struct bytes names_make(struct names *names, uint32_t number)
{
	struct pidx_label label = pidx_report_label(names->report, number);

	if (label.file && names->form == NAME_IN_TREE)
		label.file = pidx_report_file_name(names->report, label.file);
	names->escaped.size = 0;
	text_escape(&names->escaped, label_text(label, names->form, &names->raw), names->escape);
	if (label.inlined && names->form == NAME_IN_TREE && names->escape == ESCAPE_TERMINAL)
		text_puts(&names->escaped, INLINED_MARK);
	return names_keep(names, number,
			  (struct bytes){ (const uint8_t *)text_string(&names->escaped),
					  names->escaped.size });
}

struct bytes names_keep(struct names *names, uint32_t label, struct bytes escaped)
{
	const uint8_t *copy = arena_copy(&names->arena, escaped.data, escaped.size);

	names->escaped.failed |= !copy;
	names->known[label] =
		(struct bytes){ copy ? copy : (const uint8_t *)"", copy ? escaped.size : 0 };
	return names->known[label];
}

struct bytes names_escape(struct names *names, const char *raw, enum escape escape)
{
	names->escaped.size = 0;
	text_escape(&names->escaped, raw, escape);
	return (struct bytes){ (const uint8_t *)text_string(&names->escaped), names->escaped.size };
}
