/*
 * Much of an ARM libc has no unwind table, and a table does not hold within a prologue or an
 * epilogue. But any way from an address to a return undoes the frame, so one is followed here, with
 * only the stack pointer tracked. The way with the fewest calls is taken, since one of them may
 * never return, and an instruction that does anything else to sp or pc ends a way.
 */
#include "unwind/arm32.h"

enum {
	MOST_WAYS = 1024,
	MOST_STEPS = 16384,
	SEEN_SLOTS = 2 * MOST_STEPS,
	FRAME_REGISTER = 7
};

enum outcome {
	GOES_ON,
	RETURNS,
	CALLS,
	ENDS
};

struct way {
	uint32_t pc;
	unsigned calls, conditional; /* how many instructions of an IT block are left */
	struct arm_frame frame;
	int32_t start_sp; /* words below this were pushed on the way */
	int32_t frame_register_moved;
	bool link_lost, link_pushed;
};

struct search {
	const struct elf_file *file;
	struct way ways[MOST_WAYS];
	size_t way_count;
	uint32_t seen[SEEN_SLOTS];
};

static bool first_visit(struct search *search, uint32_t pc)
{
	size_t slot = pc / 2 % SEEN_SLOTS;

	for (; search->seen[slot]; slot = (slot + 1) % SEEN_SLOTS)
		if (search->seen[slot] == pc + 1)
			return false;
	search->seen[slot] = pc + 1;
	return true;
}

static void branch_off(struct search *search, const struct way *way, uint32_t target)
{
	if (search->way_count == MOST_WAYS)
		return;
	search->ways[search->way_count] = *way;
	search->ways[search->way_count++].pc = target;
}

static enum outcome push(struct way *way, uint32_t registers)
{
	way->frame.sp -= 4 * __builtin_popcount(registers);
	way->link_pushed |=
		registers >> ARM_LR & 1 && !way->link_lost && !(way->frame.popped >> ARM_LR & 1);
	return GOES_ON;
}

static enum outcome pop(struct way *way, uint32_t registers)
{
	for (unsigned i = 0; i < ARM_REGISTERS; i++) {
		if (!(registers >> i & 1))
			continue;
		if (way->frame.sp < way->start_sp) { /* it gets back the value that it has now */
			way->frame.sp += 4;
			way->link_lost &= i < ARM_LR ||
					  !(way->link_pushed || way->frame.popped >> ARM_LR & 1);
		} else {
			arm_frame_pop(&way->frame, 1U << i);
			way->link_lost &= i < ARM_LR;
		}
	}
	return registers >> ARM_PC & 1 ? RETURNS : GOES_ON;
}

static enum outcome move_sp(struct way *way, bool down, uint32_t bytes)
{
	way->frame.sp += down ? -(int32_t)bytes : (int32_t)bytes;
	return bytes < 1 << 18 ? GOES_ON : ENDS;
}

static enum outcome set_sp_from_frame_register(struct way *way)
{
	if (way->frame.popped || way->start_sp > way->frame.sp)
		return ENDS;
	way->frame.base = FRAME_REGISTER;
	way->frame.sp = way->start_sp = way->frame_register_moved;
	return GOES_ON;
}

static enum outcome step_narrow(struct search *search, struct way *way, uint32_t code)
{
	uint32_t next = way->pc + 2;

	if (code >> 9 == 0xb4 >> 1)
		return push(way, (code & 0xff) | (code & 0x100) << 6);
	if (code >> 9 == 0xbc >> 1)
		return pop(way, (code & 0xff) | (code & 0x100) << 7);
	if (code >> 8 == 0xb0)
		return move_sp(way, code & 0x80, 4 * (code & 0x7f));
	if (code == 0x4770)
		return RETURNS;
	if (code >> 7 == 0x4780 >> 7)
		return CALLS;
	if (code == 0x46bd)
		return set_sp_from_frame_register(way);
	if (code >> 8 == 0x47 || code >> 8 == 0xde ||
	    ((code & 0xfd85) == 0x4485)) /* bx, udf, or into sp or pc */
		return ENDS;
	if (code >> 8 == 0x37) /* adds r7 */
		way->frame_register_moved += (int32_t)(code & 0xff);
	else if (code >> 8 == 0xbf && code & 15) /* it */
		way->conditional = 4 - (unsigned)__builtin_ctz(code & 15);
	else if ((code & 0xf500) == 0xb100) /* cbz, cbnz */
		branch_off(search, way, next + 2 * ((code >> 3 & 31) | (code >> 4 & 32)));
	else if (code >> 12 == 0xd && code >> 8 != 0xdf)
		branch_off(search, way, next + 2 * (uint32_t)sign_extend(code, 8));
	else if (code >> 11 == 0x1c)
		way->pc = next + 2 * (uint32_t)sign_extend(code, 11);
	return GOES_ON;
}

