#include "arch/x86_decode.h"

#include <elf.h>

enum {
	STUB_SIZE = 16
};

static bool accept(struct cursor *c, const char *opcode)
{
	return bytes_start_with((struct bytes){ c->next, c->left }, opcode) &&
	       cursor_take(c, strlen(opcode));
}

/* Before the jump there may be a landing pad, mold's load of the stub's number, and `bnd`. */
static void skip_preamble(struct cursor *c)
{
	if (accept(c, "\xf3\x0f\x1e"))
		cursor_u8(c);
	if (accept(c, "\x41\xbb") || accept(c, "\xb9"))
		cursor_u32(c);
	accept(c, "\xf2");
}

static size_t plt_stub_64(struct plt_code code, uint64_t *slot)
{
	const uint8_t *start = code.bytes.next;

	skip_preamble(&code.bytes);
	if (!accept(&code.bytes, "\xff\x25")) /* jmp *offset(%rip) */
		return 0;
	uint64_t offset = sign_extend(cursor_u32(&code.bytes), 32);
	*slot = code.address + (uint64_t)(code.bytes.next - start) + offset;
	return STUB_SIZE;
}

static size_t plt_stub_32(struct plt_code code, uint64_t *slot)
{
	skip_preamble(&code.bytes);
	bool from_got = accept(&code.bytes, "\xff\xa3"); /* jmp *offset(%ebx) */

	if (!from_got && !accept(&code.bytes, "\xff\x25"))
		return 0;
	*slot = (uint32_t)(cursor_u32(&code.bytes) + (from_got ? code.got : 0));
	return STUB_SIZE;
}

static bool ends_in_call(struct cursor before, uint64_t return_address)
{
	const uint8_t *end = before.next + LONGEST_CALL;

	(void)return_address;
	for (size_t size = 2; size < LONGEST_CALL; size++) {
		const uint8_t *call = end - size;

		if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
		    1 + x86_operand_size(call[1], size > 2 ? call[2] : 0) == size)
			return true;
	}
	return end[-5] == 0xe8;
}

/* glibc describes its own in CFI; musl does not. */
static const struct signal_frame signal_frames_64[] = {
	{ .code = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05",
	  .code_size = 9,
	  .offset = 40,
	  .pc_word = 16,
	  .words = (const int8_t[]){ 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7 },
	  .register_count = 16 },
	{ 0 },
};

static const int8_t sigcontext_32[] = { 11, 10, 9, 8, 7, 6, 5, 4 };

#define SIGNAL_FRAME_32(bytes, from_sp)                                                            \
	{                                                                                          \
		.code = (bytes), .code_size = sizeof(bytes) - 1, .offset = (from_sp),              \
		.pc_word = 14, .words = sigcontext_32, .register_count = 8                         \
	}

/* sigreturn after its pop and before it, and rt_sigreturn. The vdso's CFI may miss the byte before
 * them. */
static const struct signal_frame signal_frames_32[] = {
	SIGNAL_FRAME_32("\xb8\x77\x00\x00\x00\xcd\x80", 0),
	SIGNAL_FRAME_32("\x58\xb8\x77\x00\x00\x00\xcd\x80", 4),
	SIGNAL_FRAME_32("\xb8\xad\x00\x00\x00\xcd\x80", 160),
	{ 0 },
};

const struct arch arch_x86_64 = {
	.name = "x86-64",
	.family = "x86",
	.uname_prefixes = (const char *const[]){ "x86_64", "amd64", NULL },
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.plt_stub = plt_stub_64,
	.plt_alignment = 8,
	.relocation_32 = R_X86_64_32,
	.relocation_64 = R_X86_64_64,
	.relocation_relative = R_X86_64_PC32,
	.register_count = 16,
	.perf_registers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23 },
	.perf_pc = 8,
	.sp = 7,
	.fp = 6,
	.preserved = 1 << 3 | 1 << 6 | REGISTERS_FROM(12, 15),
	.link = NO_REGISTER,
	.frame_record = { .exists = true, .return_address = 8, .caller_sp = 16 },
	.ends_in_call = ends_in_call,
	.signal_frames = signal_frames_64,
};

const struct arch arch_i386 = {
	.name = "i386",
	.family = "x86",
	.uname_prefixes = (const char *const[]){ "i386", "i486", "i586", "i686", "x86", NULL },
	.elf_machine = EM_386,
	.word_size = 4,
	.plt_stub = plt_stub_32,
	.plt_alignment = 8,
	.relocation_32 = R_386_32,
	.relocation_relative = R_386_PC32,
	.register_count = 8,
	.perf_registers = { 0, 2, 3, 1, 7, 6, 4, 5 },
	.perf_pc = 8,
	.sp = 4,
	.fp = 5,
	.preserved = 1 << 3 | REGISTERS_FROM(5, 7),
	.link = NO_REGISTER,
	.frame_record = { .exists = true, .return_address = 4, .caller_sp = 8 },
	.ends_in_call = ends_in_call,
	.signal_frames = signal_frames_32,
};
