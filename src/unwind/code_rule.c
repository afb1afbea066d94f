/*
 * Any path from an address to a return undoes the frame, and any path from the function's entry to
 * the address makes it. A path without calls is what the processor would do. One with calls is less
 * sure: after a call that never returns, it runs on into other code.
 */
#include "unwind/code_rule.h"

enum {
	MOST_STEPS = 1 << 15,
	MOST_STEPS_IN_CALLEE = 1 << 10,
	MOST_RETURNS = 8,
	FURTHEST_ENTRY = 4096, /* bytes before the address, where no symbol gives it */
	MOST_ENTRIES = 256,
	CALL_ALIGNMENT = 16
};

/* On x86, other code that a path has run into returns with the stack as it was at that call. The
 * other architectures have lost their return address by then. */
static bool may_have_run_on(const struct arch *arch, const struct path *path)
{
	return arch->link == NO_REGISTER && path->top_call_count &&
	       same_value(path->top_sp, path->tracker.registers[arch->sp]);
}

static bool is_seen_to_return(struct walker *walker, const struct code_span *code,
			      uint64_t function)
{
	struct plt_code stub = { code_bytes_at(code, function), function, 0 };
	const struct path *path;
	uint64_t slot;

	if (code->arch->plt_stub(stub, &slot))
		return false;
	walk_begin(walker, code,
		   (struct walk_plan){ .start = function, .most_steps = MOST_STEPS_IN_CALLEE });
	while ((path = walk_next(walker)))
		if (!may_have_run_on(code->arch, path) &&
		    same_value(path->tracker.registers[code->arch->sp],
			       first_value(code->arch->sp)))
			return true;
	return false;
}

struct way_out {
	bool found, calls;
	struct walk_notes notes;
};

static struct way_out follow_to_return(struct walker *walker, const struct code_site *site,
				       bool stops_at_call, struct rule *rule)
{
	const struct code_span *code = &site->code;
	const struct path *path = NULL;
	bool found = false;

	walk_begin(walker, code,
		   (struct walk_plan){ .start = site->address,
				       .after_call = site->is_return,
				       .function = site->function,
				       .most_steps = MOST_STEPS,
				       .stops_at_call = stops_at_call });
	for (int i = 0; !found && i < MOST_RETURNS && (path = walk_next(walker)); i++)
		found = tracker_rule_at_start(&path->tracker, walk_origins(walker),
					      walk_notes(walker)->sp_varies, rule);
	struct way_out way = { found, found && path->calls, *walk_notes(walker) };

	if (!found || site->function.end || !may_have_run_on(code->arch, path))
		return way;
	struct path doubtful = *path;

	way.found = doubtful.top_call_count <= MOST_TOP_CALLS;
	for (size_t i = 0; way.found && i < doubtful.top_call_count; i++)
		way.found = is_seen_to_return(walker, code, doubtful.top_calls[i]);
	return way;
}

/* A new thread takes its function off its own stack, and calls it without keeping a way back. */
static bool starts_thread(const struct arch *arch, const struct tracker *tracker)
{
	struct value sp = tracker->registers[arch->sp];

	return sp.origin == first_value(arch->sp).origin && sp.offset > 0 &&
	       arch->link != NO_REGISTER && !tracker->registers[arch->link].origin;
}

/*
 * A site that only a jump through a table leads to has the frame that the function has at such a
 * jump: if it goes on to a call with a frame pointer, or to another such jump with sp unmoved.
 */
static bool rule_at_table(const struct arch *arch, const struct tracker *tracker,
			  const struct walk_notes *ahead, struct rule *rule)
{
	if (tracker_has_frame_record(tracker, arch))
		return ahead->stopped_at_call && tracker_rule_at_end(tracker, arch, true, rule);
	return same_value(ahead->first_table_sp, first_value(arch->sp)) &&
	       !same_value(tracker->registers[arch->sp], first_value(arch->sp)) &&
	       tracker_rule_at_end(tracker, arch, false, rule);
}

static bool follow_from(struct walker *walker, const struct code_site *site, struct walk_plan plan,
			const struct walk_notes *ahead, struct rule *rule)
{
	const struct arch *arch = site->code.arch;
	const struct path *path;
	bool found = false;

	plan.start = plan.function.start;
	plan.goal = site->address;
	walk_begin(walker, &site->code, plan);
	while ((path = walk_next(walker)) && path->pc != plan.goal)
		found = found ||
			(site->function.end && rule_at_table(arch, &path->tracker, ahead, rule));
	if (!path)
		return found;
	struct tracker tracker = path->tracker;

	if (site->own_conventions && path->calls > site->is_return &&
	    !tracker_has_frame_record(&tracker, arch))
		return false;
	if (site->is_return)
		tracker_call(&tracker, arch);
	if (!site->function.end || !starts_thread(arch, &tracker))
		return tracker_rule_at_end(&tracker, arch,
					   walk_notes(walker)->sp_varies || ahead->sp_varies, rule);
	root_rule(rule);
	return true;
}

/* A frame record that a function makes before anything else holds until its last call. */
static bool follow_prologue(struct walker *walker, const struct code_site *site, struct rule *rule)
{
	walk_begin(walker, &site->code,
		   (struct walk_plan){ .start = site->function.start,
				       .goal = site->address,
				       .function = site->function,
				       .most_steps = MOST_STEPS,
				       .stops_at_fork = true });
	const struct path *path = walk_next(walker);

	return path && tracker_has_frame_record(&path->tracker, site->code.arch) &&
	       tracker_rule_at_end(&path->tracker, site->code.arch, true, rule);
}

