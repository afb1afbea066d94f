#include "build/naming.h"

#include "base/text.h"
#include "build/jit_naming.h"
#include "build/review.h"

enum {
	PIECE_FRAMES = 4096,
	LARGE_BINARIES = 4
};

/* Code that is returned to without having called: the return address is its first byte. */
static const char *const trampolines[] = {
	"__restore_rt",		  "__restore",
	"__default_sa_restorer",  "__default_rt_sa_restorer",
	"__kernel_sigreturn",	  "__kernel_rt_sigreturn",
	"__vdso_rt_sigreturn",	  "__kernel_sigtramp32",
	"__kernel_sigtramp_rt32", "__kernel_sigtramp_rt64",
	"__ret_fast_syscall",	  "ret_fast_syscall",
	"ret_from_fork",	  "__start_context",
};

static bool starts_trampoline(const struct symtab *symtab, uint64_t address)
{
	const struct symbol_range *range = symtab_find(symtab, address);
	const struct symbol *symbol = range ? &symtab->symbols.at[range->symbol] : NULL;

	for (size_t i = 0; symbol && symbol->start == address && i < COUNT_OF(trampolines); i++)
		for (uint32_t alias = 0; alias <= symbol->alias_count; alias++)
			if (strcmp(symtab_name(symtab, symbol + alias), trampolines[i]) == 0)
				return true;
	return false;
}

/* The kernel's padding before a function calls nothing. The function was interrupted at its start.
 */
static bool is_padding(const struct symtab *symtab, const struct symbol_range *range)
{
	const char *name = range ? symtab_name(symtab, &symtab->symbols.at[range->symbol]) : "";

	return starts_with(name, "__pfx_") || starts_with(name, "__cfi_");
}

/* `*last` is the range of the frame before, or NULL. */
static void name_frame(const struct object *object, const struct symtab *symtab,
		       struct index_frame *frame, struct frame_facts *facts,
		       const struct symbol_range **last)
{
	const struct elf_file *file = object->files.runtime;
	uint64_t back = frame->flags & FRAME_RETURN, address;
	bool placed = object_address(object, frame->offset - back, &address);

	frame->address = address + back;
	if (!placed)
		return;
	if (back && file && file->arch && file->arch->thumb_bit)
		address = (frame->address & ~1ULL) - 1;
	const struct symbol_range *range =
		*last && address - (*last)->start < (*last)->end - (*last)->start
			? *last
			: symtab_find(symtab, address);

	if (back && (!range || range->end == address + 1) &&
	    (is_padding(symtab, range) || starts_trampoline(symtab, address + 1)))
		range = symtab_find(symtab, ++address);
	facts->named_at = address;
	*last = range;
	if (!range)
		return;
	facts->entry = &symtab->symbols.at[range->symbol];
	facts->symbol = symtab_name(symtab, facts->entry);
	facts->symbol_end = range->end;
	frame->within = (uint32_t)(frame->address - facts->entry->start);
}

struct naming {
	const struct inputs *inputs;
	const struct resolved *resolved;
	struct sources *sources;
	struct frame_table *table;
	vec_keyed order; /* the binaries, those with most frames first */
	atomic_bool must_redo;
};

/* One try at naming a binary's frames, with the files that are the best for now. */
struct attempt {
	const struct naming *naming;
	uint32_t binary, first, end;
	struct object *object;
	VEC(used_maps) used; /* by piece */
	bool rejected;
};

static void attempt_deinit(struct attempt *attempt)
{
	vec_each(used, &attempt->used)
		dict_deinit(used);
	vec_deinit(&attempt->used);
}

static struct pidx_error *name_piece(struct attempt *attempt, size_t piece)
{
	struct frame_table *table = attempt->naming->table;
	uint32_t first = attempt->first + (uint32_t)piece * PIECE_FRAMES,
		 end = attempt->end - first < PIECE_FRAMES ? attempt->end : first + PIECE_FRAMES;
	const struct symbol_range *last = NULL;

