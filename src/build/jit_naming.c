/* Naming the frames that no ELF file names, from jitdump files and perf maps. */

#include "build/jit_naming.h"

#include "symbols/demangle.h"

#define OR " | "

struct namer {
	const struct inputs *inputs;
	const struct binary *binary;
	struct arena *arena;
	used_maps *used;
	VEC(const struct mapping *) mappings; /* of a file, in processes that have a map */
	vec_u32 candidates;
	VEC(struct bytes) names; /* of the frame in hand */
	uint64_t within;
	struct bytes last_name; /* neighbours mostly share it */
	struct text joined;
};

static void namer_deinit(struct namer *namer)
{
	vec_deinit(&namer->mappings);
	vec_deinit(&namer->candidates);
	vec_deinit(&namer->names);
	text_deinit(&namer->joined);
}

static struct pidx_error *add_name(struct namer *namer, struct bytes name)
{
	vec_each(known, &namer->names)
		if (known->size == name.size && memcmp(known->data, name.data, name.size) == 0)
			return NULL;
	text_puts(&namer->joined, namer->names.count ? OR : "");
	text_append(&namer->joined, name.data, name.size);
	return vec_push(&namer->names, name);
}

static struct pidx_error *add_candidates(struct namer *namer, const struct jit_file *file,
					 uint64_t address)
{
	for (size_t i = 0; i < namer->candidates.count && namer->joined.size <= LONGEST_NAME; i++) {
		const struct map_entry *entry = &file->map.entries.at[namer->candidates.at[i]];

		namer->within = address - entry->start;
		TRY(add_name(namer, entry->name));
	}
	return namer->candidates.count ? used_maps_add(namer->used, file) : NULL;
}

static struct pidx_error *find_names(struct namer *namer, const struct index_frame *frame,
				     uint32_t load)
{
	const struct jit_code *code = &namer->inputs->jit;
	uint64_t back = frame->flags & FRAME_RETURN;
	const struct jit_file *file;

	if (namer->binary->kind == BINARY_ANONYMOUS) {
		TRY(jit_map_candidates(code, namer->binary->pid, load, frame->offset - back, &file,
				       &namer->candidates));
		return add_candidates(namer, file, frame->offset);
	}
	vec_each(each, &namer->mappings) {
		const struct mapping *mapping = *each;
		uint64_t into = frame->offset - mapping->offset;

		if (into - back >= mapping->end - mapping->start)
			continue;
		file = jit_map_of(code, mapping->pid);
		TRY(perf_map_candidates(&file->map, mapping->start + into - back, MAP_UNDATED,
					&namer->candidates));
		TRY(add_candidates(namer, file, mapping->start + into));
	}
	return NULL;
}

static struct pidx_error *name_frame(struct namer *namer, struct index_frame *frame,
				     struct frame_facts *facts)
{
	const struct jit_code *code = &namer->inputs->jit;
	uint32_t name = facts->code_load ? code->functions.at[facts->code_load - 1].name : 0;

	/* A jitdump knows the time, so it goes before a perf map. */
	if (name) {
		facts->symbol = strings_at(&code->strings, name);
		frame->within =
			(uint32_t)(frame->offset - code->loads.at[facts->code_load - 1].start);
		return NULL;
	}
	namer->names.count = namer->joined.size = 0;
	TRY(find_names(namer, frame, facts->code_load));
	facts->in_doubt = namer->names.count > 1;
	/* A list that is cut would leave candidates out. */
	if (!namer->names.count || (facts->in_doubt && namer->joined.size > LONGEST_NAME))
		return NULL;
	frame->within = facts->in_doubt ? 0 : (uint32_t)namer->within;
	TRY(text_check(&namer->joined));
	struct bytes joined = { (const uint8_t *)namer->joined.bytes, namer->joined.size };

	if (!bytes_same(joined, namer->last_name))
		namer->last_name =
			(struct bytes){ arena_copy(namer->arena, joined.data, joined.size),
					joined.size };
	facts->symbol = (const char *)namer->last_name.data;
	return facts->symbol ? NULL : error_no_memory();
}

static struct pidx_error *list_mappings(struct namer *namer, uint32_t binary)
{
	vec_each(mapping, &namer->inputs->timeline.mappings) {
		const struct jit_file *file =
			mapping->binary == binary && mapping->executable
				? jit_map_of(&namer->inputs->jit, mapping->pid)
				: NULL;

		if (file && file->map.entries.count)
			TRY(vec_push(&namer->mappings, mapping));
	}
	return NULL;
}

struct pidx_error *jit_log_files(const struct inputs *inputs, uint32_t number, used_maps *used)
{
	const struct jit_code *code = &inputs->jit;
	const struct binary *binary = &inputs->timeline.binaries.list.at[number];
	const struct jit_file *own = jit_map_of(code, binary->pid);

	if (binary->kind == BINARY_ANONYMOUS && own)
		TRY(used_maps_add(used, own));
	for (size_t i = 0;
	     binary->kind == BINARY_ANONYMOUS && i < code->files.count && !code->files.at[i].is_map;
	     i++)
		if (code->files.at[i].pid == binary->pid)
			TRY(used_maps_add(used, &code->files.at[i]));
	vec_each(file, used)
		search_log_join(&inputs->objects->list.at[number].object.log, &file->key->log);
	return NULL;
}

struct pidx_error *jit_name_frames(const struct inputs *inputs, struct frame_table *table,
				   uint32_t first, uint32_t end, struct arena *names,
				   used_maps *used)
{
	uint32_t binary = table->frames.at[first].binary;
	SCOPED(namer_deinit)
	struct namer namer = { .inputs = inputs,
			       .binary = &inputs->timeline.binaries.list.at[binary],
			       .arena = names,
			       .used = used };
	bool listed = namer.binary->kind == BINARY_ANONYMOUS;

	if (!inputs->jit.files.count || (!listed && namer.binary->kind != BINARY_FILE))
		return NULL;
	for (uint32_t i = first; i < end; i++) {
		if (table->facts.at[i].symbol)
			continue;
		if (!listed)
			TRY(list_mappings(&namer, binary));
		listed = true;
		TRY(name_frame(&namer, &table->frames.at[i], &table->facts.at[i]));
	}
	return NULL;
}
