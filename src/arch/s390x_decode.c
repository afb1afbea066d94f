/*
 * Only the instructions that make frames, leave them or branch. The others are taken to keep the
 * stack pointer, and the link register unless it has been saved, which holds for all code that
 * returns.
 */
#include "arch/instruction.h"

/* As a base, register 0 means zero. */
enum {
	LINK = 14,
	SP = 15,
	FIRST_FLOAT = 16,
	ALWAYS = 15
};

static int or_zero(int number)
{
	return number ? number : NO_REGISTER;
}

/* DWARF numbers the even ones of each eight first. */
static int float_register(int number)
{
	return FIRST_FLOAT + (number & 8) + (number & 1) * 4 + (number & 7) / 2;
}

static void branch_on(struct instruction *out, int mask, enum flow flow, int64_t halfwords)
{
	if (mask)
		goes(out, flow, mask != ALWAYS, 2 * halfwords);
	out->padding = !mask;
}

static void decode_short(uint64_t code, struct instruction *out)
{
	int opcode = bits_at(code, 8, 8), first = bits_at(code, 4, 4), second = bits_at(code, 0, 4);

	if (opcode == 0x07) /* bcr */
		branch_on(out, second ? first : 0,
			  second == LINK ? FLOW_RETURN : FLOW_JUMP_INDIRECT, 0);
	else if (opcode == 0x0d && second) /* basr */
		out->flow = FLOW_CALL_INDIRECT;
	else if (opcode == 0)
		out->flow = FLOW_TRAP;
}

static void decode_middle(uint64_t code, struct instruction *out)
{
	int opcode = bits_at(code, 24, 8), first = bits_at(code, 20, 4),
	    second = bits_at(code, 16, 4);
	int target = bits_at(code, 4, 4), source = bits_at(code, 0, 4);
	int64_t immediate = signed_bits_at(code, 0, 16);

	if (opcode == 0xa7 && second == 4) /* brc */
		branch_on(out, first, FLOW_JUMP, immediate);
	else if (opcode == 0xa7 &&
		 second == 5) /* bras; with another link it jumps over constants */
		goes(out, first == LINK ? FLOW_CALL : FLOW_JUMP, false, 2 * immediate);
	else if ((opcode == 0xa7 && second >> 1 == 3) || opcode >> 1 == 0x42) /* brct, brxh */
		goes(out, FLOW_JUMP, true, 2 * immediate);
	else if (opcode == 0xa7 && second == 0xb) /* aghi */
		sets(out, first, first, immediate);
	else if (opcode == 0x47) /* bc */
		branch_on(out, first, FLOW_JUMP_INDIRECT, 0);
	else if (opcode == 0x41) /* la */
		add_effect(out, EFFECT_ADD, first, or_zero(bits_at(code, 12, 4)), or_zero(second),
			   bits_at(code, 0, 12));
	else if (code >> 16 == 0xb904) /* lgr */
		sets(out, target, source, 0);
	else if (code >> 16 == 0xb3c1) /* ldgr */
		sets(out, float_register(target), source, 0);
	else if (code >> 16 == 0xb3cd) /* lgdr */
		sets(out, target, float_register(source), 0);
	else if ((opcode == 0xb9 && target == SP) || (opcode == 0xa5 && first == SP))
		out->clobbers = 1 << SP;
}

/* The base goes last, so that the others are loaded from where it pointed. */
static void move_several(struct instruction *out, bool load, int first, int last, int base,
			 int64_t offset)
{
	for (int pass = 0; pass < 2; pass++)
		for (int i = 0; i <= ((last - first) & 15); i++)
			if ((((first + i) & 15) == base) == pass)
				transfers(out, load, (first + i) & 15, or_zero(base),
					  offset + 8 * i);
}

static void decode_long(uint64_t code, struct instruction *out)
{
	int opcode = bits_at(code, 40, 8), first = bits_at(code, 36, 4),
	    second = bits_at(code, 32, 4);
	int base = bits_at(code, 28, 4), whole = opcode << 8 | bits_at(code, 0, 8);
	int64_t offset = signed_bits_at(code, 8, 8) * 4096 + bits_at(code, 16, 12);
	int64_t immediate = signed_bits_at(code, 0, 32);

	if (opcode == 0xc0 && second == 4) /* brcl */
		branch_on(out, first, FLOW_JUMP, immediate);
	else if (opcode == 0xc0 && second == 5) /* brasl */
		goes(out, FLOW_CALL, false, 2 * immediate);
	else if (opcode == 0xc2 && second == 8) /* agfi */
		sets(out, first, first, immediate);
	else if (whole == 0xeb04 || whole == 0xeb24) /* lmg, stmg */
		move_several(out, whole == 0xeb04, first, second, base, offset);
	else if ((whole == 0xe304 || whole == 0xe324) && !second) /* lg, stg */
		transfers(out, whole == 0xe304, first, or_zero(base), offset);
	else if (whole == 0xe371) /* lay */
		add_effect(out, EFFECT_ADD, first, or_zero(base), or_zero(second), offset);
	else if (whole >> 1 == 0xec44 >> 1 || whole >> 1 == 0xec64 >> 1 ||
		 whole >> 1 == 0xec76 >> 1 || whole >> 2 == 0xec7c >> 2) /* compare and branch */
		goes(out, FLOW_JUMP, true, 2 * signed_bits_at(code, 16, 16));
}

void s390x_decode(struct cursor code, struct instruction *out)
{
	uint64_t bits = cursor_u16(&code);
	uint8_t size = bits < 0x4000 ? 2 : bits < 0xc000 ? 4 : 6;

	for (int i = 2; i < size; i += 2)
		bits = bits << 16 | cursor_u16(&code);
	(size == 2 ? decode_short : size == 4 ? decode_middle : decode_long)(bits, out);
	out->size = code.overrun ? 0 : size;
}
