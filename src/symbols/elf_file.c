#include "symbols/elf_file.h"

#include "base/hash.h"
#include "base/text.h"

#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

uint64_t file_stamp(const struct stat *status)
{
	const uint64_t facts[] = {
		status->st_dev,
		status->st_ino,
		(uint64_t)status->st_size,
		(uint64_t)status->st_mtim.tv_sec,
		(uint64_t)status->st_mtim.tv_nsec,
		(uint64_t)status->st_ctim.tv_sec,
		(uint64_t)status->st_ctim.tv_nsec,
	};

	return XXH3_64bits(facts, sizeof(facts));
}

/* With an fd of -1, fresh memory. */
static struct pidx_error *map_private(int fd, uint64_t offset, uint64_t size, struct mapped *out)
{
	if (!size)
		return NULL;
	void *data =
		mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, (off_t)offset);

	if (data == MAP_FAILED)
		return error_system("cannot map it");
	out->bytes = (struct bytes){ data, size };
	return NULL;
}

static struct pidx_error *map_from(int fd, uint64_t offset, uint64_t size, uint64_t start,
				   struct mapped *out)
{
	return map_private(fd, offset + start, start < size ? size - start : 0, out);
}

static struct pidx_error *map_with_generation(const struct place *place, uint64_t start,
					      struct mapped *out, uint64_t *generation)
{
	SCOPED_FD fd = -1;
	union {
		int written; /* the ioctl is declared with a long, and writes an int */
		long declared;
	} version = { .declared = 0 };

	if (place->member)
		return error_in(map_from(place->fd, place->offset, place->size, start, out), "%s",
				place->path);
	TRY(file_open_regular(place->path, &fd));
	if (fstat(fd, &out->status))
		return error_system("%s", place->path);
	if (ioctl(fd, FS_IOC_GETVERSION, &version) == 0)
		*generation = (uint32_t)version.written;
	return error_in(map_from(fd, 0, (uint64_t)out->status.st_size, start, out), "%s",
			place->path);
}

struct pidx_error *place_map(const struct place *place, struct mapped *out)
{
	uint64_t generation;

	return map_with_generation(place, 0, out, &generation);
}

static bool describe_section(const struct elf_file *file, struct section *section)
{
	if (!section->handle || !gelf_getshdr(section->handle, &section->header))
		return false;
	section->name = elf_strptr(file->elf, file->section_names, section->header.sh_name);
	section->name = section->name ? section->name : "";
	return true;
}

bool elf_next_section(const struct elf_file *file, struct section *section)
{
	section->handle = elf_nextscn(file->elf, section->handle);
	return describe_section(file, section);
}

bool elf_section_at(const struct elf_file *file, size_t index, struct section *section)
{
	section->handle = elf_getscn(file->elf, index);
	return describe_section(file, section);
}

bool elf_find_section(const struct elf_file *file, const char *name, struct section *section)
{
	for (section->handle = NULL; elf_next_section(file, section);)
		if (strcmp(section->name, name) == 0)
			return true;
	return false;
}

struct bytes elf_section_bytes(const struct elf_file *file, const struct section *section)
{
	struct bytes bytes = { 0 };

	if (section->header.sh_type != SHT_NOBITS)
		bytes_slice(file->mapped.bytes, section->header.sh_offset, section->header.sh_size,
			    &bytes);
	return bytes;
}

