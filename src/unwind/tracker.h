/*
 * Registers and stack slots along one path through code, in terms of what the registers held where
 * the path began, and the rules that follow from them.
 */
#pragma once

#include "arch/instruction.h"
#include "unwind/rule.h"

enum {
	MOST_SLOTS = 32,
	MOST_ORIGINS = 1 << 14
};

enum origin {
	ORIGIN_UNKNOWN,
	ORIGIN_ZERO,
	ORIGIN_REGISTER, /* plus its number: its value where the path began */
	ORIGIN_FIRST_MADE = ORIGIN_REGISTER + ARCH_REGISTERS,
};

struct value {
	uint32_t origin;
	int32_t offset;
};

/* What all paths from one place share. */
struct origins {
	const struct arch *arch;
	uint32_t count;
	/* Of each origin that was made: where it was loaded from. Unknown for a stack pointer that
	 * was computed, as by aligning it. */
	struct value addresses[MOST_ORIGINS];
};

struct tracker {
	struct value registers[ARCH_REGISTERS];
	uint32_t slot_count;
	struct slot {
		struct value address, value;
	} slots[MOST_SLOTS];
};

static inline bool same_value(struct value a, struct value b)
{
	return a.origin == b.origin && a.offset == b.offset;
}

static inline struct value first_value(int number)
{
	return (struct value){ (uint32_t)(ORIGIN_REGISTER + number), 0 };
}

void tracker_begin(struct tracker *tracker, struct origins *origins, const struct arch *arch);
/* What an instruction does, apart from where it goes. */
void tracker_apply(struct tracker *tracker, struct origins *origins,
		   const struct instruction *instruction);
/* What a function that is called does. */
void tracker_call(struct tracker *tracker, const struct arch *arch);
/* Whether the frame pointer points to a record of its first value and the return address. */
bool tracker_has_frame_record(const struct tracker *tracker, const struct arch *arch);

/* `sp_varies` says that a loop moves the stack pointer, so that one path does not tell its place.
 */

/* For a path that is about to return: the rule where it began. */
bool tracker_rule_at_start(const struct tracker *tracker, struct origins *origins, bool sp_varies,
			   struct rule *rule);
/* For a path that began at a function's entry: the rule where it is now. */
bool tracker_rule_at_end(const struct tracker *tracker, const struct arch *arch, bool sp_varies,
			 struct rule *rule);
