#include "symbols/object.h"

#include "base/hash.h"
#include "base/parse.h"
#include "symbols/elf_symbols.h"
#include "symbols/kernel.h"
#include "symbols/unsized.h"

void object_deinit(struct object *object)
{
	located_deinit(&object->files);
	vec_deinit(&object->segments);
	symtab_deinit(&object->symtab);
	search_log_deinit(&object->log);
	*object = (struct object){ 0 };
}

bool object_address(const struct object *object, uint64_t offset, uint64_t *address)
{
	*address = offset;
	vec_each(segment, &object->segments) {
		if (offset - segment->offset < segment->size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return !object->segments.count;
}

static struct pidx_error *read_symbols(struct finder *finder, const struct binary *binary,
				       struct object *object)
{
	const struct elf_file *runtime = object->files.runtime, *full = object->files.symbols;
	const uint64_t stamps[] = { runtime ? runtime->stamp : 0, full ? full->stamp : 0 };
	struct cache_key key = { object->build_id, XXH3_64bits(stamps, sizeof(stamps)) };
	const char *folder = key.build_id.size && !binary->injected && finder->cache_folder.size
				     ? finder->cache_folder.bytes
				     : NULL;

	elf_symbols_use_strings(runtime, full, &object->symtab);
	if (folder && cache_load(folder, &key, &object->symtab))
		return NULL;
	struct pidx_error *error =
		elf_symbols_read(runtime, full, finder->recording->jobs, &object->symtab);

	if (error) {
		symtab_deinit(&object->symtab);
		return search_log_error(&object->log, error);
	}
	if (runtime && !full)
		TRY(unsized_trim(runtime, &finder->decoder_lock, &object->symtab));
	if (folder)
		object->unstored = key;
	return NULL;
}

static struct pidx_error *place_by_program_headers(struct object *object)
{
	GElf_Phdr header;

	for (size_t next = 0; elf_next_segment(object->files.runtime, &next, &header);)
		TRY(vec_push(
			&object->segments,
			(struct segment){ object->files.runtime->offset_in_zip + header.p_offset,
					  header.p_filesz, header.p_vaddr }));
	return NULL;
}

/* Older versions of `perf inject` write no program headers. */
static struct pidx_error *place_by_text_section(struct object *object)
{
	struct section text;

	if (!elf_find_section(object->files.runtime, ".text", &text))
		return NULL;
	return vec_push(&object->segments,
			(struct segment){ text.header.sh_offset, text.header.sh_size,
					  text.header.sh_addr });
}

/* A debug file keeps addresses but not offsets. A mapping of just its one code segment has those.
 */
static struct pidx_error *place_by_mapping(const struct binary *binary, struct object *object)
{
	GElf_Phdr header, code = { 0 };
	size_t count = 0;

	for (size_t next = 0; elf_next_segment(object->files.symbols, &next, &header);) {
		if (header.p_flags & PF_X) {
			code = header;
			count++;
		}
	}
	for (uint64_t page = 4096; count == 1 && page <= 65536; page *= 4) {
		uint64_t start = code.p_vaddr & -page,
			 end = (code.p_vaddr + code.p_memsz + page - 1) & -page;

		if (end - start == binary->length)
			return vec_push(&object->segments, (struct segment){ binary->file_offset,
									     end - start, start });
	}
	search_log_tried(&object->log,
			 "%s: a debug file, which cannot be placed without the binary",
			 object->files.symbols->path);
	return NULL;
}

/* The kernel lays a module's code sections end to end, but for those that it frees or resizes. */
static struct pidx_error *place_module(const struct binary *binary, struct object *object)
{
	uint64_t at = 0;

	for (struct section section = { 0 }; elf_next_section(object->files.runtime, &section);) {
		const GElf_Shdr *header = &section.header;
		uint64_t alignment = header->sh_addralign ? header->sh_addralign : 1;

		if (!(header->sh_flags & SHF_EXECINSTR) || starts_with(section.name, ".init"))
			continue;
		if (strstr(section.name, "plt") || strstr(section.name, "stubs") ||
		    starts_with(section.name, ".exit"))
			break;
		at = (at + alignment - 1) / alignment * alignment;
		TRY(vec_push(&object->segments,
			     (struct segment){ binary->start + at, header->sh_size,
					       header->sh_offset }));
		at += header->sh_size;
	}
	return NULL;
}

static struct pidx_error *place_kernel(const struct finder *finder, const struct binary *binary,
				       struct object *object)
{
	const struct symbol *reference = symtab_named(&object->symtab, binary->reference);
	uint64_t shift =
		reference && binary->file_offset ? binary->file_offset - reference->start : 0;
	const struct elf_file *file = object->files.symbols;
	GElf_Phdr header;

	if (!binary->build_id.size && reference && binary->file_offset &&
	    kernel_has_other_size(finder, binary, elf_symbol_address(file, "_etext"),
				  elf_symbol_address(file, "_edata"), shift)) {
		search_log_tried(&object->log, "%s: from another kernel: its text has another size",
				 file->path);
		return NULL;
	}

	for (size_t next = 0; elf_next_segment(object->files.symbols, &next, &header);)
		TRY(vec_push(&object->segments,
			     (struct segment){ header.p_vaddr + shift, header.p_memsz,
					       header.p_vaddr }));
	return NULL;
}

static struct pidx_error *load_elf(struct finder *finder, const struct binary *binary,
				   const rejections *rejected, struct object *object)
{
	TRY(locate(finder, binary, rejected, &object->files, &object->log));
	const struct elf_file *runtime = object->files.runtime;
	const struct elf_file *source = object->files.symbols ? object->files.symbols : runtime;

	if (!source)
		return NULL;
	object->build_id = source->build_id;
	object->recorded_path = binary->path;
	object->symbols_wait = binary->kind == BINARY_FILE;
	if (!object->symbols_wait)
		TRY(read_symbols(finder, binary, object));
	if (binary->kind == BINARY_KERNEL)
		TRY(object->files.symbols ? place_kernel(finder, binary, object) : NULL);
	else if (binary->kind == BINARY_MODULE)
		TRY(runtime ? place_module(binary, object) : NULL);
	else if (binary->injected && runtime)
		TRY(place_by_text_section(object));
	else
		TRY(runtime ? place_by_program_headers(object) : place_by_mapping(binary, object));

	if (object->segments.count ||
	    (binary->kind == BINARY_FILE && runtime && runtime->header.e_type == ET_REL)) {
		text_set(&object->log.source, "%s", source->path);
	} else {
		object->symbols_wait = false;
		object->unstored = (struct cache_key){ 0 };
		symtab_deinit(&object->symtab);
		object->log.trust = TRUST_NOT_FOUND;
		located_deinit(&object->files);
	}
	return NULL;
}

static struct pidx_error *load_kallsyms(struct finder *finder, const struct binary *binary,
					struct object *object)
{
	struct kernel_symbols found = { 0 };
	struct pidx_error *error = kernel_symbols_find(finder, binary, &object->log, &found);

	/* Reading an ELF file may come next, which needs an empty table. */
	if (!found.table.ranges.count)
		symtab_deinit(&found.table);
	symtab_deinit(&object->symtab);
	object->symtab = found.table;
	object->unstored = found.unstored;
	object->kallsyms = found.list;
	object->kallsyms_shift = found.shift;
	return error;
}

/* An option is followed first, and of both the vmlinux, for its lines, if it can be checked.
 * Otherwise kallsyms, which also has what was patched in at boot. */
static struct pidx_error *load_kernel_part(struct finder *finder, const struct binary *binary,
					   struct object *object)
{
	const struct pidx_build_options *options = finder->options;
	bool elf_first = binary->kind == BINARY_KERNEL && options->vmlinux &&
			 (!options->kallsyms || binary->build_id.size);

	if (elf_first)
		TRY(load_elf(finder, binary, &(rejections){ 0 }, object));
	if (elf_first && !object->symtab.ranges.count)
		text_set(
			&object->log.warning,
			"--vmlinux %s is not used: it is not the recording's kernel, or has no symbols",
			options->vmlinux);
	if (!object->symtab.ranges.count)
		TRY(load_kallsyms(finder, binary, object));
	if (!object->symtab.ranges.count && !object->kallsyms && !elf_first)
		TRY(load_elf(finder, binary, &(rejections){ 0 }, object));
	if (binary->kind == BINARY_MODULE && !object->segments.count)
		return vec_push(&object->segments,
				(struct segment){ binary->start, binary->length, 0 });
	return NULL;
}

static struct pidx_error *load_lone_symbol(const struct binary *binary, struct object *object)
{
	struct raw_symbol symbol = { .start = binary->start, .size = binary->length };

	object->log.trust = TRUST_VERIFIED;
	text_set(&object->log.source, "the recording");
	TRY(symtab_add_name(&object->symtab, bytes_of(binary->path), "", &symbol.name));
	return symtab_finish(&object->symtab, &(raw_symbols){ &symbol, 1, 1 }, SYMTAB_BEST_ALIAS,
			     ONE_JOB);
}

struct pidx_error *object_load(struct finder *finder, const struct binary *binary,
			       const rejections *rejected, struct object *object)
{
	switch (binary->kind) {
	case BINARY_FILE:
	case BINARY_VDSO:
		return load_elf(finder, binary, rejected, object);
	case BINARY_KERNEL:
	case BINARY_MODULE:
		return load_kernel_part(finder, binary, object);
	case BINARY_KERNEL_SYMBOL:
		return load_lone_symbol(binary, object);
	case BINARY_ANONYMOUS:
	case BINARY_NOWHERE:
		break;
	}
	return NULL;
}

struct pidx_error *object_name(struct finder *finder, const struct binary *binary,
			       struct object *object)
{
	if (object->kallsyms)
		return kallsyms_table(object->kallsyms, "", object->kallsyms_shift,
				      &object->symtab);
	return object->symbols_wait ? read_symbols(finder, binary, object) : NULL;
}
