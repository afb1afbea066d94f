/* A PLT stub has no symbol. Its code names a slot, and the slot's relocation names the function. */
#include "base/dict.h"
#include "base/parse.h"
#include "base/text.h"
#include "symbols/elf_symbols.h"

struct stub {
	uint64_t key; /* its slot */
	uint64_t start, end;
};

struct plt {
	const struct elf_file *file;
	struct symtab *symtab;
	raw_symbols *raw;
	DICT(struct stub) stubs;
};

static void plt_deinit(struct plt *plt)
{
	dict_deinit(&plt->stubs);
}

static struct pidx_error *find_stubs(struct plt *plt, const struct section *section, uint64_t got)
{
	const struct arch *arch = plt->file->arch;
	struct bytes bytes = elf_section_bytes(plt->file, section);
	bool swap = arch->little_endian_code ? HOST_BIG_ENDIAN : elf_swaps(plt->file);
	struct stub *last = NULL;

	for (size_t at = 0; at < bytes.size; at += arch->plt_alignment) {
		struct plt_code code = {
			cursor_over((struct bytes){ bytes.data + at, bytes.size - at }, swap),
			section->header.sh_addr + at, got
		};
		uint64_t slot = 0;
		size_t size = arch->plt_stub(code, &slot);

		/* A stub with a preamble matches again just after it. */
		if (!size || (last && last->key == slot))
			continue;
		if (last && last->end > code.address)
			last->end = code.address;
		TRY(dict_get(&plt->stubs, &slot, &last));
		last->start = code.address;
		last->end = code.address + (size < code.bytes.left ? size : code.bytes.left);
	}
	return NULL;
}

/* An IRELATIVE slot has the address of a resolver, which bears the function's name. */
static const char *resolver_name(const struct plt *plt, uint64_t address)
{
	const struct raw_symbol *best = NULL;

	vec_each(raw, plt->raw)
		if (raw->resolver && raw->start == address &&
		    (!best || symtab_prefers(plt->symtab, raw, best)))
			best = raw;
	return best ? symtab_text(plt->symtab, best->name) : NULL;
}

static const char *target_name(const struct plt *plt, const struct section *relocations,
			       const GElf_Rela *relocation)
{
	const struct elf_file *file = plt->file;
	struct section symbols;
	GElf_Sym symbol;

	if (!GELF_R_SYM(relocation->r_info)) {
		struct cursor slot = elf_at_address(file, relocation->r_offset);
		uint64_t address = relocations->header.sh_type == SHT_RELA
					   ? (uint64_t)relocation->r_addend
					   : cursor_uint(&slot, elf_word_size(file));

		return resolver_name(plt, file->arch->thumb_bit ? address & ~1ULL : address);
	}
	if (!elf_section_at(file, relocations->header.sh_link, &symbols) ||
	    !gelf_getsym(elf_getdata(symbols.handle, NULL), (int)GELF_R_SYM(relocation->r_info),
			 &symbol))
		return NULL;
	return elf_strptr(file->elf, symbols.header.sh_link, symbol.st_name);
}

/* A table starts with its relative relocations, which name nothing and may be millions. */
static int count_relative(const struct elf_file *file, const struct section *relocations)
{
	struct section dynamic;
	GElf_Dyn entry;
	uint64_t address = 0, count = 0;

	if (!elf_find_section(file, ".dynamic", &dynamic))
		return 0;
	for (int i = 0; gelf_getdyn(elf_getdata(dynamic.handle, NULL), i, &entry) && entry.d_tag;
	     i++) {
		if (entry.d_tag == DT_RELA || entry.d_tag == DT_REL)
			address = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_RELACOUNT || entry.d_tag == DT_RELCOUNT)
			count = entry.d_un.d_val;
	}
	return address == relocations->header.sh_addr && count < INT32_MAX ? (int)count : 0;
}

static struct pidx_error *name_stubs(struct plt *plt, const struct section *relocations)
{
	SCOPED_TEXT name = { 0 };
	GElf_Rela relocation;

	for (int i = count_relative(plt->file, relocations);
	     elf_relocation(relocations, i, &relocation); i++) {
		const struct stub *stub = dict_find(&plt->stubs, &relocation.r_offset);
		const char *target = stub ? target_name(plt, relocations, &relocation) : NULL;

		if (!target || !*target)
			continue;
		struct raw_symbol raw = { .start = stub->start,
					  .size = stub->end - stub->start,
					  .global = true };
		text_set(&name, "%.*s", (int)strcspn(target, "@"), target);
		TRY(text_check(&name));
		TRY(symtab_add_name(plt->symtab, bytes_of(name.bytes), "@plt", &raw.name));
		TRY(vec_push(plt->raw, raw));
	}
	return NULL;
}

struct pidx_error *plt_symbols_add(const struct elf_file *file, struct symtab *symtab,
				   raw_symbols *raw)
{
	SCOPED(plt_deinit) struct plt plt = { .file = file, .symtab = symtab, .raw = raw };
	struct section section;
	uint64_t got = 0;

	if (!file->arch || !file->arch->plt_stub || file->header.e_type == ET_REL)
		return NULL;
	if (elf_find_section(file, ".got.plt", &section) ||
	    elf_find_section(file, ".got", &section))
		got = section.header.sh_addr;
	for (section.handle = NULL; elf_next_section(file, &section);)
		if (section.header.sh_flags & SHF_EXECINSTR &&
		    (starts_with(section.name, ".plt") || strcmp(section.name, ".iplt") == 0))
			TRY(find_stubs(&plt, &section, got));
	for (section.handle = NULL; plt.stubs.count && elf_next_section(file, &section);)
		if (section.header.sh_flags & SHF_ALLOC &&
		    (section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL))
			TRY(name_stubs(&plt, &section));
	return NULL;
}
