#include "unwind/cfi.h"

#include "unwind/machine.h"

#include <dwarf.h>

static bool has_section(const struct elf_file *file, const char *name)
{
	struct section section;

	return file && elf_find_section(file, name, &section) &&
	       elf_section_bytes(file, &section).size;
}

static struct pidx_error *prepare(const struct elf_file *file, struct elf_file **owned,
				  const struct elf_file **out)
{
	TRY(debug_image_make(file, DEBUG_FOR_FRAMES, owned));
	*out = *owned ? *owned : file;
	return NULL;
}

/*
 * libdw overlooks a search table that comes after .eh_frame, as gold puts it, and then reads every
 * entry. Without the section headers, it finds the table through the program headers.
 */
static size_t size_for_libdw(const struct elf_file *file)
{
	struct section table, entries;

	if (elf_find_section(file, ".eh_frame_hdr", &table) &&
	    elf_find_section(file, ".eh_frame", &entries) &&
	    entries.header.sh_offset < table.header.sh_offset &&
	    table.header.sh_offset < file->header.e_shoff &&
	    file->header.e_shoff < file->mapped.bytes.size)
		return (size_t)file->header.e_shoff;
	return file->mapped.bytes.size;
}

struct pidx_error *cfi_files_open(const struct object *object, struct cfi_files *files)
{
	const struct elf_file *runtime = object->files.runtime;
	const struct elf_file *const holders[] = { runtime, object->files.dwarf,
						   object->files.symbols };
	bool relocatable = runtime && runtime->header.e_type == ET_REL;

	if (relocatable)
		TRY(error_forgive(prepare(runtime, &files->owned[0], &files->eh_frame)));
	else
		files->eh_frame = runtime;
	if (files->eh_frame)
		files->eh_frame_size = size_for_libdw(files->eh_frame);
	for (size_t i = 0; i < (relocatable ? 1 : COUNT_OF(holders)) && !files->debug_frame; i++)
		if (has_section(holders[i], ".debug_frame") ||
		    has_section(holders[i], ".zdebug_frame"))
			TRY(error_forgive(
				prepare(holders[i], &files->owned[1], &files->debug_frame)));
	return NULL;
}

void cfi_files_close(struct cfi_files *files)
{
	elf_file_close(files->owned[0]);
	elf_file_close(files->owned[1]);
}

void cfi_close(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	debug_handle_close(&cfi->eh_handle);
	debug_handle_close(&cfi->debug_handle);
}

static Dwarf_Frame *find_frame(struct cfi *cfi, const struct cfi_files *files, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!cfi->tried_eh_frame && files->eh_frame) {
		cfi->eh_handle.elf = elf_memory((char *)files->eh_frame->mapped.bytes.data,
						files->eh_frame_size);
		cfi->eh_frame = dwarf_getcfi_elf(cfi->eh_handle.elf);
	}
	cfi->tried_eh_frame = true;

	if (cfi->eh_frame && dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) == 0)
		return frame;
	if (!cfi->tried_debug_frame && files->debug_frame) {
		debug_handle_open(files->debug_frame, &cfi->debug_handle);
		cfi->debug_frame = dwarf_getcfi(cfi->debug_handle.dwarf);
	}
	cfi->tried_debug_frame = true;
	return cfi->debug_frame && dwarf_cfi_addrframe(cfi->debug_frame, address, &frame) == 0
		       ? frame
		       : NULL;
}

static bool fits_offset(uint64_t number)
{
	return (int64_t)number == (int32_t)number;
}

static struct recovery from_column(const struct arch *arch, uint64_t column, uint64_t offset)
{
	int slot = machine_slot(arch, column);

	return slot == NO_REGISTER || !fits_offset(offset)
		       ? (struct recovery){ .kind = RECOVER_UNDEFINED }
		       : from_register(slot, (int32_t)offset);
}

static struct recovery from_expression(const Dwarf_Op *operations, size_t count)
{
	return (struct recovery){ .kind = count <= UINT8_MAX ? RECOVER_EXPRESSION
							     : RECOVER_UNDEFINED,
				  .operation_count = (uint8_t)count,
				  .operations = operations };
}

/* libdw spells the simple rules out as expressions too, in the caller's own array. */
static struct recovery recovery_of(const struct arch *arch, Dwarf_Frame *frame, int column)
{
	Dwarf_Op simple[3], *operations;
	size_t count;

	if (dwarf_frame_register(frame, column, simple, &operations, &count) ||
	    (!count && operations))
		return (struct recovery){ .kind = RECOVER_UNDEFINED };
	if (!count)
		return (struct recovery){ .kind = RECOVER_SAME };
	if (operations != simple)
		return from_expression(operations, count);
	if (simple[0].atom == DW_OP_regx)
		return from_column(arch, simple[0].number, 0);

	uint64_t offset = count > 1 && simple[1].atom == DW_OP_plus_uconst ? simple[1].number : 0;
	struct recovery recovery = from_stack((int32_t)offset);
	if (!fits_offset(offset))
		recovery.kind = RECOVER_UNDEFINED;
	else if (simple[count - 1].atom == DW_OP_stack_value)
		recovery.kind = RECOVER_CFA;
	return recovery;
}

static void add_registers(const struct arch *arch, Dwarf_Frame *frame, struct rule *rule)
{
	for (int slot = 0; slot < arch->register_count; slot++) {
		struct recovery recovery =
			recovery_of(arch, frame, slot == arch->link ? arch->link_column : slot);

		/* libdw calls some untouched registers undefined. The stack pointer follows from
		 * the CFA. */
		if (recovery.kind == RECOVER_SAME || recovery.kind == RECOVER_UNDEFINED ||
		    (slot == arch->sp &&
		     (recovery.kind == RECOVER_CFA || (arch->cfa_above_sp && !rule->signal))))
			continue;
		rule_add(rule, arch, slot, recovery);
	}
}

bool cfi_rule(struct cfi *cfi, struct arena *arena, const struct cfi_files *files,
	      const struct arch *arch, uint64_t address, struct rule *rule, uint64_t *end)
{
	SCOPED(release_memory) Dwarf_Frame *frame = find_frame(cfi, files, address);
	Dwarf_Op *operations;
	size_t count;

	if (!frame)
		return false;
	/* The row's start is of no use: after DW_CFA_restore_state, libdw gives that of the
	 * remembered row, although others lie between. */
	int return_column = dwarf_frame_info(frame, NULL, end, &rule->signal);
	if (return_column < 0 || dwarf_frame_cfa(frame, &operations, &count) || !count)
		return false;
	rule->kind = RULE_EXACT;
	rule->cfa = count == 1 && operations->atom == DW_OP_bregx
			    ? from_column(arch, operations->number, operations->number2)
			    : from_expression(operations, count);
	/* Unlike those of registers, this expression is promised only for as long as the frame. */
	if (rule->cfa.kind == RECOVER_EXPRESSION &&
	    !(rule->cfa.operations = arena_copy(arena, operations, count * sizeof(*operations))))
		return false;
	rule->return_address = recovery_of(arch, frame, return_column);
	if (rule->return_address.kind == RECOVER_SAME)
		rule->return_address = from_column(arch, (uint64_t)return_column, 0);
	add_registers(arch, frame, rule);
	return true;
}
