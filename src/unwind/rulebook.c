#include "unwind/rulebook.h"

#include "unwind/rule_source.h"

enum {
	STRETCH_BITS = 10,
	NEARBY = 4
};

void rulebook_deinit(struct rulebook *book)
{
	dict_deinit(&book->stretches);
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

static struct pidx_error *list_row(struct rulebook *book, struct rule_stretch wanted,
				   struct rule_row row)
{
	struct rule_stretch *stretch;
	struct rule_row *copy;

	TRY(dict_get(&book->stretches, &wanted.key, &stretch));
	TRY(arena_new(&book->arena, &copy, 1));
	*copy = row;
	copy->next = stretch->rows;
	stretch->rows = copy;
	return NULL;
}

/* Lists the row in the stretch that was asked for, and in those nearby that it reaches into. */
static struct pidx_error *remember(struct rulebook *book, struct rule_stretch wanted,
				   struct rule_row row)
{
	uint64_t asked = wanted.key.number, first = row.offsets.start >> STRETCH_BITS,
		 last = (row.offsets.end - 1) >> STRETCH_BITS;

	for (wanted.key.number = asked - first > NEARBY ? asked - NEARBY : first;
	     wanted.key.number <= last && wanted.key.number <= asked + NEARBY; wanted.key.number++)
		TRY(list_row(book, wanted, row));
	return NULL;
}

static const struct rule *recall(const struct rulebook *book, const struct rule_stretch *wanted,
				 uint64_t offset)
{
	const struct rule_stretch *stretch = dict_find(&book->stretches, &wanted->key);

	for (const struct rule_row *row = stretch ? stretch->rows : NULL; row; row = row->next)
		if (offset >= row->offsets.start && offset < row->offsets.end)
			return row->rule;
	return NULL;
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
	struct rule_stretch wanted = { .key = { offset >> STRETCH_BITS, binary,
						(uint8_t)site.is_return, false,
						arch->elf_machine } },
			    alone = wanted;

	alone.key.number = offset;
	alone.key.is_offset = true;
	/* Only with a back chain does a row of CFI differ for a return address. */
	wanted.key.is_return = site.is_return && arch->back_chain_return;
	cached->rule = recall(book, &wanted, offset);
	cached->rule = cached->rule ? cached->rule : recall(book, &alone, offset);
	if (cached->rule)
		return NULL;

	struct rule_reach reach = { 0 };
	union rule_draft draft;

	TRY(rule_work_out(&request, &draft, &reach));
	struct rule_row row = { .offsets = { reach.before < offset ? offset - reach.before : 0,
					     add_saturating(offset + 1, reach.after) } };

	TRY(keep_rule(book, &draft.rule, &row.rule));
	cached->rule = row.rule;
	/* Code without CFI has a row for each address, which would make the lists long. */
	return reach.before || reach.after ? remember(book, wanted, row)
					   : list_row(book, alone, row);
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
