#include "base/text.h"
#include "build/tables.h"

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

static struct pidx_error *name_binary(void *context, unsigned worker, size_t binary)
{
	struct build *build = context;
	uint32_t first = build->first_frames.at[binary], end = build->first_frames.at[binary + 1];
	struct object *object;

	if (!build_uses_binary(build, (uint32_t)binary))
		return NULL;
	if (worker == 0)
		progress_report(&build->recording.progress, "naming", first, build->frames.count);
	TRY(review_binary(build, (uint32_t)binary, &object));
	if (build->unwound_wrongly || first == end)
		return NULL;
	for (uint32_t i = first; i < end; i++)
		name_frame(object, &build->frames.at[i], &build->frame_facts.at[i]);
	TRY(jit_name_frames(build, (uint32_t)binary, object));
	return build->sources ? sources_prepare(build->sources, worker, (uint32_t)binary, object)
			      : NULL;
}

/* By binary, offset and flags, so that no stored number depends on the threads' timing. */
static struct pidx_error *sort_frames(const struct shared_set *frames, vec_keyed *order)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	TRY(vec_resize(order, shared_set_count(frames)));
	for (uint32_t i = 0; i < order->count; i++)
		order->at[i] = (struct keyed){ shared_set_key(frames, i)->second, i };
	TRY(sort_keyed(order, &spare));
	vec_each(item, order)
		item->key = shared_set_key(frames, (uint32_t)item->value)->wide;
	TRY(sort_keyed(order, &spare));
	vec_each(item, order)
		item->key = shared_set_key(frames, (uint32_t)item->value)->first;
	return sort_keyed(order, &spare);
}

struct pidx_error *naming_sort_frames(struct build *build)
{
	size_t binaries = build->timeline.binaries.list.count;
	SCOPED(vec_deinit) vec_keyed order = { 0 };

	TRY(sort_frames(&build->resolved.frames, &order));
	TRY(vec_resize(&build->frames, order.count));
	TRY(vec_resize(&build->frame_facts, order.count));
	TRY(vec_resize(&build->frame_numbers, order.count));
	TRY(vec_resize(&build->first_frames, binaries + 1));
	for (uint32_t i = 0; i < order.count; i++) {
		const struct shared_key *key =
			shared_set_key(&build->resolved.frames, (uint32_t)order.at[i].value);

		build->frames.at[i] =
			(struct index_frame){ .offset = key->wide,
					      .address = key->wide,
					      .binary = key->first,
					      .flags = key->second & ((1 << FRAME_FLAG_BITS) - 1) };
		build->frame_facts.at[i].code_load = key->second >> FRAME_FLAG_BITS;
		build->frame_numbers.at[order.at[i].value] = i;
		build->first_frames.at[key->first + 1]++;
	}
	for (size_t i = 0; i < binaries; i++)
		build->first_frames.at[i + 1] += build->first_frames.at[i];
	vec_each(total, &build->resolved.frame_totals) {
		total->key.frame = build->frame_numbers.at[total->key.frame];
		build->frame_facts.at[total->key.frame].samples += total->weight.samples;
	}
	return NULL;
}

struct pidx_error *naming_find_symbols(struct build *build)
{
	return parallel_for(build->jobs, build->timeline.binaries.list.count, name_binary, build);
}
