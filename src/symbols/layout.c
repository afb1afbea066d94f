#include "symbols/layout.h"

enum {
	SMALLEST_PAGE = 4096,
	LARGEST_PAGE = 65536,
	MOST_PAGES_COMPARED = 32,
	MOST_SECTIONS_COMPARED = 32
};

/* Builds that are laid out differently differ on most pages. */
static bool code_is_same(struct bytes a, struct bytes b)
{
	size_t step = SMALLEST_PAGE * (a.size / SMALLEST_PAGE / MOST_PAGES_COMPARED + 1);

	for (size_t at = 0; a.size == b.size && at < a.size; at += step)
		if (memcmp(a.data + at, b.data + at,
			   a.size - at < SMALLEST_PAGE ? a.size - at : SMALLEST_PAGE) != 0)
			return false;
	return true;
}

static bool next_code_section(const struct elf_file *file, struct section *section)
{
	while (elf_next_section(file, section))
		if (section->header.sh_flags & SHF_EXECINSTR && section->header.sh_size)
			return true;
	return false;
}

static bool has_code_section(const struct elf_file *file, const struct elf_file *like,
			     const struct section *wanted)
{
	bool has_any = false;

	for (struct section own = { 0 }; next_code_section(file, &own); has_any = true)
		if (own.header.sh_addr == wanted->header.sh_addr &&
		    own.header.sh_size == wanted->header.sh_size &&
		    strcmp(own.name, wanted->name) == 0)
			return code_is_same(elf_section_bytes(file, &own),
					    elf_section_bytes(like, wanted));
	return !has_any; /* sstrip leaves no sections to compare */
}

bool layout_is_same(const struct elf_file *a, const struct elf_file *b)
{
	struct section section = { 0 };

	if (a->stamp == b->stamp && a->stamp)
		return true;
	for (int i = 0; i < MOST_SECTIONS_COMPARED && next_code_section(a, &section); i++)
		if (!has_code_section(b, a, &section))
			return false;
	return a->header.e_entry == b->header.e_entry;
}

static uint64_t round_up(uint64_t value, uint64_t page)
{
	return (value + page - 1) & -page;
}

/* A loader first maps the whole span of the file with the first segment's rights. */
static bool fits_pages(const struct elf_file *file, const struct binary *binary, uint64_t page)
{
	uint64_t offset = binary->file_offset - file->offset_in_zip, end = offset + binary->length,
		 lowest = UINT64_MAX, highest = 0;
	GElf_Phdr segment;

	for (size_t next = 0; elf_next_segment(file, &next, &segment);) {
		uint64_t first = segment.p_offset & -page,
			 last = round_up(segment.p_offset + segment.p_filesz, page);

		/* A mapping from before the recording may have been split since it was made. */
		if (binary->time ? offset == first && end == last : offset >= first && end <= last)
			return true;
		lowest = segment.p_vaddr < lowest ? segment.p_vaddr : lowest;
		highest = segment.p_vaddr + segment.p_memsz > highest
				  ? segment.p_vaddr + segment.p_memsz
				  : highest;
	}
	return !offset && (end == round_up(highest, page) - (lowest & -page) ||
			   end == round_up(file->mapped.bytes.size, page));
}

bool layout_fits_mapping(const struct elf_file *file, const struct binary *binary)
{
	if (binary->kind != BINARY_FILE || !binary->length || binary->injected ||
	    binary->named_by_user)
		return true;
	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 2)
		if (fits_pages(file, binary, page))
			return true;
	return false;
}
