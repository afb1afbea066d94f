/* How to get from the registers at one address to the caller's, whatever that was learned from. */
#pragma once

#include "arch/arch.h"

struct address_range {
	uint64_t start, end;
};

enum recovery_kind {
	RECOVER_SAME,
	RECOVER_UNDEFINED,
	RECOVER_FROM_STACK, /* the word at the CFA plus the offset */
	RECOVER_CFA,	    /* the CFA plus the offset */
	RECOVER_REGISTER,   /* the register `source` plus the offset */
	RECOVER_INDIRECT,   /* the word at that sum, plus the addend */
	RECOVER_AT_EXPRESSION,
	RECOVER_EXPRESSION,
};

struct recovery {
	uint8_t kind, target, source, unused;
	int32_t offset; /* or the size of the expression */
	union {
		int64_t addend;
		const uint8_t *expression;
	};
};

enum rule_kind {
	RULE_NONE,
	RULE_NO_BINARY,
	RULE_EXACT,
	/* What these lead to is believed only if it follows a call. */
	RULE_FROM_CODE,
	RULE_FRAME_POINTER, /* a guess that holds if the code keeps one */
};

/* The CFA is the stack pointer at the call, give or take a constant of the architecture. There is
 * no padding, since rules are compared as bytes. */
struct rule {
	uint8_t kind, count;
	bool signal; /* the frame above was interrupted, and made no call */
	bool restores_sp;
	bool from_cfi; /* of an ELF file */
	bool in_jit;
	bool has_frame_record; /* the kernel's walk of frame pointers finds its caller */
	bool switches_stacks;  /* so the caller may be on another */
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

/* For the outermost frame. */
static inline void root_rule(struct rule *rule)
{
	*rule = (struct rule){ .kind = RULE_EXACT, .return_address.kind = RECOVER_UNDEFINED };
}

/* For a function's first instruction. */
static inline void just_called_rule(const struct arch *arch, struct rule *rule)
{
	*rule = (struct rule){ .kind = RULE_EXACT,
			       .cfa = from_register(arch->sp, cfa_above_entry_sp(arch)),
			       .return_address = arch->link == NO_REGISTER
							 ? from_stack(-arch->word_size)
							 : from_register(arch->link, 0) };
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
