/* The default unwinder: it applies the cached rule of each frame to the registers. */
#include "unwind/unwinder.h"

enum {
	MOST_WITHOUT_FRAME = 3
};

/* Not an end: the step has led to a caller. */
#define STEPPED END_AS_RECORDED

static inline enum evaluation recover(const struct machine *machine,
				      const struct recovery *recovery, uint64_t cfa,
				      uint64_t *value)
{
	uint64_t offset = (uint64_t)(int64_t)recovery->offset;

	if (__builtin_expect(recovery->kind == RECOVER_FROM_STACK, 1))
		return machine_read(machine, cfa + offset, value) ? EVALUATED : BEYOND_STACK;
	if (recovery->kind == RECOVER_EXPRESSION)
		return machine_evaluate(machine, recovery, cfa, true, value);
	*value = cfa;
	if (recovery->kind == RECOVER_REGISTER ? !machine_register(machine, recovery->source, value)
					       : recovery->kind != RECOVER_CFA)
		return NOT_EVALUABLE;
	*value = (*value + offset) & machine->address_mask;
	return EVALUATED;
}

/* After a step by the frame pointer: it points to where this frame has saved the one before. */
static enum evaluation cfa_from_frame_record(const struct machine *machine, const struct rule *rule,
					     uint64_t *cfa)
{
	for (const struct recovery *saved = rule->registers; saved < rule->registers + rule->count;
	     saved++) {
		if (saved->target == machine->arch->fp && saved->kind == RECOVER_FROM_STACK &&
		    machine_register(machine, saved->target, cfa)) {
			*cfa -= (uint64_t)(int64_t)saved->offset;
			return EVALUATED;
		}
	}
	return NOT_EVALUABLE;
}

static inline enum evaluation find_cfa(const struct machine *machine, const struct rule *rule,
				       bool is_return, uint64_t *cfa)
{
	const struct arch *arch = machine->arch;
	bool from_sp = rule->cfa.kind == RECOVER_REGISTER && rule->cfa.source == arch->sp;

	if (from_sp && !(machine->known >> arch->sp & 1) && !rule->signal)
		return cfa_from_frame_record(machine, rule, cfa);
	/* A leaf may have saved the frame register below sp, where nothing is recorded. */
	if (arch->back_chain_return && !from_sp && !rule->signal &&
	    (is_return || rule->kind == RULE_FRAME_POINTER))
		return machine_read(machine, machine->registers[arch->sp], cfa) ? EVALUATED
										: BEYOND_STACK;
	if (rule->cfa.kind == RECOVER_EXPRESSION)
		return machine_evaluate(machine, &rule->cfa, 0, false, cfa);
	return recover(machine, &rule->cfa, 0, cfa);
}

/* In an epilogue, a slot below sp has been popped, and its register holds the value again. */
static inline bool was_popped(const struct machine *machine, const struct recovery *recovery,
			      uint64_t cfa)
{
	return recovery->kind == RECOVER_FROM_STACK &&
	       cfa + (uint64_t)(int64_t)recovery->offset < machine->stack_start;
}

static inline void restore_registers(struct machine *machine, const struct rule *rule, uint64_t cfa)
{
	uint64_t values[ARCH_REGISTERS], known = machine->known;
	const struct arch *arch = machine->arch;

	for (size_t i = 0; i < rule->count; i++) {
		const struct recovery *recovery = &rule->registers[i];

		enum evaluation result = recover(machine, recovery, cfa, &values[i]);
		if (result == EVALUATED) {
			known |= 1ULL << recovery->target;
			continue;
		}
		values[i] = machine->registers[recovery->target];
		if (!was_popped(machine, recovery, cfa) &&
		    !(recovery->kind == RECOVER_EXPRESSION && result == BEYOND_STACK &&
		      !rule->signal))
			known &= ~(1ULL << recovery->target);
	}
	for (size_t i = 0; i < rule->count; i++)
		machine->registers[rule->registers[i].target] = values[i];
	machine->known = known;
	if (rule->restores_sp)
		return;
	machine->registers[arch->sp] = cfa - arch->cfa_above_sp;
	machine->known |= 1ULL << arch->sp;
	if (rule->kind == RULE_FRAME_POINTER && arch->frame_record.hides_sp)
		machine->known &= ~(1ULL << arch->sp);
}

