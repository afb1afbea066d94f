#include "arch/instruction.h"

/* As a base, register 0 means zero. */
enum {
	LINK = 32,
	LINK_SPR = 0x100 /* with its halves swapped, as instructions have it */
};

static int or_zero(int number)
{
	return number ? number : NO_REGISTER;
}

static void decode_branch(uint32_t code, struct instruction *out)
{
	int opcode = bits_at(code, 26, 6), extended = bits_at(code, 1, 10);
	bool links = code & 1, conditional = opcode != 18 && (bits_at(code, 21, 5) & 0x14) != 0x14;
	int64_t distance = 4 * signed_bits_at(code, 2, opcode == 18 ? 24 : 14);

	if (opcode == 19 && extended != 16 && extended != 528) /* on the condition register */
		return;
	if (opcode == 19)
		goes(out,
		     links	      ? FLOW_CALL_INDIRECT
		     : extended == 16 ? FLOW_RETURN
				      : FLOW_JUMP_INDIRECT,
		     conditional, 0);
	else if (links && distance == 4) /* only to learn its own address */
		out->clobbers = 1ULL << LINK;
	else
		goes(out, links ? FLOW_CALL : FLOW_JUMP, conditional, distance);
}

static bool is_among(int number, const uint16_t *list)
{
	while (*list && *list != number)
		list++;
	return *list;
}

static void decode_extended(uint32_t code, struct instruction *out)
{
	/* Logic and shifts, which have their result second, and loads and stores that update. */
	static const uint16_t write_second[] = { 24,  26,  27,	28,  58,  60,  122, 124, 284,
						 316, 378, 412, 444, 476, 506, 508, 536, 539,
						 792, 794, 824, 826, 827, 922, 954, 986, 181,
						 183, 247, 439, 51,  115, 0 };
	/* Arithmetic, indexed loads, and moves from special registers. */
	static const uint16_t write_first[] = { 8,   9,	  10,  11,  19,	 20,  21,  23,	40,  73,
						75,  84,  87,  104, 136, 138, 200, 202, 233, 235,
						266, 279, 339, 341, 343, 457, 459, 489, 491, 0 };
	int first = bits_at(code, 21, 5), second = bits_at(code, 16, 5),
	    kind = bits_at(code, 1, 10);
	bool of_link = bits_at(code, 11, 10) == LINK_SPR;

	if (kind == 444 && first == bits_at(code, 11, 5)) /* mr */
		sets(out, second, first, 0);
	else if (kind == 339 && of_link)
		sets(out, first, LINK, 0);
	else if (kind == 467 && of_link)
		sets(out, LINK, first, 0);
	else if (kind == 4 && first == 31)
		out->flow = FLOW_TRAP;
	else if (is_among(kind, write_second))
		out->clobbers = 1ULL << second;
	else if (is_among(kind, write_first) || (kind & 31) == 15)
		out->clobbers = 1ULL << first;
}

static void decode_memory(uint32_t code, unsigned word_size, struct instruction *out)
{
	int opcode = bits_at(code, 26, 6), number = bits_at(code, 21, 5),
	    base = bits_at(code, 16, 5);
	bool wide = opcode >= 58, load = !(opcode & 4) || (!wide && opcode >= 48);
	bool updates = wide ? (code & 3) == 1 : opcode & 1 && opcode != 47;
	bool is_word = wide ? !(code & 2) : word_size == 4 && (opcode & ~5) == 32;
	int64_t offset = signed_bits_at(code & (wide ? ~3U : ~0U), 0, 16);

	if (is_word)
		transfers(out, load, number, or_zero(base), offset);
	else if (load && (wide || opcode < 48))
		out->clobbers = opcode == 46 ? UINT32_MAX >> number << number : 1ULL << number;
	if (updates)
		sets(out, base, base, offset);
}

static void decode(struct cursor code, unsigned word_size, struct instruction *out)
{
	uint32_t word = cursor_u32(&code);
	int opcode = bits_at(word, 26, 6), first = bits_at(word, 21, 5),
	    second = bits_at(word, 16, 5);

	out->size = code.overrun ? 0 : opcode == 1 ? 8 : 4;
	out->padding = word == 0x60000000 || word == 0x60420000;
	if (out->padding)
		return;
	if (opcode == 0)
		out->flow = FLOW_TRAP;
	else if (opcode == 14 || opcode == 15) /* addi, addis */
		sets(out, first, or_zero(second),
		     signed_bits_at(word, 0, 16) * (opcode == 15 ? 65536 : 1));
	else if (opcode == 16 || opcode == 18 || opcode == 19)
		decode_branch(word, out);
	else if (opcode == 17) /* sc, and scv, which also takes the link register */
		out->clobbers = 0x1ff9 | (uint64_t)(word & 1) << LINK;
	else if (opcode == 7 || opcode == 8 || opcode == 12 || opcode == 13)
		out->clobbers = 1ULL << first;
	else if (opcode >= 20 && opcode <= 30)
		out->clobbers = 1ULL << second;
	else if (opcode == 31)
		decode_extended(word, out);
	else if ((opcode >= 32 && opcode <= 55) || opcode == 58 || opcode == 62)
		decode_memory(word, word_size, out);
}

void ppc32_decode(struct cursor code, struct instruction *out)
{
	decode(code, 4, out);
}

void ppc64_decode(struct cursor code, struct instruction *out)
{
	decode(code, 8, out);
}
