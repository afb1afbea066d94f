#include "output/names.h"

#include "output/sink.h"
#include "query/stack/labels.h"
#include "query/table/file_names.h"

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

static void put_as_script(const struct pidx_label *label, struct text *out)
{
	put_hex(out, label->binary ? label->file_offset : label->address, 16, ' ');
	text_putc(out, ' ');
	text_puts(out, label->name ? label->name : "[unknown]");
	if (label->name) {
		text_puts(out, "+0x");
		put_hex(out, label->within, 0, ' ');
	}
	text_puts(out, " (");
	text_puts(out, label->inlined ? "inlined" : label->path ? label->path : "[unknown]");
	text_putc(out, ')');
}

static void put_name(const struct pidx_label *label, bool in_tree, struct text *out)
{
	const char *name = label->name ? label->name : label->binary;

	if (label->has_address && in_tree) {
		text_puts(out, name ? name : "");
		text_puts(out, name ? "+0x" : "0x");
		put_hex(out, label->name ? label->within : label->address, name ? 0 : 16, '0');
	} else {
		label_put_plain(label, out);
	}
	if (name && label->file && in_tree)
		text_printf(out, " %s:%" PRIu32, label->file, label->line);
}

const char *label_text(struct pidx_label label, enum name_form form, struct text *room)
{
	room->size = 0;
	if (form == NAME_AS_SCRIPT)
		put_as_script(&label, room);
	else
		put_name(&label, form == NAME_IN_TREE, room);
	return text_string(room);
}

struct bytes names_make(struct names *names, uint32_t number)
{
	struct pidx_label label = pidx_report_label(names->report, number);

	if (label.file && names->form == NAME_IN_TREE)
		label.file = report_file_name(names->report, label.file);
	names->escaped.size = 0;
	text_escape(&names->escaped, label_text(label, names->form, &names->raw), names->escape);
	if (label.inlined && names->form == NAME_IN_TREE && names->escape == ESCAPE_TERMINAL)
		text_puts(&names->escaped, INLINED_MARK);
	const uint8_t *copy = arena_copy(&names->arena, names->escaped.bytes, names->escaped.size);

	names->escaped.failed |= !copy;
	names->known[number] =
		(struct bytes){ copy ? copy : (const uint8_t *)"", copy ? names->escaped.size : 0 };
	return names->known[number];
}
