/* What differs between architectures, as one constant table each. */
#pragma once

#include "base/cursor.h"

/* Code at some place in a PLT section. */
struct plt_code {
	struct cursor bytes; /* reads in the byte order of instructions */
	uint64_t address;
	uint64_t got; /* the address of the global offset table */
};

/* Registers go by their DWARF numbers, but for PowerPC's link register, which is the last. */
enum {
	ARCH_REGISTERS = 33,
	NO_REGISTER = -1,
	LONGEST_CALL = 8 /* bytes */
};

/* Where a frame pointer points: offsets from it, in bytes. */
struct frame_record {
	bool exists;
	bool hides_sp; /* the record may lie anywhere in the frame, so the caller's sp stays unknown
			*/
	int8_t caller_fp, return_address, caller_sp;
};

/* The kernel's frame under a signal handler, known by the code that the handler returns to. */
struct signal_frame {
	const char *code;
	const int8_t *
		words; /* for each register, or NULL if they are saved in order from `first_word` */
	uint16_t offset; /* from sp to the saved words */
	uint8_t code_size, pc_word, first_word, register_count;
};

/* What is wrong with the chains that the kernel records with -g. */
enum chain_flaw {
	CHAIN_SOUND,
	CHAIN_JUNK_SLOT,  /* it has both the link register and the first saved return address */
	CHAIN_LACKS_LINK, /* it lacks the caller of a function that has no frame record yet */
};

struct instruction;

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
	uint32_t relocation_32, relocation_64,
		relocation_relative; /* the types that debug sections use */

	uint8_t register_count;
	int8_t perf_registers[ARCH_REGISTERS]; /* perf's number for each */
	uint8_t perf_pc, perf_pc_in_wider_kernel;
	int sp, fp, link;
	uint64_t preserved;   /* a bit for each register that a call leaves as it was, besides sp */
	uint8_t link_column;  /* the link register's DWARF number */
	uint8_t cfa_above_sp; /* at a call, beyond the return address if that is pushed */
	uint8_t back_chain_return; /* if sp points to the caller's sp: the return address's offset
				      there */
	bool signs_return_addresses;
	struct frame_record frame_record;
	const struct signal_frame *signal_frames; /* ended by one without code */
	enum chain_flaw chain_flaw;
	/* Whether the LONGEST_CALL bytes before a return address end in a call instruction. */
	bool (*ends_in_call)(struct cursor before, uint64_t return_address);
	/* Whether this code is about to point the frame pointer at a new record. */
	bool (*sets_up_frame_record)(struct cursor code);
	/* See arch/instruction.h. NULL for x86, whose decoder has a state. */
	void (*decode)(struct cursor code, struct instruction *out);
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64, arch_arm, arch_ppc64, arch_ppc32,
	arch_s390x, arch_riscv64;

/* These return NULL for an architecture that has no table. */
const struct arch *arch_of_elf(uint16_t machine, uint8_t word_size);
const struct arch *arch_of_uname(const char *machine);
/* The member of the same family with that word size. */
const struct arch *arch_relative(const struct arch *arch, uint8_t word_size);

#define REGISTERS_FROM(first, last) ((2ULL << (last)) - (1ULL << (first)))

/* Whether instructions have the other byte order than this host, given that of data. */
static inline bool swaps_code(const struct arch *arch, bool swaps_data)
{
	return arch->little_endian_code ? HOST_BIG_ENDIAN : swaps_data;
}

static inline int cfa_above_entry_sp(const struct arch *arch)
{
	return arch->link == NO_REGISTER ? arch->word_size : arch->cfa_above_sp;
}

#define IN_ORDER_16(from)                                                                          \
	(from), (from) + 1, (from) + 2, (from) + 3, (from) + 4, (from) + 5, (from) + 6,            \
		(from) + 7, (from) + 8, (from) + 9, (from) + 10, (from) + 11, (from) + 12,         \
		(from) + 13, (from) + 14, (from) + 15

static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
	uint64_t sign = 1ULL << (bits - 1);

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}
