/* Whether a chain that the kernel took from frame pointers has passed code that keeps none. */
#include "unwind/unwinder.h"

enum {
	CHAINS_TO_EXAMINE = 200
};

static bool is_chosen(const struct unwind_world *world, const struct sample *sample)
{
	uint64_t samples = world->objects->finder->recording->sample_records;
	uint64_t hash = (sample->time + sample->ip + (uint32_t)sample->tid) * 0x9e3779b97f4a7c15;

	return (hash >> 40) * samples < (uint64_t)CHAINS_TO_EXAMINE << 24;
}

/* A chain that ends in the code that starts a program or a thread has lost nothing of interest. */
static struct pidx_error *is_start_up(struct unwind_world *world, const struct code_place *place,
				      bool *out)
{
	static const char *const names[] = { "libc.so",	    "libc-",	     "libpthread",
					     "ld-musl",	    "__libc_start_", "libc_start_main",
					     "start_thread" };
	const char *binary = world->timeline->binaries.list.at[place->binary].name;
	struct object *object;

	TRY(objects_get(world->objects, place->binary, OBJECT_NAMED, &object));
	const struct symtab *symtab = &object->symtab;
	const struct symbol_range *range = symtab_find(symtab, place->address);
	const char *function = range ? symtab_name(symtab, &symtab->symbols.at[range->symbol]) : "";

	*out = false;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		*out |= starts_with(binary, names[i]) || starts_with(function, names[i]);
	return NULL;
}

static struct pidx_error *count_break(struct unwind_world *world, const struct address_space *space,
				      const sites *chain, const struct site *site)
{
	bool is_last = site + 1 == chain->at + chain->count ||
		       !unwind_world_mapping(world, space, site[1].address);
	struct code_place place;
	bool harmless = false;

	TRY(unwind_world_place(world, space, site->address - site->is_return, &place));
	if (is_last && site->is_return)
		TRY(is_start_up(world, &place, &harmless));
	/* Zeroes decode as instructions, but no compiler wrote them. */
	struct cursor code = code_at(&place);

	world->binaries.at[place.binary].broken_chains += !harmless && cursor_u32(&code);
	return NULL;
}

struct pidx_error *unwinder_note_chain(struct unwinder *unwinder, const struct address_space *space,
				       const struct sample *sample, const sites *chain)
{
	if (!is_chosen(unwinder->rules.world, sample))
		return NULL;
	TRY(vec_push(&unwinder->noted,
		     (struct noted_chain){ *space, .abi = sample->user_registers.abi }));
	return vec_append(&unwinder->noted.at[unwinder->noted.count - 1].chain, chain->at,
			  chain->count);
}

static struct pidx_error *examine(struct unwinder *unwinder, const struct address_space *space,
				  uint64_t abi, const sites *chain)
{
	struct unwind_world *world = unwinder->rules.world;
	const struct arch *arch;
	const struct rule *rule;

	world->examined_chains++;
	TRY(unwinder_choose_arch(unwinder, space, abi, &arch));
	if (!arch || !arch->frame_record.exists)
		return NULL;
	bool link_added = arch->chain_flaw == CHAIN_LACKS_LINK && abi;

	vec_each(site, chain) {
		if (site->space != SPACE_USER || (link_added && !site->is_return))
			continue;
		TRY(rulebook_find(&unwinder->rules, arch, space, *site, &rule));
		if (!rule || rule->return_address.kind == RECOVER_UNDEFINED)
			break;
		if (rule->kind >= RULE_EXACT && !rule->has_frame_record && !rule->signal &&
		    !rule->in_jit)
			return count_break(world, space, chain, site);
	}
	return NULL;
}

struct pidx_error *unwinder_examine_chains(struct unwinder *unwinder, struct unwinder *noter)
{
	for (; noter->noted.count; noter->noted.count--) {
		struct noted_chain *noted = &noter->noted.at[noter->noted.count - 1];

		TRY(examine(unwinder, &noted->space, noted->abi, &noted->chain));
		vec_deinit(&noted->chain);
	}
	return NULL;
}
