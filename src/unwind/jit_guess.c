#include "unwind/jit_guess.h"

enum {
	SHORTEST_PROLOGUE = 8, /* bytes of x86 code, up to where a frame has unwritten slots */
	DIRECT_CALL = 5	       /* bytes */
};

static struct pidx_error *is_return_address(struct unwinder *unwinder, const struct arch *arch,
					    const struct address_space *space, uint64_t address,
					    bool *out)
{
	struct site site = { address, SPACE_USER, true };
	const struct rule *rule;

	TRY(unwinder_return_site(unwinder, arch, space, &site, &rule));
	*out = rule;
	return rule && !rule->in_jit
		       ? rulebook_follows_call(&unwinder->rules, space, site.address, out)
		       : NULL;
}

/* As a perf map has it. UINT64_MAX unless it has just one entry there. */
static struct pidx_error *offset_in_function(struct unwind_world *world,
					     const struct address_space *space, uint64_t address,
					     uint64_t *offset)
{
	const struct mapping *mapping = unwind_world_mapping(world, space, address);
	const struct range *loaded = ranges_find(space->code, address);
	SCOPED(vec_deinit) vec_u32 found = { 0 };
	const struct jit_file *file;

	TRY(jit_map_candidates(world->jit, world->timeline->binaries.list.at[mapping->binary].pid,
			       loaded ? loaded->value : 0, address, &file, &found));
	*offset = found.count == 1 ? address - file->map.entries.at[found.at[0]].start : UINT64_MAX;
	return NULL;
}

static void rule_to_slot(const struct arch *arch, uint64_t above_sp, struct rule *rule)
{
	just_called_rule(arch, rule);
	rule->cfa.offset += (int32_t)above_sp;
	rule->kind = RULE_FROM_CODE;
	rule->in_jit = true;
}

struct pidx_error *jit_judge_top(struct unwinder *unwinder, const struct address_space *space,
				 const struct unwound *frame, struct rule *rule,
				 enum top_of_stack *top)
{
	const struct machine *machine = frame->machine;
	const struct arch *arch = machine->arch;
	bool pushed = arch->link == NO_REGISTER, saved_fp = false, plausible;
	uint64_t sp = machine->registers[arch->sp], word = 0, offset = 0;

	*top = TOP_IS_DATA;
	if (pushed ? !machine_read(machine, sp, &word)
		   : !machine_register(machine, (unsigned)arch->link, &word))
		return NULL;
	/* It has pushed the frame pointer, and is about to set it. */
	if (pushed && word == machine->registers[arch->fp])
		saved_fp = machine_read(machine, sp + arch->word_size, &word);
	TRY(is_return_address(unwinder, arch, space, word, &plausible));
	if (!plausible)
		return NULL;
	if (!saved_fp)
		TRY(offset_in_function(unwinder->rules.world, space, frame->site.address, &offset));
	rule_to_slot(arch, saved_fp ? arch->word_size : 0, rule);
	if (offset < (pushed ? SHORTEST_PROLOGUE : 1))
		*top = TOP_IS_CALLER;
	else if (pushed)
		*top = TOP_IN_DOUBT;
	return NULL;
}

/* The function that the call before a return address names. Empty unless CFI describes one. */
static struct pidx_error *find_callee(struct unwinder *unwinder, const struct arch *arch,
				      const struct address_space *space, uint64_t return_address,
				      struct address_range *callee)
{
	struct rulebook *book = &unwinder->rules;
	uint64_t address = return_address - DIRECT_CALL;
	struct code_place place;
	struct fde fde;

	*callee = (struct address_range){ 0 };
	TRY(unwind_world_place(book->world, space, address, &place));
	struct code_span code = code_around(&place);

	if (code.arch != arch)
		return NULL;
	TRY(walker_prepare(&book->walker, arch, &book->world->objects->finder->decoder_lock));
	const struct instruction *call = walker_instruction(book->walker, &code, place.address);

	if (!call || call->flow != FLOW_CALL || call->size != DIRECT_CALL)
		return NULL;
	uint64_t distance = (uint64_t)call->distance;

	if (cfi_find(&place.tables->cfi, place.address + distance, &fde) &&
	    fde.start == place.address + distance)
		*callee =
			(struct address_range){ address + distance, address + distance + fde.size };
	return NULL;
}

/* From above, since return addresses of earlier calls may lie below the ones that count. */
struct pidx_error *jit_find_skipped(struct unwinder *unwinder, const struct address_space *space,
				    const struct unwound *frame, uint64_t sp, struct rule *rule)
{
	const struct machine *machine = frame->machine;
	const struct arch *arch = machine->arch;
	uint64_t slot = machine->registers[arch->sp] - (uint64_t)arch->frame_record.caller_sp, word;
	struct address_range callee;
	bool plausible;

	*rule = (struct rule){ .kind = RULE_NONE };
	if (arch->link != NO_REGISTER || !frame->rule->from_cfi)
		return NULL;
	TRY(find_callee(unwinder, arch, space, frame->site.address, &callee));
	while (callee.end && slot >= sp + arch->word_size) {
		slot -= arch->word_size;
		if (!machine_read(machine, slot, &word) || word <= callee.start ||
		    word > callee.end)
			continue;
		TRY(is_return_address(unwinder, arch, space, word, &plausible));
		if (!plausible)
			continue;
		rule_to_slot(arch, slot - sp, rule);
		TRY(find_callee(unwinder, arch, space, word, &callee));
	}
	return NULL;
}
