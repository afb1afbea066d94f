#include "unwind/go_rule.h"

static bool is_named(const struct go_function *function, const char *name)
{
	return strcmp(function->name, name) == 0;
}

/* On x86 it lies under the return address, as in C. Elsewhere it lies under the stack pointer,
 * which no sample holds. */
static void add_frame_pointer(const struct arch *arch, struct rule *rule)
{
	if (arch == &arch_x86_64)
		rule_add(rule, arch, arch->fp, from_stack(-arch->frame_record.caller_sp));
	else
		rule_add(rule, arch, arch->fp, (struct recovery){ .kind = RECOVER_UNDEFINED });
	rule->has_frame_record = arch == &arch_x86_64 || arch == &arch_aarch64;
}

bool go_rule(const struct arch *arch, const struct go_table *table, uint64_t address,
	     struct go_function *function, struct rule *rule)
{
	bool pushed = arch->link == NO_REGISTER;
	uint32_t size;

	if (!go_function_at(table, address, function) ||
	    !go_frame_size(table, function, address, &size) || size > INT32_MAX / 2)
		return false;
	/* A signal handler makes it look as if the interrupted instruction had called these. Where
	 * there is a link register, it first moves the stack pointer. */
	bool injected = is_named(function, "runtime.asyncPreempt") ||
			is_named(function, "runtime.sigpanic0");

	if (function->flags & GO_TOP_FRAME && !is_named(function, "runtime.sigtramp")) {
		root_rule(rule);
	} else if (function->flags & GO_WRITES_SP || (injected && !pushed)) {
		*rule = (struct rule){ .kind = RULE_NONE, .switches_stacks = true };
	} else {
		just_called_rule(arch, rule);
		rule->signal = injected;
		rule->cfa.offset += (int32_t)size;
		if (size && !pushed)
			rule->return_address = from_stack(-rule->cfa.offset);
		if (size)
			add_frame_pointer(arch, rule);
	}
	return true;
}
