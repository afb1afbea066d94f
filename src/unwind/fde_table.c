#include "unwind/fde_table.h"

#include "base/dict.h"
#include "base/sort.h"

#include <dwarf.h>

struct copied_cie {
	uint64_t key;	 /* its offset in the section */
	uint32_t offset; /* in the image */
	uint8_t encoding;
	bool has_data;
};

struct maker {
	struct text *image;
	vec_keyed starts, spare;
	DICT(struct copied_cie) cies;
};

static void maker_deinit(struct maker *maker)
{
	vec_deinit(&maker->starts);
	vec_deinit(&maker->spare);
	dict_deinit(&maker->cies);
}

static size_t encoded_size(uint8_t encoding)
{
	return (encoding & 7) == DW_EH_PE_absptr ? sizeof(void *)
						 : (size_t)1 << ((encoding & 7) - 1);
}

/* Padded to five bytes, which is valid LEB128 for either sign. */
static void put_leb(struct text *image, int64_t value)
{
	for (int i = 0; i < 5; i++, value >>= 7)
		text_putc(image, (char)((value & 0x7f) | (i < 4 ? 0x80 : 0)));
}

static size_t begin_entry(struct text *image, uint32_t id)
{
	text_append(image, (uint32_t[]){ 0, id }, 8);
	return image->size - 8;
}

static void end_entry(struct text *image, size_t start, const uint8_t *instructions,
		      const uint8_t *end)
{
	text_append(image, instructions, (size_t)(end - instructions));
	while (image->size % 8 && !image->failed)
		text_putc(image, DW_CFA_nop);
	if (!image->failed)
		memcpy(image->bytes + start, &(uint32_t){ (uint32_t)(image->size - start - 4) }, 4);
}

static struct pidx_error *copy_cie(struct maker *maker, uint64_t offset, const Dwarf_CIE *cie)
{
	struct cursor data = cursor_over(
		(struct bytes){ cie->augmentation_data, cie->augmentation_data_size }, false);
	struct copied_cie *copy;

	TRY(dict_get(&maker->cies, &offset, &copy));
	copy->has_data = cie->augmentation[0] == 'z';
	for (const char *letter = cie->augmentation; *letter; letter++) {
		uint8_t encoding = strchr("RLP", *letter) ? cursor_u8(&data) : 0;

		if (*letter == 'R')
			copy->encoding = encoding;
		else if (*letter == 'P')
			cursor_take(&data, encoded_size(encoding));
	}
	copy->offset = (uint32_t)begin_entry(maker->image, 0);
	text_printf(maker->image, "\1zR%s%c", strchr(cie->augmentation, 'S') ? "S" : "", 0);
	put_leb(maker->image, (int64_t)cie->code_alignment_factor);
	put_leb(maker->image, cie->data_alignment_factor);
	text_append(maker->image,
		    (uint8_t[]){ (uint8_t)cie->return_address_register, 1,
				 DW_EH_PE_datarel | DW_EH_PE_udata4 },
		    3);
	end_entry(maker->image, copy->offset, cie->initial_instructions,
		  cie->initial_instructions_end);
	return NULL;
}

static struct pidx_error *copy_fde(struct maker *maker, const Dwarf_FDE *fde, uint64_t place)
{
	const struct copied_cie *cie = dict_find(&maker->cies, &fde->CIE_pointer);
	struct cursor c =
		cursor_over((struct bytes){ fde->start, (size_t)(fde->end - fde->start) }, false);

	if (!cie)
		return NULL;
	size_t size = encoded_size(cie->encoding);
	uint64_t start = cursor_uint(&c, size), length = cursor_uint(&c, size);

	if (cie->encoding & DW_EH_PE_signed && size < 8)
		start = sign_extend(start, 8 * (unsigned)size);
	start += cie->encoding & DW_EH_PE_pcrel ? place : 0;
	cursor_take(&c, cie->has_data ? cursor_u8(&c) : 0);
	if (c.overrun || !start || start > UINT32_MAX)
		return NULL;
	size_t entry = begin_entry(maker->image, (uint32_t)maker->image->size + 4 - cie->offset);
	text_append(maker->image, (uint32_t[]){ (uint32_t)start, (uint32_t)length }, 8);
	text_putc(maker->image, 0);
	end_entry(maker->image, entry, c.next, fde->end);
	return vec_push(&maker->starts, (struct keyed){ start, entry });
}

static struct pidx_error *copy_section(struct maker *maker, const struct elf_file *file,
				       const char *name)
{
	struct section section;
	Dwarf_CFI_Entry entry;

	if (!file || !elf_find_section(file, name, &section))
		return NULL;
	struct bytes bytes = elf_section_bytes(file, &section);
	Elf_Data data = { .d_buf = (void *)bytes.data, .d_size = bytes.size };

	dict_clear(&maker->cies);
	/* After most errors, libdw still says where the next entry is. */
	for (Dwarf_Off at = 0, next = 0;; at = next) {
		int result = dwarf_next_cfi(file->header.e_ident, &data, name[1] == 'e', at, &next,
					    &entry);

		if (result > 0 || next <= at)
			return NULL;
		if (result == 0)
			TRY(dwarf_cfi_cie_p(&entry)
				    ? copy_cie(maker, at, &entry.cie)
				    : copy_fde(maker, &entry.fde,
					       section.header.sh_addr +
						       (uint64_t)(entry.fde.start - bytes.data)));
	}
}

struct pidx_error *fde_table_make(const struct cfi_files *files, struct fde_table *table)
{
	SCOPED(maker_deinit) struct maker maker = { .image = &table->image };

	TRY(copy_section(&maker, files->debug_frame, ".debug_frame"));
	TRY(copy_section(&maker, files->eh_frame, ".eh_frame"));
	TRY(sort_keyed(&maker.starts, &maker.spare));
	table->table_offset = table->image.size;
	table->count = maker.starts.count;
	table->first_address = maker.starts.count ? maker.starts.at[0].key : 0;
	vec_each(start, &maker.starts)
		text_append(&table->image,
			    (uint32_t[]){ (uint32_t)(start->key - table->first_address),
					  (uint32_t)start->value },
			    8);
	return text_check(&table->image);
}
