#include "tui/sheet/sheet.h"

#include "base/hash.h"

void sheet_deinit(struct sheet *sheet)
{
	vec_deinit(&sheet->columns);
	vec_deinit(&sheet->keys);
	vec_deinit(&sheet->lines);
	text_deinit(&sheet->scratch);
	arena_deinit(&sheet->arena);
	*sheet = (struct sheet){ 0 };
}

const char *sheet_keep(struct sheet *sheet, const char *text)
{
	const char *copy = text ? arena_copy(&sheet->arena, text, strlen(text)) : NULL;

	sheet->scratch.failed |= text && !copy;
	return text && !copy ? "" : copy;
}

const char *sheet_take(struct sheet *sheet)
{
	const char *copy = sheet_keep(sheet, text_string(&sheet->scratch));

	sheet->scratch.size = 0;
	return copy;
}

const char *sheet_escape(struct sheet *sheet, const char *raw)
{
	if (!raw)
		return NULL;
	text_escape(&sheet->scratch, raw, ESCAPE_TERMINAL);
	return sheet_take(sheet);
}

struct pidx_error *sheet_check(const struct sheet *sheet)
{
	return text_check(&sheet->scratch);
}

struct pidx_error *sheet_add_column(struct sheet *sheet, const char *name, const char *title)
{
	title = sheet_escape(sheet, title);
	return vec_push(&sheet->columns,
			(struct sheet_column){ sheet_keep(sheet, name), title,
					       .width = (int)text_columns(title) });
}

struct pidx_error *sheet_add_line(struct sheet *sheet, struct sheet_line line)
{
	for (size_t i = 0; line.cells && i < sheet->columns.count; i++) {
		int width = (int)text_columns(line.cells[i]);

		if (width > sheet->columns.at[i].width)
			sheet->columns.at[i].width = width;
	}
	return vec_push(&sheet->lines, line);
}

struct pidx_error *sheet_new_cells(struct sheet *sheet, struct sheet_line *line)
{
	TRY(arena_new(&sheet->arena, &line->cells, sheet->columns.count + 1));
	for (size_t i = 0; i < sheet->columns.count; i++)
		line->cells[i] = "";
	return NULL;
}

const char *sheet_value(const struct sheet *sheet, const struct sheet_line *line, const char *key)
{
	for (size_t i = 0; line && line->values && i < sheet->keys.count; i++)
		if (strcmp(sheet->keys.at[i], key) == 0)
			return line->values[i];
	return NULL;
}

const struct sheet_line *sheet_find(const struct sheet *sheet, uint64_t id)
{
	vec_each(line, &sheet->lines)
		if (line->id == id)
			return line;
	return NULL;
}

uint64_t sheet_id(uint64_t outer, const char *name)
{
	return XXH3_64bits_withSeed(name, strlen(name), outer);
}
