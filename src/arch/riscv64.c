#include "arch/arch.h"

#include <elf.h>

static size_t plt_stub(struct plt_code code, uint64_t *slot)
{
	uint32_t upper = cursor_u32(&code.bytes), load = cursor_u32(&code.bytes);

	/* auipc t3, upper; ld t3, lower(t3) */
	if ((upper & 0xfff) != 0xe17 || (load & 0xfffff) != 0xe3e03)
		return 0;
	*slot = code.address + sign_extend(upper & ~0xfffU, 32) + sign_extend(load >> 20, 12);
	return 16;
}

const struct arch arch_riscv64 = {
	.name = "riscv64",
	.family = "riscv",
	.uname_prefixes = (const char *const[]){ "riscv64", NULL },
	.elf_machine = EM_RISCV,
	.word_size = 8,
	.little_endian_code = true,
	.plt_stub = plt_stub,
	.plt_alignment = 16,
};
