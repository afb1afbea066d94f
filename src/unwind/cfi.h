/* Rules from DWARF call frame information, as libdw decodes it. */
#pragma once

#include "base/arena.h"
#include "symbols/debug_image.h"
#include "symbols/object.h"
#include "unwind/rule.h"

/* One thread's handles on one binary. Zeroes make it; the handles are opened when first needed. */
struct cfi {
	struct debug_handle eh_handle, debug_handle;
	Dwarf_CFI *eh_frame, *debug_frame;
	bool tried_eh_frame, tried_debug_frame;
};

/* What all threads share: the files that hold the two sections, ready for libdw, or NULL. */
struct cfi_files {
	const struct elf_file *eh_frame, *debug_frame;
	struct elf_file *owned[2];
	size_t eh_frame_size; /* how much of that file libdw is to see */
};

MUST struct pidx_error *cfi_files_open(const struct object *object, struct cfi_files *files);
void cfi_files_close(struct cfi_files *files);

/* False if nothing describes the address. The rule holds from there up to `end`. The rule's
 * expressions live until cfi_close. */
bool cfi_rule(struct cfi *cfi, struct arena *arena, const struct cfi_files *files,
	      const struct arch *arch, uint64_t address, struct rule *rule, uint64_t *end);
void cfi_close(struct cfi *cfi);
