#include "arch/instruction.h"

/* Register 0 is always zero. */
enum {
	LINK = 1,
	SP = 2,
	FIRST_ARGUMENT = 10
};

static int or_zero(int number)
{
	return number ? number : NO_REGISTER;
}

static void clobber(struct instruction *out, int number)
{
	out->clobbers |= number ? 1ULL << number : 0;
}

static void add(struct instruction *out, int target, int base, int other, int64_t offset)
{
	if (target)
		add_effect(out, EFFECT_ADD, target, or_zero(base), or_zero(other), offset);
}

static void move_word(struct instruction *out, bool load, int number, int base, int64_t offset)
{
	if (number)
		transfers(out, load, number, or_zero(base), offset);
}

/* An immediate whose bits lie from bit `top` downwards. `places` has a digit for each: its number
 * in the value. */
static int64_t scattered(uint32_t code, unsigned top, const char *places, bool is_signed)
{
	uint64_t value = 0;
	unsigned sign = 0;

	for (unsigned i = 0; places[i]; i++) {
		unsigned place =
			(unsigned)(places[i] <= '9' ? places[i] - '0' : places[i] - 'a' + 10);

		sign = i ? sign : place;
		value |= places[i] == '-' ? 0 : (uint64_t)(code >> (top - i) & 1) << place;
	}
	return (int64_t)(is_signed ? sign_extend(value, sign + 1) : value);
}

/* A link in any other register is a call of millicode, which makes its caller's frame. */
static void jump_and_link(struct instruction *out, int link, bool direct, int64_t distance)
{
	if (link == LINK)
		goes(out, direct ? FLOW_CALL : FLOW_CALL_INDIRECT, false, distance);
	else
		goes(out, direct && !link ? FLOW_JUMP : FLOW_JUMP_INDIRECT, false, distance);
}

static void decode_register_form(uint32_t code, struct instruction *out)
{
	int target = bits_at(code, 7, 5), source = bits_at(code, 2, 5);
	bool second = code >> 12 & 1;

	if (source) /* c.mv, c.add */
		add(out, target, source, second ? target : 0, 0);
	else if (!target || (target == LINK && !second))
		out->flow = target ? FLOW_RETURN : FLOW_TRAP;
	else
		jump_and_link(out, second ? LINK : 0, false, 0);
}

static void decode_compressed(uint32_t code, struct instruction *out)
{
	int target = bits_at(code, 7, 5), high = 8 + bits_at(code, 7, 3),
	    low = 8 + bits_at(code, 2, 3);
	int64_t small = scattered(code, 12, "5-----43210", true);

	switch (bits_at(code, 0, 2) << 4 | bits_at(code, 13, 3)) {
	case 0x00: /* c.addi4spn */
		add(out, low, SP, 0, scattered(code, 12, "54987623", false));
		out->flow = code ? FLOW_NEXT : FLOW_TRAP;
		break;
	case 0x02: /* c.lw */
		clobber(out, low);
		break;
	case 0x03: /* c.ld */
	case 0x07: /* c.sd */
		move_word(out, !(code >> 15), low, high, scattered(code, 12, "543---76", false));
		break;
	case 0x10: /* c.addi */
	case 0x12: /* c.li */
		add(out, target, code >> 14 & 1 ? 0 : target, 0, small);
		break;
	case 0x13: /* c.addi16sp, c.lui */
		add(out, target, target == SP ? SP : 0, 0,
		    target == SP ? scattered(code, 12, "9-----46875", true) : small * 4096);
		break;
	case 0x14: /* arithmetic */
		clobber(out, high);
		break;
	case 0x15:
		goes(out, FLOW_JUMP, false, scattered(code, 12, "b498a673215", true));
		break;
	case 0x16: /* c.beqz */
	case 0x17:
		goes(out, FLOW_JUMP, true, scattered(code, 12, "843---76215", true));
		break;
	case 0x11: /* c.addiw */
	case 0x20: /* c.slli */
	case 0x22: /* c.lwsp */
		clobber(out, target);
		break;
	case 0x23:
		move_word(out, true, target, SP, scattered(code, 12, "5-----43876", false));
		break;
	case 0x24:
		decode_register_form(code, out);
		break;
	case 0x27:
		move_word(out, false, bits_at(code, 2, 5), SP,
			  scattered(code, 12, "543876", false));
		break;
	default:
		break;
	}
}

/* The instructions that write no integer register: floating-point and vector ones, and fences. */
static bool keeps_registers(uint32_t code)
{
	int opcode = bits_at(code, 0, 7), operation = bits_at(code, 27, 5);

	return opcode == 0x07 || opcode == 0x27 || opcode == 0x0f || (opcode & 0x73) == 0x43 ||
	       (opcode == 0x57 && bits_at(code, 12, 3) != 7) ||
	       (opcode == 0x53 && operation != 0x14 && operation != 0x18 && operation != 0x1c);
}

static void decode_full(uint32_t code, struct instruction *out)
{
	int opcode = bits_at(code, 0, 7), kind = bits_at(code, 12, 3);
	int target = bits_at(code, 7, 5), base = bits_at(code, 15, 5), other = bits_at(code, 20, 5);
	int64_t offset = signed_bits_at(code, 20, 12);

	if (code == 0x8067) {
		out->flow = FLOW_RETURN;
	} else if (opcode == 0x6f || opcode == 0x67) {
		jump_and_link(out, target, opcode == 0x6f,
			      scattered(code, 31, "ka987654321bjihgfedc", true));
	} else if (opcode == 0x63) {
		goes(out, FLOW_JUMP, true, scattered(code, 31, "ca98765-------------4321b", true));
	} else if (opcode == 0x13 && kind == 0) {
		add(out, target, base, 0, offset);
	} else if (opcode == 0x37) { /* lui */
		add(out, target, 0, 0, (int32_t)(code & ~0xfffU));
	} else if ((code & 0xbe00707f) == 0x33 && target) {
		add_effect(out, code >> 30 ? EFFECT_SUBTRACT : EFFECT_ADD, target, or_zero(base),
			   or_zero(other), 0);
	} else if (opcode == 0x03 && kind == 3) {
		move_word(out, true, target, base, offset);
	} else if (opcode == 0x23) {
		move_word(out, false, kind == 3 ? other : 0, base, (offset & ~31) | target);
	} else if (code == 0x100073) { /* ebreak */
		out->flow = FLOW_TRAP;
	} else if (!keeps_registers(code)) {
		clobber(out, code == 0x73 ? FIRST_ARGUMENT : target);
	}
}

void riscv64_decode(struct cursor code, struct instruction *out)
{
	uint32_t word = cursor_u16(&code);
	bool full = (word & 3) == 3;

	if (full)
		word |= (uint32_t)cursor_u16(&code) << 16;
	(full ? decode_full : decode_compressed)(word, out);
	out->size = code.overrun ? 0 : full ? 4 : 2;
	out->padding = word == 1 || word == 0x13;
}