	for (uint32_t i = first; i < end; i++)
		name_frame(attempt->object, table->binaries.at[attempt->binary].symtab,
			   &table->frames.at[i], &table->facts.at[i], &last);
	return jit_name_frames(attempt->naming->inputs, table, first, end,
			       &table->binaries.at[attempt->binary].arenas.at[piece],
			       &attempt->used.at[piece]);
}

/* The files are checked while they give names, since they are seldom wrong. */
static struct pidx_error *review_or_name(void *context, unsigned worker, size_t item)
{
	struct attempt *attempt = context;
	const struct naming *naming = attempt->naming;

	(void)worker;
	return item ? name_piece(attempt, item - 1)
		    : review_binary(naming->inputs->objects, naming->resolved, naming->table,
				    attempt->binary, &attempt->rejected);
}

static void forget_names(struct frame_table *table, uint32_t first, uint32_t end)
{
	for (uint32_t i = first; i < end; i++) {
		struct frame_facts *facts = &table->facts.at[i];

		*facts = (struct frame_facts){ .samples = facts->samples,
					       .code_load = facts->code_load,
					       .ends_branch = facts->ends_branch };
		table->frames.at[i].within = 0;
	}
}

/* A whole table of the kernel would take longer to make than all else that is done for it. */
static struct pidx_error *get_symbols(struct attempt *attempt)
{
	struct objects *objects = attempt->naming->inputs->objects;
	const struct frame_table *table = attempt->naming->table;
	struct binary_facts *facts = &table->binaries.at[attempt->binary];
	SCOPED(vec_deinit) vec_u64 addresses = { 0 };

	TRY(objects_get(objects, attempt->binary, OBJECT_FOUND, &attempt->object));
	const struct object *object = attempt->object;

	if (!object->kallsyms || object->files.best.file) {
		facts->symtab = &object->symtab;
		return objects_get(objects, attempt->binary, OBJECT_NAMED, &attempt->object);
	}
	for (uint32_t i = attempt->first; i < attempt->end; i++)
		TRY(vec_push(&addresses, table->frames.at[i].offset));
	facts->symtab = &facts->excerpt;
	return kallsyms_excerpt(object->kallsyms, object->kallsyms_shift, &addresses,
				&facts->excerpt);
}

static struct pidx_error *try_naming(const struct naming *naming, uint32_t binary, struct jobs jobs,
				     bool *rejected)
{
	struct frame_table *table = naming->table;
	SCOPED(attempt_deinit)
	struct attempt attempt = { .naming = naming,
				   .binary = binary,
				   .first = table->firsts.at[binary],
				   .end = table->firsts.at[binary + 1] };
	size_t pieces = (attempt.end - attempt.first + PIECE_FRAMES - 1) / PIECE_FRAMES;

	TRY(get_symbols(&attempt));
	TRY(vec_resize(&attempt.used, pieces));
	TRY(vec_resize(&table->binaries.at[binary].arenas, pieces));
	TRY(parallel_for(jobs_at_most(jobs, pieces), 1 + pieces, review_or_name, &attempt));
	*rejected = attempt.rejected;
	if (*rejected)
		forget_names(table, attempt.first, attempt.end);
	if (*rejected || !pieces)
		return NULL;
	for (size_t piece = 1; piece < pieces; piece++)
		vec_each(file, &attempt.used.at[piece])
			TRY(used_maps_add(attempt.used.at, file->key));
	return jit_log_files(naming->inputs, binary, attempt.used.at);
}

/* Of folded functions, the one that the lines belong to gives the name to all of the code. */
static void name_as_described(struct frame_table *table, uint32_t binary)
{
	struct frame_facts *facts = table->facts.at;
	uint32_t end = table->firsts.at[binary];

	vec_each(frame, &table->binaries.at[binary].with_source) {
		const struct symbol *entry = facts[*frame].entry;
		uint32_t alias = facts[*frame].source->alias, first = *frame;

		if (!alias || !entry || first < end)
			continue;
		while (first > end && facts[first - 1].entry == entry)
			first--;
		for (end = first; end < table->firsts.at[binary + 1] && facts[end].entry == entry;
		     end++)
			if (alias <= entry->alias_count)
				facts[end].symbol = symtab_name(table->binaries.at[binary].symtab,
								entry + alias);
	}
}

