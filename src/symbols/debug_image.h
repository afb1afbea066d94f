/*
 * An ELF file whose DWARF can be read in place: sections unpacked, and relocated if it is a .o or a
 * module. Nothing then writes to its bytes, so threads can share it.
 */
#pragma once

#include "base/crew.h"
#include "symbols/elf_file.h"

enum debug_purpose {
	DEBUG_FOR_LINES,
	DEBUG_FOR_FRAMES,
	DEBUG_FOR_SPLIT_UNITS
};

/* Sets *out to a new file with the sections for that purpose, or to NULL if `file` serves as it is.
 */
MUST struct pidx_error *debug_image_make(const struct elf_file *file, enum debug_purpose purpose,
					 struct jobs jobs, struct elf_file **out);
