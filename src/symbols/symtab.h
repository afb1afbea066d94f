/* A table from addresses to names, whatever it was made from. */
#pragma once

#include "base/crew.h"
#include "base/file.h"
#include "base/vec.h"

struct symbol {
	uint64_t start;
	uint32_t name;		   /* see symtab_text */
	uint32_t alias_count : 30; /* the symbols after it that are other names for the same code */
	uint32_t thumb : 1;
	uint32_t has_size : 1; /* else it may be a label within a function */
};

struct symbol_range {
	uint64_t start, end;
	uint32_t symbol;
	uint32_t unused;
};

enum {
	SYMTAB_STRING_TABLES = 2
};

/* Zeroes make an empty table. */
struct symtab {
	VEC(struct symbol) symbols;
	VEC(struct symbol_range) ranges; /* sorted, and apart */
	/* Those of ELF files, which must outlive it. Each is empty or ends in a zero. */
	struct bytes string_tables[SYMTAB_STRING_TABLES];
	VEC(char) names;       /* the others */
	struct mapped backing; /* if it came from the cache, the arrays lie in this */
};

/* A symbol as its source gives it. */
struct raw_symbol {
	uint64_t start, size;
	uint64_t limit; /* without a size it ends here, or at the next symbol */
	uint32_t name;
	bool weak, global, resolver, thumb;
};

typedef VEC(struct raw_symbol) raw_symbols;

enum symtab_rule {
	SYMTAB_BEST_ALIAS, /* ELF: of those at one address, the one that perf would choose */
	SYMTAB_LAST_ALIAS, /* kallsyms: the last of them. An empty name only ends the one before */
};

/* Makes a table from symbols that come in the order of their addresses. */
struct symtab_maker {
	struct symtab *symtab;
	enum symtab_rule rule;
	/* The rest starts as zeroes. */
	raw_symbols group;		/* at the latest address */
	VEC(struct symbol_range) begun; /* the innermost last */
	uint64_t done, sized_end;
};

void symtab_deinit(struct symtab *symtab);
/* The string tables must have been set. */
MUST struct pidx_error *symtab_add_name(struct symtab *symtab, struct bytes name,
					const char *suffix, uint32_t *offset);
MUST struct pidx_error *symtab_maker_reserve(struct symtab_maker *maker, size_t symbols);
MUST struct pidx_error *symtab_maker_add(struct symtab_maker *maker, const struct raw_symbol *raw);
/* `next` is where symbols follow that are in another table; UINT64_MAX if none do. */
MUST struct pidx_error *symtab_maker_finish(struct symtab_maker *maker, uint64_t next);
void symtab_maker_deinit(struct symtab_maker *maker);
/* Makes the symbols and ranges, from symbols in any order. */
MUST struct pidx_error *symtab_finish(struct symtab *symtab, const raw_symbols *raw,
				      enum symtab_rule rule, struct jobs jobs);
/* Whether `a` is the better name for code that both name. */
bool symtab_prefers(const struct symtab *symtab, const struct raw_symbol *a,
		    const struct raw_symbol *b);
const struct symbol_range *symtab_find(const struct symtab *symtab, uint64_t address);
/* By a scan. NULL if there is none. */
const struct symbol *symtab_named(const struct symtab *symtab, const char *name);

/* Names are known by their offsets, as if the string tables and `names` lay end to end. */
static inline const char *symtab_text(const struct symtab *symtab, size_t offset)
{
	for (size_t i = 0; i < SYMTAB_STRING_TABLES; offset -= symtab->string_tables[i++].size)
		if (offset < symtab->string_tables[i].size)
			return (const char *)symtab->string_tables[i].data + offset;
	return symtab->names.at + offset;
}

static inline uint64_t symtab_text_size(const struct symtab *symtab)
{
	uint64_t size = symtab->names.count;

	for (size_t i = 0; i < SYMTAB_STRING_TABLES; i++)
		size += symtab->string_tables[i].size;
	return size;
}

static inline const char *symtab_name(const struct symtab *symtab, const struct symbol *symbol)
{
	return symtab_text(symtab, symbol->name);
}

/* These give NULL if there is none. */
static inline const struct symbol *symtab_symbol_at(const struct symtab *symtab, uint64_t address)
{
	const struct symbol_range *range = symtab_find(symtab, address);

	return range ? &symtab->symbols.at[range->symbol] : NULL;
}

static inline const struct symbol *symtab_starting_at(const struct symtab *symtab, uint64_t address)
{
	const struct symbol *symbol = symtab_symbol_at(symtab, address);

	return symbol && symbol->start == address ? symbol : NULL;
}
