/* The machine code of the sampled functions, kept so that they can be annotated without the
 * binaries. */
#include "build/profile.h"

/* A larger symbol is a blob, such as an interpreter's handlers, and nobody reads it whole. */
enum {
	LARGEST_FUNCTION = 256 << 10
};

struct keeper {
	const struct profile *profile;
	VEC(struct index_code) entries;
	vec_u8 bytes;
	VEC(struct function_state {
		uint32_t code_load; /* of its samples, if a jitdump has it */
		bool settled;
	}) functions;
};

static void keeper_deinit(struct keeper *keeper)
{
	vec_deinit(&keeper->entries);
	vec_deinit(&keeper->bytes);
	vec_deinit(&keeper->functions);
}

static struct pidx_error *keep(struct keeper *keeper, const struct index_frame *frame,
			       const struct arch *arch, bool swap, struct index_code entry,
			       struct bytes code)
{
	if (!code.size || code.size > LARGEST_FUNCTION)
		return NULL;
	entry.function = frame->function;
	entry.binary = frame->binary;
	entry.first_byte = (uint32_t)keeper->bytes.count;
	entry.size = (uint32_t)code.size;
	entry.big_endian = swap != HOST_BIG_ENDIAN && !(arch && arch->little_endian_code);
	TRY(vec_push(&keeper->entries, entry));
	return vec_append(&keeper->bytes, code.data, code.size);
}

static struct pidx_error *keep_from_file(struct keeper *keeper, const struct index_frame *frame,
					 const struct frame_facts *facts)
{
	const struct elf_file *file =
		keeper->profile->inputs->objects->list.at[frame->binary].object.files.runtime;

	if (!facts->entry || !file)
		return NULL;
	struct cursor c = elf_at_address(file, facts->entry->start);

	return keep(keeper, frame, file->arch, elf_swaps(file),
		    (struct index_code){ .address = facts->entry->start,
					 .machine = file->header.e_machine,
					 .word_size = elf_word_size(file),
					 .thumb = facts->entry->thumb },
		    cursor_bytes(&c, facts->symbol_end - facts->entry->start));
}

static struct pidx_error *keep_from_jitdump(struct keeper *keeper, const struct index_frame *frame,
					    uint32_t load)
{
	const struct jit_function *function = &keeper->profile->inputs->jit.functions.at[load];
	const struct arch *wide = arch_of_elf(function->machine, 8),
			  *arch = wide ? wide : arch_of_elf(function->machine, 4);

	return arch && function->name
		       ? keep(keeper, frame, arch, function->swap,
			      (struct index_code){ .address = frame->address - frame->within,
						   .machine = function->machine,
						   .word_size = arch->word_size },
			      function->code)
		       : NULL;
}

/* A JIT compiler makes one function several times, and no one version shows the samples of all. */
static void pass_over_recompiled(struct keeper *keeper)
{
	const struct profile *profile = keeper->profile;

	for (size_t i = 0; profile->inputs->jit.loads.count && i < profile->frames->frames.count;
	     i++) {
		const struct frame_facts *facts = &profile->frames->facts.at[i];
		struct function_state *state =
			&keeper->functions.at[profile->frames->frames.at[i].function];

		if (!frame_ran(facts) || !facts->code_load)
			continue;
		state->settled |= state->code_load && state->code_load != facts->code_load;
		state->code_load = facts->code_load;
	}
}

struct pidx_error *code_write(const struct profile *profile, struct draft *draft)
{
	SCOPED(keeper_deinit) struct keeper keeper = { .profile = profile };

	TRY(vec_resize(&keeper.functions, profile->functions->functions.count));
	pass_over_recompiled(&keeper);
	for (size_t i = 0; i < profile->frames->frames.count && keeper.bytes.count <= INT32_MAX / 2;
	     i++) {
		const struct index_frame *frame = &profile->frames->frames.at[i];
		const struct frame_facts *facts = &profile->frames->facts.at[i];
		bool *settled = &keeper.functions.at[frame->function].settled;

		if (!frame_ran(facts) || *settled)
			continue;
		*settled = true;
		TRY(facts->code_load ? keep_from_jitdump(&keeper, frame, facts->code_load - 1)
				     : keep_from_file(&keeper, frame, facts));
	}
	TRY(index_write_array(draft->writer, ARRAY_CODE, keeper.entries.at, keeper.entries.count));
	return index_write_array(draft->writer, ARRAY_CODE_BYTES, keeper.bytes.at,
				 keeper.bytes.count);
}
