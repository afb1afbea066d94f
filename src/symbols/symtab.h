/* A table from addresses to names, whatever it was made from. */
#pragma once

#include "base/file.h"
#include "base/vec.h"

struct symbol {
	uint64_t start;
	uint32_t name;		   /* in names */
	uint32_t alias_count : 30; /* the symbols after it that are other names for the same code */
	uint32_t thumb : 1;
	uint32_t has_size : 1; /* else it may be a label within a function */
};

struct symbol_range {
	uint64_t start, end;
	uint32_t symbol;
	uint32_t unused;
};

/* Zeroes make an empty table. */
struct symtab {
	VEC(struct symbol) symbols;
	VEC(struct symbol_range) ranges; /* sorted, and apart */
	VEC(char) names;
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

void symtab_deinit(struct symtab *symtab);
MUST struct pidx_error *symtab_add_name(struct symtab *symtab, struct bytes name,
					const char *suffix, uint32_t *offset);
/* Makes the symbols and ranges. */
MUST struct pidx_error *symtab_finish(struct symtab *symtab, const raw_symbols *raw,
				      enum symtab_rule rule);
/* Whether `a` is the better name for code that both name. */
bool symtab_prefers(const struct symtab *symtab, const struct raw_symbol *a,
		    const struct raw_symbol *b);
const struct symbol_range *symtab_find(const struct symtab *symtab, uint64_t address);
/* By a scan. NULL if there is none. */
const struct symbol *symtab_named(const struct symtab *symtab, const char *name);

static inline const char *symtab_name(const struct symtab *symtab, const struct symbol *symbol)
{
	return symtab->names.at + symbol->name;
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
