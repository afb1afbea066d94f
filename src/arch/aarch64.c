#include "arch/instruction.h"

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

static bool sets_up_frame_record(struct cursor code)
{
	for (int left = 16; left && code.left; left--) {
		uint32_t instruction = cursor_u32(&code);

		if ((instruction & 0xffc003ff) == 0x910003fd) /* add x29, sp, offset */
			return true;
		if ((instruction & 0x1c000000) == 0x14000000 &&
		    instruction >> 24 != 0xd5) /* a branch */
			break;
	}
	return false;
}

static bool is_call(uint32_t instruction)
{
	return instruction >> 26 == 0x25 || (instruction & 0xfeff0000) == 0xd63f0000;
}

static bool ends_in_call(struct cursor before, uint64_t return_address)
{
	cursor_take(&before, LONGEST_CALL - 4);
	return return_address % 4 == 0 && is_call(cursor_u32(&before));
}

/* mov x8, #139; svc #0. The registers follow a siginfo, the head of a ucontext and a fault address.
 */
static const struct signal_frame signal_frames[] = {
	{ .code = "\x68\x11\x80\xd2\x01\x00\x00\xd4",
	  .code_size = 8,
	  .offset = 128 + 176 + 8,
	  .pc_word = 32,
	  .register_count = 32 },
	{ 0 },
};

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.family = "arm",
	.uname_prefixes = (const char *const[]){ "aarch64", "arm64", "armv8", NULL },
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.little_endian_code = true,
	.plt_stub = plt_stub,
	.plt_alignment = 4,
	.relocation_32 = R_AARCH64_ABS32,
	.relocation_64 = R_AARCH64_ABS64,
	.relocation_relative = R_AARCH64_PREL32,
	.register_count = 32,
	.perf_registers = { IN_ORDER_16(0), IN_ORDER_16(16) },
	.perf_pc = 32,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.preserved = REGISTERS_FROM(19, 29),
	.link_column = 30,
	.signs_return_addresses = true,
	.frame_record = { .exists = true, .hides_sp = true, .return_address = 8, .caller_sp = 16 },
	.signal_frames = signal_frames,
	.chain_flaw = CHAIN_LACKS_LINK,
	.ends_in_call = ends_in_call,
	.sets_up_frame_record = sets_up_frame_record,
	.decode = aarch64_decode,
};