static enum stack_end end_of_failure(const struct rule *rule, enum evaluation result)
{
	if (result == BEYOND_STACK)
		return END_STACK_COPY;
	return rule->kind == RULE_FRAME_POINTER ? END_NO_RULE : END_BAD_FRAME;
}

/* A frame pointer is believed only if it points a little way up the stack. */
static enum stack_end check_frame_pointer(const struct machine *machine, uint64_t cfa)
{
	const struct arch *arch = machine->arch;
	uint64_t sp = machine->registers[arch->sp], furthest = 8 << 20;

	if (cfa == (uint64_t)arch->frame_record.caller_sp)
		return END_ROOT;
	return cfa > sp && cfa - sp < furthest && cfa % arch->word_size == 0 ? STEPPED
									     : END_NO_RULE;
}

static inline enum stack_end step(struct machine *machine, const struct rule *rule, bool is_return)
{
	const struct arch *arch = machine->arch;
	uint64_t cfa, return_address, sp = machine->registers[arch->sp];
	enum evaluation result;
	enum stack_end end;

	if (rule->kind < RULE_EXACT)
		return rule->kind == RULE_NONE ? END_NO_RULE : END_NO_BINARY;
	/* A function that has called, and has kept no return address, is not meant to return. */
	if (rule->return_address.kind == RECOVER_UNDEFINED ||
	    (is_return && rule->return_address.kind == RECOVER_REGISTER &&
	     rule->return_address.source == arch->link))
		return END_ROOT;
	if ((result = find_cfa(machine, rule, is_return, &cfa)) != EVALUATED)
		return end_of_failure(rule, result);
	if (rule->kind == RULE_FRAME_POINTER &&
	    (end = check_frame_pointer(machine, cfa)) != STEPPED)
		return end;
	result = recover(machine, &rule->return_address, cfa, &return_address);
	if (result != EVALUATED && !is_return && arch->link != NO_REGISTER &&
	    was_popped(machine, &rule->return_address, cfa))
		result = machine_register(machine, (unsigned)arch->link, &return_address)
				 ? EVALUATED
				 : NOT_EVALUABLE;
	if (result != EVALUATED)
		return end_of_failure(rule, cfa < sp ? NOT_EVALUABLE : result);
	if (!return_address)
		return END_ROOT;

	restore_registers(machine, rule, cfa);
	machine->pc = return_address;
	/* Only a signal can move sp down. */
	return machine->registers[arch->sp] >= sp || rule->signal ? STEPPED : END_BAD_FRAME;
}

static struct pidx_error *unwind(struct unwinder *unwinder, const struct address_space *space,
				 struct machine *machine, sites *chain, enum stack_end *end)
{
	struct site site = { machine->pc, SPACE_USER, false };
	const struct rule *rule;

	TRY(rulebook_find(&unwinder->rules, machine->arch, space, site, &rule));
	*end = END_NO_BINARY;
	for (size_t frames = 0, frameless = 0; rule; frames++) {
		const struct rule *left = rule;
		uint64_t sp = machine->registers[machine->arch->sp];

		*end = frames < UNWIND_MOST_FRAMES ? step(machine, rule, site.is_return)
						   : END_DEPTH_LIMIT;
		if (*end != STEPPED)
			break;
		struct site caller = { machine->pc, SPACE_USER, !rule->signal };

		TRY(rulebook_find(&unwinder->rules, machine->arch, space, caller, &rule));
		if (!rule)
			TRY(unwinder_return_site(unwinder, machine->arch, space, &caller, &rule));
		/* Without a frame, a function has no place to keep a second return address. */
		frameless = machine->registers[machine->arch->sp] == sp ? frameless + 1 : 0;
		if (frameless > MOST_WITHOUT_FRAME || (frameless && caller.address == site.address))
			rule = NULL;
		*end = end_of_failure(left, NOT_EVALUABLE);
		site = caller;
		if (rule)
			TRY(vec_push(chain, site));
	}
	return NULL;
}

const struct unwinder_operations unwind_by_rules = { .unwind = unwind };
