/* What differs between architectures, as one constant table each. */
#pragma once

#include "base/cursor.h"

/* Code at some place in a PLT section. */
struct plt_code {
	struct cursor bytes; /* reads in the byte order of instructions */
	uint64_t address;
	uint64_t got; /* the address of the global offset table */
};

struct arch {
	const char *name;
	const char *family; /* a kernel runs the programs of its whole family */
	const char *const *uname_prefixes;
	uint16_t elf_machine;
	uint8_t word_size;

	bool little_endian_code; /* whatever the order of data */
	bool thumb_bit;		 /* bit 0 of a function's address is not part of it */
	bool descriptors;	 /* function symbols may point into .opd */
	/* If a stub starts here, gives the slot that it jumps through, and returns its most length.
	 */
	size_t (*plt_stub)(struct plt_code code, uint64_t *slot);
	uint8_t plt_alignment;
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64, arch_arm, arch_ppc64, arch_ppc32,
	arch_s390x, arch_riscv64;

/* These return NULL for an architecture that has no table. */
const struct arch *arch_of_elf(uint16_t machine, uint8_t word_size);
const struct arch *arch_of_uname(const char *machine);

static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
	uint64_t sign = 1ULL << (bits - 1);

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}
