/* An ELF file of any class and byte order, mapped. */
#pragma once

#include "arch/arch.h"
#include "base/build_id.h"
#include "base/file.h"

#include <gelf.h>

/* Where a file's bytes are: all of a file on disk, or a member of an archive's scratch copy. */
struct place {
	const char *path;
	bool member;
	int fd; /* the rest only of a member */
	uint64_t offset, size, stamp;
};

struct elf_file {
	char *path;
	struct mapped mapped;
	Elf *elf;
	GElf_Ehdr header;
	size_t section_names;
	const struct arch *arch; /* NULL if unknown */
	struct build_id build_id;
	uint64_t stamp;		/* changes when the file does */
	uint64_t generation;	/* of its inode; 0 if the file system keeps none */
	uint64_t offset_in_zip; /* to be added to its own offsets, if a zip archive was mapped */
	bool has_code, has_symtab, has_dwarf;
};

#define SCOPED_ELF SCOPED(elf_file_release) struct elf_file

/* Maps a place. The pages are private and writable, as libelf needs them. */
MUST struct pidx_error *place_map(const struct place *place, struct mapped *out);
uint64_t file_stamp(const struct stat *status);

MUST struct pidx_error *elf_file_open(const struct place *place, struct elf_file **out);
/* One that starts at a multiple of the page size within the place. */
MUST struct pidx_error *elf_file_open_from(const struct place *place, uint64_t start,
					   struct elf_file **out);
MUST struct pidx_error *elf_file_copy(struct bytes image, const char *name, struct elf_file **out);
/* Takes over memory from mapped_fresh, also when it fails. */
MUST struct pidx_error *elf_file_adopt(struct mapped image, const char *name,
				       struct elf_file **out);
MUST struct pidx_error *mapped_fresh(size_t size, struct mapped *out);
void elf_file_close(struct elf_file *file);
void elf_file_release(struct elf_file **file);

struct section {
	Elf_Scn *handle; /* NULL before the first */
	GElf_Shdr header;
	const char *name;
};

bool elf_next_section(const struct elf_file *file, struct section *section);
bool elf_section_at(const struct elf_file *file, size_t index, struct section *section);
bool elf_find_section(const struct elf_file *file, const char *name, struct section *section);
/* As stored. Empty if the section has no bytes in this file. */
struct bytes elf_section_bytes(const struct elf_file *file, const struct section *section);
/* The bytes from an address to the end of its segment. In a relocatable file, from an offset. */
struct cursor elf_at_address(const struct elf_file *file, uint64_t address);
/* The same, in the byte order of instructions. */
struct cursor elf_code_at(const struct elf_file *file, uint64_t address);
/* Whether a call instruction ends just before the address. The architecture must be known. */
bool elf_follows_call(const struct elf_file *file, uint64_t return_address);
/* An entry of a SHT_REL or SHT_RELA section. */
bool elf_relocation(const struct section *table, int i, GElf_Rela *out);
/* Steps through the PT_LOAD segments. `*next` starts as 0. */
bool elf_next_segment(const struct elf_file *file, size_t *next, GElf_Phdr *segment);

static inline bool elf_swaps(const struct elf_file *file)
{
	return (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_BIG_ENDIAN;
}

static inline uint8_t elf_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}
