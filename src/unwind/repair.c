/* Mending the first frames of -g chains, by the rule at the address where the thread stood. */
#include "unwind/unwinder.h"

struct repair {
	struct unwinder *unwinder;
	const struct arch *arch;
	const struct address_space *space;
	sites *chain;
};

static bool is_user_caller(const sites *chain, size_t i)
{
	return i < chain->count && chain->at[i].space == SPACE_USER && chain->at[i].is_return;
}

static void drop(sites *chain, size_t i)
{
	memmove(chain->at + i, chain->at + i + 1, (--chain->count - i) * sizeof(*chain->at));
}

static struct pidx_error *in_one_function(const struct repair *repair, uint64_t first,
					  uint64_t second, bool *same)
{
	struct code_place a, b;

	TRY(unwind_world_place(repair->unwinder->rules.world, repair->space, first, &a));
	TRY(unwind_world_place(repair->unwinder->rules.world, repair->space, second, &b));
	if (a.object)
		TRY(objects_get(repair->unwinder->rules.world->objects, a.binary, OBJECT_NAMED,
				&a.object));
	const struct symbol_range *range =
		a.object ? symtab_find(&a.object->symtab, a.address) : NULL;
	*same = range && a.object == b.object && b.address >= range->start &&
		b.address < range->end;
	return NULL;
}

/*
 * After the address come the link register, and the return address that is saved one frame up.
 *
 *   the function has      the link register is      the saved one is
 *   no frame              its caller                its caller's caller
 *   a frame, not saved    its caller                left over from some earlier call
 *   a frame, and saved    its caller, or in itself  its caller
 */
static struct pidx_error *drop_junk_slot(const struct repair *repair, size_t at,
					 const struct rule *rule)
{
	sites *chain = repair->chain;
	bool has_frame = rule_has_frame(rule, repair->arch);
	bool in_link = rule->return_address.kind == RECOVER_REGISTER &&
		       rule->return_address.source == repair->arch->link;
	bool link_is_junk = has_frame && rule->return_address.kind == RECOVER_FROM_STACK;

	if (!is_user_caller(chain, at + 1))
		return NULL;
	/* Once the address is copied out, the function may use the link register to find itself. */
	if (!in_link && !link_is_junk)
		TRY(in_one_function(repair, chain->at[at].address, chain->at[at + 1].address - 1,
				    &link_is_junk));
	if (link_is_junk)
		drop(chain, at + 1);
	else if (has_frame && is_user_caller(chain, at + 2))
		drop(chain, at + 2);
	return NULL;
}

static struct pidx_error *add_link(const struct repair *repair, size_t at, const struct rule *rule,
				   uint64_t link)
{
	struct site caller = { link, SPACE_USER, true };
	sites *chain = repair->chain;
	struct code_place place;

	if (rule->return_address.kind != RECOVER_REGISTER ||
	    rule->return_address.source != repair->arch->link) {
		TRY(unwind_world_place(repair->unwinder->rules.world, repair->space,
				       chain->at[at].address, &place));
		if (!repair->arch->sets_up_frame_record(code_at(&place)))
			return NULL;
	}
	TRY(unwinder_return_site(repair->unwinder, repair->arch, repair->space, &caller, &rule));
	if (!rule)
		return NULL;
	TRY(vec_push(chain, caller));
	memmove(chain->at + at + 2, chain->at + at + 1,
		(chain->count - at - 2) * sizeof(*chain->at));
	chain->at[at + 1] = caller;
	return NULL;
}

struct pidx_error *unwinder_repair(struct unwinder *unwinder, const struct arch *arch,
				   const struct address_space *space, const struct sample *sample,
				   sites *chain)
{
	const struct repair repair = { unwinder, arch, space, chain };
	const struct rule *rule;
	uint64_t link;

	/* After a signal frame, PowerPC's chain begins anew. */
	for (size_t at = 0; arch->chain_flaw && at < chain->count; at++) {
		if (chain->at[at].space != SPACE_USER || chain->at[at].is_return)
			continue;
		TRY(rulebook_find(&unwinder->rules, arch, space, chain->at[at], &rule));
		bool known = rule && (rule->kind == RULE_EXACT || rule->kind == RULE_FROM_CODE) &&
			     !rule->signal;

		if (arch->chain_flaw == CHAIN_LACKS_LINK)
			return known && registers_get(&sample->user_registers,
						      (unsigned)arch->perf_registers[arch->link],
						      &link)
				       ? add_link(&repair, at, rule, link)
				       : NULL;
		if (known)
			TRY(drop_junk_slot(&repair, at, rule));
	}
	return NULL;
}
