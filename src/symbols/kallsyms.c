#include "symbols/kallsyms.h"

#include "base/parse.h"

/* No size is listed. The last symbol is taken to end within this. */
enum {
	LAST_SYMBOL_REACH = 8192
};
enum {
	SHORT_LINE = 32
};

static uint32_t offset_of(const struct kallsyms *list, struct bytes part)
{
	return part.size ? (uint32_t)((const char *)part.data - list->text.bytes) : 0;
}

static struct bytes part_at(const struct kallsyms *list, uint32_t offset, uint16_t size)
{
	return (struct bytes){ (const uint8_t *)list->text.bytes + offset, size };
}

static bool parse_line(const struct kallsyms *list, struct bytes line, struct kernel_symbol *symbol)
{
	struct bytes address = parse_word(&line), type = parse_word(&line),
		     name = parse_word(&line);
	struct bytes module = parse_word(&line);

	if (!parse_hex(address, &symbol->address) || type.size != 1 || !name.size ||
	    name.size > UINT16_MAX || module.size > UINT16_MAX)
		return false;
	if (module.size && module.data[0] == '#')
		module.size = 0;
	symbol->name = offset_of(list, name);
	symbol->name_size = (uint16_t)name.size;
	symbol->module = offset_of(list, module);
	symbol->module_size = (uint16_t)module.size;
	symbol->code = (type.data[0] | 0x20) == 't' || (type.data[0] | 0x20) == 'w';
	return !module.size || module.data[0] == '[';
}

struct pidx_error *kallsyms_parse(struct kallsyms *list)
{
	struct lines lines = { .rest = { (const uint8_t *)list->text.bytes, list->text.size } };

	if (list->text.size > UINT32_MAX)
		return error_new("larger than 4 GB");
	TRY(lines_check(&lines));
	TRY(vec_reserve(&list->symbols, list->text.size / SHORT_LINE));
	list->all_zero = true;
	for (struct bytes line; lines_next(&lines, &line);) {
		struct kernel_symbol symbol;

		if (!parse_line(list, line, &symbol))
			return error_new("line %zu: expected ADDRESS TYPE NAME [MODULE]",
					 lines.number);
		list->all_zero &= !symbol.address;
		TRY(vec_push(&list->symbols, symbol));
	}
	return NULL;
}

struct pidx_error *kallsyms_read(const struct place *place, struct kallsyms *list)
{
	SCOPED_MAPPED member = { 0 };

	if (place->member) {
		TRY(place_map(place, &member));
		if (member.bytes.size)
			text_append(&list->text, member.bytes.data, member.bytes.size);
		TRY(text_check(&list->text));
	} else {
		TRY(file_read_all(place->path, &list->text));
	}
	return error_in(kallsyms_parse(list), "%s", place->path);
}

void kallsyms_deinit(struct kallsyms *list)
{
	text_deinit(&list->text);
	vec_deinit(&list->symbols);
}

uint64_t kallsyms_address(const struct kallsyms *list, const char *name)
{
	size_t size = strlen(name);

	vec_each(symbol, &list->symbols)
		if (symbol->name_size == size && !symbol->module &&
		    memcmp(list->text.bytes + symbol->name, name, size) == 0)
			return symbol->address;
	return 0;
}

struct pidx_error *kallsyms_table(const struct kallsyms *list, const char *module, uint64_t shift,
				  struct symtab *symtab)
{
	SCOPED(vec_deinit) raw_symbols raw = { 0 };
	size_t module_size = strlen(module);

	if (!module_size) {
		TRY(vec_reserve(&raw, list->symbols.count));
		TRY(vec_reserve(&symtab->names, list->text.size));
	}

	vec_each(symbol, &list->symbols) {
		struct bytes name = part_at(list, symbol->name, symbol->name_size);
		struct raw_symbol one = { .start = symbol->address + shift };

		if (symbol->module_size != module_size || bytes_start_with(name, "$") ||
		    bytes_start_with(name, ".L") ||
		    !bytes_equal(part_at(list, symbol->module, symbol->module_size), module))
			continue;
		/* Data, and the marks at the ends of text, only end the function before them. */
		if (!symbol->code || bytes_equal(name, "_etext") || bytes_equal(name, "_einittext"))
			name.size = 0;
		one.limit = UINT64_MAX;
		TRY(symtab_add_name(symtab, name, "", &one.name));
		TRY(vec_push(&raw, one));
	}
	TRY(symtab_finish(symtab, &raw, SYMTAB_LAST_ALIAS));
	if (symtab->ranges.count) {
		struct symbol_range *last = &symtab->ranges.at[symtab->ranges.count - 1];

		if (last->symbol + symtab->symbols.at[last->symbol].alias_count + 1 ==
		    symtab->symbols.count)
			last->end = add_saturating(last->start, LAST_SYMBOL_REACH);
	}
	return NULL;
}