static struct pidx_error *sum_up(struct frame_table *table, uint32_t binary)
{
	struct binary_facts *sum = &table->binaries.at[binary];
	uint64_t samples = 0, unnamed = 0, in_doubt = 0;

	for (uint32_t first = table->firsts.at[binary], end; first < table->firsts.at[binary + 1];
	     first = end) {
		const struct frame_facts *leader = &table->facts.at[first];
		struct frame_group group = { leader->symbol, first, 0 };

		for (end = first; end < table->firsts.at[binary + 1]; end++) {
			const struct frame_facts *facts = &table->facts.at[end];

			if (facts->symbol != leader->symbol || facts->entry != leader->entry ||
			    facts->code_load != leader->code_load)
				break;
			group.first_ran =
				!group.first_ran && frame_ran(facts) ? end : group.first_ran;
			samples += facts->samples;
			unnamed += facts->symbol ? 0 : facts->samples;
			in_doubt += facts->in_doubt ? facts->samples : 0;
		}
		sum->lacks_names |= !leader->symbol;
		TRY(vec_push(&sum->groups, group));
	}
	sum->samples = samples;
	sum->unnamed_samples = unnamed;
	sum->samples_in_doubt = in_doubt;
	return NULL;
}

static struct pidx_error *name_binary(struct naming *naming, uint32_t binary, struct jobs jobs)
{
	struct objects *objects = naming->inputs->objects;
	bool was_used = objects_was_used(objects, binary), rejected = true;

	while (rejected) {
		TRY(try_naming(naming, binary, jobs, &rejected));
		if (rejected && was_used) {
			naming->must_redo = true;
			return NULL;
		}
		if (rejected)
			TRY(objects_unload(objects, binary));
	}
	if (naming->must_redo ||
	    naming->table->firsts.at[binary] == naming->table->firsts.at[binary + 1])
		return NULL;
	if (naming->sources)
		TRY(sources_find(naming->sources, binary, jobs));
	name_as_described(naming->table, binary);
	return sum_up(naming->table, binary);
}

static struct pidx_error *name_next_binary(void *context, unsigned worker, size_t item)
{
	struct naming *naming = context;
	struct jobs jobs = naming->inputs->jobs;

	if (worker == 0)
		progress_report(&naming->inputs->recording.progress, "naming", item,
				naming->order.count);
	/* The first few may each take all threads for a time. All the others have little to share.
	 */
	return name_binary(
		naming, (uint32_t)naming->order.at[item].value,
		jobs_at_most(jobs, (size_t)jobs.count * LARGE_BINARIES / (item + 1) + 1));
}

static void naming_deinit(struct naming *naming)
{
	vec_deinit(&naming->order);
}

struct pidx_error *naming_find_symbols(const struct inputs *inputs, const struct resolved *resolved,
				       const struct variables *variables, struct sources *sources,
				       struct frame_table *table, bool *must_redo)
{
	SCOPED(naming_deinit)
	struct naming naming = {
		.inputs = inputs, .resolved = resolved, .sources = sources, .table = table
	};
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	for (uint32_t binary = 0; binary < table->binaries.count; binary++)
		if (binary_is_used(table, variables, binary))
			TRY(vec_push(&naming.order, (struct keyed){ ~(table->firsts.at[binary + 1] -
								      table->firsts.at[binary]),
								    binary }));
	TRY(sort_keyed(&naming.order, &spare));
	TRY(parallel_for(inputs->jobs, naming.order.count, name_next_binary, &naming));
	*must_redo = naming.must_redo;
	return NULL;
}
