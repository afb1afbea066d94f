#include "arch/x86_decode.h"

#include "base/on_demand.h"

#include <capstone/capstone.h>

#define FUNCTIONS(each)                                                                            \
	each(cs_open) each(cs_close) each(cs_option) each(cs_malloc) each(cs_free)                 \
		each(cs_disasm_iter) each(cs_regs_access)
#define LIBRARY_OF(major) "libcapstone.so." ON_DEMAND_TEXT(major)

struct x86_decoder {
	struct {
		FUNCTIONS(ON_DEMAND_MEMBER)
	} call;
	const struct arch *arch;
	csh handle;
	cs_insn *decoded;
	int8_t numbers[X86_REG_ENDING]; /* of the register that each is, or is a part of */
};

static void number_registers(struct x86_decoder *decoder)
{
#define OLD(name, low)                                                                             \
	{                                                                                          \
		X86_REG_R##name, X86_REG_E##name, X86_REG_##name, X86_REG_##low                    \
	}
#define NEW(name)                                                                                  \
	{                                                                                          \
		X86_REG_##name, X86_REG_##name##D, X86_REG_##name##W, X86_REG_##name##B            \
	}
	static const x86_reg parts[][4] = {
		OLD(AX, AL),  OLD(DX, DL),  OLD(CX, CL), OLD(BX, BL), OLD(SI, SIL), OLD(DI, DIL),
		OLD(BP, BPL), OLD(SP, SPL), NEW(R8),	 NEW(R9),     NEW(R10),	    NEW(R11),
		NEW(R12),     NEW(R13),	    NEW(R14),	 NEW(R15),
	};
	static const int8_t in_i386[] = { 0, 2, 1, 3, 6, 7, 5, 4 };

	memset(decoder->numbers, NO_REGISTER, sizeof(decoder->numbers));
	for (int i = 0; i < decoder->arch->register_count; i++)
		for (size_t part = 0; part < COUNT_OF(*parts); part++)
			decoder->numbers[parts[i][part]] =
				(int8_t)(decoder->arch->word_size == 8 ? i : in_i386[i]);
}

struct pidx_error *x86_decoder_create(const struct arch *arch, struct x86_decoder **out)
{
	SCOPED(release_memory) struct x86_decoder *decoder = calloc(1, sizeof(*decoder));

	if (!decoder)
		return error_no_memory();
	decoder->arch = arch;
	number_registers(decoder);
	TRY(on_demand_load(LIBRARY_OF(CS_API_MAJOR), FUNCTIONS(ON_DEMAND_NAME), &decoder->call));
	if (decoder->call.cs_open(CS_ARCH_X86, arch->word_size == 8 ? CS_MODE_64 : CS_MODE_32,
				  &decoder->handle) != CS_ERR_OK)
		return error_new("Capstone cannot decode %s code", arch->name);
	decoder->call.cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
	decoder->decoded = decoder->call.cs_malloc(decoder->handle);
	if (!decoder->decoded) {
		decoder->call.cs_close(&decoder->handle);
		return error_no_memory();
	}
	x86_decode(decoder, cursor_over((struct bytes){ (const uint8_t *)"\x50", 1 }, false),
		   &(struct instruction){ 0 });
	*out = decoder;
	decoder = NULL;
	return NULL;
}

void x86_decoder_destroy(struct x86_decoder *decoder)
{
	if (!decoder)
		return;
	decoder->call.cs_free(decoder->decoded, 1);
	decoder->call.cs_close(&decoder->handle);
	free(decoder);
}

/* NO_REGISTER unless the operand is the whole of one. */
static int register_in(const struct x86_decoder *decoder, const cs_x86_op *operand)
{
	return operand->type == X86_OP_REG && operand->size == decoder->arch->word_size
		       ? decoder->numbers[operand->reg]
		       : NO_REGISTER;
}

/* NO_REGISTER unless the operand is memory at a register plus a constant. */
static int base_of(const struct x86_decoder *decoder, const cs_x86_op *operand)
{
	return operand->type == X86_OP_MEM && !operand->mem.index && !operand->mem.segment
		       ? decoder->numbers[operand->mem.base]
		       : NO_REGISTER;
}

