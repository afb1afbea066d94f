#include "arch/instruction.h"

#include <elf.h>

static size_t plt_stub(struct plt_code code, uint64_t *slot)
{
	if (cursor_u16(&code.bytes) != 0xc010) /* larl %r1, halfwords */
		return 0;
	*slot = code.address + 2 * sign_extend(cursor_u32(&code.bytes), 32);
	/* lg %r1, 0(%r1); br %r1 */
	return cursor_u64(&code.bytes) == 0xe3101000000407f1 ? 32 : 0;
}

/* brasl, bras, bas and basr. */
static bool ends_in_call(struct cursor before, uint64_t return_address)
{
	const uint8_t *end = before.next + LONGEST_CALL;

	return return_address % 2 == 0 &&
	       ((end[-6] == 0xc0 && (end[-5] & 15) == 5) ||
		(end[-4] == 0xa7 && (end[-3] & 15) == 5) || end[-4] == 0x4d || end[-2] == 0x0d);
}

/* svc 119 and svc 173. Each frame has the PSW's mask and address, and then the registers. */
static const struct signal_frame signal_frames[] = {
	{ .code = "\x0a\x77",
	  .code_size = 2,
	  .offset = 160 + 16,
	  .pc_word = 1,
	  .first_word = 2,
	  .register_count = 16 },
	{ .code = "\x0a\xad",
	  .code_size = 2,
	  .offset = 160 + 8 + 128 + 40,
	  .pc_word = 1,
	  .first_word = 2,
	  .register_count = 16 },
	{ 0 },
};

const struct arch arch_s390x = {
	.name = "s390x",
	.family = "s390",
	.uname_prefixes = (const char *const[]){ "s390", NULL },
	.elf_machine = EM_S390,
	.word_size = 8,
	.plt_stub = plt_stub,
	.plt_alignment = 16,
	.relocation_32 = R_390_32,
	.relocation_64 = R_390_64,
	.relocation_relative = R_390_PC32,
	/* Leaves save registers in the floating-point ones, which DWARF numbers out of order. */
	.register_count = 32,
	.perf_registers = { IN_ORDER_16(0), 16, 18, 20, 22, 17, 19, 21, 23, 24, 26, 28, 30, 25, 27,
			    29, 31 },
	.perf_pc = 33,
	.sp = 15,
	.fp = 11,
	.link = 14,
	.preserved = REGISTERS_FROM(6, 13) | REGISTERS_FROM(24, 31),
	.link_column = 14,
	.cfa_above_sp = 160,
	.decode = s390x_decode,
	.ends_in_call = ends_in_call,
	.signal_frames = signal_frames,
};
