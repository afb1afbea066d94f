#include "build/branch_ends.h"

#include "arch/decoder.h"
#include "base/text.h"

enum {
	PIECE_FRAMES = 8192,
	X86_LOCK = 0xf0
};

/* Frames of one binary, by rising address. */
struct piece {
	const struct elf_file *file;
	uint32_t first, end;
};

struct examiner {
	const struct inputs *inputs;
	const struct frame_table *table;
	struct end_facts *out;
	VEC(struct piece) pieces;
};

/* The instructions from `start` up to `stop` all go on to the next. */
struct stretch {
	uint64_t start, stop;
	bool is_cut; /* what is at `stop` cannot be decoded */
};

struct sweep {
	const struct elf_file *file;
	struct decoder *decoder;
	struct section section;
	const struct symbol *function;
	uint64_t next; /* an instruction of that starts here; 0 once one cannot be decoded */
	struct stretch straight, direct;
};

static void sweep_deinit(struct sweep *sweep)
{
	decoder_destroy(sweep->decoder);
}

static const struct instruction *instruction_at(const struct sweep *sweep, uint64_t address)
{
	return decoder_read(sweep->decoder, elf_code_at(sweep->file, address));
}

static bool holds_code(const struct section *section, uint64_t address)
{
	return section->header.sh_flags & SHF_EXECINSTR &&
	       address - section->header.sh_addr < section->header.sh_size;
}

static bool is_own_code(struct sweep *sweep, uint64_t address)
{
	struct section *section = &sweep->section;

	if (!sweep->file->header.e_shnum || sweep->file->header.e_type == ET_REL)
		return true;
	if (!holds_code(section, address))
		for (*section = (struct section){ 0 }; !holds_code(section, address);)
			if (!elf_next_section(sweep->file, section))
				return false;
	return !starts_with(section->name, ".plt") && strcmp(section->name, ".iplt") != 0;
}

/* glibc jumps over the prefix while a process has one thread. */
static bool follows_lock_prefix(const struct elf_file *file, uint64_t address)
{
	struct cursor before = elf_code_at(file, address - 1);

	return (file->arch == &arch_x86_64 || file->arch == &arch_i386) &&
	       cursor_u8(&before) == X86_LOCK;
}

static bool is_inside_instruction(struct sweep *sweep, const struct symbol *function,
				  uint64_t address)
{
	if (function != sweep->function)
		sweep->next = function ? function->start : 0;
	sweep->function = function;
	while (sweep->next && sweep->next < address) {
		const struct instruction *instruction = instruction_at(sweep, sweep->next);

		sweep->next = instruction ? sweep->next + instruction->size : 0;
	}
	return sweep->next > address && !follows_lock_prefix(sweep->file, address);
}

static bool never_goes_on(const struct instruction *instruction)
{
	return instruction->flow != FLOW_NEXT && instruction->flow != FLOW_HALT &&
	       !instruction->conditional;
}

static bool is_call_return_or_direct_jump(const struct instruction *instruction)
{
	return instruction->calls_next ||
	       (never_goes_on(instruction) && instruction->flow != FLOW_JUMP_INDIRECT &&
		instruction->flow != FLOW_TRAP && !instruction->jumps_to_import);
}

/* Neighbours share a stretch, so each instruction is visited once. */
static uint32_t find_reach(const struct sweep *sweep, struct stretch *stretch, uint64_t address,
			   bool (*stops)(const struct instruction *))
{
	if (address < stretch->start || address > stretch->stop) {
		const struct instruction *instruction;

		stretch->start = stretch->stop = address;
		while ((instruction = instruction_at(sweep, stretch->stop)) && !stops(instruction))
			stretch->stop += instruction->size;
		stretch->is_cut = !instruction;
	}
	return stretch->is_cut ? 0 : (uint32_t)(stretch->stop - address + 1);
}

static struct pidx_error *examine_piece(void *context, unsigned worker, size_t item)
{
	const struct examiner *examiner = context;
	const struct piece *piece = &examiner->pieces.at[item];
	const struct arch *arch = piece->file->arch;
	SCOPED(sweep_deinit)
	struct sweep sweep = { .file = piece->file,
			       .straight.is_cut = true,
			       .direct.is_cut = true };

	(void)worker;
	/* An address does not say which of ARM's two instruction sets ran there. */
	if (arch && !arch->thumb_bit)
		TRY(decoder_create(arch, &examiner->inputs->finder->decoder_lock, &sweep.decoder));
	for (uint32_t i = piece->first; i < piece->end; i++) {
		const struct frame_facts *facts = &examiner->table->facts.at[i];
		uint64_t address = examiner->table->frames.at[i].address;
		struct end_facts *out = &examiner->out[i];

		if (!facts->ends_branch)
			continue;
		out->is_stray = !is_own_code(&sweep, address);
		if (!sweep.decoder)
			continue;
		bool is_inside = is_inside_instruction(&sweep, facts->entry, address);

		out->is_stray |= is_inside;
		if (is_inside)
			continue;
		out->reach = find_reach(&sweep, &sweep.straight, address, never_goes_on);
		out->direct_reach =
			find_reach(&sweep, &sweep.direct, address, is_call_return_or_direct_jump);
	}
	return NULL;
}

static void examiner_deinit(struct examiner *examiner)
{
	vec_deinit(&examiner->pieces);
}

struct pidx_error *branch_ends_examine(const struct inputs *inputs, const struct frame_table *table,
				       struct end_facts *out)
{
	SCOPED(examiner_deinit)
	struct examiner examiner = { .inputs = inputs, .table = table, .out = out };

	for (uint32_t binary = 0; binary + 1 < table->firsts.count; binary++) {
		const struct elf_file *file = inputs->objects->list.at[binary].object.files.runtime;
		uint32_t end = table->firsts.at[binary + 1];

		for (uint32_t first = table->firsts.at[binary]; file && first < end;
		     first += PIECE_FRAMES)
			TRY(vec_push(&examiner.pieces,
				     (struct piece){ file, first,
						     end - first < PIECE_FRAMES
							     ? end
							     : first + PIECE_FRAMES }));
	}
	return parallel_for(inputs->jobs, examiner.pieces.count, examine_piece, &examiner);
}
