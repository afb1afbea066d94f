#include "unwind/cfi_entries.h"

#include "arch/arch.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
	ENCODING_FORMAT = 0x0f,
	ENCODING_SIZE = 0x07
};

uint64_t cfi_read_address(const struct cfi_section *section, struct cursor *c, uint8_t encoding)
{
	uint64_t place = section->address + (uint64_t)(c->next - section->bytes.data), value = 0;
	unsigned form = encoding & ENCODING_SIZE, base = encoding & ~ENCODING_FORMAT;
	unsigned size = form == DW_EH_PE_absptr ? section->word_size : 1U << (form - 1);

	if (form > DW_EH_PE_udata8 || (base && base != DW_EH_PE_pcrel))
		cursor_take(c, UINT64_MAX);
	else if (form == DW_EH_PE_uleb128)
		value = cursor_leb128(c, encoding & DW_EH_PE_signed);
	else if (encoding & DW_EH_PE_signed)
		value = sign_extend(cursor_uint(c, size), 8 * size);
	else
		value = cursor_uint(c, size);
	value += base ? place : 0;
	return section->word_size == 8 ? value : (uint32_t)value;
}

/* After most errors, libdw still says where the next entry is. */
static bool read_entry(const struct cfi_section *section, uint64_t offset, Dwarf_Off *next,
		       Dwarf_CFI_Entry *entry)
{
	const unsigned char kind[EI_NIDENT] = {
		[EI_CLASS] = section->word_size == 8 ? ELFCLASS64 : ELFCLASS32,
		[EI_DATA] = section->swap != HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
	};
	Elf_Data data = { .d_buf = (void *)section->bytes.data, .d_size = section->bytes.size };

	*next = offset;
	return offset < section->bytes.size &&
	       dwarf_next_cfi(kind, &data, section->is_eh_frame, offset, next, entry) == 0;
}

/* What libdw has found between two pointers, if that lies within the section. */
static struct cursor between(const struct cfi_section *section, const uint8_t *start,
			     const uint8_t *end)
{
	struct cursor c = cursor_over(section->bytes, section->swap);

	cursor_take(&c, (uintptr_t)start - (uintptr_t)section->bytes.data);
	if ((uintptr_t)end - (uintptr_t)start > c.left)
		cursor_take(&c, UINT64_MAX);
	else
		c.left = (size_t)(end - start);
	return c;
}

static bool read_cie(const struct cfi_section *section, uint64_t offset, struct cie *cie)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!read_entry(section, offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return false;
	const Dwarf_CIE *read = &entry.cie;
	struct cursor code =
		between(section, read->initial_instructions, read->initial_instructions_end);
	struct cursor data = between(section, read->augmentation_data, read->initial_instructions);

	*cie = (struct cie){ .offset = offset,
			     .code_alignment = read->code_alignment_factor,
			     .data_alignment = (uint64_t)read->data_alignment_factor,
			     .return_column = read->return_address_register,
			     .has_data = read->augmentation[0] == 'z',
			     .instructions = cursor_bytes(&code, code.left) };
	for (const char *letter = read->augmentation; *letter; letter++) {
		uint8_t encoding = strchr("RLP", *letter) ? cursor_u8(&data) : 0;

		cie->signal |= *letter == 'S';
		if (*letter == 'R')
			cie->encoding = encoding;
		else if (*letter == 'P')
			cfi_read_address(section, &data, encoding & ENCODING_FORMAT);
	}
	return !code.overrun;
}

static bool read_fde(const struct cfi_section *section, uint64_t offset, Dwarf_Off *next,
		     struct fde *fde)
{
	Dwarf_CFI_Entry entry;

	if (!read_entry(section, offset, next, &entry) || dwarf_cfi_cie_p(&entry) ||
	    !read_cie(section, entry.fde.CIE_pointer, &fde->cie))
		return false;
	struct cursor c = between(section, entry.fde.start, entry.fde.end);

	fde->offset = offset;
	fde->start = cfi_read_address(section, &c, fde->cie.encoding);
	fde->size = cfi_read_address(section, &c, fde->cie.encoding & ENCODING_FORMAT);
	cursor_take(&c, fde->cie.has_data ? cursor_uleb128(&c) : 0);
	fde->instructions = cursor_bytes(&c, c.left);
	return !c.overrun && fde->start + fde->size > fde->start;
}

bool cfi_fde_at(const struct cfi_section *section, uint64_t offset, struct fde *fde)
{
	Dwarf_Off next;

	return read_fde(section, offset, &next, fde);
}

bool cfi_next_fde(const struct cfi_section *section, uint64_t *next, struct fde *fde)
{
	for (;;) {
		uint64_t offset = *next;
		bool found = read_fde(section, offset, next, fde);

		if (found || *next <= offset)
			return found;
	}
}
