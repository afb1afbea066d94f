/* What an instruction does, as far as finding a caller needs to know. */
#pragma once

#include "arch/arch.h"

enum flow {
	FLOW_NEXT,
	FLOW_JUMP,
	FLOW_JUMP_INDIRECT,
	FLOW_CALL,
	FLOW_CALL_IMPORT, /* through the global offset table */
	FLOW_CALL_INDIRECT,
	FLOW_RETURN, /* or a jump to an import, which returns for it */
	FLOW_TRAP,
	FLOW_HALT, /* what follows the call in the first function of a process or a thread */
};

enum effect_kind {
	EFFECT_ADD,	 /* target = base + other + offset */
	EFFECT_SUBTRACT, /* target = base - other + offset */
	EFFECT_LOAD,	 /* target = the word at base + offset */
	EFFECT_STORE,	 /* the word at base + offset = target */
};

/* NO_REGISTER stands for zero. */
struct effect {
	uint8_t kind;
	int8_t target, base, other;
	int32_t offset;
};

enum {
	MOST_EFFECTS = 20
};

struct instruction {
	uint8_t size, flow, effect_count;
	bool conditional; /* it may also do nothing */
	bool padding;
	bool calls_next;		     /* with FLOW_NEXT */
	bool jumps_to_import;		     /* with FLOW_RETURN */
	int32_t distance;		     /* from its start to the target of a jump or a call */
	uint64_t clobbers;		     /* a bit for each register that gets any other value */
	struct effect effects[MOST_EFFECTS]; /* in order, and before those */
};

static inline void add_effect(struct instruction *instruction, enum effect_kind kind, int target,
			      int base, int other, int64_t offset)
{
	if (offset == (int32_t)offset)
		instruction->effects[instruction->effect_count++] =
			(struct effect){ kind, (int8_t)target, (int8_t)base, (int8_t)other,
					 (int32_t)offset };
	else if (kind != EFFECT_STORE)
		instruction->clobbers |= 1ULL << target;
}

static inline void sets(struct instruction *instruction, int target, int base, int64_t offset)
{
	add_effect(instruction, EFFECT_ADD, target, base, NO_REGISTER, offset);
}

static inline void transfers(struct instruction *instruction, bool load, int target, int base,
			     int64_t offset)
{
	add_effect(instruction, load ? EFFECT_LOAD : EFFECT_STORE, target, base, NO_REGISTER,
		   offset);
}

static inline void goes(struct instruction *instruction, enum flow flow, bool conditional,
			int64_t distance)
{
	instruction->flow = flow;
	instruction->conditional = conditional;
	instruction->distance = (int32_t)distance;
}

/* `width` bits of an instruction, from bit `low` upwards. */
static inline int bits_at(uint64_t code, unsigned low, unsigned width)
{
	return (int)(code >> low & ((1U << width) - 1));
}

static inline int64_t signed_bits_at(uint64_t code, unsigned low, unsigned width)
{
	return (int64_t)sign_extend(code >> low, width);
}

/* A byte, rotated. */
static inline uint32_t arm_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, by = 2 * (instruction >> 8 & 15);

	return by ? value >> by | value << (32 - by) : value;
}

/* Each is given zeroes, and leaves the size 0 if there is no instruction. */
void aarch64_decode(struct cursor code, struct instruction *out);
void arm_decode(struct cursor code, struct instruction *out);
void ppc32_decode(struct cursor code, struct instruction *out);
void ppc64_decode(struct cursor code, struct instruction *out);
void riscv64_decode(struct cursor code, struct instruction *out);
void s390x_decode(struct cursor code, struct instruction *out);