static enum outcome step_wide_branch(struct search *search, struct way *way, uint32_t first,
				     uint32_t second)
{
	uint32_t sign = first >> 10 & 1, j1 = second >> 13 & 1, j2 = second >> 11 & 1;

	if (second & 0x4000)
		return CALLS;
	if (second & 0x1000)
		way->pc +=
			2 * (uint32_t)sign_extend(sign << 23 | (uint32_t)(j1 == sign) << 22 |
							  (uint32_t)(j2 == sign) << 21 |
							  (first & 0x3ff) << 11 | (second & 0x7ff),
						  24);
	else if ((first >> 7 & 7) != 7)
		branch_off(search, way,
			   way->pc + 2 * (uint32_t)sign_extend(sign << 19 | j2 << 18 | j1 << 17 |
								       (first & 0x3f) << 11 |
								       (second & 0x7ff),
							       20));
	return GOES_ON;
}

/* add and sub of a constant: the plain form of 12 bits, or the one that rotates a byte. */
static enum outcome step_wide_constant(struct way *way, uint32_t first, uint32_t second)
{
	uint32_t bits = (first >> 10 & 1) << 11 | (second >> 12 & 7) << 8 | (second & 0xff),
		 value = bits;
	uint32_t operation = first & 0xfbe0, target = second >> 8 & 15;
	bool adds = operation == 0xf100 || operation == 0xf200,
	     subtracts = operation == 0xf1a0 || operation == 0xf2a0;

	if (!(first & 0x200) && bits >> 8)
		value = bits >> 10 ? (0x80 | (bits & 0x7f)) << (32 - (bits >> 7)) : UINT32_MAX;
	if (target == ARM_SP)
		return (first & 15) == ARM_SP && (adds || subtracts)
			       ? move_sp(way, subtracts, value)
			       : ENDS;
	if (target == FRAME_REGISTER && (first & 15) == FRAME_REGISTER && adds && value < 1 << 18)
		way->frame_register_moved += (int32_t)value;
	way->link_lost |= target == ARM_LR;
	return GOES_ON;
}

static enum outcome step_wide(struct search *search, struct way *way, uint32_t first,
			      uint32_t second)
{
	if (first == 0xe92d)
		return push(way, second);
	if (first == 0xe8bd)
		return pop(way, second);
	if (first == 0xf84d && (second & 0xfff) == 0xd04)
		return push(way, 1U << (second >> 12));
	if (first == 0xf85d && (second & 0xfff) == 0xb04)
		return pop(way, 1U << (second >> 12));
	if ((first & 0xffbf) == 0xed2d || (first & 0xffbf) == 0xecbd) /* vpush, vpop */
		return move_sp(way, first & 0x100, 4 * (second & 0xff));
	if (first >> 11 == 0x1e)
		return second & 0x8000 ? step_wide_branch(search, way, first, second)
				       : step_wide_constant(way, first, second);

	bool table_branch = (first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000;
	bool loads_pc = (first & 0xff70) == 0xf850 && second >> 12 == ARM_PC;
	bool writes_sp_back = (first & 0xfe2f) == 0xe82d ||
			      ((first & 0xfe8f) == 0xf80d && (second & 0x900) == 0x900);
	bool computes_sp = first >> 9 == 0xea >> 1 && (second >> 8 & 15) == ARM_SP;
	return table_branch || loads_pc || writes_sp_back || computes_sp ? ENDS : GOES_ON;
}

static enum outcome step(struct search *search, struct way *way)
{
	struct cursor code = elf_at_address(search->file, way->pc);
	struct way before = *way;

	code.swap = HOST_BIG_ENDIAN;
	uint32_t first = cursor_u16(&code), second = first >= 0xe800 ? cursor_u16(&code) : 0;
	if (code.overrun)
		return ENDS;
	way->pc += first >= 0xe800 ? 4 : 2;
	uint32_t next = way->pc;
	way->conditional -= way->conditional > 0;
	enum outcome outcome = first >= 0xe800 ? step_wide(search, way, first, second)
					       : step_narrow(search, way, first);

	/* An instruction in an IT block may also be passed over. */
	if (before.conditional && (outcome == ENDS || way->pc != next)) {
		before.conditional--;
		branch_off(search, &before, next);
	}
	return outcome;
}

static struct way take_best_way(struct search *search)
{
	size_t best = search->way_count - 1;

	for (size_t i = best; i--;)
		best = search->ways[i].calls < search->ways[best].calls ? i : best;
	struct way way = search->ways[best];
	search->ways[best] = search->ways[--search->way_count];
	return way;
}

bool thumb_rule(const struct elf_file *file, uint64_t address, struct rule *rule)
{
	struct search search = { .file = file,
				 .ways = { { .pc = (uint32_t)address, .frame.base = ARM_SP } },
				 .way_count = 1 };

	for (size_t steps = 0; search.way_count && steps < MOST_STEPS;) {
		struct way way = take_best_way(&search);
		enum outcome outcome = GOES_ON;

		while (outcome == GOES_ON && steps++ < MOST_STEPS)
			outcome = first_visit(&search, way.pc) ? step(&search, &way) : ENDS;
		if (outcome == RETURNS && !way.link_lost && way.frame.sp >= way.start_sp) {
			arm_frame_rule(&way.frame, rule);
			return true;
		}
		if (outcome == CALLS) {
			way.calls++;
			way.link_lost = true;
			branch_off(&search, &way, way.pc);
		}
	}
	return false;
}
