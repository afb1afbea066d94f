#include "build/user_stack.h"

static size_t first_user_site(const sites *chain)
{
	size_t i = 0;

	while (i < chain->count && chain->at[i].space != SPACE_USER)
		i++;
	return i;
}

static struct pidx_error *choose_arch(struct unwinder *unwinder, struct task *task, uint64_t abi)
{
	if (task->arch_chosen_for == abi + 1)
		return NULL;
	task->arch_chosen_for = abi + 1;
	return unwinder_choose_arch(unwinder, &task->user, abi, &task->arch);
}

static bool follows_frame_pointers(const struct attr *attr)
{
	return (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) ==
		       PERF_SAMPLE_CALLCHAIN &&
	       !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

struct pidx_error *user_stack_begin(struct unwinder *unwinder, struct task *task,
				    const struct attr *attr, const struct sample *sample,
				    struct machine *machine, sites *chain, enum stack_end *end)
{
	const struct arch *kernel = unwinder->rules.world->objects->finder->arch;
	uint64_t abi = sample->user_registers.abi;
	size_t first = abi || !kernel || kernel->chain_flaw ? first_user_site(chain) : chain->count;

	machine->arch = NULL;
	/* Some recorders unwind as they go, and then keep no stack bytes. */
	bool unwinds = attr->sample_type & PERF_SAMPLE_STACK_USER && abi &&
		       (sample->stack.size || first + 1 >= chain->count) &&
		       (chain->at[0].space == SPACE_USER || chain->at[0].space == SPACE_KERNEL);
	if (unwinds || (first < chain->count && (!kernel || kernel->chain_flaw)))
		TRY(choose_arch(unwinder, task, abi));
	if (!unwinds)
		return follows_frame_pointers(attr)
			       ? unwinder_note_chain(unwinder, &task->user, sample, chain)
			       : NULL;
	if (!task->arch || !machine_load(machine, task->arch, attr, sample)) {
		machine->arch = NULL;
		*end = task->arch ? END_NO_RULE : END_NO_ARCHITECTURE;
		return NULL;
	}
	chain->count = first + (first < chain->count);
	return first < chain->count
		       ? NULL
		       : vec_push(chain, (struct site){ machine->pc, SPACE_USER, false });
}

struct pidx_error *user_stack_complete(struct unwinder *unwinder, const struct task *task,
				       const struct sample *sample, struct machine *machine,
				       sites *chain, enum stack_end *end)
{
	if (machine->arch)
		return unwinder->operations->unwind(unwinder, &task->user, machine, chain, end);
	return task->arch && task->arch->chain_flaw
		       ? unwinder_repair(unwinder, task->arch, &task->user, sample, chain)
		       : NULL;
}
