#include "symbols/kallsyms.h"

#include "base/parse.h"

/* No size is listed. The last symbol is taken to end within this. */
enum {
	LAST_SYMBOL_REACH = 8192
};
enum {
	SHORT_LINE = 32,
	ADDRESS_DIGITS = 16,
	NAME_COLUMN = ADDRESS_DIGITS + 3
};

static void set_symbol(const struct kallsyms *list, uint8_t type, struct bytes name,
		       struct kernel_symbol *symbol)
{
	symbol->name = (uint32_t)(name.data - list->text.data);
	symbol->name_size = (uint16_t)name.size;
	symbol->code = (type | 0x20) == 't' || (type | 0x20) == 'w';
}

static bool parse_line(const struct kallsyms *list, struct bytes line, struct kernel_symbol *symbol)
{
	struct bytes address = parse_word(&line), type = parse_word(&line),
		     name = parse_word(&line);
	struct bytes module = parse_word(&line);

	if (!parse_hex(address, &symbol->address) || type.size != 1 || !name.size ||
	    name.size > UINT16_MAX)
		return false;
	set_symbol(list, type.data[0], name, symbol);
	symbol->in_module = module.size && module.data[0] != '#';
	return !symbol->in_module || module.data[0] == '[';
}

/* Takes a line as a 64-bit kernel writes it for a symbol of its own, which nearly all are. */
static bool take_usual_line(const struct kallsyms *list, struct lines *lines,
			    struct kernel_symbol *symbol)
{
	const uint8_t *line = lines->rest.data;

	if (lines->rest.size <= NAME_COLUMN || line[ADDRESS_DIGITS] != ' ' ||
	    line[ADDRESS_DIGITS + 1] <= ' ' || line[ADDRESS_DIGITS + 2] != ' ')
		return false;
	struct bytes rest = { line + NAME_COLUMN, lines->rest.size - NAME_COLUMN };
	size_t size = parse_word_size(rest);

	if (!size || size > UINT16_MAX || size == rest.size || rest.data[size] != '\n' ||
	    !parse_hex((struct bytes){ line, ADDRESS_DIGITS }, &symbol->address))
		return false;
	set_symbol(list, line[ADDRESS_DIGITS + 1], (struct bytes){ rest.data, size }, symbol);
	symbol->in_module = false;
	lines->rest = (struct bytes){ rest.data + size + 1, rest.size - size - 1 };
	lines->number++;
	return true;
}

struct pidx_error *kallsyms_parse(struct bytes text, struct kallsyms *list)
{
	struct lines lines = { .rest = text };

	list->text = text;
	if (text.size > UINT32_MAX)
		return error_new("larger than 4 GB");
	TRY(lines_check(&lines));
	TRY(vec_reserve(&list->symbols, text.size / SHORT_LINE));
	list->all_zero = true;
	for (struct bytes line;; list->symbols.count++) {
		TRY(vec_reserve(&list->symbols, 1));
		struct kernel_symbol *symbol = &list->symbols.at[list->symbols.count];

		if (!take_usual_line(list, &lines, symbol)) {
			if (!lines_next(&lines, &line))
				return NULL;
			if (!parse_line(list, line, symbol))
				return error_new("line %zu: expected ADDRESS TYPE NAME [MODULE]",
						 lines.number);
		}
		list->all_zero &= !symbol->address;
	}
}

struct pidx_error *kallsyms_read(const struct place *place, struct kallsyms *list)
{
	TRY(place->member ? place_map(place, &list->mapped)
			  : error_forgive(mapped_open(place->path, &list->mapped)));
	struct bytes text = list->mapped.bytes;

	/* /proc and pipes cannot be mapped. */
	if (!text.size && !place->member) {
		TRY(file_read_all(place->path, &list->read));
		text = (struct bytes){ (const uint8_t *)list->read.bytes, list->read.size };
	}
	return error_in(kallsyms_parse(text, list), "%s", place->path);
}

void kallsyms_deinit(struct kallsyms *list)
{
	mapped_close(&list->mapped);
	text_deinit(&list->read);
	vec_deinit(&list->symbols);
}

uint64_t kallsyms_address(const struct kallsyms *list, const char *name)
{
	struct bytes wanted = bytes_of(name);

	vec_each(symbol, &list->symbols)
		if (!symbol->in_module && bytes_same(kallsyms_name(list, symbol), wanted))
			return symbol->address;
	return 0;
}

static inline bool belongs_to(const struct kallsyms *list, const struct kernel_symbol *symbol,
			      const char *module)
{
	if (!symbol->in_module || !*module)
		return !symbol->in_module && !*module;
	struct bytes rest = { list->text.data + symbol->name, list->text.size - symbol->name };

	parse_word(&rest);
	return bytes_equal(parse_word(&rest), module);
}

static bool is_in_order(const struct kallsyms *list, uint64_t shift)
{
	uint64_t last = 0;

	vec_each(symbol, &list->symbols) {
		if (symbol->in_module)
			continue;
		if (symbol->address + shift < last)
			return false;
		last = symbol->address + shift;
	}
	return true;
}

struct pidx_error *kallsyms_table(const struct kallsyms *list, const char *module, uint64_t shift,
				  struct symtab *symtab)
{
	SCOPED(symtab_maker_deinit)
	struct symtab_maker maker = { .symtab = symtab, .rule = SYMTAB_LAST_ALIAS };
	SCOPED(vec_deinit) raw_symbols unsorted = { 0 };
	bool in_order = !*module && is_in_order(list, shift);

	if (in_order) {
		TRY(symtab_maker_reserve(&maker, list->symbols.count));
		TRY(vec_reserve(&symtab->names, list->text.size));
	}
	vec_each(symbol, &list->symbols) {
		struct bytes name = kallsyms_name(list, symbol);
		struct raw_symbol one = { .start = symbol->address + shift, .limit = UINT64_MAX };

		if (!belongs_to(list, symbol, module) || bytes_start_with(name, "$") ||
		    bytes_start_with(name, ".L"))
			continue;
		/* Data, and the marks at the ends of text, only end the function before them. */
		if (!symbol->code || bytes_equal(name, "_etext") || bytes_equal(name, "_einittext"))
			name.size = 0;
		TRY(symtab_add_name(symtab, name, "", &one.name));
		TRY(in_order ? symtab_maker_add(&maker, &one) : vec_push(&unsorted, one));
	}
	TRY(in_order ? symtab_maker_finish(&maker, UINT64_MAX)
		     : symtab_finish(symtab, &unsorted, maker.rule, 1));
	if (symtab->ranges.count) {
		struct symbol_range *last = &symtab->ranges.at[symtab->ranges.count - 1];

		if (last->symbol + symtab->symbols.at[last->symbol].alias_count + 1 ==
		    symtab->symbols.count)
			last->end = add_saturating(last->start, LAST_SYMBOL_REACH);
	}
	return NULL;
}
