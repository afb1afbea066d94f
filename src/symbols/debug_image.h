/*
 * An ELF file as libdw can read it: sections unpacked, and relocated if it is a .o or a module.
 * Nothing then writes to its bytes, so each thread can have a libdw handle of its own on them.
 */
#pragma once

#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

enum debug_purpose {
	DEBUG_FOR_LINES,
	DEBUG_FOR_FRAMES
};

/* Sets *out to a new file with the sections for that purpose, or to NULL if `file` serves as it is.
 */
MUST struct pidx_error *debug_image_make(const struct elf_file *file, enum debug_purpose purpose,
					 struct elf_file **out);

struct debug_handle {
	Elf *elf;
	Dwarf *dwarf; /* NULL if the image has no usable debug sections */
};

/* Keeps libdw from looking for a dwz file by itself. Handles start so. */
void debug_keep_within(Dwarf *dwarf);
void debug_handle_open(const struct elf_file *image, struct debug_handle *handle);
void debug_handle_close(struct debug_handle *handle);
