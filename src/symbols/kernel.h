/* Choosing a kallsyms that belongs to the recording's kernel. */
#pragma once

#include "symbols/cache.h"
#include "symbols/finder.h"

/* The kernel's table holds run-time addresses, and a module's holds offsets from its start. Sets
 * `*unstored` to its key if the cache should have it and does not, else to zeroes. */
MUST struct pidx_error *kernel_symbols_find(struct finder *finder, const struct binary *binary,
					    struct symtab *symtab, struct search_log *log,
					    struct cache_key *unstored);
/* By the addresses of _etext and _edata, or 0, in a kernel that has been moved by `shift`. */
bool kernel_has_other_size(const struct finder *finder, const struct binary *kernel,
			   uint64_t text_end, uint64_t data_end, uint64_t shift);
