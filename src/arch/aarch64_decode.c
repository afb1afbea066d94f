#include "arch/instruction.h"

/* In most places where it is not an address, 31 names a register that is always zero. */
enum {
	LINK = 30,
	SP = 31
};

static int or_zero(int number)
{
	return number == SP ? NO_REGISTER : number;
}

static void clobber(struct instruction *out, int number)
{
	out->clobbers |= number == SP ? 0 : 1ULL << number;
}

static void decode_branch(uint32_t code, struct instruction *out)
{
	int through = bits_at(code, 5, 5), kind = bits_at(code, 21, 2);

	if ((code & 0x7c000000) == 0x14000000) {
		goes(out, code >> 31 ? FLOW_CALL : FLOW_JUMP, false,
		     4 * signed_bits_at(code, 0, 26));
	} else if (code >> 24 == 0x54 || (code & 0x7e000000) == 0x34000000) { /* b.cond, cbz */
		goes(out, FLOW_JUMP, true, 4 * signed_bits_at(code, 5, 19));
	} else if ((code & 0x7e000000) == 0x36000000) { /* tbz */
		goes(out, FLOW_JUMP, true, 4 * signed_bits_at(code, 5, 14));
	} else if (code >> 25 == 0x6b && kind == 1) {
		out->flow = FLOW_CALL_INDIRECT;
	} else if (code >> 25 == 0x6b) { /* br, ret */
		out->flow = kind == 2 || through == LINK ? FLOW_RETURN : FLOW_JUMP_INDIRECT;
		if (through < LINK)
			sets(out, LINK, through, 0);
	} else if (code >> 24 == 0xd4) { /* svc, or else brk and the like */
		out->flow = (code & 0xe0001f) == 1 ? FLOW_NEXT : FLOW_TRAP;
		clobber(out, 0);
	} else if (code >> 21 == 0x6a9) { /* mrs */
		clobber(out, bits_at(code, 0, 5));
	}
	out->padding = code == 0xd503201f;
}

static void move_word(struct instruction *out, bool is_word, bool load, int number, int base,
		      int64_t offset)
{
	if (is_word && number != SP && !(load && number == base))
		transfers(out, load, number, base, offset);
	else if (load)
		clobber(out, number);
}

static void decode_pair(uint32_t code, struct instruction *out)
{
	int base = bits_at(code, 5, 5), size = bits_at(code, 30, 2), mode = bits_at(code, 23, 2);
	bool vector = code >> 26 & 1, load = code >> 22 & 1;
	int scale = vector ? 4 << size : size == 2 ? 8 : size == 1 && !load ? 16 : 4;
	int64_t offset = scale * signed_bits_at(code, 15, 7), first = mode == 1 ? 0 : offset;

	if (!vector) {
		move_word(out, size == 2, load, bits_at(code, 0, 5), base, first);
		move_word(out, size == 2, load, bits_at(code, 10, 5), base, first + 8);
	}
	if (mode & 1)
		sets(out, base, base, offset);
}

static void decode_single(uint32_t code, struct instruction *out)
{
	int base = bits_at(code, 5, 5), operation = bits_at(code, 22, 2),
	    mode = bits_at(code, 10, 2);
	bool scaled = code >> 24 & 1, indexed = !scaled && code >> 21 & 1;
	bool atomic = indexed && mode == 0, prefetch = code >> 30 == 3 && operation == 2 && !atomic;
	int64_t offset = scaled ? 8 * bits_at(code, 10, 12) : signed_bits_at(code, 12, 9);

	if (!(code >> 26 & 1) && !prefetch)
		move_word(out, code >> 30 == 3 && !indexed, operation || atomic,
			  bits_at(code, 0, 5), base, !scaled && mode == 1 ? 0 : offset);
	if (!scaled && !indexed && mode & 1)
		sets(out, base, base, offset);
}

static void decode_memory(uint32_t code, struct instruction *out)
{
	int base = bits_at(code, 5, 5), step = bits_at(code, 16, 5);
	static const int8_t vectors[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };

	if (bits_at(code, 28, 2) == 2) {
		decode_pair(code, out);
	} else if (bits_at(code, 28, 2) == 3) {
		decode_single(code, out);
	} else if ((code & 0xbfa00000) == 0x0c800000 && step == SP) { /* ld1 {...}, [base], size */
		sets(out, base, base, vectors[bits_at(code, 12, 4)] * (8 << (code >> 30)));
	} else if ((code & 0xbe800000) == 0x0c800000) {
		out->clobbers |= 1ULL << base;
	} else if (!(code >> 26 & 1) &&
		   (code >> 28 & 1 || code >> 22 & 1)) { /* literal, exclusive */
		clobber(out, bits_at(code, 0, 5));
	}
}

static void decode_immediate(uint32_t code, struct instruction *out)
{
	int target = bits_at(code, 0, 5), kind = bits_at(code, 23, 3);
	int64_t amount = bits_at(code, 10, 12) << 12 * (code >> 22 & 1);
	bool flags = kind == 4 ? bits_at(code, 29, 2) == 3 : code >> 29 & 1;

	if (kind == 2 && code >> 31 && !(flags && target == SP))
		sets(out, target, bits_at(code, 5, 5), code >> 30 & 1 ? -amount : amount);
	else if ((code & 0x7fc00000) == 0x52800000 && target != SP) /* movz */
		sets(out, target, NO_REGISTER,
		     (int64_t)bits_at(code, 5, 16) << 16 * (code >> 21 & 1));
	else if (kind >= 2 && kind <= 4 && !flags)
		out->clobbers |= 1ULL << target;
	else
		clobber(out, target);
}

static void decode_registers(uint32_t code, struct instruction *out)
{
	int target = bits_at(code, 0, 5), other = or_zero(bits_at(code, 16, 5));

	if ((code & 0xffe0ffe0) == 0xaa0003e0 && target != SP) /* mov */
		sets(out, target, other, 0);
	else if ((code & 0xbfe0fc00) == 0x8b206000) /* the add and sub that can name sp */
		add_effect(out, code >> 30 & 1 ? EFFECT_SUBTRACT : EFFECT_ADD, target,
			   bits_at(code, 5, 5), other, 0);
	else if ((code & 0x3fe00000) == 0x0b200000)
		out->clobbers |= 1ULL << target;
	else if ((code & 0x1fe00000) != 0x1a400000) /* ccmp has flags in that place */
		clobber(out, target);
}

void aarch64_decode(struct cursor code, struct instruction *out)
{
	uint32_t word = cursor_u32(&code);

	out->size = code.overrun ? 0 : 4;
	if (word >> 16 == 0) /* udf */
		out->flow = FLOW_TRAP;
	else if (bits_at(word, 26, 3) == 5)
		decode_branch(word, out);
	else if (bits_at(word, 26, 3) == 4)
		decode_immediate(word, out);
	else if ((word & 0x0a000000) == 0x08000000)
		decode_memory(word, out);
	else if (bits_at(word, 25, 3) == 5)
		decode_registers(word, out);
	else if ((word & 0xffa0f800) == 0x04205000) /* addvl, by a length that is not recorded */
		out->clobbers |= 1ULL << bits_at(word, 0, 5);
	else if ((word & 0x5f26fc00) == 0x1e200000 || (word & 0x5f27fc00) == 0x1e260000 ||
		 (word & 0xbfe0ec00) == 0x0e002c00) /* from a vector register */
		clobber(out, bits_at(word, 0, 5));
}
