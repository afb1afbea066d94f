#include "arch/arch.h"

#include <elf.h>

static uint32_t rotated_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, by = 2 * (instruction >> 8 & 15);

	return by ? value >> by | value << (32 - by) : value;
}

static size_t plt_stub(struct plt_code code, uint64_t *slot)
{
	const uint8_t *start = code.bytes.next;
	uint32_t instruction = cursor_u32(&code.bytes);

	if ((instruction & 0xffff) == 0x4778) { /* bx pc: the way in from Thumb */
		instruction = cursor_u32(&code.bytes);
		code.address += 4;
	}
	if (instruction >> 12 != 0xe28fc) /* add ip, pc, offset */
		return 0;
	uint32_t target = (uint32_t)code.address + 8;
	do {
		target += rotated_immediate(instruction);
		instruction = cursor_u32(&code.bytes);
	} while (instruction >> 12 == 0xe28cc); /* add ip, ip, offset */
	if (instruction >> 12 != 0xe5bcf)	/* ldr pc, [ip, offset]! */
		return 0;
	*slot = target + (instruction & 0xfff);
	return (size_t)(code.bytes.next - start);
}

const struct arch arch_arm = {
	.name = "arm",
	.family = "arm",
	.uname_prefixes = (const char *const[]){ "arm", NULL },
	.elf_machine = EM_ARM,
	.word_size = 4,
	.little_endian_code = true,
	.thumb_bit = true,
	.plt_stub = plt_stub,
	.plt_alignment = 4,
};
