#include "symbols/elf_symbols.h"

#include "base/parse.h"
#include "base/text.h"
#include "symbols/go_table.h"

#include <lzma.h>

enum {
	MINI_DEBUG_MOST = 128 << 20,
	PIECE = 1 << 16
};

struct reader {
	const struct elf_file *runtime;
	struct symtab *symtab;
	raw_symbols raw;
	bool wants_data;
};

/* Where a section's symbols lie. */
struct home {
	uint64_t base, end;
	bool code, beside_code, descriptors, loaded;
};

typedef VEC(struct home) homes;

static void reader_deinit(struct reader *reader)
{
	vec_deinit(&reader->raw);
}

/* Constants often share a segment with code, and a frame that lands in one goes by its name. */
static bool is_beside_code(const struct elf_file *file, const GElf_Shdr *section)
{
	GElf_Phdr segment;

	for (size_t next = 0;
	     section->sh_flags & SHF_ALLOC && elf_next_segment(file, &next, &segment);)
		if (segment.p_flags & PF_X && section->sh_addr - segment.p_vaddr < segment.p_memsz)
			return true;
	return false;
}

static struct pidx_error *list_homes(const struct reader *reader, const struct elf_file *file,
				     homes *out)
{
	bool relocatable = file->header.e_type == ET_REL;

	TRY(vec_resize(out, 1));
	for (struct section section = { 0 }, real; elf_next_section(file, &section);) {
		uint64_t start = section.header.sh_addr;

		/* A split debug file's offsets mean nothing, but it numbers the sections alike. */
		if (relocatable && reader->runtime &&
		    elf_section_at(reader->runtime, out->count, &real))
			start = real.header.sh_offset;
		TRY(vec_push(out, (struct home){
					  .base = relocatable ? start : 0,
					  .end = start + section.header.sh_size,
					  .code = section.header.sh_flags & SHF_EXECINSTR,
					  .loaded = section.header.sh_flags & SHF_ALLOC,
					  .beside_code = is_beside_code(file, &section.header),
					  .descriptors = file->arch && file->arch->descriptors &&
							 strcmp(section.name, ".opd") == 0,
				  }));
	}
	return NULL;
}

/* `$x`, `$d.1` and the like mark kinds of content; `.L` labels are the assembler's own. */
static bool is_marker(const char *name, const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE &&
	       (name[0] == '$' || starts_with(name, ".L"));
}

/* PowerPC's "0000004b.plt_call.rand@@GLIBC_2.3" is "rand@plt" elsewhere. */
static struct pidx_error *rename_call_stub(struct symtab *symtab, const char *name,
					   uint32_t *offset)
{
	const char *kind = strstr(name, ".plt_"), *target = kind ? strchr(kind + 1, '.') : NULL;

	if (strspn(name, "0123456789abcdef") != 8 || !target)
		return NULL;
	struct bytes callee = { (const uint8_t *)target + 1, strcspn(target + 1, "@+") };
	return symtab_add_name(symtab, callee, "@plt", offset);
}

static bool place_symbol(const struct reader *reader, const struct elf_file *file,
			 const GElf_Sym *symbol, const struct home *home, struct raw_symbol *raw)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
	bool function = type == STT_FUNC || type == STT_GNU_IFUNC;

	*raw = (struct raw_symbol){
		.start = home->base + symbol->st_value,
		.size = symbol->st_size,
		.limit = home->end,
		.weak = binding == STB_WEAK,
		.global = binding == STB_GLOBAL,
		.resolver = type == STT_GNU_IFUNC,
	};
	if (function && home->descriptors && reader->runtime) {
		struct cursor descriptor = elf_at_address(reader->runtime, raw->start);

		raw->start = cursor_u64(&descriptor);
		raw->limit = UINT64_MAX;
		return raw->start && raw->size;
	}
	raw->thumb = function && file->arch && file->arch->thumb_bit && raw->start & 1;
	raw->start -= raw->thumb;
	/* A symbol without a size marks a place, and would claim the nameless data after it. */
	if (reader->wants_data)
		return home->loaded && raw->size && (function || type == STT_OBJECT);
	if (type == STT_NOTYPE && GELF_ST_VISIBILITY(symbol->st_other) == STV_HIDDEN && !raw->size)
		return false;
	return type == STT_OBJECT ? home->code || home->beside_code
				  : home->code && (function || type == STT_NOTYPE);
}

static struct pidx_error *read_table(struct reader *reader, const struct elf_file *file,
				     const struct section *table, const homes *sections)
{
	Elf_Data *symbols = elf_getdata(table->handle, NULL), *extended = NULL;
	struct section section = { 0 };
	uint32_t base;
	GElf_Sym symbol;
	Elf32_Word far_index = 0;

	while (elf_next_section(file, &section))
		if (section.header.sh_type == SHT_SYMTAB_SHNDX &&
		    section.header.sh_link == elf_ndxscn(table->handle))
			extended = elf_getdata(section.handle, NULL);
	if (!symbols || !elf_section_at(file, table->header.sh_link, &section))
		return NULL;
	struct bytes names = elf_section_bytes(file, &section);
	if (!names.size || names.data[names.size - 1])
		return NULL;
	/* With room for the names of stubs, so that these are not copied again. */
	TRY(vec_reserve(&reader->symtab->names, names.size + names.size / 4));
	TRY(vec_reserve(&reader->raw, symbols->d_size / sizeof(Elf32_Sym)));
	TRY(symtab_add_name(reader->symtab, names, "", &base));

	for (int i = 1; gelf_getsymshndx(symbols, extended, i, &symbol, &far_index); i++) {
		size_t index = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx
			       : symbol.st_shndx == SHN_XINDEX ? far_index
							       : 0;
		struct raw_symbol raw;

		if (index >= sections->count || symbol.st_name >= names.size ||
		    !place_symbol(reader, file, &symbol, &sections->at[index], &raw))
			continue;
		const char *name = (const char *)names.data + symbol.st_name;
		if (!symbol.st_name || is_marker(name, &symbol))
			continue;
		raw.name = base + symbol.st_name;
		if (GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE)
			TRY(rename_call_stub(reader->symtab, name, &raw.name));
		TRY(vec_push(&reader->raw, raw));
	}
	return NULL;
}

