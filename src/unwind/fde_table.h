/*
 * Call frame information in the one form that libunwind can search: an .eh_frame with a sorted
 * table. It is made for binaries that lack the table, or that have only a .debug_frame.
 */
#pragma once

#include "base/text.h"
#include "unwind/cfi.h"

/* In host order. Addresses in the entries are relative to the load bias, as DW_EH_PE_datarel. */
struct fde_table {
	struct text image;
	size_t table_offset,
		count; /* of pairs of 32-bit offsets: from `first_address`, and into the image */
	uint64_t first_address;
};

MUST struct pidx_error *fde_table_make(const struct cfi *cfi, struct fde_table *table);
