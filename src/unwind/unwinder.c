#include "unwind/unwinder.h"

/* How many of a process's mappings are looked at for its architecture. */
enum {
	MOST_PROBED = 8
};

void unwinder_deinit(struct unwinder *unwinder)
{
	if (unwinder->state)
		unwinder->operations->destroy(unwinder->state);
	vec_each(noted, &unwinder->noted)
		vec_deinit(&noted->chain);
	vec_deinit(&unwinder->noted);
	rulebook_deinit(&unwinder->rules);
}

struct pidx_error *unwinder_choose_arch(struct unwinder *unwinder,
					const struct address_space *space, uint64_t abi,
					const struct arch **arch)
{
	struct unwind_world *world = unwinder->rules.world;
	const struct arch *kernel = world->objects->finder->arch;
	uint8_t word_size = abi == PERF_SAMPLE_REGS_ABI_32   ? 4
			    : abi == PERF_SAMPLE_REGS_ABI_64 ? 8
							     : 0;
	const struct range *range = ranges_from(space->mappings, 0);

	*arch = word_size ? arch_relative(kernel, word_size) : kernel;
	for (int probed = 0; range && probed < MOST_PROBED;
	     range = ranges_from(space->mappings, range->end)) {
		const struct mapping *mapping = &world->timeline->mappings.at[range->value];
		struct object *object;

		if (!mapping->executable ||
		    world->timeline->binaries.list.at[mapping->binary].kind != BINARY_FILE)
			continue;
		probed++;
		TRY(objects_get(world->objects, mapping->binary, OBJECT_FOUND, &object));
		const struct elf_file *file = object->files.runtime;
		/* An emulator maps files of other architectures too. */
		if (file && (!word_size || elf_word_size(file) == word_size) &&
		    (!kernel || !file->arch || strcmp(file->arch->family, kernel->family) == 0)) {
			*arch = file->arch;
			break;
		}
	}
	return NULL;
}

struct pidx_error *unwinder_return_site(struct unwinder *unwinder, const struct arch *arch,
					const struct address_space *space, struct site *site,
					const struct rule **rule)
{
	/* The signature fills the bits that addresses do not use, and their number is not recorded.
	 */
	static const unsigned address_bits[] = { 52, 48, 47, 42, 39, 36 };

	TRY(rulebook_find(&unwinder->rules, arch, space, *site, rule));
	for (size_t i = 0; arch->signs_return_addresses && !*rule && i < COUNT_OF(address_bits);
	     i++) {
		if (!(site->address >> address_bits[i]))
			continue;
		site->address &= (1ULL << address_bits[i]) - 1;
		TRY(rulebook_find(&unwinder->rules, arch, space, *site, rule));
	}
	return NULL;
}
