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
struct symbol_section {
	uint64_t base, end;
	bool code, beside_code, descriptors, loaded;
};

typedef VEC(struct symbol_section) symbol_sections;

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

static struct pidx_error *list_sections(const struct reader *reader, const struct elf_file *file,
					symbol_sections *out)
{
	bool relocatable = file->header.e_type == ET_REL;

	TRY(vec_resize(out, 1));
	for (struct section section = { 0 }, real; elf_next_section(file, &section);) {
		uint64_t start = section.header.sh_addr;

		/* A split debug file's offsets mean nothing, but it numbers the sections alike. */
		if (relocatable && reader->runtime &&
		    elf_section_at(reader->runtime, out->count, &real))
			start = real.header.sh_offset;
		TRY(vec_push(out, (struct symbol_section){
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
			 const GElf_Sym *symbol, const struct symbol_section *section,
			 struct raw_symbol *raw)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
	bool function = type == STT_FUNC || type == STT_GNU_IFUNC;

	*raw = (struct raw_symbol){
		.start = section->base + symbol->st_value,
		.size = symbol->st_size,
		.limit = section->end,
		.weak = binding == STB_WEAK,
		.global = binding == STB_GLOBAL,
		.resolver = type == STT_GNU_IFUNC,
	};
	if (function && section->descriptors && reader->runtime) {
		struct cursor descriptor = elf_at_address(reader->runtime, raw->start);

		raw->start = cursor_u64(&descriptor);
		raw->limit = UINT64_MAX;
		return raw->start && raw->size;
	}
	raw->thumb = function && file->arch && file->arch->thumb_bit && raw->start & 1;
	raw->start -= raw->thumb;
	/* A symbol without a size marks a place, and would claim the nameless data after it. */
	if (reader->wants_data)
		return section->loaded && raw->size && (function || type == STT_OBJECT);
	if (type == STT_NOTYPE && GELF_ST_VISIBILITY(symbol->st_other) == STV_HIDDEN && !raw->size)
		return false;
	return type == STT_OBJECT ? section->code || section->beside_code
				  : section->code && (function || type == STT_NOTYPE);
}

static bool find_table(const struct elf_file *file, uint32_t type, struct section *table)
{
	for (table->handle = NULL; file && elf_next_section(file, table);)
		if (table->header.sh_type == type)
			return true;
	return false;
}

/* Empty unless they are sound. */
static struct bytes strings_of(const struct elf_file *file, uint32_t type)
{
	struct section table, strings;

	if (!find_table(file, type, &table) ||
	    !elf_section_at(file, table.header.sh_link, &strings))
		return (struct bytes){ 0 };
	struct bytes names = elf_section_bytes(file, &strings);

	return names.size && !names.data[names.size - 1] ? names : (struct bytes){ 0 };
}

void elf_symbols_use_strings(const struct elf_file *runtime, const struct elf_file *full,
			     struct symtab *symtab)
{
	symtab->string_tables[0] = strings_of(full, SHT_SYMTAB);
	symtab->string_tables[1] = strings_of(runtime, SHT_DYNSYM);
}

/* `base` is the offset that the first of the names has in the table that is being made. */
static struct pidx_error *read_table(struct reader *reader, const struct elf_file *file,
				     uint32_t type, struct bytes names, uint32_t base)
{
	SCOPED(vec_deinit) symbol_sections sections = { 0 };
	struct section table, section = { 0 };
	GElf_Sym symbol;
	Elf32_Word far_index = 0;

	if (!names.size || !find_table(file, type, &table))
		return NULL;
	Elf_Data *symbols = elf_getdata(table.handle, NULL), *extended = NULL;

	while (elf_next_section(file, &section))
		if (section.header.sh_type == SHT_SYMTAB_SHNDX &&
		    section.header.sh_link == elf_ndxscn(table.handle))
			extended = elf_getdata(section.handle, NULL);
	TRY(list_sections(reader, file, &sections));
	for (int i = 1; gelf_getsymshndx(symbols, extended, i, &symbol, &far_index); i++) {
		size_t index = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx
			       : symbol.st_shndx == SHN_XINDEX ? far_index
							       : 0;
		struct raw_symbol raw;

		if (index >= sections.count || symbol.st_name >= names.size ||
		    !place_symbol(reader, file, &symbol, &sections.at[index], &raw))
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

static size_t count_symbols(const struct elf_file *file, uint32_t type)
{
	struct section table;

	return find_table(file, type, &table)
		       ? elf_section_bytes(file, &table).size /
				 (elf_word_size(file) == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym))
		       : 0;
}

/* Names are left in the files, since few of them will be needed. */
static struct pidx_error *read_full_table(struct reader *reader, const struct elf_file *full)
{
	elf_symbols_use_strings(reader->runtime, full, reader->symtab);
	if (symtab_text_size(reader->symtab) > UINT32_MAX)
		return error_new("its names add up to more than 4 GB");
	TRY(vec_reserve(&reader->raw, count_symbols(full, SHT_SYMTAB) +
					      count_symbols(reader->runtime, SHT_DYNSYM)));
	return read_table(reader, full, SHT_SYMTAB, reader->symtab->string_tables[0], 0);
}

static struct pidx_error *read_dynamic_table(struct reader *reader)
{
	const struct bytes *strings = reader->symtab->string_tables;

	return read_table(reader, reader->runtime, SHT_DYNSYM, strings[1],
			  (uint32_t)strings[0].size);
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
	struct bytes names = strings_of(inner, SHT_SYMTAB);
	uint32_t base;

	TRY(symtab_add_name(reader->symtab, names, "", &base));
	return read_table(reader, inner, SHT_SYMTAB, names, base);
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
				    struct jobs jobs, struct symtab *symtab)
{
	SCOPED(reader_deinit) struct reader reader = { .runtime = runtime, .symtab = symtab };

	TRY(read_full_table(&reader, full));
	if (runtime) {
		if (!full)
			TRY(read_mini_debug(&reader));
		TRY(read_dynamic_table(&reader));
		TRY(read_go_functions(&reader, full));
		TRY(plt_symbols_add(runtime, symtab, &reader.raw));
	}
	return symtab_finish(symtab, &reader.raw, SYMTAB_BEST_ALIAS, jobs);
}

struct pidx_error *elf_variables_read(const struct elf_file *runtime, const struct elf_file *full,
				      struct symtab *symtab)
{
	SCOPED(reader_deinit)
	struct reader reader = { .runtime = runtime, .symtab = symtab, .wants_data = true };

	TRY(read_full_table(&reader, full));
	TRY(read_dynamic_table(&reader));
	return symtab_finish(symtab, &reader.raw, SYMTAB_BEST_ALIAS, ONE_JOB);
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
