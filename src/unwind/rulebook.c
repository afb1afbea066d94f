#include "unwind/rulebook.h"

#include "unwind/rule_source.h"

void rulebook_deinit(struct rulebook *book)
{
	dict_deinit(&book->rules);
	arena_deinit(&book->arena);
	walker_destroy(book->walker);
}

static struct pidx_error *keep_rule(struct rulebook *book, const struct rule *draft,
				    const struct rule **kept)
{
	size_t size = sizeof(*draft) + draft->count * sizeof(*draft->registers);
	uint64_t hash = XXH3_64bits(draft, size);
	struct known_rule *known;

	TRY(dict_get(&book->rules, &hash, &known));
	if (!known->rule || known->rule->count != draft->count ||
	    memcmp(known->rule, draft, size) != 0)
		known->rule = arena_copy(&book->arena, draft, size);
	*kept = known->rule;
	return *kept ? NULL : error_no_memory();
}

static bool is_file(const struct unwind_world *world, uint32_t binary)
{
	enum binary_kind kind = world->timeline->binaries.list.at[binary].kind;

	return kind == BINARY_FILE || kind == BINARY_VDSO;
}

bool rulebook_enter(struct rulebook *book, const struct address_space *space, uint64_t address)
{
	struct code_range found;
	size_t place = 1;

	while (place + 1 < RECENT_RANGES && !range_holds(&book->ranges[place], space, address))
		place++;
	found = book->ranges[place];
	if (!range_holds(&found, space, address)) {
		const struct mapping *mapping = unwind_world_mapping(book->world, space, address);
		const struct range *range = ranges_find(space->mappings, address);

		if (!mapping)
			return false;
		found = (struct code_range){
			range->start,	range->end - range->start, mapping->offset - mapping->start,
			space->version, mapping->binary,	   mapping->binary
		};
		if (book->world->has_jit_code && space->code && !is_file(book->world, found.binary))
			found.contents = UINT32_MAX - (space->version & INT32_MAX);
	}
	book->ranges[place] = book->ranges[0];
	book->ranges[0] = found;
	return true;
}

/* Where a jitdump describes code of an ELF file, as Node's does, the file knows more. */
static struct pidx_error *find_jit_load(struct rulebook *book, const struct address_space *space,
					uint64_t address, uint32_t *load)
{
	struct code_place place = { 0 };

	*load = unwind_world_jit_load(book->world, space, address);
	if (*load)
		TRY(unwind_world_place(book->world, space, address, &place));
	*load = place.object ? 0 : *load;
	return NULL;
}

struct pidx_error *rulebook_fill(struct rulebook *book, const struct arch *arch,
				 const struct address_space *space, struct site site,
				 struct cached_rule *cached)
{
	struct rule_request request = { book->world, &book->walker, arch, space, site, 0 };
	uint64_t inside = site.address - site.is_return, offset = inside + book->ranges[0].shift;
	uint32_t binary = book->ranges[0].binary;

	TRY(find_jit_load(book, space, inside, &request.jit_load));
	if (request.jit_load) {
		cached->tag = binary == book->ranges[0].contents ? 0 : cached->tag;
		binary = (uint32_t)book->world->binaries.count + request.jit_load;
		offset = inside - book->world->jit->loads.at[request.jit_load - 1].start;
	}
	struct rule_scope scope = { binary, arch->elf_machine, (uint16_t)(1 << site.is_return) };

	cached->rule = rule_rows_find(&book->world->rows, scope, offset);
	if (cached->rule)
		return NULL;

	struct rule_reach reach = { 0 };
	union rule_draft draft;

	TRY(rule_work_out(&request, &draft, &reach));
	struct rule_row row = { .offsets = { reach.before < offset ? offset - reach.before : 0,
					     add_saturating(offset + 1, reach.after) },
				.scope = scope };

	TRY(keep_rule(book, &draft.rule, &row.rule));
	cached->rule = row.rule;
	/* Only with a back chain does a row of CFI differ for a return address. */
	if ((reach.before || reach.after) && !arch->back_chain_return)
		row.scope.calls = 1 << false | 1 << true;
	return rule_rows_add(&book->world->rows, &book->arena, row, offset);
}

/* JIT compilers rewrite both calls and return addresses, so their code is not held to this. */
struct pidx_error *rulebook_follows_call(struct rulebook *book, const struct address_space *space,
					 uint64_t address, bool *follows)
{
	uint32_t binary = book->ranges[0].binary;
	uint64_t offset = address + book->ranges[0].shift;
	struct checked_return *checked =
		&book->returns[((offset + binary) * 0x9e3779b97f4a7c15) >> (64 - CALL_CACHE_BITS)];
	struct code_place place;

	if (checked->offset != offset || checked->binary != binary) {
		TRY(unwind_world_place(book->world, space, address - 1, &place));
		const struct elf_file *file = place.object ? place.object->files.runtime : NULL;

		*checked = (struct checked_return){
			offset, binary,
			!file || !file->arch || elf_follows_call(file, place.address + 1)
		};
	}
	*follows = checked->follows_call;
	return NULL;
}
