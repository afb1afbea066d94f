#include "base/vec.h"
#include "unwind/arm32.h"

enum {
	CANNOT_UNWIND = 1,
	ENTRY_SIZE = 8,
	FINISH = 0xb0,
	MOST_OPCODES = 64
};

struct opcodes {
	uint8_t bytes[MOST_OPCODES + 4];
	size_t count;
};

void arm_frame_pop(struct arm_frame *frame, uint32_t registers)
{
	for (unsigned i = 0; i < ARM_REGISTERS; i++) {
		if (registers >> i & 1) {
			frame->slots[i] = frame->sp;
			frame->sp += 4;
		}
	}
	frame->popped |= (uint16_t)registers;
}

void arm_frame_rule(const struct arm_frame *frame, struct rule *rule)
{
	unsigned link = frame->popped >> ARM_PC & 1 ? ARM_PC : ARM_LR;

	rule->kind = RULE_EXACT;
	rule->cfa = from_register(frame->base, frame->sp);
	rule->return_address = frame->popped >> link & 1
				       ? from_stack(frame->slots[link] - frame->sp)
				       : from_register(ARM_LR, 0);
	/* Only a return from a signal restores them all. */
	rule->signal = frame->popped == UINT16_MAX;
	for (int i = 0; i < ARM_PC; i++)
		if (frame->popped >> i & 1)
			rule_add(rule, &arch_arm, i, from_stack(frame->slots[i] - frame->sp));
}

static uint64_t relative_31(uint64_t place, uint32_t word)
{
	return (uint32_t)(place + sign_extend(word, 31));
}

static void add_bytes(struct opcodes *opcodes, uint32_t word, unsigned count)
{
	while (count-- && opcodes->count < MOST_OPCODES)
		opcodes->bytes[opcodes->count++] = (uint8_t)(word >> 8 * count);
}

/* The opcodes are in the entry itself, or in .ARM.extab, after the personality routine if it has
 * one. */
static bool gather_opcodes(const struct elf_file *file, uint64_t place, uint32_t word,
			   struct opcodes *opcodes)
{
	struct cursor c = { 0 };
	unsigned more = 0, first = 3;

	if (!(word >> 31)) {
		c = elf_at_address(file, relative_31(place, word));
		word = cursor_u32(&c);
	}
	if (!(word >> 31)) {
		word = cursor_u32(&c);
		more = word >> 24;
	} else if (word >> 24 != 0x80) {
		more = word >> 16 & 0xff;
		first = 2;
	}
	for (add_bytes(opcodes, word, first); more; more--)
		add_bytes(opcodes, cursor_u32(&c), 4);
	return !c.overrun && opcodes->count < MOST_OPCODES;
}

/* Those from 0xb1 on: pops of the argument registers, and of floating-point ones, which only move
 * sp. */
static bool run_rare_opcode(uint8_t opcode, struct cursor *c, struct arm_frame *frame)
{
	if (opcode == 0xb1) {
		arm_frame_pop(frame, cursor_u8(c) & 15);
	} else if (opcode == 0xb2) {
		uint32_t words = 0;

		for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 21; shift += 7) {
			byte = cursor_u8(c);
			words |= (byte & 0x7f) << shift;
		}
		frame->sp += 0x204 + 4 * (int32_t)words;
	} else if (opcode == 0xb3 || opcode == 0xc8 || opcode == 0xc9) {
		frame->sp += 8 * ((cursor_u8(c) & 15) + 1) + (opcode == 0xb3 ? 4 : 0);
	} else if (opcode >> 3 == 0xb8 >> 3 || opcode >> 3 == 0xd0 >> 3) {
		frame->sp += 8 * ((opcode & 7) + 1) + (opcode < 0xd0 ? 4 : 0);
	} else {
		return false;
	}
	return true;
}

static bool run_opcode(uint8_t opcode, struct cursor *c, struct arm_frame *frame)
{
	if (opcode < 0x80) {
		frame->sp += (opcode & 0x40 ? -4 : 4) * ((opcode & 0x3f) + 1);
	} else if (opcode < 0x90) {
		uint32_t registers = ((opcode & 15U) << 8 | cursor_u8(c)) << 4;

		arm_frame_pop(frame, registers);
		return registers;
	} else if (opcode < 0xa0) {
		frame->base = opcode & 15;
		frame->sp = 0;
		return !frame->popped && frame->base != ARM_PC;
	} else if (opcode < FINISH) {
		arm_frame_pop(frame, ((2U << (opcode & 7)) - 1) << 4 | (opcode & 8U) << 11);
	} else {
		return run_rare_opcode(opcode, c, frame);
	}
	return true;
}

bool exidx_rule(const struct elf_file *file, uint64_t address, struct rule *rule)
{
	struct arm_frame frame = { .base = ARM_SP };
	struct opcodes opcodes = { 0 };
	struct section section;

	if (file->header.e_type == ET_REL || !elf_find_section(file, ".ARM.exidx", &section))
		return false;
	struct bytes table = elf_section_bytes(file, &section);
	const uint8_t(*entries)[ENTRY_SIZE] = (const void *)table.data;
	size_t after =
		COUNT_BEFORE(entries, table.size / ENTRY_SIZE, entry,
			     relative_31(section.header.sh_addr + (uint64_t)(*entry - table.data),
					 load_u32(*entry, elf_swaps(file))) <= address);
	uint32_t word = after ? load_u32(entries[after - 1] + 4, elf_swaps(file)) : CANNOT_UNWIND;

	if (word == CANNOT_UNWIND ||
	    !gather_opcodes(file, section.header.sh_addr + after * ENTRY_SIZE - 4, word, &opcodes))
		return false;
	struct cursor c = cursor_over((struct bytes){ opcodes.bytes, opcodes.count }, false);
	for (uint8_t opcode; c.left && (opcode = cursor_u8(&c)) != FINISH;)
		if (!run_opcode(opcode, &c, &frame))
			return false;
	arm_frame_rule(&frame, rule);
	return !c.overrun;
}
