/* ARM's own instruction set, not Thumb. */
#include "arch/instruction.h"

enum {
	SP = 13,
	LINK = 14,
	PC = 15,
	ALWAYS = 14,
	OPERATION_SUB = 2,
	OPERATION_ADD = 4,
	OPERATION_MOV = 13
};

static void clobber(struct instruction *out, int number)
{
	if (number == PC)
		out->flow = FLOW_JUMP_INDIRECT;
	else
		out->clobbers |= 1ULL << number;
}

/* What is popped into the program counter is the return address. */
static void move_word(struct instruction *out, bool load, int number, int base, int64_t offset)
{
	if (load && number == PC && base == SP) {
		transfers(out, true, LINK, base, offset);
		out->flow = FLOW_RETURN;
	} else if (number != PC && base != PC && !(load && number == base)) {
		transfers(out, load, number, base, offset);
	} else if (load) {
		clobber(out, number);
	}
}

static void decode_several(uint32_t code, struct instruction *out)
{
	int base = bits_at(code, 16, 4), size = 4 * __builtin_popcount(code & 0xffff);
	bool up = code >> 23 & 1, before = code >> 24 & 1;
	int offset = (up ? 0 : -size) + (up == before ? 4 : 0);

	for (int i = 0; i <= PC; i++) {
		if (code >> i & 1) {
			move_word(out, code >> 20 & 1, i, base, offset);
			offset += 4;
		}
	}
	if (code >> 21 & 1)
		sets(out, base, base, up ? size : -size);
}

/* Of one word, or with ldrd and strd of two. Those of any other size have a count of 0. */
static void decode_single(uint32_t code, bool load, int count, int offset, bool indexed,
			  struct instruction *out)
{
	int base = bits_at(code, 16, 4), number = bits_at(code, 12, 4);
	bool before = code >> 24 & 1, writes_back = !before || code >> 21 & 1;

	offset = code >> 23 & 1 ? offset : -offset;
	if (load && (indexed || !count))
		clobber(out, number);
	for (int i = 0; !indexed && i < count && number + i <= PC; i++)
		move_word(out, load, number + i, base, (before ? offset : 0) + 4 * i);
	if (writes_back && indexed)
		clobber(out, base);
	else if (writes_back)
		sets(out, base, base, offset);
}

static void decode_data(uint32_t code, struct instruction *out)
{
	int operation = bits_at(code, 21, 4), target = bits_at(code, 12, 4),
	    base = bits_at(code, 16, 4);
	bool immediate = code >> 25 & 1, is_move = operation == OPERATION_MOV && !immediate &&
						   !bits_at(code, 4, 8) &&
						   bits_at(code, 0, 4) != PC;
	int64_t amount = (int32_t)arm_immediate(code);

	if (is_move && target == PC && bits_at(code, 0, 4) == LINK)
		out->flow = FLOW_RETURN;
	else if (is_move && target != PC)
		sets(out, target, bits_at(code, 0, 4), 0);
	else if (immediate && target != PC && base != PC &&
		 (operation == OPERATION_ADD || operation == OPERATION_SUB))
		sets(out, target, base, operation == OPERATION_ADD ? amount : -amount);
	else if (operation >> 2 != 2 ||
		 (code & 0x0fb00000) == 0x03000000) /* no test; or movw, movt */
		clobber(out, target);
}

static void decode_conditional(uint32_t code, struct instruction *out)
{
	int kind = bits_at(code, 25, 3), extra = bits_at(code, 5, 2);
	bool load = code >> 20 & 1, pair = !load && extra >= 2;

	if (kind == 5)
		goes(out, code >> 24 & 1 ? FLOW_CALL : FLOW_JUMP, false,
		     8 + 4 * signed_bits_at(code, 0, 24));
	else if ((code & 0x0ffffff0) == 0x012fff30) /* blx */
		out->flow = FLOW_CALL_INDIRECT;
	else if ((code & 0x0ffffff0) == 0x012fff10) /* bx */
		out->flow = bits_at(code, 0, 4) == LINK ? FLOW_RETURN : FLOW_JUMP_INDIRECT;
	else if ((code & 0x0ff000f0) == 0x07f000f0) /* udf */
		out->flow = FLOW_TRAP;
	else if (kind == 4)
		decode_several(code, out);
	else if (kind == 2 || (kind == 3 && !(code & 0x10)))
		decode_single(code, load, !(code >> 22 & 1), bits_at(code, 0, 12), kind == 3, out);
	else if (kind == 0 && (code & 0x90) == 0x90 && extra)
		decode_single(code, pair ? extra == 2 : load, pair ? 2 : 0,
			      bits_at(code, 8, 4) << 4 | bits_at(code, 0, 4), !(code >> 22 & 1),
			      out);
	else if (kind == 0 && (code & 0x90) == 0x90) /* multiplications */
		out->clobbers =
			(1ULL << bits_at(code, 12, 4) | 1ULL << bits_at(code, 16, 4)) & ~1ULL;
	else if (kind < 2)
		decode_data(code, out);
	else if (kind == 6 && code >> 21 & 1) /* vpush, vpop */
		sets(out, bits_at(code, 16, 4), bits_at(code, 16, 4),
		     (code >> 23 & 1 ? 4 : -4) * bits_at(code, 0, 8));
}

void arm_decode(struct cursor code, struct instruction *out)
{
	uint32_t word = cursor_u32(&code);

	out->size = code.overrun ? 0 : 4;
	out->padding = word == 0xe320f000 || word == 0xe1a00000;
	if (word >> 25 == 0x7d) /* blx, to Thumb code */
		out->flow = FLOW_CALL_INDIRECT;
	else if (word >> 28 <= ALWAYS)
		decode_conditional(word, out);
	out->conditional = word >> 28 < ALWAYS && out->flow != FLOW_NEXT;
}
