#include "unwind/rule_source.h"

#include "unwind/arm32.h"
#include "unwind/cfi_rule.h"
#include "unwind/code_rule.h"
#include "unwind/go_rule.h"
#include "unwind/signal_rule.h"

enum {
	ENTRY_CODE = 128, /* entry code that has no CFI is taken to end within this many bytes */
	JIT_ALIGNMENT = 8
};

void frame_pointer_rule(const struct arch *arch, struct rule *rule)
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

/* A function that has a frame and has called keeps its return address where the ABI says, whatever
 * its CFI does: compilers do not know that inline assembly calls, and note the store late. */
static void trust_back_chain(const struct arch *arch, struct rule *rule)
{
	if (arch->back_chain_return && rule->return_address.kind == RECOVER_REGISTER &&
	    rule_has_frame(rule, arch))
		rule->return_address = from_stack(arch->back_chain_return);
}

static struct pidx_error *follow_code(const struct rule_request *request,
				      const struct code_site *site, union rule_draft *draft)
{
	const struct arch *arch = request->arch;

	draft->rule = (struct rule){ .kind = RULE_NONE };
	if (site->is_return && arch->back_chain_return) {
		frame_pointer_rule(arch, &draft->rule);
	} else if (site->entered_at_start && site->address == site->function.start) {
		just_called_rule(arch, &draft->rule);
		draft->rule.kind = RULE_FROM_CODE;
	} else {
		TRY(walker_prepare(request->walker, arch,
				   &request->world->objects->finder->decoder_lock));
		code_rule(*request->walker, site, draft);
	}
	return NULL;
}

/* A return address says whether it is Thumb code. A sampled one does not, but most ARM instructions
 * begin with the condition "always", and few pairs of Thumb ones do. */
static bool is_thumb(const struct code_site *site)
{
	struct cursor code = code_bytes_at(&site->code, site->address & ~3ULL);
	unsigned always = 0;

	if (site->is_return)
		return site->address & 1;
	for (int i = 0; i < 8; i++)
		always += cursor_u32(&code) >> 28 == 0xe;
	return site->address & 2 || always < 5;
}

/* ARM's table holds wherever a function calls, and is only a guess elsewhere. */
static struct pidx_error *arm_rule(const struct rule_request *request, const struct elf_file *file,
				   const struct code_site *site, union rule_draft *draft)
{
	uint64_t address = site->address & ~1ULL;
	struct rule *rule = &draft->rule;

	*rule = (struct rule){ .kind = RULE_NONE };
	if (site->is_return && exidx_rule(file, address - 2, rule))
		return NULL;
	if (!is_thumb(site) || (site->entered_at_start && site->address == site->function.start))
		TRY(follow_code(request, site, draft));
	else
		thumb_rule(file, address, rule);
	if (rule->kind == RULE_NONE && !site->is_return)
		exidx_rule(file, address, rule);
	if (rule->kind == RULE_EXACT && rule->return_address.kind != RECOVER_UNDEFINED &&
	    !rule->signal)
		rule->kind = RULE_FROM_CODE;
	return NULL;
}

static struct code_site site_in_file(const struct code_place *place, bool is_return)
{
	return (struct code_site){ .code = code_around(place),
				   .address = place->address + is_return,
				   .is_return = is_return };
}

/* A symbol without a size may be any label within a function. */
static const char *find_function(const struct code_place *place, struct code_site *site)
{
	const struct symtab *symtab = &place->object->symtab;
	const struct symbol_range *range = symtab_find(symtab, place->address);
	const struct symbol *symbol = range ? &symtab->symbols.at[range->symbol] : NULL;

	if (!symbol)
		return "";
	if (symbol->has_size) {
		site->function = (struct address_range){ symbol->start, range->end };
		site->entered_at_start = !strstr(symtab_name(symtab, symbol), ".cold");
	}
	return symtab_name(symtab, symbol);
}

/* The start of a program may run on under other labels, but not into another function. */
static bool may_be_entry_code(const struct code_site *site, uint64_t entry)
{
	return site->is_return && !site->own_conventions && entry &&
	       site->address - 1 - entry < ENTRY_CODE && site->function.start <= entry;
}

