#include "unwind/rulebook.h"

#include "unwind/arm32.h"

/* Entry code that has no CFI is taken to end within this many bytes. */
enum {
	ENTRY_CODE = 128
};
enum {
	STRETCH_BITS = 10,
	NEARBY = 4
};

struct pidx_error *unwind_world_init(struct unwind_world *world, const struct timeline *timeline,
				     struct objects *objects, const struct jit_code *jit)
{
	world->jit = jit;
	world->timeline = timeline;
	world->objects = objects;
	pthread_mutex_init(&world->lock, NULL);
	return vec_resize(&world->cfi, timeline->binaries.list.count);
}

void unwind_world_deinit(struct unwind_world *world)
{
	vec_each(shared, &world->cfi)
		cfi_files_close(&shared->files);
	vec_deinit(&world->cfi);
}

static const struct mapping *code_mapping(const struct unwind_world *world,
					  const struct address_space *space, uint64_t address)
{
	const struct mapping *mapping =
		&world->timeline->mappings.at[timeline_mapping(space->mappings, address)];

	return mapping->executable ? mapping : NULL;
}

struct pidx_error *unwind_world_place(struct unwind_world *world, const struct address_space *space,
				      uint64_t address, struct code_place *place)
{
	const struct mapping *mapping = code_mapping(world, space, address);
	struct object *object;

	*place = (struct code_place){ .binary = mapping ? mapping->binary : 0 };
	enum binary_kind kind = world->timeline->binaries.list.at[place->binary].kind;
	if (!mapping || (kind != BINARY_FILE && kind != BINARY_VDSO))
		return NULL;
	TRY(objects_get(world->objects, place->binary, OBJECT_FOUND, &object));
	if (!object->log.source.size ||
	    !object_address(object, address - mapping->start + mapping->offset, &place->address))
		return NULL;

	struct shared_cfi *shared = &world->cfi.at[place->binary];
	place->object = object;
	place->cfi = &shared->files;
	if (shared->opened)
		return NULL;
	SCOPED_LOCK(&world->lock);
	struct pidx_error *error = shared->opened ? NULL : cfi_files_open(object, &shared->files);

	shared->opened = true;
	return error;
}

struct cursor code_at(const struct code_place *place)
{
	const struct elf_file *file = place->object ? place->object->files.runtime : NULL;

	return file ? elf_code_at(file, place->address) : (struct cursor){ 0 };
}

void rulebook_deinit(struct rulebook *book)
{
	vec_each(own, &book->handles)
		cfi_close(&own->cfi);
	dict_deinit(&book->handles);
	dict_deinit(&book->stretches);
	dict_deinit(&book->rules);
	arena_deinit(&book->arena);
}

/* A handler returns to the start of the code. A sample may also be within it, or just after. */
static bool signal_rule(const struct arch *arch, const struct code_place *place, bool is_return,
			struct rule *rule)
{
	uint64_t resumed = (place->address + is_return) & ~(uint64_t)arch->thumb_bit;
	for (const struct signal_frame *frame = arch->signal_frames; frame && frame->code;
	     frame++) {
		for (uint64_t back = 0;
		     back <= (is_return ? 0 : frame->code_size) && back <= resumed; back++) {
			struct cursor code = code_at(&(struct code_place){
				.object = place->object, .address = resumed - back });

			if (!code.next || code.left < frame->code_size ||
			    memcmp(code.next, frame->code, frame->code_size) != 0 ||
			    (back % 2 && arch->link != NO_REGISTER))
				continue;
			*rule = (struct rule){ .kind = RULE_EXACT,
					       .signal = true,
					       .cfa = from_register(arch->sp, frame->offset),
					       .return_address = from_stack(frame->pc_word *
									    arch->word_size) };
			for (int i = 0; i < frame->register_count; i++)
				rule_add(rule, arch, i,
					 from_stack((frame->words ? frame->words[i]
								  : frame->first_word + i) *
						    arch->word_size));
			return true;
		}
	}
	return false;
}

/* The frame at a function's first instruction. */
static void just_called_rule(const struct arch *arch, struct rule *rule)
{
	bool pushed = arch->link == NO_REGISTER;

	*rule = (struct rule){ .kind = RULE_EXACT,
			       .cfa = from_register(arch->sp,
						    pushed ? arch->word_size : arch->cfa_above_sp),
			       .return_address = pushed ? from_stack(-arch->word_size)
							: from_register(arch->link, 0) };
}

