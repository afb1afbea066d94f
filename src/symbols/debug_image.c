#include "symbols/debug_image.h"

#include "base/arena.h"
#include "base/growth.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/vec.h"

#include <libdeflate.h>
#include <zstd.h>

enum {
	COMPRESS_ZSTD = 2,
	MOST_RATIO = 100,
	BYTES_FOR_A_THREAD = 1 << 20
};

struct packing {
	struct bytes packed;
	uint64_t size;
	uint32_t kind; /* 0 if the section is not compressed */
};

struct wanted_section {
	struct section section;
	struct packing packing;
	uint64_t start; /* in the image */
};

struct image {
	const struct elf_file *file;
	enum debug_purpose purpose;
	struct mapped memory; /* the file's own layout, with holes, and then what was unpacked */
	VEC(struct wanted_section) wanted;
};

static void image_deinit(struct image *image)
{
	mapped_close(&image->memory);
	vec_deinit(&image->wanted);
}

static bool is_wanted(const struct image *image, const struct section *section)
{
	static const char *const unused[] = { "frame",	 "loc",	  "mac",  "pub",
					      "gnu_pub", "names", "types" };
	const char *name = section->name + (starts_with(section->name, ".zdebug_") ? 2 : 1);

	if (!*section->name || section->header.sh_type == SHT_NOBITS)
		return false;
	if (image->purpose == DEBUG_FOR_FRAMES)
		return strcmp(name, "debug_frame") == 0 || strcmp(name, "eh_frame") == 0;
	if ((ends_with(name, ".dwo") || ends_with(name, "_index")) !=
	    (image->purpose == DEBUG_FOR_SPLIT_UNITS))
		return false;
	for (size_t i = 0; starts_with(name, "debug_") && i < COUNT_OF(unused); i++)
		if (starts_with(name + strlen("debug_"), unused[i]))
			return false;
	return starts_with(name, "debug_");
}

static struct packing packing_of(const struct elf_file *file, const struct section *section)
{
	struct bytes bytes = elf_section_bytes(file, section);
	struct cursor c = cursor_over(bytes, elf_swaps(file));
	struct packing packing = { .size = bytes.size };
	size_t word = elf_word_size(file);

	if (section->header.sh_flags & SHF_COMPRESSED) {
		packing.kind = cursor_u32(&c);
		cursor_take(&c, word - 4);
		packing.size = cursor_uint(&c, word);
		cursor_take(&c, word);
	} else if (starts_with(section->name, ".zdebug_") && bytes_start_with(bytes, "ZLIB")) {
		c.swap = !HOST_BIG_ENDIAN;
		cursor_take(&c, 4);
		packing.kind = ELFCOMPRESS_ZLIB;
		packing.size = cursor_u64(&c);
	}
	packing.packed = cursor_bytes(&c, c.left);
	return packing;
}

