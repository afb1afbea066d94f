#include "arch/instruction.h"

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

/* jal and jalr that keep the return address, and c.jalr. */
static bool ends_in_call(struct cursor before, uint64_t return_address)
{
	cursor_take(&before, LONGEST_CALL - 4);
	uint32_t last = cursor_u32(&before), compressed = last >> 16;

	return return_address % 2 == 0 &&
	       (((last & 0x77) == 0x67 && last >> 7 & 31) ||
		((compressed & 0xf07f) == 0x9002 && compressed >> 7 & 31));
}

/* li a7, 139; ecall. The pc is saved where x0 would be. */
static const struct signal_frame signal_frames[] = {
	{ .code = "\x93\x08\xb0\x08\x73\x00\x00\x00",
	  .code_size = 8,
	  .offset = 128 + 176,
	  .register_count = 32 },
	{ 0 },
};

const struct arch arch_riscv64 = {
	.name = "riscv64",
	.family = "riscv",
	.uname_prefixes = (const char *const[]){ "riscv64", NULL },
	.elf_machine = EM_RISCV,
	.word_size = 8,
	.little_endian_code = true,
	.plt_stub = plt_stub,
	.plt_alignment = 16,
	.relocation_32 = R_RISCV_32,
	.relocation_64 = R_RISCV_64,
	.relocation_relative = R_RISCV_32_PCREL,
	.register_count = 32,
	.perf_registers = { IN_ORDER_16(0), IN_ORDER_16(16) },
	.perf_pc = 0,
	.sp = 2,
	.fp = 8,
	.link = 1,
	.preserved = REGISTERS_FROM(8, 9) | REGISTERS_FROM(18, 27),
	.link_column = 1,
	.frame_record = { .exists = true, .caller_fp = -16, .return_address = -8 },
	.ends_in_call = ends_in_call,
	.signal_frames = signal_frames,
	.decode = riscv64_decode,
};
