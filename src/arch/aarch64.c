#include "arch/arch.h"

#include <elf.h>

static size_t plt_stub(struct plt_code code, uint64_t *slot)
{
	uint32_t page = cursor_u32(&code.bytes);

	if (page == 0xd503245f) { /* bti c */
		page = cursor_u32(&code.bytes);
		code.address += 4;
	}
	uint32_t load = cursor_u32(&code.bytes);

	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = sign_extend((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
	*slot = (code.address & ~0xfffULL) + (pages << 12) + 8ULL * (load >> 10 & 0xfff);
	return 24;
}

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.family = "arm",
	.uname_prefixes = (const char *const[]){ "aarch64", "arm64", "armv8", NULL },
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.little_endian_code = true,
	.plt_stub = plt_stub,
	.plt_alignment = 4,
};
