/* The linker gives PowerPC's call stubs symbols of their own, so none is decoded. */
#include "arch/instruction.h"

#include <elf.h>

/* Any branch that sets the link register. */
static bool ends_in_call(struct cursor before, uint64_t return_address)
{
	cursor_take(&before, LONGEST_CALL - 4);
	uint32_t instruction = cursor_u32(&before), opcode = instruction >> 26;

	return return_address % 4 == 0 && instruction & 1 &&
	       (opcode == 16 || opcode == 18 || (opcode == 19 && (instruction >> 1 & 511) == 16));
}

#define REGISTERS                                                                                  \
	.register_count = 33, .perf_registers = { IN_ORDER_16(0), IN_ORDER_16(16), 36 },           \
	.perf_pc = 32, .sp = 1, .fp = 31, .link = 32, .link_column = 65,                           \
	.preserved = REGISTERS_FROM(14, 31)

const struct arch arch_ppc64 = {
	.name = "ppc64",
	.family = "powerpc",
	.uname_prefixes = (const char *const[]){ "ppc64", "powerpc64", NULL },
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.descriptors = true,
	.relocation_32 = R_PPC64_ADDR32,
	.relocation_64 = R_PPC64_ADDR64,
	.relocation_relative = R_PPC64_REL32,
	REGISTERS,
	.back_chain_return = 16,
	.decode = ppc64_decode,
	.ends_in_call = ends_in_call,
	.chain_flaw = CHAIN_JUNK_SLOT,
};

const struct arch arch_ppc32 = {
	.name = "ppc32",
	.family = "powerpc",
	.uname_prefixes = (const char *const[]){ "ppc", "powerpc", NULL },
	.elf_machine = EM_PPC,
	.word_size = 4,
	.relocation_32 = R_PPC_ADDR32,
	.relocation_relative = R_PPC_REL32,
	REGISTERS,
	.back_chain_return = 4,
	.decode = ppc32_decode,
	.ends_in_call = ends_in_call,
	.chain_flaw = CHAIN_JUNK_SLOT,
};
