/* The entries of an .eh_frame or a .debug_frame. They point into the section. */
#pragma once

#include "base/cursor.h"

struct cfi_section {
	struct bytes bytes;
	uint64_t address;
	uint8_t word_size;
	bool is_eh_frame, swap;
};

/* What several functions have in common. */
struct cie {
	uint64_t offset; /* in the section */
	uint64_t code_alignment, data_alignment, return_column;
	uint8_t encoding; /* of addresses */
	bool signal, has_data;
	struct bytes instructions;
};

/* One function. */
struct fde {
	uint64_t offset; /* in the section */
	uint64_t start, size;
	struct bytes instructions;
	struct cie cie;
};

/* An address in a DW_EH_PE encoding, from a cursor within the section. An encoding that needs more
 * than the section to go by counts as an overrun. */
uint64_t cfi_read_address(const struct cfi_section *section, struct cursor *c, uint8_t encoding);
bool cfi_fde_at(const struct cfi_section *section, uint64_t offset, struct fde *fde);
/* Steps through the FDEs, past any that are damaged. `*next` starts as 0. */
bool cfi_next_fde(const struct cfi_section *section, uint64_t *next, struct fde *fde);
