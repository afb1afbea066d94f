#include "symbols/zip_member.h"

#include <string.h>

#define LOCAL_HEADER "PK\3\4"

/* Only a member that starts a page can be mapped. */
enum {
	PAGE = 4096,
	NAME_SIZE_AT = 26,
	NAME_AT = 30
};

static bool has_segment_at(const struct elf_file *file, uint64_t offset)
{
	GElf_Phdr segment;

	for (size_t next = 0; elf_next_segment(file, &next, &segment);)
		if (offset < segment.p_offset + segment.p_filesz)
			return true;
	return false;
}

struct pidx_error *zip_open_at(const struct place *zip, uint64_t offset, struct elf_file **out)
{
	SCOPED_MAPPED archive = { 0 };
	struct bytes head;

	TRY(place_map(zip, &archive));
	for (uint64_t start = offset & -(uint64_t)PAGE;
	     start && bytes_start_with(archive.bytes, LOCAL_HEADER) &&
	     bytes_slice(archive.bytes, start, SELFMAG, &head);
	     start -= PAGE) {
		SCOPED_ELF *file = NULL;

		if (!bytes_start_with(head, ELFMAG))
			continue;
		TRY(elf_file_open_from(zip, start, &file));
		if (!has_segment_at(file, offset - start))
			break;
		file->offset_in_zip = start;
		*out = file;
		file = NULL;
		return NULL;
	}
	return error_new("%s: not an ELF file", zip->path);
}

struct pidx_error *zip_open_named(const struct place *zip, const char *name, struct elf_file **out)
{
	SCOPED_MAPPED archive = { 0 };
	size_t size = strlen(name);

	TRY(place_map(zip, &archive));
	const uint8_t *first = archive.bytes.data, *end = first + archive.bytes.size;

	for (const uint8_t *at = first;
	     size && at && (at = memmem(at, (size_t)(end - at), name, size)); at++) {
		if (at - first < NAME_AT || memcmp(at - NAME_AT, LOCAL_HEADER, 4) != 0 ||
		    load_u16(at - NAME_AT + NAME_SIZE_AT, HOST_BIG_ENDIAN) != size)
			continue;
		uint64_t start = (uint64_t)(at - first) + size +
				 load_u16(at - NAME_AT + NAME_SIZE_AT + 2, HOST_BIG_ENDIAN);

		if (start % PAGE == 0)
			return elf_file_open_from(zip, start, out);
	}
	return error_new("%s: no member %s that can be mapped", zip->path, name);
}
