#include "symbols/ada_units.h"

#include "base/text.h"

/* Before a subprogram that is a library unit itself. */
#define SUBPROGRAM "_ada_"

bool may_be_ada(const char *symbol)
{
	return starts_with(symbol, SUBPROGRAM) ||
	       (symbol[0] >= 'a' && symbol[0] <= 'z' && strstr(symbol, "__"));
}

static uint64_t hash_of_root(const char *symbol, size_t length)
{
	size_t skipped = starts_with(symbol, SUBPROGRAM) ? strlen(SUBPROGRAM) : 0;
	const char *root = symbol + skipped, *end;

	length = length > skipped ? length - skipped : 0;
	end = memmem(root, length, "__", 2);
	return XXH3_64bits(root, end ? (size_t)(end - root) : length);
}

/* A package has a counter UNIT_E of its elaborations. */
struct pidx_error *ada_units_read(const struct elf_file *file, struct ada_units *units)
{
	bool uses_runtime = false;
	struct ada_root *root;
	struct section table;
	GElf_Sym symbol;

	units->has_read = true;
	if (!elf_find_section(file, file->has_symtab ? ".symtab" : ".dynsym", &table))
		return NULL;
	Elf_Data *symbols = elf_getdata(table.handle, NULL);

	for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, table.header.sh_link, symbol.st_name);

		if (!name)
			continue;
		bool is_counter =
			GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && ends_with(name, "_E");

		uses_runtime |= starts_with(name, "__gnat_");
		if (is_counter || starts_with(name, SUBPROGRAM))
			TRY(dict_get(&units->roots,
				     &(uint64_t){ hash_of_root(
					     name, strlen(name) - (is_counter ? 2 : 0)) },
				     &root));
	}
	if (!uses_runtime)
		dict_clear(&units->roots);
	return NULL;
}

bool ada_units_hold(const struct ada_units *units, const char *symbol)
{
	return units->roots.count && may_be_ada(symbol) &&
	       dict_find(&units->roots, &(uint64_t){ hash_of_root(symbol, strcspn(symbol, ".@")) });
}

void ada_units_deinit(struct ada_units *units)
{
	dict_deinit(&units->roots);
}
