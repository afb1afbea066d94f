#include "arch/instruction.h"

#include <elf.h>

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
		target += arm_immediate(instruction);
		instruction = cursor_u32(&code.bytes);
	} while (instruction >> 12 == 0xe28cc); /* add ip, ip, offset */
	if (instruction >> 12 != 0xe5bcf)	/* ldr pc, [ip, offset]! */
		return 0;
	*slot = target + (instruction & 0xfff);
	return (size_t)(code.bytes.next - start);
}

static bool ends_in_call(struct cursor before, uint64_t return_address)
{
	uint32_t earlier = cursor_u32(&before), last = cursor_u32(&before);

	if (return_address & 1) /* bl or blx, with an offset or a register */
		return (last & 0xc000f800) == 0xc000f000 || (last >> 16 & 0xff87) == 0x4780;
	/* The same in ARM code, or `mov lr, pc` before any jump. */
	return (last >> 24 & 15) == 0xb || last >> 25 == 0x7d ||
	       (last & 0x0ffffff0) == 0x012fff30 || (earlier & 0x0fffffff) == 0x01a0e00f;
}

/* mov r7, #119 or #173; svc 0: in Thumb and in ARM code. The second kind of frame begins with a
 * siginfo. */
#define SIGNAL_FRAME(text, from)                                                                   \
	{                                                                                          \
		.code = (text), .code_size = sizeof(text) - 1, .offset = (from) + 32,              \
		.pc_word = 15, .register_count = 15                                                \
	}

static const struct signal_frame signal_frames[] = {
	SIGNAL_FRAME("\x4f\xf0\x77\x07\x00\xdf", 0),
	SIGNAL_FRAME("\x4f\xf0\xad\x07\x00\xdf", 128),
	SIGNAL_FRAME("\x77\x70\xa0\xe3\x00\x00\x00\xef", 0),
	SIGNAL_FRAME("\xad\x70\xa0\xe3\x00\x00\x00\xef", 128),
	{ 0 },
};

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
	.relocation_32 = R_ARM_ABS32,
	.relocation_relative = R_ARM_REL32,
	.register_count = 15,
	.perf_registers = { IN_ORDER_16(0) },
	.perf_pc = 15,
	.perf_pc_in_wider_kernel = 32,
	.sp = 13,
	.fp = 11,
	.link = 14,
	.preserved = REGISTERS_FROM(4, 11),
	.link_column = 14,
	.decode = arm_decode,
	.ends_in_call = ends_in_call,
	.signal_frames = signal_frames,
};
