/* The machine code of the sampled functions, kept so that they can be annotated without the
 * binaries. */
#include "build/profile.h"

/* A larger symbol is a blob, such as an interpreter's handlers, and nobody reads it whole. */
enum {
	LARGEST_FUNCTION = 256 << 10,
	BATCH = 512
};

struct collector {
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

static void collector_deinit(struct collector *collector)
{
	vec_deinit(&collector->entries);
	vec_deinit(&collector->origins);
	vec_deinit(&collector->bytes);
	vec_deinit(&collector->functions);
}

static struct pidx_error *keep(struct collector *collector, const struct index_frame *frame,
			       const struct arch *arch, bool swap, struct index_code entry,
			       struct bytes code)
{
	if (!code.size || code.size > LARGEST_FUNCTION)
		return NULL;
	entry.function = frame->function;
	entry.binary = frame->binary;
	entry.first_byte = (uint32_t)collector->size;
	entry.size = (uint32_t)code.size;
	entry.big_endian = swap != HOST_BIG_ENDIAN && !(arch && arch->little_endian_code);
	TRY(vec_push(&collector->entries, entry));
	collector->size += code.size;
	return vec_push(&collector->origins, code.data);
}

static struct pidx_error *keep_from_file(struct collector *collector,
					 const struct index_frame *frame,
					 const struct frame_facts *facts)
{
	const struct elf_file *file =
		collector->profile->inputs->objects->list.at[frame->binary].object.files.runtime;

	if (!facts->entry || !file)
		return NULL;
	struct cursor c = elf_at_address(file, facts->entry->start);

	return keep(collector, frame, file->arch, elf_swaps(file),
		    (struct index_code){ .address = facts->entry->start,
					 .machine = file->header.e_machine,
					 .word_size = elf_word_size(file),
					 .thumb = facts->entry->thumb },
		    cursor_bytes(&c, facts->symbol_end - facts->entry->start));
}

static struct pidx_error *keep_from_jitdump(struct collector *collector,
					    const struct index_frame *frame, uint32_t load)
{
	const struct jit_function *function = &collector->profile->inputs->jit.functions.at[load];
	const struct arch *wide = arch_of_elf(function->machine, 8),
			  *arch = wide ? wide : arch_of_elf(function->machine, 4);

	return arch && function->name
		       ? keep(collector, frame, arch, function->swap,
			      (struct index_code){ .address = frame->address - frame->within,
						   .machine = function->machine,
						   .word_size = arch->word_size },
			      function->code)
		       : NULL;
}

/* A JIT compiler makes one function several times, and no one version shows the samples of all. */
static void pass_over_recompiled(struct collector *collector, const struct binary_facts *binary)
{
	const struct frame_table *table = collector->profile->frames;

	vec_each(group, &binary->groups) {
		uint32_t load = table->facts.at[group->first_ran].code_load;
		struct function_state *state =
			&collector->functions.at[table->frames.at[group->first_ran].function];

		if (!group->first_ran || !load)
			continue;
		state->settled |= state->code_load && state->code_load != load;
		state->code_load = load;
	}
}

static struct pidx_error *list_code(struct collector *collector, const struct binary_facts *binary)
{
	const struct frame_table *table = collector->profile->frames;

	vec_each(group, &binary->groups) {
		const struct index_frame *frame = &table->frames.at[group->first_ran];
		const struct frame_facts *facts = &table->facts.at[group->first_ran];
		bool *settled = &collector->functions.at[frame->function].settled;

		if (!group->first_ran || *settled || collector->size > INT32_MAX / 2)
			continue;
		*settled = true;
		TRY(facts->code_load ? keep_from_jitdump(collector, frame, facts->code_load - 1)
				     : keep_from_file(collector, frame, facts));
	}
	return NULL;
}

/* Most of the time goes into mapping the pages of the binaries. */
static struct pidx_error *copy_batch(void *context, unsigned worker, size_t batch)
{
	const struct collector *collector = context;

	(void)worker;
	for (size_t i = batch * BATCH; i < (batch + 1) * BATCH && i < collector->entries.count; i++)
		memcpy(collector->bytes.at + collector->entries.at[i].first_byte,
		       collector->origins.at[i], collector->entries.at[i].size);
	return NULL;
}

struct pidx_error *code_write(const struct profile *profile, struct draft *draft)
{
	SCOPED(collector_deinit) struct collector collector = { .profile = profile };

	TRY(vec_resize(&collector.functions, profile->functions->functions.count));
	for (size_t i = 0; profile->inputs->jit.loads.count && i < profile->frames->binaries.count;
	     i++)
		pass_over_recompiled(&collector, &profile->frames->binaries.at[i]);
	vec_each(binary, &profile->frames->binaries)
		TRY(list_code(&collector, binary));
	TRY(vec_reserve(&collector.bytes, collector.size));
	TRY(parallel_for(profile->inputs->jobs, (collector.entries.count + BATCH - 1) / BATCH,
			 copy_batch, &collector));
	TRY(index_write_array(draft->writer, ARRAY_CODE, collector.entries.at,
			      collector.entries.count));
	return index_write_array(draft->writer, ARRAY_CODE_BYTES, collector.bytes.at,
				 collector.size);
}
