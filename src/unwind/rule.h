/* How to get from the registers at one address to the caller's, whatever that was learned from. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"

#include <elfutils/libdw.h>

enum recovery_kind {
	RECOVER_SAME,
	RECOVER_UNDEFINED,
	RECOVER_FROM_STACK, /* the word at the CFA plus the offset */
	RECOVER_CFA,	    /* the CFA plus the offset */
	RECOVER_REGISTER,   /* the register `source` plus the offset */
	RECOVER_EXPRESSION,
};

struct recovery {
	uint8_t kind, target, source, operation_count;
	int32_t offset;
	const Dwarf_Op *operations;
};

enum rule_kind {
	RULE_NONE,
	RULE_NO_BINARY,
	RULE_EXACT,
	RULE_FRAME_POINTER, /* a guess that holds if the code keeps one */
};

/* The CFA is the stack pointer at the call, give or take a constant of the architecture. */
struct rule {
	uint8_t kind, count;
	bool signal; /* the frame above was interrupted, and made no call */
	bool restores_sp;
	uint32_t unused; /* in place of padding, since rules are compared as bytes */
	struct recovery cfa, return_address;
	struct recovery registers[]; /* those that change */
};

/* A rule while it is being made. */
union rule_draft {
	struct rule rule;
	char room[sizeof(struct rule) + (ARCH_REGISTERS + 1) * sizeof(struct recovery)];
};

static inline struct recovery from_stack(int32_t offset)
{
	return (struct recovery){ .kind = RECOVER_FROM_STACK, .offset = offset };
}

static inline struct recovery from_register(int source, int32_t offset)
{
	return (struct recovery){ .kind = RECOVER_REGISTER,
				  .source = (uint8_t)source,
				  .offset = offset };
}

/* Each register is added at most once. */
static inline void rule_add(struct rule *rule, const struct arch *arch, int target,
			    struct recovery recovery)
{
	recovery.target = (uint8_t)target;
	rule->registers[rule->count++] = recovery;
	rule->restores_sp |= target == arch->sp;
}

static inline bool rule_has_frame(const struct rule *rule, const struct arch *arch)
{
	return rule->cfa.kind != RECOVER_REGISTER || rule->cfa.source != arch->sp ||
	       rule->cfa.offset;
}
