#include "build/naming.h"

#include "base/text.h"
#include "build/jit_naming.h"
#include "build/review.h"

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

static void name_frame(const struct object *object, struct index_frame *frame,
		       struct frame_facts *facts)
{
	const struct elf_file *file = object->files.runtime;
	uint64_t back = frame->flags & FRAME_RETURN, address;
	bool placed = object_address(object, frame->offset - back, &address);

	frame->address = address + back;
	if (!placed)
		return;
	if (back && file && file->arch && file->arch->thumb_bit)
		address = (frame->address & ~1ULL) - 1;
	const struct symbol_range *range = symtab_find(&object->symtab, address);

	if (back && (!range || range->end == address + 1) &&
	    (is_padding(&object->symtab, range) || starts_trampoline(&object->symtab, address + 1)))
		range = symtab_find(&object->symtab, ++address);
	facts->named_at = address;
	if (!range)
		return;
	facts->entry = &object->symtab.symbols.at[range->symbol];
	facts->symbol = symtab_name(&object->symtab, facts->entry);
	facts->symbol_end = range->end;
	frame->within = (uint32_t)(frame->address - facts->entry->start);
}

struct naming {
	const struct inputs *inputs;
	const struct resolved *resolved;
	const struct variables *variables;
	struct sources *sources;
	struct frame_table *table;
	atomic_bool must_redo;
};

static struct pidx_error *name_binary(void *context, unsigned worker, size_t item)
{
	struct naming *naming = context;
	struct frame_table *table = naming->table;
	uint32_t binary = (uint32_t)item, first = table->firsts.at[binary],
		 end = table->firsts.at[binary + 1];
	struct object *object;

	if (!binary_is_used(table, naming->variables, binary))
		return NULL;
	if (worker == 0)
		progress_report(&naming->inputs->recording.progress, "naming", first,
				table->frames.count);
	TRY(review_binary(naming->inputs->objects, naming->resolved, table, binary, &object));
	if (!object)
		naming->must_redo = true;
	if (!object || naming->must_redo || first == end)
		return NULL;
	for (uint32_t i = first; i < end; i++)
		name_frame(object, &table->frames.at[i], &table->facts.at[i]);
	TRY(jit_name_frames(naming->inputs, binary, object, table));
	return naming->sources ? sources_prepare(naming->sources, worker, binary, object) : NULL;
}

struct pidx_error *naming_find_symbols(const struct inputs *inputs, const struct resolved *resolved,
				       const struct variables *variables, struct sources *sources,
				       struct frame_table *table, bool *must_redo)
{
	struct naming naming = { inputs, resolved, variables, sources, table, false };

	TRY(parallel_for(inputs->jobs, inputs->timeline.binaries.list.count, name_binary, &naming));
	*must_redo = naming.must_redo;
	return NULL;
}
