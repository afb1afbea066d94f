/* Where functions without a size end, in a file that has lost the symbols of those after them. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symtab.h"

#include <pthread.h>

/* Shortens their ranges to the code that their own instructions reach. The lock is
 * decoder_create's. */
MUST struct pidx_error *unsized_trim(const struct elf_file *file, pthread_mutex_t *lock,
				     struct symtab *symtab);