bool elf_relocation(const struct section *table, int i, GElf_Rela *out)
{
	Elf_Data *data = elf_getdata(table->handle, NULL);
	GElf_Rel plain;

	if (table->header.sh_type == SHT_RELA)
		return gelf_getrela(data, i, out);
	if (!gelf_getrel(data, i, &plain))
		return false;
	*out = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static bool next_of_type(const struct elf_file *file, uint32_t type, size_t *next,
			 GElf_Phdr *segment)
{
	while (*next < INT32_MAX && gelf_getphdr(file->elf, (int)(*next)++, segment))
		if (segment->p_type == type)
			return true;
	return false;
}

bool elf_next_segment(const struct elf_file *file, size_t *next, GElf_Phdr *segment)
{
	return next_of_type(file, PT_LOAD, next, segment);
}

struct cursor elf_at_address(const struct elf_file *file, uint64_t address)
{
	struct bytes bytes = { 0 };
	GElf_Phdr segment;

	if (file->header.e_type == ET_REL)
		bytes_slice(file->mapped.bytes, address, file->mapped.bytes.size - address, &bytes);

	for (size_t next = 0; elf_next_segment(file, &next, &segment);) {
		uint64_t into = address - segment.p_vaddr;

		if (into < segment.p_filesz) {
			bytes_slice(file->mapped.bytes, segment.p_offset + into,
				    segment.p_filesz - into, &bytes);
			break;
		}
	}
	return cursor_over(bytes, elf_swaps(file));
}

struct cursor elf_code_at(const struct elf_file *file, uint64_t address)
{
	struct cursor code = elf_at_address(file, address);

	if (file->arch && file->arch->little_endian_code)
		code.swap = HOST_BIG_ENDIAN;
	return code;
}

bool elf_follows_call(const struct elf_file *file, uint64_t return_address)
{
	uint64_t end = return_address & ~(uint64_t)file->arch->thumb_bit;
	uint8_t before[LONGEST_CALL] = { 0 };

	/* The code may start less than that before the address. */
	for (size_t size = LONGEST_CALL; size; size--) {
		struct cursor code = elf_code_at(file, end - size);

		if (code.left < size)
			continue;
		memcpy(before + LONGEST_CALL - size, code.next, size);
		return file->arch->ends_in_call(
			cursor_over((struct bytes){ before, LONGEST_CALL }, code.swap),
			return_address);
	}
	return false;
}

static void take_notes(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
	struct bytes notes;

	if (!file->build_id.size && bytes_slice(file->mapped.bytes, offset, size, &notes))
		file->build_id = build_id_from_notes(cursor_over(notes, elf_swaps(file)),
						     alignment == 8 ? 8 : 4);
}

static void survey(struct elf_file *file)
{
	struct section section = { 0 };
	bool has_sections = false;
	GElf_Phdr segment;

	while (elf_next_section(file, &section)) {
		const GElf_Shdr *header = &section.header;
		bool present = elf_section_bytes(file, &section).size;

		has_sections = true;
		file->has_code |= present && header->sh_flags & SHF_EXECINSTR;
		file->has_symtab |= present && header->sh_type == SHT_SYMTAB;
		file->has_dwarf |= present && ends_with(section.name, "debug_info");
		if (header->sh_type == SHT_NOTE)
			take_notes(file, header->sh_offset, header->sh_size, header->sh_addralign);
	}
	for (size_t next = 0; !has_sections && next_of_type(file, PT_NOTE, &next, &segment);)
		take_notes(file, segment.p_offset, segment.p_filesz, segment.p_align);
	file->has_code |= !has_sections;
}

static struct pidx_error *begin(struct elf_file *file, const char *name)
{
	file->path = strdup(name);
	if (!file->path)
		return error_no_memory();
	if (!bytes_start_with(file->mapped.bytes, ELFMAG))
		return error_new("%s: not an ELF file", name);
	file->elf = elf_memory((char *)file->mapped.bytes.data, file->mapped.bytes.size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return error_new("%s: a damaged ELF file", name);
	elf_getshdrstrndx(file->elf, &file->section_names);
	file->arch = arch_of_elf(file->header.e_machine, elf_word_size(file));
	survey(file);
	return NULL;
}

struct pidx_error *elf_file_open(const struct place *place, struct elf_file **out)
{
	return elf_file_open_from(place, 0, out);
}

struct pidx_error *elf_file_open_from(const struct place *place, uint64_t start,
				      struct elf_file **out)
{
	SCOPED_ELF *file = calloc(1, sizeof(*file));

	if (!file)
		return error_no_memory();
	TRY(map_with_generation(place, start, &file->mapped, &file->generation));
	file->stamp = start + (place->member ? place->stamp : file_stamp(&file->mapped.status));
	TRY(begin(file, place->path));
	*out = file;
	file = NULL;
	return NULL;
}

struct pidx_error *mapped_fresh(size_t size, struct mapped *out)
{
	return map_private(-1, 0, size, out);
}

struct pidx_error *elf_file_adopt(struct mapped image, const char *name, struct elf_file **out)
{
	SCOPED_ELF *file = calloc(1, sizeof(*file));

	if (!file) {
		mapped_close(&image);
		return error_no_memory();
	}
	file->mapped = image;
	TRY(begin(file, name));
	*out = file;
	file = NULL;
	return NULL;
}

struct pidx_error *elf_file_copy(struct bytes image, const char *name, struct elf_file **out)
{
	struct mapped copy = { 0 };

	TRY(mapped_fresh(image.size, &copy));
	if (copy.bytes.data)
		memcpy((void *)copy.bytes.data, image.data, image.size);
	return elf_file_adopt(copy, name, out);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	mapped_close(&file->mapped);
	free(file->path);
	free(file);
}

void elf_file_release(struct elf_file **file)
{
	elf_file_close(*file);
}
