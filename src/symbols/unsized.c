#include "symbols/unsized.h"

#include "arch/decoder.h"

enum {
	SHORTEST = 64 /* _init and _fini are shorter, and are in most files */
};

/* After the first instruction that does not run on, and that no earlier one jumps over. */
static uint64_t reach_of(struct decoder *decoder, const struct elf_file *file,
			 struct symbol_range range)
{
	uint64_t at = range.start, furthest = at;

	while (at < range.end) {
		const struct instruction *one = decoder_read(decoder, elf_code_at(file, at));

		if (!one)
			return at > range.start ? at : range.end;
		uint64_t target = at + (uint64_t)(int64_t)one->distance;
		bool leaves = one->flow == FLOW_JUMP || one->flow == FLOW_JUMP_INDIRECT ||
			      one->flow == FLOW_RETURN || one->flow == FLOW_TRAP ||
			      one->flow == FLOW_HALT;

		if (one->flow == FLOW_JUMP && target < range.end && target > furthest)
			furthest = target;
		at += one->size;
		if (leaves && !one->conditional && at > furthest)
			break;
	}
	return at < range.end ? at : range.end;
}

struct pidx_error *unsized_trim(const struct elf_file *file, pthread_mutex_t *lock,
				struct symtab *symtab)
{
	struct decoder *decoder = NULL;

	vec_each(range, &symtab->ranges) {
		const struct symbol *symbol = &symtab->symbols.at[range->symbol];

		if (symbol->has_size || symbol->thumb || !file->arch ||
		    range->end - range->start <= SHORTEST)
			continue;
		if (!decoder)
			TRY(decoder_create(file->arch, lock, &decoder));
		range->end = reach_of(decoder, file, *range);
	}
	decoder_destroy(decoder);
	return NULL;
}
