/* The default unwinder: it applies the cached rule of each frame to the registers. */
#include "unwind/jit_guess.h"
#include "unwind/rule_source.h"

enum {
	MOST_WITHOUT_FRAME = 3
};

static enum evaluation recover_by_expression(const struct machine *machine,
					     const struct recovery *recovery, uint64_t cfa,
					     uint64_t *value)
{
	struct bytes expression = { recovery->expression, (size_t)recovery->offset };
	enum evaluation result = machine_evaluate(machine, expression, cfa, value);

	if (result != EVALUATED || recovery->kind == RECOVER_EXPRESSION)
		return result;
	return machine_read(machine, *value, value) ? EVALUATED : BEYOND_STACK;
}

static inline enum evaluation recover(const struct machine *machine,
				      const struct recovery *recovery, uint64_t cfa,
				      uint64_t *value)
{
	uint64_t offset = (uint64_t)(int64_t)recovery->offset;

	if (__builtin_expect(recovery->kind == RECOVER_FROM_STACK, 1))
		return machine_read(machine, cfa + offset, value) ? EVALUATED : BEYOND_STACK;
	if (recovery->kind >= RECOVER_AT_EXPRESSION)
		return recover_by_expression(machine, recovery, cfa, value);
	*value = cfa;
	if (recovery->kind >= RECOVER_REGISTER ? !machine_register(machine, recovery->source, value)
					       : recovery->kind != RECOVER_CFA)
		return NOT_EVALUABLE;
	*value += offset;
	if (recovery->kind == RECOVER_INDIRECT) {
		if (!machine_read(machine, *value, value))
			return BEYOND_STACK;
		*value += (uint64_t)recovery->addend;
	}
	*value &= machine->address_mask;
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
	const size_t count = rule->count;
	uint64_t values[ARCH_REGISTERS], known = machine->known;
	const struct arch *arch = machine->arch;

	for (size_t i = 0; i < count; i++) {
		const struct recovery *recovery = &rule->registers[i];

		enum evaluation result = recover(machine, recovery, cfa, &values[i]);
		if (result == EVALUATED) {
			known |= 1ULL << recovery->target;
			continue;
		}
		values[i] = machine->registers[recovery->target];
		if (!was_popped(machine, recovery, cfa) &&
		    !(recovery->kind >= RECOVER_AT_EXPRESSION && result == BEYOND_STACK &&
		      !rule->signal))
			known &= ~(1ULL << recovery->target);
	}
	for (size_t i = 0; i < count; i++)
		machine->registers[rule->registers[i].target] = values[i];
	machine->known = known;
	if (rule->restores_sp)
		return;
	machine->registers[arch->sp] = cfa - arch->cfa_above_sp;
	machine->known |= 1ULL << arch->sp;
	if (rule->kind == RULE_FRAME_POINTER && arch->frame_record.hides_sp)
		machine->known &= ~(1ULL << arch->sp);
}

static enum stack_end end_of_wrong_rule(const struct rule *rule)
{
	if (rule->switches_stacks)
		return END_OUT_OF_REACH;
	if (rule->kind == RULE_EXACT)
		return END_BAD_FRAME;
	return rule->in_jit ? END_IN_JIT_CODE : END_NO_RULE;
}

/* `place` is about where the bytes were looked for. */
static enum stack_end end_of_failure(const struct machine *machine, const struct rule *rule,
				     enum evaluation result, uint64_t place)
{
	if (result != BEYOND_STACK)
		return end_of_wrong_rule(rule);
	if (place - machine->stack_start > LARGEST_STACK_COPY)
		return END_OUT_OF_REACH;
	return machine->stack_ends ? END_SHORT_COPY : END_STACK_COPY;
}

/* A frame pointer is believed only if it points a little way up the stack. */
static bool is_plausible_frame(const struct machine *machine, uint64_t cfa)
{
	uint64_t sp = machine->registers[machine->arch->sp], furthest = 8 << 20;

	return cfa > sp && cfa - sp < furthest && cfa % machine->arch->word_size == 0;
}

static inline enum stack_end step(struct machine *machine, const struct rule *rule, bool is_return)
{
	const struct arch *arch = machine->arch;
	uint64_t cfa, return_address, sp = machine->registers[arch->sp];
	enum evaluation result;

	if (rule->kind < RULE_EXACT)
		return rule->kind == RULE_NO_BINARY ? END_NO_BINARY : end_of_wrong_rule(rule);
	/* A function that has called, and has kept no return address, is not meant to return. */
	if (rule->return_address.kind == RECOVER_UNDEFINED ||
	    (is_return && rule->return_address.kind == RECOVER_REGISTER &&
	     rule->return_address.source == arch->link))
		return END_ROOT;
	if ((result = find_cfa(machine, rule, is_return, &cfa)) != EVALUATED)
		return end_of_failure(machine, rule, result, sp);
	if (rule->kind == RULE_FRAME_POINTER && !is_plausible_frame(machine, cfa))
		return !cfa && arch->back_chain_return ? END_ROOT : end_of_wrong_rule(rule);
	result = recover(machine, &rule->return_address, cfa, &return_address);
	if (result != EVALUATED && !is_return && arch->link != NO_REGISTER &&
	    was_popped(machine, &rule->return_address, cfa))
		result = machine_register(machine, (unsigned)arch->link, &return_address)
				 ? EVALUATED
				 : NOT_EVALUABLE;
	if (result != EVALUATED)
		return end_of_failure(machine, rule, cfa < sp ? NOT_EVALUABLE : result, cfa);
	if (!return_address)
		return rule->kind == RULE_EXACT || arch->back_chain_return
			       ? END_ROOT
			       : end_of_wrong_rule(rule);

	restore_registers(machine, rule, cfa);
	machine->pc = return_address;
	/* Only a signal can move sp down. */
	return machine->registers[arch->sp] >= sp || rule->signal ? STEPPED
								  : end_of_wrong_rule(rule);
}

