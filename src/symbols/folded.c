#include "symbols/folded.h"

#include <dwarf.h>

void folding_deinit(struct folding *folding)
{
	dict_deinit(&folding->defined);
}

/* GNU ld cannot. The others sign their work. */
bool linker_may_fold(const struct elf_file *file)
{
	struct section section;

	if (elf_find_section(file, ".note.gnu.gold-version", &section))
		return true;
	if (!elf_find_section(file, ".comment", &section))
		return false;
	struct cursor c = cursor_over(elf_section_bytes(file, &section), false);

	for (const char *comment; (comment = cursor_terminated(&c));)
		if (starts_with(comment, "Linker: ") || starts_with(comment, "mold "))
			return true;
	return false;
}

/* C++ has symbols with C1 and C2 for one constructor, and with D1 and D2 for one destructor. */
static bool are_variants(const char *a, const char *b)
{
	size_t at = 0;

	while (a[at] && a[at] == b[at])
		at++;
	return at && a[at] && b[at] && strchr("CD", a[at - 1]) && strchr("12", a[at]) &&
	       strchr("12", b[at]) && strcmp(a + at + 1, b + at + 1) == 0;
}

static uint64_t hash_of_name(const char *name)
{
	return XXH3_64bits(name, strcspn(name, ".@"));
}

/* gcc folds within a unit, and still lists both functions. An alias has no entry. */
static struct pidx_error *unit_defines(struct folding *folding, const char *symbol, bool *defines)
{
	struct debug_entry entry = folding->describer->unit->root;
	struct defined_name *defined;

	for (size_t depth = 0;
	     !folding->has_listed &&
	     debug_entry_next(&entry, !depth || debug_only_groups(&entry), &depth);) {
		const char *name =
			entry.tag == DW_TAG_subprogram && !debug_has(&entry, AT_DECLARATION)
				? debug_string(&entry, AT_NAME)
				: NULL;

		if (name)
			TRY(dict_get(&folding->defined, &(uint64_t){ hash_of_name(name) },
				     &defined));
	}
	folding->has_listed = true;
	*defines = dict_find(&folding->defined, &(uint64_t){ hash_of_name(symbol) });
	return NULL;
}

/* gcc's link-time optimiser folds across units, and its own have this name. */
static bool is_from_link_time(const struct debug_unit *unit)
{
	const char *name = debug_string(&unit->root, AT_NAME);

	return name && strcmp(name, "<artificial>") == 0;
}

/* The described function's own symbol is never wrong, so it is taken where there is doubt. */
struct pidx_error *folded_alias(struct folding *folding, const struct debug_function *function,
				const struct symbol *symbol, uint32_t *alias)
{
	const char *chosen = symtab_name(folding->symtab, symbol), *own = chosen;
	bool folded = true;

	for (*alias = 0; !function_has_symbol(function, own);) {
		if (*alias == symbol->alias_count) {
			*alias = 0;
			return NULL;
		}
		own = symtab_name(folding->symtab, symbol + ++*alias);
	}
	if (is_mangled(chosen) && is_mangled(own))
		folded = !are_variants(chosen, own);
	else if (*alias && !folding->by_linker && !is_from_link_time(folding->describer->unit))
		TRY(unit_defines(folding, chosen, &folded));
	*alias = folded ? *alias : 0;
	return NULL;
}
