#include "arch/arch.h"

#include <elf.h>

static size_t plt_stub(struct plt_code code, uint64_t *slot)
{
	if (cursor_u16(&code.bytes) != 0xc010) /* larl %r1, halfwords */
		return 0;
	*slot = code.address + 2 * sign_extend(cursor_u32(&code.bytes), 32);
	return 32;
}

const struct arch arch_s390x = {
	.name = "s390x",
	.family = "s390",
	.uname_prefixes = (const char *const[]){ "s390", NULL },
	.elf_machine = EM_S390,
	.word_size = 8,
	.plt_stub = plt_stub,
	.plt_alignment = 16,
};
