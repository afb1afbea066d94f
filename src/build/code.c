/* The machine code of the sampled functions, kept so that they can be annotated without the
 * binaries. */
#include "build/profile.h"

/* A larger symbol is a blob, such as an interpreter's handlers, and nobody reads it whole. */
enum {
	LARGEST_FUNCTION = 256 << 10,
	BATCH = 512
};

struct keeper {
	const struct profile *profile;
	VEC(struct index_code) entries;
	VEC(const uint8_t *) origins; /* of each entry's bytes */
	size_t size;
	vec_u8 bytes;
	VEC(struct function_state {
		uint32_t code_load; /* of its samples, if a jitdump has it */
		bool settled;
	}) functions;
};

static void keeper_deinit(struct keeper *keeper)
{
	vec_deinit(&keeper->entries);
	vec_deinit(&keeper->origins);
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
	entry.first_byte = (uint32_t)keeper->size;
	entry.size = (uint32_t)code.size;
	entry.big_endian = swap != HOST_BIG_ENDIAN && !(arch && arch->little_endian_code);
	TRY(vec_push(&keeper->entries, entry));
	keeper->size += code.size;
	return vec_push(&keeper->origins, code.data);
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
static void pass_over_recompiled(struct keeper *keeper, const struct binary_facts *binary)
{
	const struct frame_table *table = keeper->profile->frames;

	vec_each(group, &binary->groups) {
		uint32_t load = table->facts.at[group->first_ran].code_load;
		struct function_state *state =
			&keeper->functions.at[table->frames.at[group->first_ran].function];

		if (!group->first_ran || !load)
			continue;
		state->settled |= state->code_load && state->code_load != load;
		state->code_load = load;
	}
}

static struct pidx_error *list_code(struct keeper *keeper, const struct binary_facts *binary)
{
	const struct frame_table *table = keeper->profile->frames;

	vec_each(group, &binary->groups) {
		const struct index_frame *frame = &table->frames.at[group->first_ran];
		const struct frame_facts *facts = &table->facts.at[group->first_ran];
		bool *settled = &keeper->functions.at[frame->function].settled;

		if (!group->first_ran || *settled || keeper->size > INT32_MAX / 2)
			continue;
		*settled = true;
		TRY(facts->code_load ? keep_from_jitdump(keeper, frame, facts->code_load - 1)
				     : keep_from_file(keeper, frame, facts));
	}
	return NULL;
}

/* Most of the time goes into mapping the pages of the binaries. */
static struct pidx_error *copy_batch(void *context, unsigned worker, size_t batch)
{
	const struct keeper *keeper = context;

	(void)worker;
	for (size_t i = batch * BATCH; i < (batch + 1) * BATCH && i < keeper->entries.count; i++)
		memcpy(keeper->bytes.at + keeper->entries.at[i].first_byte, keeper->origins.at[i],
		       keeper->entries.at[i].size);
	return NULL;
}

struct pidx_error *code_write(const struct profile *profile, struct draft *draft)
{
	SCOPED(keeper_deinit) struct keeper keeper = { .profile = profile };

	TRY(vec_resize(&keeper.functions, profile->functions->functions.count));
	for (size_t i = 0; profile->inputs->jit.loads.count && i < profile->frames->binaries.count;
	     i++)
		pass_over_recompiled(&keeper, &profile->frames->binaries.at[i]);
	vec_each(binary, &profile->frames->binaries)
		TRY(list_code(&keeper, binary));
	TRY(vec_reserve(&keeper.bytes, keeper.size));
	TRY(parallel_for(profile->inputs->jobs, (keeper.entries.count + BATCH - 1) / BATCH,
			 copy_batch, &keeper));
	TRY(index_write_array(draft->writer, ARRAY_CODE, keeper.entries.at, keeper.entries.count));
	return index_write_array(draft->writer, ARRAY_CODE_BYTES, keeper.bytes.at, keeper.size);
}
