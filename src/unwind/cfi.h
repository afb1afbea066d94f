/* Finding the DWARF call frame information that describes an address. */
#pragma once

#include "base/sort.h"
#include "symbols/object.h"
#include "unwind/cfi_entries.h"

enum {
	CFI_HEADER_SIZE = 12 /* of an .eh_frame_hdr, up to its pairs */
};

/* A section, and its functions by address: from the linker's table, or else sorted here. */
struct cfi_table {
	struct cfi_section section;
	struct bytes pairs; /* of 32-bit offsets from `header`, to a function and to its FDE */
	uint64_t header;    /* the address of .eh_frame_hdr */
	vec_keyed sorted;
	struct elf_file *image; /* if the section had to be unpacked or relocated */
};

/* Of one binary. Zeroes make it. Once it is open, any number of threads may ask it. */
struct cfi {
	struct cfi_table eh_frame, debug_frame;
};

MUST struct pidx_error *cfi_open(const struct object *object, bool with_debug_frame,
				 struct cfi *cfi);
void cfi_close(struct cfi *cfi);
/* The section with an FDE for the address, or NULL. */
const struct cfi_section *cfi_find(const struct cfi *cfi, uint64_t address, struct fde *fde);