static struct pidx_error *rule_without_table(const struct rule_request *request,
					     struct code_place *place, union rule_draft *draft)
{
	const struct arch *arch = request->arch;
	struct code_site site = site_in_file(place, request->site.is_return);
	uint64_t entry = place->object->files.runtime->header.e_entry & ~1ULL;

	TRY(objects_get(request->world->objects, place->binary, OBJECT_NAMED, &place->object));
	const char *name = find_function(place, &site);

	site.own_conventions = request->world->timeline->binaries.list.at[place->binary].injected;
	site.program_entry = may_be_entry_code(&site, entry) ? entry : 0;
	/* Only x86's stubs move the stack pointer. */
	if (ends_with(name, "@plt") && arch->link != NO_REGISTER && !site.is_return) {
		site.function.start = site.address;
		site.entered_at_start = true;
	}
	bool is_root = site.program_entry &&
		       (site.function.end || arch->back_chain_return || arch->thumb_bit ||
			strcmp(name, "_start") == 0 || strcmp(name, "_dl_start_user") == 0);

	if (!is_root)
		TRY(arch->thumb_bit ? arm_rule(request, place->object->files.runtime, &site, draft)
				    : follow_code(request, &site, draft));
	if (is_root || (draft->rule.kind == RULE_NONE && site.program_entry))
		root_rule(&draft->rule);
	return NULL;
}

/* Before it switches stacks, or if it keeps the old one at hand, the code shows the way on. */
static struct pidx_error *rule_of_go_switch(const struct rule_request *request,
					    const struct code_place *place,
					    const struct go_function *function,
					    union rule_draft *draft)
{
	struct code_site site = site_in_file(place, request->site.is_return);

	site.function = (struct address_range){ function->start, function->end };
	site.entered_at_start = true;
	if (request->arch->link == NO_REGISTER)
		TRY(follow_code(request, &site, draft));
	draft->rule.switches_stacks = true;
	return NULL;
}

/* makecontext and its like start a stack with the address of a function that nothing has called. */
static bool is_planted(const struct code_place *place, struct site site)
{
	const struct elf_file *file = place->object->files.runtime;
	uint64_t address = place->address + 1;
	struct fde fde;

	return site.is_return && file && cfi_find(&place->tables->cfi, address, &fde) &&
	       fde.start == (address & ~(uint64_t)file->arch->thumb_bit) && !fde.cie.signal &&
	       code_at(place).left && !elf_follows_call(file, address);
}

/* The last byte of a function is left out of its rows, since a planted address may follow it. */
static bool rule_from_cfi(const struct rule_request *request, const struct code_place *place,
			  struct rule *rule, struct rule_reach *reach, bool *at_end)
{
	const struct arch *arch = request->arch;
	uint64_t address = place->address - (request->site.is_return && arch->thumb_bit);
	struct address_range row;
	struct fde fde;
	const struct cfi_section *section = cfi_find(&place->tables->cfi, address, &fde);

	if (!section || !cfi_rule(arch, section, &fde, address, rule, &row))
		return false;
	uint64_t last = fde.start + fde.size - 1;

	rule->from_cfi = true;
	if (request->site.is_return)
		trust_back_chain(arch, rule);
	*at_end = place->address >= last;
	if (!*at_end && !arch->thumb_bit)
		*reach = (struct rule_reach){ address - row.start,
					      (row.end < last ? row.end : last) - address - 1 };
	return true;
}

static struct pidx_error *rule_in_file(const struct rule_request *request, struct code_place *place,
				       union rule_draft *draft, struct rule_reach *reach)
{
	const struct binary *binary = &request->world->timeline->binaries.list.at[place->binary];
	struct code_site site = site_in_file(place, request->site.is_return);
	struct rule *rule = &draft->rule;
	struct go_function function;
	bool at_end = true, described = rule_from_cfi(request, place, rule, reach, &at_end);

