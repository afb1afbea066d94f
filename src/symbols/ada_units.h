/*
 * GNAT writes shop.buy as shop__buy, which is also a name in C. So a symbol counts as Ada only if
 * its binary has an Ada library unit of the name that it begins with.
 */
#pragma once

#include "base/dict.h"
#include "symbols/elf_file.h"

/* Zeroes make an empty set. */
struct ada_units {
	DICT(struct ada_root { uint64_t key; }) roots; /* hashes of the units' first words */
	bool has_read;
};

/* By its looks alone. */
bool may_be_ada(const char *symbol);
MUST struct pidx_error *ada_units_read(const struct elf_file *file, struct ada_units *units);
bool ada_units_hold(const struct ada_units *units, const char *symbol);
void ada_units_deinit(struct ada_units *units);
