/* The linker gives PowerPC's call stubs symbols of their own, so none is decoded. */
#include "arch/arch.h"

#include <elf.h>

const struct arch arch_ppc64 = {
	.name = "ppc64",
	.family = "powerpc",
	.uname_prefixes = (const char *const[]){ "ppc64", "powerpc64", NULL },
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.descriptors = true,
};

const struct arch arch_ppc32 = {
	.name = "ppc32",
	.family = "powerpc",
	.uname_prefixes = (const char *const[]){ "ppc", "powerpc", NULL },
	.elf_machine = EM_PPC,
	.word_size = 4,
};