static struct pidx_error *read_tables(struct reader *reader, const struct elf_file *file,
				      uint32_t type)
{
	SCOPED(vec_deinit) homes sections = { 0 };

	TRY(list_homes(reader, file, &sections));
	for (struct section table = { 0 }; elf_next_section(file, &table);)
		if (table.header.sh_type == type)
			return read_table(reader, file, &table, &sections);
	return NULL;
}

/* Damaged data gives nothing. */
static struct pidx_error *unpack_xz(struct bytes packed, struct text *out)
{
	SCOPED(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MINI_DEBUG_MOST, 0);

	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	while (result == LZMA_OK && out->size < MINI_DEBUG_MOST && text_grow(out, PIECE)) {
		stream.next_out = (uint8_t *)out->bytes + out->size;
		stream.avail_out = PIECE;
		result = lzma_code(&stream, LZMA_FINISH);
		out->size = stream.total_out;
	}
	TRY(text_check(out));
	if (result == LZMA_MEM_ERROR)
		return error_no_memory();
	if (result == LZMA_OK || result == LZMA_MEMLIMIT_ERROR)
		return error_new("its .gnu_debugdata takes more than %d MB to unpack",
				 MINI_DEBUG_MOST >> 20);
	if (result != LZMA_STREAM_END)
		out->size = 0;
	return NULL;
}

/* MiniDebugInfo: a compressed ELF file with the symbols that .dynsym lacks. */
static struct pidx_error *read_mini_debug(struct reader *reader)
{
	SCOPED_TEXT image = { 0 };
	SCOPED_ELF *inner = NULL;
	struct section section;

	if (!elf_find_section(reader->runtime, ".gnu_debugdata", &section))
		return NULL;
	TRY(error_in(unpack_xz(elf_section_bytes(reader->runtime, &section), &image), "%s",
		     reader->runtime->path));
	TRY(error_forgive(elf_file_copy((struct bytes){ (uint8_t *)image.bytes, image.size },
					section.name, &inner)));
	return inner ? read_tables(reader, inner, SHT_SYMTAB) : NULL;
}

static struct pidx_error *read_go_functions(struct reader *reader, const struct elf_file *named)
{
	SCOPED(go_table_deinit) struct go_table table = { 0 };
	struct go_function function;
	uint32_t names;

	TRY(go_table_open(reader->runtime, &table));
	/* A .symtab that has Go's functions also has their exact sizes. */
	if (!table.function_count || (named && elf_symbol_address(named, "runtime.text")))
		return NULL;
	TRY(symtab_add_name(reader->symtab, table.names, "", &names));
	for (uint32_t i = 0; i < table.function_count; i++) {
		if (!go_function_numbered(&table, i, &function) || function.start == function.end)
			continue;
		TRY(vec_push(&reader->raw,
			     (struct raw_symbol){
				     .start = function.start,
				     .size = function.end - function.start,
				     .name = names + (uint32_t)((const uint8_t *)function.name -
								table.names.data),
			     }));
	}
	return NULL;
}

struct pidx_error *elf_symbols_read(const struct elf_file *runtime, const struct elf_file *full,
				    struct symtab *symtab)
{
	SCOPED(reader_deinit) struct reader reader = { .runtime = runtime, .symtab = symtab };

	if (full)
		TRY(read_tables(&reader, full, SHT_SYMTAB));
	else if (runtime)
		TRY(read_mini_debug(&reader));
	if (runtime) {
		TRY(read_tables(&reader, runtime, SHT_DYNSYM));
		TRY(read_go_functions(&reader, full));
		TRY(plt_symbols_add(runtime, symtab, &reader.raw));
	}
	return symtab_finish(symtab, &reader.raw, SYMTAB_BEST_ALIAS);
}

struct pidx_error *elf_variables_read(const struct elf_file *runtime, const struct elf_file *full,
				      struct symtab *symtab)
{
	SCOPED(reader_deinit)
	struct reader reader = { .runtime = runtime, .symtab = symtab, .wants_data = true };

	if (full)
		TRY(read_tables(&reader, full, SHT_SYMTAB));
	if (runtime)
		TRY(read_tables(&reader, runtime, SHT_DYNSYM));
	return symtab_finish(symtab, &reader.raw, SYMTAB_BEST_ALIAS);
}

uint64_t elf_symbol_address(const struct elf_file *file, const char *name)
{
	struct section table;
	GElf_Sym symbol;

	if (!elf_find_section(file, ".symtab", &table))
		return 0;
	for (int i = 1; gelf_getsym(elf_getdata(table.handle, NULL), i, &symbol); i++) {
		const char *own = elf_strptr(file->elf, table.header.sh_link, symbol.st_name);

		if (own && strcmp(own, name) == 0)
			return symbol.st_value;
	}
	return 0;
}
