#include "symbols/kallsyms.h"

#include "base/parse.h"
#include "symbols/cache.h"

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
	symbol->is_label = bytes_start_with(name, "$") || bytes_start_with(name, ".L");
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

		*symbol = (struct kernel_symbol){ 0 };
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

static bool load_symbols(const char *cache, const struct cache_key *key, struct kallsyms *list)
{
	struct bytes parts[CACHE_PARTS];
	bool sound = cache_read(cache, key, &list->cached, parts), all_zero = true;
	const struct kernel_symbol *symbols = sound ? (const void *)parts[0].data : NULL;
	size_t count = sound ? parts[0].size / sizeof(*symbols) : 0;

	for (size_t i = 0; i < count; i++) {
		sound &=
			(uint64_t)symbols[i].name + symbols[i].name_size <= list->mapped.bytes.size;
		all_zero &= !symbols[i].address;
	}
	if (!sound) {
		mapped_close(&list->cached);
		return false;
	}
	list->text = list->mapped.bytes;
	list->symbols.at = (struct kernel_symbol *)symbols;
	list->symbols.count = count;
	list->all_zero = all_zero;
	return true;
}

struct pidx_error *kallsyms_read(const struct place *place, const char *cache,
				 _Atomic bool *cache_grew, struct kallsyms *list)
{
	TRY(place->member ? place_map(place, &list->mapped)
			  : error_forgive(mapped_open(place->path, &list->mapped)));
	const struct cache_key key = { .sources = file_stamp(&list->mapped.status) };
	struct bytes text = list->mapped.bytes;

	cache = text.size && !place->member ? cache : NULL;
	if (cache && load_symbols(cache, &key, list))
		return NULL;
	/* /proc and pipes cannot be mapped. */
	if (!text.size && !place->member) {
		TRY(file_read_all(place->path, &list->read));
		text = (struct bytes){ (const uint8_t *)list->read.bytes, list->read.size };
	}
	TRY(error_in(kallsyms_parse(text, list), "%s", place->path));
	if (!cache)
		return NULL;
	*cache_grew = true;
	return error_forgive(cache_write(cache, &key, "[kernel.kallsyms]",
					 (struct bytes[CACHE_PARTS]){ CACHE_PART(list->symbols) }));
}

void kallsyms_deinit(struct kallsyms *list)
{
	if (!list->cached.bytes.size)
		vec_deinit(&list->symbols);
	mapped_close(&list->cached);
	mapped_close(&list->mapped);
	text_deinit(&list->read);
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

/* Data, and the marks at the ends of text, only end the function before them. */
static inline struct bytes function_name(const struct kallsyms *list,
					 const struct kernel_symbol *symbol)
{
	struct bytes name = kallsyms_name(list, symbol);

	return symbol->code && !bytes_equal(name, "_etext") && !bytes_equal(name, "_einittext")
		       ? name
		       : (struct bytes){ 0 };
}

static inline struct pidx_error *make_raw(struct symtab *symtab, uint64_t address,
					  struct bytes name, struct raw_symbol *raw)
{
	*raw = (struct raw_symbol){ .start = address, .limit = UINT64_MAX };
	return symtab_add_name(symtab, name, "", &raw->name);
}

static void end_last_symbol(struct symtab *symtab)
{
	struct symbol_range *last =
		symtab->ranges.count ? &symtab->ranges.at[symtab->ranges.count - 1] : NULL;

	if (last && last->symbol + symtab->symbols.at[last->symbol].alias_count + 1 ==
			    symtab->symbols.count)
		last->end = add_saturating(last->start, LAST_SYMBOL_REACH);
}

struct pidx_error *kallsyms_table(const struct kallsyms *list, const char *module, uint64_t shift,
				  struct symtab *symtab)
{
	SCOPED(symtab_maker_deinit)
	struct symtab_maker maker = { .symtab = symtab, .rule = SYMTAB_LAST_ALIAS };
	SCOPED(vec_deinit) raw_symbols unsorted = { 0 };
	bool in_order = !*module && is_in_order(list, shift);
	struct raw_symbol one;

	if (in_order) {
		TRY(symtab_maker_reserve(&maker, list->symbols.count));
		TRY(vec_reserve(&symtab->names, list->text.size));
	}
	vec_each(symbol, &list->symbols) {
		if (symbol->is_label || !belongs_to(list, symbol, module))
			continue;
		TRY(make_raw(symtab, symbol->address + shift, function_name(list, symbol), &one));
		TRY(in_order ? symtab_maker_add(&maker, &one) : vec_push(&unsorted, one));
	}
	TRY(in_order ? symtab_maker_finish(&maker, UINT64_MAX)
		     : symtab_finish(symtab, &unsorted, maker.rule, ONE_JOB));
	end_last_symbol(symtab);
	return NULL;
}

static bool is_kernels_own(const struct kernel_symbol *symbol)
{
	return !symbol->in_module && !symbol->is_label;
}

bool kallsyms_can_excerpt(const struct kallsyms *list, uint64_t shift)
{
	vec_each(symbol, &list->symbols)
		if (is_kernels_own(symbol) && function_name(list, symbol).size)
			return is_in_order(list, shift);
	return false;
}

/* The kernel's first symbol from `first` on that has another address than `address`, if that is
 * given. */
static size_t next_own(const struct kallsyms *list, size_t first, const uint64_t *address)
{
	while (first < list->symbols.count &&
	       (!is_kernels_own(&list->symbols.at[first]) ||
		(address && list->symbols.at[first].address == *address)))
		first++;
	return first;
}

struct pidx_error *kallsyms_excerpt(const struct kallsyms *list, uint64_t shift,
				    const vec_u64 *addresses, struct symtab *symtab)
{
	SCOPED(symtab_maker_deinit)
	struct symtab_maker maker = { .symtab = symtab, .rule = SYMTAB_LAST_ALIAS };
	const struct kernel_symbol *symbols = list->symbols.at;
	bool took_last = false;
	struct raw_symbol one;
	size_t wanted = 0;

	for (size_t first = next_own(list, 0, NULL), end; first < list->symbols.count;
	     first = end) {
		uint64_t start = symbols[first].address + shift;

		end = next_own(list, first + 1, &symbols[first].address);
		while (wanted < addresses->count && addresses->at[wanted] < start)
			wanted++;
		bool takes = wanted < addresses->count &&
			     (end == list->symbols.count ||
			      addresses->at[wanted] <= symbols[end].address + shift);

		/* Those that are left out still end the one before. */
		for (size_t i = first; (takes || took_last) && i < end;
		     i = next_own(list, i + 1, NULL)) {
			TRY(make_raw(symtab, start,
				     takes ? function_name(list, &symbols[i]) : (struct bytes){ 0 },
				     &one));
			TRY(symtab_maker_add(&maker, &one));
		}
		took_last = takes;
	}
	TRY(symtab_maker_finish(&maker, UINT64_MAX));
	end_last_symbol(symtab);
	return NULL;
}
