/* Completing the user part of a sample's stack: by unwinding, or by repairing the kernel's chain.
 */
#pragma once

#include "unwind/machine.h"
#include "unwind/rulebook.h"

enum {
	UNWIND_MOST_FRAMES = 8192
};

/* A chain that is yet to be examined. */
struct noted_chain {
	struct address_space space;
	uint64_t abi;
	sites chain;
};

/* One thread's. Zeroes but for the rulebook's world and the operations. */
struct unwinder {
	const struct unwinder_operations *operations;
	void *state; /* the operations' own */
	VEC(struct noted_chain) noted;
	struct rulebook rules;
};

struct unwinder_operations {
	/* Appends the callers of the frame that the machine is in. */
	struct pidx_error *(*unwind)(struct unwinder *unwinder, const struct address_space *space,
				     struct machine *machine, sites *chain, enum stack_end *end);
	void (*destroy)(void *state);
};

extern const struct unwinder_operations unwind_by_rules, unwind_by_libunwind;

/* The frame that a walk up the stack has come to. */
struct unwound {
	struct machine *machine;
	struct site site;
	const struct rule *rule;
};

/* Not an end: the step has led to a caller. */
#define STEPPED END_AS_RECORDED

void unwinder_deinit(struct unwinder *unwinder);
/* That of a process's ELF files, or else the recording's. `abi` is a sample's, or 0. NULL if there
 * is no table. */
MUST struct pidx_error *unwinder_choose_arch(struct unwinder *unwinder,
					     const struct address_space *space, uint64_t abi,
					     const struct arch **arch);
/* Drops PowerPC's junk slots, and adds the caller of an aarch64 leaf. */
MUST struct pidx_error *unwinder_repair(struct unwinder *unwinder, const struct arch *arch,
					const struct address_space *space,
					const struct sample *sample, sites *chain);
/* Finds the rule at a return address, from which it takes a signature off. NULL if it leads to no
 * code. */
MUST struct pidx_error *unwinder_return_site(struct unwinder *unwinder, const struct arch *arch,
					     const struct address_space *space, struct site *site,
					     const struct rule **rule);
/* Moves to the caller by the frame's rule, or says why it cannot. */
MUST struct pidx_error *unwinder_step(struct unwinder *unwinder, const struct address_space *space,
				      struct unwound *frame, enum stack_end *end);
/* For a chain from frame pointers. A few of them, spread over the recording, are kept. */
MUST struct pidx_error *unwinder_note_chain(struct unwinder *unwinder,
					    const struct address_space *space,
					    const struct sample *sample, const sites *chain);
/*
 * Checks those that `noter` has kept against the rules, counts them in the world, and drops them.
 * This may wait for a file.
 */
MUST struct pidx_error *unwinder_examine_chains(struct unwinder *unwinder, struct unwinder *noter);
