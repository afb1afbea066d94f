/* Choosing a kallsyms that belongs to the recording's kernel. */
#pragma once

#include "symbols/cache.h"
#include "symbols/finder.h"

/* What has been found. Zeroes make nothing. */
struct kernel_symbols {
	/* The kernel's table holds run-time addresses, and a module's holds offsets from its start.
	 */
	struct symtab table;
	struct cache_key unstored; /* if its `sources` is not 0, the cache lacks the table */
	/* In place of the table: a list from which kallsyms_excerpt can take what is needed. */
	const struct kallsyms *list;
	uint64_t shift;
};

static inline bool kernel_symbols_are_found(const struct kernel_symbols *symbols)
{
	return symbols->table.ranges.count || symbols->list;
}

MUST struct pidx_error *kernel_symbols_find(struct finder *finder, const struct binary *binary,
					    struct search_log *log, struct kernel_symbols *out);
/* By the addresses of _etext and _edata, or 0, in a kernel that has been moved by `shift`. */
bool kernel_has_other_size(const struct finder *finder, const struct binary *kernel,
			   uint64_t text_end, uint64_t data_end, uint64_t shift);
