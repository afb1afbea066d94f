/* What inodes and times say of whether a file of this machine is still the one that was mapped. */
#pragma once

#include "symbols/finder.h"

/* Why it is not, or NULL. */
const char *sign_of_change(const struct finder *finder, const struct binary *binary,
			   const struct elf_file *file);
/* Then the recorder took the build-id from the new file, and it says nothing of the mapped one. */
bool replaced_while_recording(const struct finder *finder, const struct binary *binary,
			      const struct elf_file *file);
