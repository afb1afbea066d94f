/* Libraries that are mapped straight from a zip archive, as Android does from an APK. */
#pragma once

#include "symbols/elf_file.h"

/* Opens the stored member that holds this offset of the archive. */
MUST struct pidx_error *zip_open_at(const struct place *zip, uint64_t offset,
				    struct elf_file **out);
/* Opens the stored member of this name. Offsets then count from the member's start. */
MUST struct pidx_error *zip_open_named(const struct place *zip, const char *name,
				       struct elf_file **out);