static void frame_pointer_rule(const struct arch *arch, struct rule *rule)
{
	const struct frame_record *record = &arch->frame_record;

	*rule = (struct rule){ .kind = record->exists || arch->back_chain_return
					       ? RULE_FRAME_POINTER
					       : RULE_NONE };
	if (arch->back_chain_return) {
		rule->return_address = from_stack(arch->back_chain_return);
	} else if (record->exists) {
		rule->cfa = from_register(arch->fp, record->caller_sp);
		rule->return_address = from_stack(record->return_address - record->caller_sp);
		rule_add(rule, arch, arch->fp, from_stack(record->caller_fp - record->caller_sp));
	}
}

/* For code that nothing describes, from what its function has done up to the address. */
static void guess_rule(const struct arch *arch, const struct code_place *place, bool is_return,
		       struct rule *rule)
{
	const struct symtab *symtab = &place->object->symtab;
	const struct symbol_range *range = symtab_find(symtab, place->address);
	const struct symbol *symbol = range ? &symtab->symbols.at[range->symbol] : NULL;
	struct cursor so_far = { 0 };

	if (symbol) {
		so_far = code_at(
			&(struct code_place){ .object = place->object, .address = symbol->start });
		so_far = cursor_over(cursor_bytes(&so_far, place->address - symbol->start),
				     so_far.swap);
	}
	if (symbol && !is_return &&
	    (ends_with(symtab_name(symtab, symbol), "@plt") || symbol->start == place->address ||
	     (arch->makes_no_frame && so_far.left && arch->makes_no_frame(so_far))))
		just_called_rule(arch, rule);
	else if (!arch->sets_frame_pointer || arch->sets_frame_pointer(so_far))
		frame_pointer_rule(arch, rule);
	else
		rule->kind = RULE_NONE;
}

/* A function that has a frame and has called keeps its return address where the ABI says, whatever
 * its CFI does: compilers do not know that inline assembly calls, and note the store late. */
static void trust_back_chain(const struct arch *arch, struct rule *rule)
{
	if (arch->back_chain_return && rule->return_address.kind == RECOVER_REGISTER &&
	    rule_has_frame(rule, arch))
		rule->return_address = from_stack(arch->back_chain_return);
}

/* A return address says whether it is Thumb code. A sampled one does not, but ARM's tables then
 * hold less. */
static bool arm_rule(const struct code_place *place, struct site site, struct rule *rule)
{
	const struct elf_file *file = place->object->files.runtime;
	uint64_t address = (place->address + site.is_return) & ~1ULL;
	struct cursor code = code_at(
		&(struct code_place){ .object = place->object, .address = address & ~3ULL });
	unsigned always = 0;

	if (site.is_return)
		return exidx_rule(file, address - 2, rule) ||
		       (site.address & 1 && thumb_rule(file, address, rule));
	/* Most ARM instructions begin with the condition "always", and few pairs of Thumb ones do.
	 */
	for (int i = 0; i < 8; i++)
		always += cursor_u32(&code) >> 28 == 0xe;
	return ((address & 2 || always < 5) && thumb_rule(file, address, rule)) ||
	       exidx_rule(file, address, rule);
}

/* It may run on under other labels, but not into another function. */
static bool is_entry_code(const struct code_place *place)
{
	const struct symtab *symtab = &place->object->symtab;
	uint64_t entry = place->object->files.runtime->header.e_entry & ~1ULL;

	if (!entry || place->address - entry >= ENTRY_CODE)
		return false;
	const struct symbol_range *range = symtab_find(symtab, place->address);

	return !range || !symtab->symbols.at[range->symbol].has_size || range->start <= entry;
}

/* For an address that CFI does not describe. */
static void deduce(const struct arch *arch, const struct code_place *place, struct site site,
		   struct rule *rule)
{
	const struct elf_file *file = place->object->files.runtime;

