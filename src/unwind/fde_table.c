#include "unwind/fde_table.h"

#include "base/dict.h"
#include "base/sort.h"

#include <dwarf.h>

struct copied_cie {
	uint64_t key;	 /* its offset in the section */
	uint32_t offset; /* in the image */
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

static void end_entry(struct text *image, size_t start, struct bytes instructions)
{
	text_append(image, instructions.data, instructions.size);
	while (image->size % 8 && !image->failed)
		text_putc(image, DW_CFA_nop);
	if (!image->failed)
		memcpy(image->bytes + start, &(uint32_t){ (uint32_t)(image->size - start - 4) }, 4);
}

static uint32_t copy_cie(struct text *image, const struct cie *cie)
{
	size_t start = begin_entry(image, 0);

	text_printf(image, "\1zR%s%c", cie->signal ? "S" : "", 0);
	put_leb(image, (int64_t)cie->code_alignment);
	put_leb(image, (int64_t)cie->data_alignment);
	text_append(
		image,
		(uint8_t[]){ (uint8_t)cie->return_column, 1, DW_EH_PE_datarel | DW_EH_PE_udata4 },
		3);
	end_entry(image, start, cie->instructions);
	return (uint32_t)start;
}

static struct pidx_error *copy_fde(struct maker *maker, const struct fde *fde)
{
	size_t known = maker->cies.count;
	struct copied_cie *cie;

	TRY(dict_get(&maker->cies, &fde->cie.offset, &cie));
	if (maker->cies.count > known)
		cie->offset = copy_cie(maker->image, &fde->cie);
	size_t entry = begin_entry(maker->image, (uint32_t)maker->image->size + 4 - cie->offset);

	text_append(maker->image, (uint32_t[]){ (uint32_t)fde->start, (uint32_t)fde->size }, 8);
	text_putc(maker->image, 0);
	end_entry(maker->image, entry, fde->instructions);
	return vec_push(&maker->starts, (struct keyed){ fde->start, entry });
}

static struct pidx_error *copy_section(struct maker *maker, const struct cfi_section *section)
{
	struct fde fde;

	dict_clear(&maker->cies);
	for (uint64_t next = 0; cfi_next_fde(section, &next, &fde);)
		if (fde.start && fde.start <= UINT32_MAX)
			TRY(copy_fde(maker, &fde));
	return NULL;
}

struct pidx_error *fde_table_make(const struct cfi *cfi, struct fde_table *table)
{
	SCOPED(maker_deinit) struct maker maker = { .image = &table->image };

	TRY(copy_section(&maker, &cfi->debug_frame.section));
	TRY(copy_section(&maker, &cfi->eh_frame.section));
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
