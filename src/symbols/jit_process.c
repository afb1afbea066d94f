#include "symbols/jit_process.h"

#include "timeline/binaries.h"

void jit_processes_deinit(struct jit_processes *processes)
{
	dict_deinit(&processes->by_pid);
	arena_deinit(&processes->arena);
}

static bool maps_code(const struct sideband *sideband, const struct change *change)
{
	return change->kind == CHANGE_MAP && change->executable &&
	       !sideband->files.at[change->subject].key.in_kernel;
}

static bool maps_anonymous_code(const struct sideband *sideband, const struct change *change)
{
	const struct mapped_file *file = &sideband->files.at[change->subject].key;

	return maps_code(sideband, change) &&
	       binaries_is_anonymous(strings_at(&sideband->names, file->name), &file->build_id);
}

/* A fork that no exec followed leaves the child with its parent's code. */
static void inherit(const struct sideband *sideband, struct jit_processes *processes)
{
	vec_each(change, &sideband->changes) {
		if (change->kind != CHANGE_FORK || change->pid == change->parent_pid)
			continue;
		struct jit_process *child = dict_find(&processes->by_pid, &change->pid),
				   *parent = dict_find(&processes->by_pid, &change->parent_pid);

		if (child && parent && !change->already_running &&
		    child->began == change->moment.time)
			child->has_anonymous_code |= parent->has_anonymous_code;
	}
}

struct pidx_error *jit_processes_list(const struct recording *recording,
				      struct jit_processes *processes)
{
	const struct sideband *sideband = &recording->sideband;
	SCOPED_VEC(int8_t) anonymous = { 0 }; /* by file: 1 if it is, and -1 if not */
	struct jit_process *process = NULL;
	bool any = false;

	TRY(vec_resize(&anonymous, sideband->files.count));
	vec_each(change, &sideband->changes) {
		uint64_t time = change->moment.time;

		if (!process || process->key != change->pid)
			TRY(dict_get(&processes->by_pid, &change->pid, &process));
		if (change->kind == CHANGE_EXEC ||
		    (change->kind == CHANGE_FORK && change->pid != change->parent_pid &&
		     change->pid == change->tid))
			process->began = time > process->began ? time : process->began;
		else if (change->kind == CHANGE_EXIT && change->pid == change->tid)
			process->ended = time > process->ended ? time : process->ended;
		if (!maps_code(sideband, change))
			continue;
		if (!anonymous.at[change->subject])
			anonymous.at[change->subject] =
				maps_anonymous_code(sideband, change) ? 1 : -1;
		process->has_anonymous_code |= anonymous.at[change->subject] > 0;
		any |= process->has_anonymous_code;
	}
	if (any)
		inherit(sideband, processes);
	vec_each(each, &processes->by_pid)
		each->ended = each->ended > each->began ? each->ended : 0;
	return NULL;
}

struct pidx_error *jit_processes_map_code(const struct recording *recording,
					  struct jit_processes *processes)
{
	const struct sideband *sideband = &recording->sideband;
	struct jit_process *process = NULL;

	vec_each(change, &sideband->changes) {
		if (!process || process->key != change->pid)
			process = dict_find(&processes->by_pid, &change->pid);
		if (process && process->wanted && maps_code(sideband, change))
			TRY(ranges_put(&processes->arena, &process->code, change->start,
				       add_saturating(change->start, change->length),
				       maps_anonymous_code(sideband, change) ? CODE_ANONYMOUS
									     : CODE_IN_FILE));
	}
	return NULL;
}