static bool unpack(struct packing packing, uint8_t *to)
{
	if (packing.kind == COMPRESS_ZSTD)
		return ZSTD_decompress(to, packing.size, packing.packed.data,
				       packing.packed.size) == packing.size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool whole = inflater && packing.kind == ELFCOMPRESS_ZLIB &&
		     libdeflate_zlib_decompress(inflater, packing.packed.data, packing.packed.size,
						to, packing.size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return whole;
}

static uint8_t *at(const struct image *image, uint64_t offset)
{
	return (uint8_t *)image->memory.bytes.data + offset;
}

static void store(const struct image *image, uint64_t offset, uint64_t value, size_t size)
{
	bool big_endian = elf_swaps(image->file) != HOST_BIG_ENDIAN;

	for (size_t i = 0; i < size; i++)
		*at(image, offset + (big_endian ? size - 1 - i : i)) = (uint8_t)(value >> 8 * i);
}

static void copy_part(const struct image *image, uint64_t offset, uint64_t size)
{
	struct bytes part;

	if (bytes_slice(image->file->mapped.bytes, offset, size, &part))
		memcpy(at(image, offset), part.data, part.size);
}

/* A section's address is its offset in the original, as in the symbol table made from it. */
static bool relocate_one(const struct image *image, const struct section *target,
			 const struct section *table, uint64_t start, uint64_t size,
			 const GElf_Rela *relocation)
{
	const struct arch *arch = image->file->arch;
	uint32_t type = (uint32_t)GELF_R_TYPE(relocation->r_info);
	size_t width = type == arch->relocation_64 ? 8 : 4;
	struct section symbols, home;
	GElf_Sym symbol;

	if (!type)
		return true;
	if (relocation->r_offset > size || width > size - relocation->r_offset ||
	    !elf_section_at(image->file, table->header.sh_link, &symbols) ||
	    !gelf_getsym(elf_getdata(symbols.handle, NULL), (int)GELF_R_SYM(relocation->r_info),
			 &symbol))
		return false;
	if (type != arch->relocation_32 && type != arch->relocation_64 &&
	    type != arch->relocation_relative)
		return GELF_ST_TYPE(symbol.st_info) == STT_TLS;

	struct cursor old =
		cursor_over((struct bytes){ at(image, start + relocation->r_offset), width },
			    elf_swaps(image->file));
	uint64_t value = symbol.st_value + (table->header.sh_type == SHT_RELA
						    ? (uint64_t)relocation->r_addend
						    : cursor_uint(&old, width));
	if (elf_section_at(image->file, symbol.st_shndx, &home) && home.header.sh_flags & SHF_ALLOC)
		value += home.header.sh_offset;
	if (type == arch->relocation_relative)
		value -= target->header.sh_offset + relocation->r_offset;
	store(image, start + relocation->r_offset, value, width);
	return true;
}

static bool relocate(const struct image *image, const struct section *target, uint64_t start,
		     uint64_t size)
{
	GElf_Rela relocation;

	for (struct section table = { 0 }; elf_next_section(image->file, &table);) {
		if ((table.header.sh_type != SHT_RELA && table.header.sh_type != SHT_REL) ||
		    table.header.sh_info != elf_ndxscn(target->handle))
			continue;
		for (int i = 0; elf_relocation(&table, i, &relocation); i++)
			if (!image->file->arch ||
			    !relocate_one(image, target, &table, start, size, &relocation))
				return false;
	}
	return true;
}

static struct pidx_error *unpack_section(void *context, unsigned worker, size_t item)
{
	const struct image *image = context;
	const struct wanted_section *wanted = &image->wanted.at[item];

	(void)worker;
	return wanted->packing.kind && !unpack(wanted->packing, at(image, wanted->start))
		       ? error_new("%s: cannot unpack %s", image->file->path, wanted->section.name)
		       : NULL;
}

static uint64_t header_size(const struct elf_file *file)
{
	return 16 + 6ULL * elf_word_size(file);
}

static uint64_t header_of(const struct elf_file *file, const struct section *section)
{
	return file->header.e_shoff + elf_ndxscn(section->handle) * header_size(file);
}

static struct pidx_error *add_section(struct image *image, const struct wanted_section *wanted)
{
	const struct elf_file *file = image->file;
	const struct section *section = &wanted->section;
	struct packing packing = wanted->packing;
	uint64_t start = wanted->start, header = header_of(file, section),
		 word = elf_word_size(file);

	if (!packing.kind)
		copy_part(image, start, packing.size);
	if (file->header.e_type == ET_REL && !relocate(image, section, start, packing.size))
		return error_new("%s: %s has relocations of a kind that pidx does not apply",
				 file->path, section->name);

	/* After the name and the type come four words: flags, address, offset and size. */
	if (starts_with(section->name, ".zdebug_")) {
		uint64_t name =
			(uint64_t)((const uint8_t *)section->name - file->mapped.bytes.data);

		if (name < file->mapped.bytes.size)
			*at(image, name + 1) = '.';
		store(image, header, section->header.sh_name + 1, 4);
	}
	store(image, header + 8, section->header.sh_flags & ~(uint64_t)(SHF_COMPRESSED | SHF_GROUP),
	      word);
	if (file->header.e_type == ET_REL)
		store(image, header + 8 + word, section->header.sh_offset, word);
	store(image, header + 8 + 2 * word, start, word);
	store(image, header + 8 + 3 * word, packing.size, word);
	return NULL;
}

static uint64_t aligned(uint64_t size)
{
	return add_saturating(size, 15) / 16 * 16;
}

struct pidx_error *debug_image_make(const struct elf_file *file, enum debug_purpose purpose,
				    struct jobs jobs, struct elf_file **out)
{
	SCOPED(image_deinit) struct image image = { .file = file, .purpose = purpose };
	const uint64_t first_unpacked = aligned(file->mapped.bytes.size);
	uint64_t size = first_unpacked, sections = 1;
	bool needed = file->header.e_type == ET_REL && purpose != DEBUG_FOR_SPLIT_UNITS;
	struct section section = { 0 };
	struct bytes headers;

	for (*out = NULL; elf_next_section(file, &section); sections++) {
		struct packing packing = packing_of(file, &section);

		needed |= packing.kind;
		if (!is_wanted(&image, &section))
			continue;
		TRY(vec_push(
			&image.wanted,
			(struct wanted_section){ section, packing,
						 packing.kind ? size : section.header.sh_offset }));
		size = add_saturating(size, packing.kind ? aligned(packing.size) : 0);
		/* Of the whole file, since many sections can share the same compressed bytes. */
		TRY(error_in(growth_check(file->mapped.bytes.size, size, MOST_RATIO), "%s",
			     file->path));
	}
	if (!needed)
		return NULL;
	if (!bytes_slice(file->mapped.bytes, file->header.e_shoff, sections * header_size(file),
			 &headers) ||
	    size > SIZE_MAX / 2)
		return error_new("%s: its sections are damaged", file->path);
	TRY(mapped_fresh((size_t)size, &image.memory));
	copy_part(&image, 0, 40 + 3ULL * elf_word_size(file));
	copy_part(&image, file->header.e_shoff, headers.size);
	if (elf_section_at(file, file->section_names, &section))
		copy_part(&image, section.header.sh_offset, section.header.sh_size);
	prefer_huge_pages(at(&image, first_unpacked), (size_t)(size - first_unpacked));
	TRY(parallel_for(jobs_if(size - first_unpacked >= BYTES_FOR_A_THREAD, jobs),
			 image.wanted.count, unpack_section, &image));
	vec_each(wanted, &image.wanted)
		TRY(add_section(&image, wanted));
	for (section.handle = NULL; elf_next_section(file, &section);)
		if (!is_wanted(&image, &section) &&
		    elf_ndxscn(section.handle) != file->section_names)
			store(&image, header_of(file, &section) + 4, SHT_NOBITS, 4);
	struct mapped memory = image.memory;
	image.memory = (struct mapped){ 0 };
	return elf_file_adopt(memory, file->path, out);
}
