#include "unwind/cfi.h"

#include "symbols/debug_image.h"

#include <dwarf.h>

enum {
	PAIR_SIZE = 8
};

static struct cfi_section section_in(const struct elf_file *file, struct bytes bytes,
				     uint64_t address, bool is_eh_frame)
{
	return (struct cfi_section){ bytes, address, elf_word_size(file), is_eh_frame,
				     elf_swaps(file) };
}

static bool find_header(const struct elf_file *file, uint64_t *address)
{
	struct section section;
	GElf_Phdr segment;

	for (int i = 0; i < UINT16_MAX && gelf_getphdr(file->elf, i, &segment); i++) {
		*address = segment.p_vaddr;
		if (segment.p_type == PT_GNU_EH_FRAME)
			return true;
	}
	if (!elf_find_section(file, ".eh_frame_hdr", &section))
		return false;
	*address = section.header.sh_addr;
	return true;
}

/* The header also leads to the entries in a file that has lost its section headers. */
static void read_header(const struct elf_file *file, struct cfi_table *table)
{
	if (!find_header(file, &table->header))
		return;
	struct cursor c = elf_at_address(file, table->header);
	struct cfi_section header =
		section_in(file, (struct bytes){ c.next, c.left }, table->header, true);
	const uint8_t *encodings = cursor_take(&c, 4);

	if (!encodings || encodings[0] != 1)
		return;
	uint64_t address = cfi_read_address(&header, &c, encodings[1]);
	struct cursor entries = elf_at_address(file, address);

	if (!table->section.bytes.size && !c.overrun)
		table->section =
			section_in(file, cursor_bytes(&entries, entries.left), address, true);
	if (address == table->section.address && encodings[2] == DW_EH_PE_udata4 &&
	    encodings[3] == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
	    header.bytes.size - c.left == CFI_HEADER_SIZE - 4)
		table->pairs = cursor_bytes(&c, (uint64_t)cursor_u32(&c) * PAIR_SIZE);
}

static struct pidx_error *sort_entries(struct cfi_table *table)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	struct fde fde;

	/* The linker leaves the entries of functions that it has removed, at address 0. */
	for (uint64_t next = 0; cfi_next_fde(&table->section, &next, &fde);)
		if (fde.start)
			TRY(vec_push(&table->sorted, (struct keyed){ fde.start, fde.offset }));
	return sort_keyed(&table->sorted, &spare);
}

static struct pidx_error *open_eh_frame(const struct elf_file *file, struct cfi_table *table)
{
	struct section section;

	if (file->header.e_type == ET_REL) {
		TRY(debug_image_make(file, DEBUG_FOR_FRAMES, ONE_JOB, &table->image));
		file = table->image ? table->image : file;
	}
	if (elf_find_section(file, ".eh_frame", &section))
		table->section = section_in(file, elf_section_bytes(file, &section),
					    section.header.sh_addr, true);
	if (!table->image)
		read_header(file, table);
	return table->pairs.size ? NULL : sort_entries(table);
}

static bool find_debug_frame(const struct elf_file *file, struct section *section)
{
	return file &&
	       (elf_find_section(file, ".debug_frame", section) ||
		elf_find_section(file, ".zdebug_frame", section)) &&
	       elf_section_bytes(file, section).size;
}

static struct pidx_error *open_debug_frame(const struct elf_file *file, struct cfi_table *table)
{
	struct section section;

	if (!find_debug_frame(file, &section))
		return NULL;
	TRY(debug_image_make(file, DEBUG_FOR_FRAMES, ONE_JOB, &table->image));
	file = table->image ? table->image : file;
	if (find_debug_frame(file, &section))
		table->section = section_in(file, elf_section_bytes(file, &section), 0, false);
	return sort_entries(table);
}

struct pidx_error *cfi_open(const struct object *object, bool with_debug_frame, struct cfi *cfi)
{
	const struct elf_file *runtime = object->files.runtime;
	const struct elf_file *const holders[] = { runtime, object->files.dwarf,
						   object->files.symbols };
	size_t count = runtime && runtime->header.e_type == ET_REL ? 1 : COUNT_OF(holders);

	if (runtime)
		TRY(error_forgive(open_eh_frame(runtime, &cfi->eh_frame)));
	for (size_t i = 0; with_debug_frame && i < count; i++)
		if (!cfi->debug_frame.image && !cfi->debug_frame.sorted.count)
			TRY(error_forgive(open_debug_frame(holders[i], &cfi->debug_frame)));
	return NULL;
}

static void table_deinit(struct cfi_table *table)
{
	vec_deinit(&table->sorted);
	elf_file_close(table->image);
}

void cfi_close(struct cfi *cfi)
{
	table_deinit(&cfi->eh_frame);
	table_deinit(&cfi->debug_frame);
}

/* Where a function starts, and the offset of its FDE. */
static struct keyed entry_at(const struct cfi_table *table, size_t i)
{
	if (!table->pairs.size)
		return table->sorted.at[i];
	const uint8_t *pair = table->pairs.data + i * PAIR_SIZE;
	bool swap = table->section.swap;

	return (struct keyed){ table->header + sign_extend(load_u32(pair, swap), 32),
			       table->header + sign_extend(load_u32(pair + 4, swap), 32) -
				       table->section.address };
}

static bool table_find(const struct cfi_table *table, uint64_t address, struct fde *fde)
{
	size_t low = 0, high = table->pairs.size / PAIR_SIZE + table->sorted.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entry_at(table, middle).key <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && cfi_fde_at(&table->section, entry_at(table, low - 1).value, fde) &&
	       address - fde->start < fde->size;
}

const struct cfi_section *cfi_find(const struct cfi *cfi, uint64_t address, struct fde *fde)
{
	if (table_find(&cfi->eh_frame, address, fde))
		return &cfi->eh_frame.section;
	return table_find(&cfi->debug_frame, address, fde) ? &cfi->debug_frame.section : NULL;
}