	*rule = (struct rule){ .kind = RULE_NO_BINARY };
	if (!file || signal_rule(arch, place, site.is_return, rule))
		return;
	if (site.is_return && is_entry_code(place))
		*rule = (struct rule){ .kind = RULE_EXACT,
				       .return_address.kind = RECOVER_UNDEFINED };
	else
		guess_rule(arch, place, site.is_return, rule);
	if (rule->kind == RULE_NONE && arch->thumb_bit)
		arm_rule(place, site, rule);
}

/* Widens `offsets`, which holds the one offset, if the rule is known to hold for more. */
static struct pidx_error *decode(struct rulebook *book, const struct arch *arch,
				 const struct address_space *space, struct site site,
				 struct rule *rule, struct address_range *offsets)
{
	uint64_t end;
	struct code_place place;
	struct own_cfi *own;

	TRY(unwind_world_place(book->world, space, site.address - site.is_return, &place));
	enum binary_kind kind = book->world->timeline->binaries.list.at[place.binary].kind;

	/* Without its file, code that keeps no frame pointer would silently lose callers. */
	*rule = (struct rule){ .kind = RULE_NO_BINARY };
	if (!place.object && kind != BINARY_FILE) {
		frame_pointer_rule(arch, rule);
		*offsets = (struct address_range){ 0, UINT64_MAX };
	}
	if (!place.object || (place.object->files.runtime ? place.object->files.runtime
							  : place.object->files.symbols)
					     ->arch != arch)
		return NULL;
	/* Some kernels describe their signal code as if it were an ordinary function. */
	if (kind == BINARY_VDSO && signal_rule(arch, &place, site.is_return, rule))
		return NULL;
	TRY(dict_get(&book->handles, &place.binary, &own));
	if (!cfi_rule(&own->cfi, &book->arena, place.cfi, arch,
		      place.address - (site.is_return && arch->thumb_bit), rule, &end)) {
		TRY(objects_get(book->world->objects, place.binary, OBJECT_NAMED, &place.object));
		deduce(arch, &place, site, rule);
		return NULL;
	}
	if (site.is_return)
		trust_back_chain(arch, rule);
	if (kind != BINARY_VDSO && !arch->thumb_bit && place.address < end)
		offsets->end = offsets->start + (end - place.address);
	return NULL;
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

bool rulebook_enter(struct rulebook *book, const struct address_space *space, uint64_t address)
{
	struct code_range found;
	size_t place = 1;

	while (place + 1 < RECENT_RANGES && !range_holds(&book->ranges[place], space, address))
		place++;
	found = book->ranges[place];
	if (!range_holds(&found, space, address)) {
		const struct mapping *mapping = code_mapping(book->world, space, address);
		const struct range *range = ranges_find(space->mappings, address);

		if (!mapping)
			return false;
		found = (struct code_range){ range->start, range->end - range->start,
					     mapping->offset - mapping->start, space->version,
					     mapping->binary };
	}
	book->ranges[place] = book->ranges[0];
	book->ranges[0] = found;
	return true;
}

struct pidx_error *rulebook_fill(struct rulebook *book, const struct arch *arch,
				 const struct address_space *space, struct site site,
				 struct cached_rule *cached)
{
	uint64_t offset = site.address - site.is_return + book->ranges[0].shift;
	union rule_draft draft;

	struct rule_stretch wanted = { .key = { offset >> STRETCH_BITS, book->ranges[0].binary,
						(uint8_t)site.is_return, false,
						arch->elf_machine } },
			    alone = wanted;

	alone.key.number = offset;
	alone.key.is_offset = true;
	/* Only trust_back_chain makes a row of CFI differ for a return address. */
	wanted.key.is_return = site.is_return && arch->back_chain_return;
	cached->rule = recall(book, &wanted, offset);
	cached->rule = cached->rule ? cached->rule : recall(book, &alone, offset);
	if (cached->rule)
		return NULL;

	struct rule_row row = { .offsets = { offset, offset + 1 } };
	TRY(decode(book, arch, space, site, &draft.rule, &row.offsets));
	TRY(keep_rule(book, &draft.rule, &row.rule));
	cached->rule = row.rule;
	/* Code without CFI has a row for each address, which would make the lists long. */
	return row.offsets.end - row.offsets.start == 1 ? list_row(book, alone, row)
							: remember(book, wanted, row);
}