static inline __attribute__((always_inline)) struct pidx_error *
step_by(struct unwinder *unwinder, const struct address_space *space, const struct rule *rule,
	struct unwound *frame, enum stack_end *end)
{
	struct machine *machine = frame->machine;
	struct site caller;
	const struct rule *next;
	bool believed = true;

	*end = step(machine, rule, frame->site.is_return);
	if (*end != STEPPED)
		return NULL;
	caller = (struct site){ machine->pc, SPACE_USER, !rule->signal };
	TRY(rulebook_find(&unwinder->rules, machine->arch, space, caller, &next));
	if (!next)
		TRY(unwinder_return_site(unwinder, machine->arch, space, &caller, &next));
	if (rule->kind > RULE_EXACT && next && caller.is_return && !next->signal && !next->in_jit)
		TRY(rulebook_follows_call(&unwinder->rules, space, caller.address, &believed));
	if (next && believed)
		*frame = (struct unwound){ machine, caller, next };
	else
		*end = end_of_wrong_rule(rule);
	return NULL;
}

static struct pidx_error *step_by_guess(struct unwinder *unwinder,
					const struct address_space *space, const struct rule *guess,
					struct unwound *frame, enum stack_end *end)
{
	return step_by(unwinder, space, guess, frame, end);
}

static struct pidx_error *step_in_unknown_code(struct unwinder *unwinder,
					       const struct address_space *space,
					       struct unwound *frame, enum stack_end *end)
{
	struct machine *machine = frame->machine;
	const struct arch *arch = machine->arch;
	uint64_t sp = machine->registers[arch->sp], fp = machine->registers[arch->fp];
	enum top_of_stack top = TOP_IS_DATA;
	struct unwound left = *frame;
	struct rule frameless;

	if (!frame->site.is_return && arch->frame_record.exists)
		TRY(jit_judge_top(unwinder, space, frame, &frameless, &top));
	TRY(step_by_guess(unwinder, space, top == TOP_IS_CALLER ? &frameless : frame->rule, frame,
			  end));
	if (*end != STEPPED || top == TOP_IS_CALLER)
		return NULL;
	TRY(jit_find_skipped(unwinder, space, frame, sp, &frameless));
	if (frameless.kind == RULE_NONE) {
		if (top == TOP_IN_DOUBT)
			unwinder->rules.world->doubtful_jit_frames++;
		return NULL;
	}
	*frame = left;
	machine->registers[arch->sp] = sp;
	machine->registers[arch->fp] = fp;
	return step_by_guess(unwinder, space, &frameless, frame, end);
}

/* JIT code may be entered in its middle, or have another function make its frame. If the return
 * address is not where its code says, the frame pointer is all that is left. */
static struct pidx_error *step_in_jit_code(struct unwinder *unwinder,
					   const struct address_space *space, struct unwound *frame,
					   enum stack_end *end)
{
	struct machine before = *frame->machine;
	union rule_draft guess;

	TRY(step_by_guess(unwinder, space, frame->rule, frame, end));
	if (*end != END_IN_JIT_CODE)
		return NULL;
	*frame->machine = before;
	frame_pointer_rule(before.arch, &guess.rule);
	guess.rule.in_jit = true;
	return step_by_guess(unwinder, space, &guess.rule, frame, end);
}

static inline __attribute__((always_inline)) struct pidx_error *
step_out(struct unwinder *unwinder, const struct address_space *space, struct unwound *frame,
	 enum stack_end *end)
{
	if (__builtin_expect(!frame->rule->in_jit || frame->rule->kind <= RULE_EXACT, 1))
		return step_by(unwinder, space, frame->rule, frame, end);
	return frame->rule->kind == RULE_FROM_CODE
		       ? step_in_jit_code(unwinder, space, frame, end)
		       : step_in_unknown_code(unwinder, space, frame, end);
}

struct pidx_error *unwinder_step(struct unwinder *unwinder, const struct address_space *space,
				 struct unwound *frame, enum stack_end *end)
{
	return step_out(unwinder, space, frame, end);
}

static struct pidx_error *unwind(struct unwinder *unwinder, const struct address_space *space,
				 struct machine *machine, sites *chain, enum stack_end *end)
{
	struct unwound frame = { machine, { machine->pc, SPACE_USER, false }, NULL };
	const uint64_t *sp = &machine->registers[machine->arch->sp];

	TRY(rulebook_find(&unwinder->rules, machine->arch, space, frame.site, &frame.rule));
	*end = END_NO_BINARY;
	if (!frame.rule)
		return NULL;
	for (size_t frames = 0, frameless = 0; frames < UNWIND_MOST_FRAMES; frames++) {
		struct unwound left = frame;
		uint64_t left_sp = *sp;

		TRY(step_out(unwinder, space, &frame, end));
		if (*end != STEPPED)
			return NULL;
		/* Without a frame, a function has no place to keep a second return address. */
		frameless = *sp == left_sp ? frameless + 1 : 0;
		if (frameless > MOST_WITHOUT_FRAME ||
		    (frameless && frame.site.address == left.site.address)) {
			*end = end_of_wrong_rule(left.rule);
			return NULL;
		}
		TRY(vec_push(chain, frame.site));
	}
	*end = END_DEPTH_LIMIT;
	return NULL;
}

const struct unwinder_operations unwind_by_rules = { .unwind = unwind };