	/* Some kernels describe their signal code as if it were an ordinary function. */
	if (binary->kind == BINARY_VDSO)
		*reach = (struct rule_reach){ 0 };
	else if (described && (!at_end || rule->signal))
		return NULL;
	if (site.code.arch && signal_rule(&site.code, site.address, site.is_return, rule))
		return NULL;
	if (at_end && is_planted(place, request->site))
		root_rule(rule);
	else if (described)
		return NULL;
	else if (!place->object->files.runtime)
		*rule = (struct rule){ .kind = RULE_NO_BINARY };
	else if (!go_rule(request->arch, &place->tables->go, place->address, &function, rule))
		return rule_without_table(request, place, draft);
	else if (rule->switches_stacks)
		return rule_of_go_switch(request, place, &function, draft);
	return NULL;
}

static struct pidx_error *rule_in_jit_code(const struct rule_request *request,
					   union rule_draft *draft)
{
	const struct arch *arch = request->arch;
	const struct jit_code *jit = request->world->jit;
	const struct jit_function *function = &jit->functions.at[request->jit_load - 1];
	uint64_t start = jit->loads.at[request->jit_load - 1].start, size = function->code.size;
	uint64_t inside = request->site.address - request->site.is_return;
	struct cfi_section section = { function->eh_frame,
				       start + (size + JIT_ALIGNMENT - 1) / JIT_ALIGNMENT *
						       JIT_ALIGNMENT,
				       arch->word_size, true, function->swap };
	struct code_site site = {
		.code = { arch, cursor_over(function->code, swaps_code(arch, function->swap)),
			  start },
		.address = request->site.address,
		.is_return = request->site.is_return,
		.function = { start, start + size },
		.entered_at_start = true,
		.own_conventions = true,
	};
	struct address_range row;
	struct fde fde;

	for (uint64_t next = 0; cfi_next_fde(&section, &next, &fde);)
		if (inside - fde.start < fde.size &&
		    cfi_rule(arch, &section, &fde, inside, &draft->rule, &row))
			return NULL;
	return follow_code(request, &site, draft);
}

static const struct recovery *recovery_of(const struct rule *rule, int number)
{
	for (size_t i = 0; i < rule->count; i++)
		if (rule->registers[i].target == number)
			return &rule->registers[i];
	return NULL;
}

/* Only x86's and RISC-V's CFI always says whether the frame pointer is in use. */
static bool has_frame_record(const struct arch *arch, const struct rule *rule)
{
	const struct frame_record *record = &arch->frame_record;
	const struct recovery *saved = recovery_of(rule, arch->fp);

	if (!saved)
		return false;
	if (rule->cfa.kind != RECOVER_REGISTER || rule->cfa.source != arch->sp)
		return true;
	return (rule->kind == RULE_FROM_CODE || record->hides_sp) &&
	       saved->kind == RECOVER_FROM_STACK &&
	       rule->return_address.offset - (int64_t)saved->offset ==
		       record->return_address - record->caller_fp;
}

struct pidx_error *rule_work_out(const struct rule_request *request, union rule_draft *draft,
				 struct rule_reach *reach)
{
	struct rule *rule = &draft->rule;
	struct code_place place;

	TRY(unwind_world_place(request->world, request->space,
			       request->site.address - request->site.is_return, &place));
	const struct binary *binary = &request->world->timeline->binaries.list.at[place.binary];
	const struct located *files = place.object ? &place.object->files : NULL;
	bool in_jit = request->jit_load || binary->injected ||
		      (binary->kind != BINARY_FILE && binary->kind != BINARY_VDSO);

	/* Without its file, code that keeps no frame pointer would silently lose callers. */
	*rule = (struct rule){ .kind = RULE_NO_BINARY };
	if (request->jit_load) {
		TRY(rule_in_jit_code(request, draft));
	} else if (!files && binary->kind != BINARY_FILE) {
		frame_pointer_rule(request->arch, rule);
		*reach = (struct rule_reach){ UINT64_MAX, UINT64_MAX };
	} else if (files &&
		   (files->runtime ? files->runtime : files->symbols)->arch == request->arch) {
		TRY(rule_in_file(request, &place, draft, reach));
	}
	if (in_jit && rule->kind == RULE_NONE)
		frame_pointer_rule(request->arch, rule);
	rule->in_jit = in_jit;
	rule->has_frame_record |= has_frame_record(request->arch, rule);
	return NULL;
}
