#include "perfdata/tracing.h"

#include "base/parse.h"

/* A format file begins with the lines "name: NAME" and "ID: NUMBER". */
static bool format_has_id(struct bytes format, uint64_t id, struct bytes *name)
{
	struct lines lines = { .rest = format };
	struct bytes id_line;
	uint64_t found;

	return lines_next(&lines, name) && bytes_equal(parse_word(name), "name:") &&
	       lines_next(&lines, &id_line) && bytes_equal(parse_word(&id_line), "ID:") &&
	       parse_decimal(id_line, &found) && found == id;
}

static void search_system(struct cursor *c, const char *system, uint64_t id, struct text *out)
{
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		struct bytes name;

		if (format_has_id(cursor_bytes(c, cursor_u64(c)), id, &name) && !out->size)
			text_printf(out, "%s:%.*s", system, BYTES_ARGUMENTS(name));
	}
}

void tracing_name(struct bytes tracing_data, uint64_t id, struct text *out)
{
	struct cursor c = cursor_over(tracing_data, false);

	if (!bytes_start_with(tracing_data, "\027\010\104tracing"))
		return;
	cursor_terminated(&c); /* the magic and the version */
	c.swap = (cursor_u8(&c) != 0) != HOST_BIG_ENDIAN;
	cursor_take(&c, 5); /* the sizes of a long and of a page */
	for (int header = 0; header < 2; header++) {
		cursor_terminated(&c);
		cursor_take(&c, cursor_u64(&c));
	}
	search_system(&c, "ftrace", id, out);
	for (uint32_t left = cursor_u32(&c); left && !c.overrun; left--) {
		const char *system = cursor_terminated(&c);

		search_system(&c, system ? system : "", id, out);
	}
}
