/* Where a file has its code, held against another file or against a recorded mapping. */
#pragma once

#include "symbols/elf_file.h"
#include "timeline/binaries.h"

/* Whether both have their code in the same places and, where both hold it, the same code. */
bool layout_is_same(const struct elf_file *a, const struct elf_file *b);
/* Whether a loader would have made the binary's first mapping of code from this file. */
bool layout_fits_mapping(const struct elf_file *file, const struct binary *binary);