/* The last places before the site that the code before them does not lead to, unless by a call
 * that returns. Decoding falls into step with x86's instructions after a few. */
static size_t find_possible_entries(struct walker *walker, const struct code_site *site,
				    uint64_t entries[MOST_ENTRIES])
{
	const struct code_span *code = &site->code;
	uint64_t at = site->address - code->address > FURTHEST_ENTRY
			      ? site->address - FURTHEST_ENTRY
			      : code->address;
	bool cut_off = at == code->address;
	size_t count = 0;

	while (at < site->address) {
		const struct instruction *instruction = walker_instruction(walker, code, at);

		if (instruction && !instruction->padding) {
			if (cut_off)
				entries[count++ % MOST_ENTRIES] = at;
			cut_off = instruction->flow != FLOW_NEXT && !instruction->conditional;
		}
		at += instruction ? instruction->size : 1;
	}
	return at == site->address ? count : 0;
}

/*
 * From the middle of a function, a path misses the prologue. It then has not saved the link
 * register within its frame, or on x86 has a frame that leaves the stack unaligned at a call.
 */
static bool has_seen_prologue(const struct arch *arch, const struct rule *rule,
			      struct value sp_at_call)
{
	if (arch->link != NO_REGISTER)
		return rule->return_address.kind == RECOVER_FROM_STACK &&
		       (arch->back_chain_return
				? rule->return_address.offset == arch->back_chain_return
				: rule->return_address.offset < 0);
	if (rule->cfa.kind != RECOVER_REGISTER || rule->cfa.source != arch->sp)
		return rule->cfa.source == arch->fp &&
		       rule->cfa.offset == arch->frame_record.caller_sp;
	return sp_at_call.origin == first_value(arch->sp).origin &&
	       (rule->cfa.offset - sp_at_call.offset) % CALL_ALIGNMENT == 0;
}

static bool follow_from_unknown_entry(struct walker *walker, const struct code_site *site,
				      const struct walk_notes *ahead, struct rule *rule)
{
	uint64_t entries[MOST_ENTRIES];
	size_t count = find_possible_entries(walker, site, entries);
	struct walk_plan plan = { .function.end = site->address + FURTHEST_ENTRY,
				  .most_steps = MOST_STEPS };

	for (size_t i = count; i-- && count - i <= MOST_ENTRIES && plan.most_steps;) {
		plan.function.start = entries[i % MOST_ENTRIES];
		if (follow_from(walker, site, plan, ahead, rule) &&
		    has_seen_prologue(site->code.arch, rule, ahead->first_call_sp))
			return true;
		plan.most_steps -= walk_notes(walker)->steps;
	}
	return false;
}

static bool counts_from_sp(const struct arch *arch, const struct rule *rule)
{
	return rule->cfa.kind == RECOVER_REGISTER && rule->cfa.source == arch->sp;
}

/* Where the way out does without sp, the frame has no fixed size, whatever one way in has seen. */
static bool confirm(struct walker *walker, const struct code_site *site, union rule_draft *in)
{
	const struct arch *arch = site->code.arch;
	union rule_draft out;

	if (!counts_from_sp(arch, &in->rule) ||
	    !follow_to_return(walker, site, false, &out.rule).found)
		return true;
	if (counts_from_sp(arch, &out.rule) && out.rule.cfa.offset != in->rule.cfa.offset)
		return false;
	*in = out;
	return true;
}

static bool is_first_call_of_program(struct walker *walker, const struct code_site *site)
{
	walk_begin(walker, &site->code,
		   (struct walk_plan){ .start = site->program_entry,
				       .goal = site->address,
				       .function = { site->program_entry, site->address },
				       .most_steps = MOST_STEPS });
	for (const struct path *path; (path = walk_next(walker));)
		if (path->pc == site->address)
			return path->calls == 1;
	return false;
}

/* The short walks come first. */
static bool find_rule(struct walker *walker, const struct code_site *site, union rule_draft *draft)
{
	struct walk_plan plan = { .function = site->function, .most_steps = MOST_STEPS };
	struct rule *rule = &draft->rule;
	struct way_out out = follow_to_return(walker, site, site->entered_at_start, rule);

	if (out.found && (!out.calls || !site->entered_at_start))
		return true;
	if (site->entered_at_start) {
		if (out.notes.stopped_at_call && follow_prologue(walker, site, rule))
			return true;
		if (follow_from(walker, site, plan, &out.notes, rule))
			return confirm(walker, site, draft);
		bool knew_table = out.notes.first_table_sp.origin;

		out = follow_to_return(walker, site, false, rule);
		if (!out.found && !knew_table && out.notes.first_table_sp.origin &&
		    follow_from(walker, site, plan, &out.notes, rule))
			return true;
	}
	if (out.found ||
	    (!site->function.end && follow_from_unknown_entry(walker, site, &out.notes, rule)))
		return true;
	root_rule(rule);
	return out.notes.halts && site->is_return;
}

void code_rule(struct walker *walker, const struct code_site *site, union rule_draft *draft)
{
	if (site->program_entry && is_first_call_of_program(walker, site))
		root_rule(&draft->rule);
	else if (!find_rule(walker, site, draft))
		draft->rule = (struct rule){ .kind = RULE_NONE };
}