static bool is_in_group(const cs_insn *decoded, uint8_t group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

/* With NO_REGISTER, of something that is not followed. */
static void push(const struct arch *arch, int number, struct instruction *out)
{
	transfers(out, false, number, arch->sp, -arch->word_size);
	sets(out, arch->sp, arch->sp, -arch->word_size);
}

static void pop(const struct arch *arch, int number, struct instruction *out)
{
	sets(out, arch->sp, arch->sp, arch->word_size);
	if (number != NO_REGISTER)
		transfers(out, true, number, arch->sp, -arch->word_size);
}

static bool describe_flow(const struct x86_decoder *decoder, struct instruction *out)
{
	const cs_insn *decoded = decoder->decoded;
	const cs_x86_op *operand = decoded->detail->x86.operands;
	bool direct = operand->type == X86_OP_IMM;
	bool imported = operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP;

	switch (decoded->id) {
	case X86_INS_CALL:
		out->calls_next = direct && operand->imm == decoded->size;
		if (out->calls_next) /* only to learn its own address */
			push(decoder->arch, NO_REGISTER, out);
		else
			goes(out,
			     direct	? FLOW_CALL
			     : imported ? FLOW_CALL_IMPORT
					: FLOW_CALL_INDIRECT,
			     false, operand->imm);
		return true;
	case X86_INS_JMP:
		goes(out,
		     direct	? FLOW_JUMP
		     : imported ? FLOW_RETURN
				: FLOW_JUMP_INDIRECT,
		     false, operand->imm);
		out->jumps_to_import = imported;
		return true;
	case X86_INS_RET:
		out->flow = FLOW_RETURN;
		return true;
	case X86_INS_HLT:
		out->flow = FLOW_HALT;
		return true;
	case X86_INS_INT3:
	case X86_INS_UD0:
	case X86_INS_UD2:
	case X86_INS_LJMP:
		out->flow = FLOW_TRAP;
		return true;
	default:
		if (is_in_group(decoded, X86_GRP_RET) || is_in_group(decoded, X86_GRP_IRET))
			out->flow = FLOW_TRAP;
		else if (direct && is_in_group(decoded, X86_GRP_BRANCH_RELATIVE))
			goes(out, FLOW_JUMP, true, operand->imm);
		return out->flow != FLOW_NEXT;
	}
}

static bool describe_stack(const struct x86_decoder *decoder, struct instruction *out)
{
	static const int8_t all[] = { 0, 1, 2, 3, NO_REGISTER, 5, 6, 7 };
	const struct arch *arch = decoder->arch;
	const cs_x86 *x86 = &decoder->decoded->detail->x86;
	int first = x86->op_count ? register_in(decoder, x86->operands) : NO_REGISTER;

	switch (decoder->decoded->id) {
	case X86_INS_PUSH:
	case X86_INS_PUSHFD:
	case X86_INS_PUSHFQ:
		push(arch, first, out);
		return true;
	case X86_INS_POP:
	case X86_INS_POPFD:
	case X86_INS_POPFQ:
		pop(arch, first, out);
		return true;
	case X86_INS_PUSHAL:
		for (size_t i = 0; i < COUNT_OF(all); i++)
			push(arch, all[i], out);
		return true;
	case X86_INS_POPAL:
		for (size_t i = COUNT_OF(all); i--;)
			pop(arch, all[i], out);
		return true;
	case X86_INS_ENTER:
		push(arch, arch->fp, out);
		sets(out, arch->fp, arch->sp, 0);
		sets(out, arch->sp, arch->sp, -(x86->operands->imm & UINT16_MAX));
		return true;
	case X86_INS_LEAVE:
		sets(out, arch->sp, arch->fp, 0);
		pop(arch, arch->fp, out);
		return true;
	default:
		return false;
	}
}

static bool describe_move(const struct x86_decoder *decoder, struct instruction *out)
{
	const cs_x86_op *to = decoder->decoded->detail->x86.operands, *from = to + 1;
	int target = register_in(decoder, to), source = register_in(decoder, from);
	unsigned id = decoder->decoded->id;

	if (target == NO_REGISTER) {
		if (id != X86_INS_MOV || source == NO_REGISTER ||
		    base_of(decoder, to) == NO_REGISTER)
			return false;
		transfers(out, false, source, base_of(decoder, to), to->mem.disp);
		return true;
	}
	if (id == X86_INS_MOV && source != NO_REGISTER)
		sets(out, target, source, 0);
	else if (id == X86_INS_MOV && base_of(decoder, from) != NO_REGISTER)
		transfers(out, true, target, base_of(decoder, from), from->mem.disp);
	else if (id == X86_INS_LEA && base_of(decoder, from) != NO_REGISTER)
		sets(out, target, base_of(decoder, from), from->mem.disp);
	else if ((id == X86_INS_ADD || id == X86_INS_SUB) && from->type == X86_OP_IMM)
		sets(out, target, target,
		     (id == X86_INS_ADD ? 1 : -1) * (int64_t)(int32_t)from->imm);
	else
		return false;
	return true;
}

static void describe_writes(const struct x86_decoder *decoder, struct instruction *out)
{
	cs_regs read, written;
	uint8_t read_count, written_count = 0;

	decoder->call.cs_regs_access(decoder->handle, decoder->decoded, read, &read_count, written,
				     &written_count);
	for (size_t i = 0; i < written_count; i++)
		if (written[i] < X86_REG_ENDING && decoder->numbers[written[i]] != NO_REGISTER)
			out->clobbers |= 1ULL << decoder->numbers[written[i]];
	if (decoder->decoded->id == X86_INS_SYSCALL) /* rax, rcx and r11 */
		out->clobbers = 1 << 0 | 1 << 2 | 1 << 11;
}

/*
 * Capstone lacks many instructions of AVX-512 and later, which is much of all assembly. None of
 * them branches or moves the stack pointer, so their length is enough. 0 for any other instruction.
 */
static uint8_t vector_size(const struct arch *arch, struct cursor code)
{
	size_t before = code.left;
	uint8_t prefix = cursor_u8(&code), payload = cursor_u8(&code);
	unsigned map = prefix == 0xc5 ? 1 : payload & 7;

	if ((prefix != 0x62 && prefix >> 1 != 0xc4 >> 1) ||
	    (arch->word_size == 4 && payload < 0xc0))
		return 0;
	cursor_take(&code, prefix == 0x62 ? 2 : prefix == 0xc4);
	uint8_t opcode = cursor_u8(&code);
	struct cursor operand = code;
	uint8_t modrm = cursor_u8(&operand);
	bool immediate = map == 3 || (map == 1 && (opcode >> 2 == 0x70 >> 2 || opcode == 0xc2 ||
						   (opcode >= 0xc4 && opcode <= 0xc6)));

	cursor_take(&code, x86_operand_size(modrm, cursor_u8(&operand)) + immediate);
	return code.overrun ? 0 : (uint8_t)(before - code.left);
}

void x86_decode(struct x86_decoder *decoder, struct cursor code, struct instruction *out)
{
	const cs_insn *decoded = decoder->decoded;
	struct cursor rest = code;
	uint64_t address = 0; /* so that targets are distances */

	if (!code.left)
		return;
	/* With the prefix of AVX-512, Capstone 4 also gives some wrong lengths. */
	if (*code.next == 0x62 ||
	    !decoder->call.cs_disasm_iter(decoder->handle, &rest.next, &rest.left, &address,
					  decoder->decoded)) {
		out->size = vector_size(decoder->arch, code);
		return;
	}
	out->size = (uint8_t)decoded->size;
	if (!describe_flow(decoder, out) && !describe_stack(decoder, out) &&
	    !(decoded->detail->x86.op_count == 2 && describe_move(decoder, out)))
		describe_writes(decoder, out);
	/* Assemblers also pad with a `lea` or `mov` of a register to itself. */
	out->padding = decoded->id == X86_INS_NOP ||
		       (out->effect_count == 1 && out->effects->kind == EFFECT_ADD &&
			out->effects->target == out->effects->base && !out->effects->offset);
}
