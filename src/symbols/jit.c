#include "symbols/jit.h"

void jit_code_deinit(struct jit_code *code)
{
	vec_each(file, &code->files)
		jit_file_deinit(file);
	vec_deinit(&code->files);
	vec_deinit(&code->loads);
	vec_deinit(&code->functions);
	dict_deinit(&code->maps);
	strings_deinit(&code->strings);
}

struct pidx_error *jit_code_find(struct finder *finder, struct jit_code *code)
{
	SCOPED(jit_processes_deinit) struct jit_processes processes = { 0 };
	struct map_of_process *entry;

	TRY(jit_processes_list(finder->recording, &processes));
	TRY(jitdump_find_all(finder, &processes, code));
	TRY(perf_maps_find(finder, &processes, code));
	vec_each(file, &code->files) {
		if (file->log.source.size)
			search_log_use_file(&file->log, text_string(&file->log.source));
		if (!file->is_map)
			continue;
		TRY(dict_get(&code->maps, &file->pid, &entry));
		entry->file = file;
	}
	return perf_maps_add_loads(finder->recording, &processes, code);
}

const struct jit_file *jit_map_of(const struct jit_code *code, int32_t pid)
{
	const struct map_of_process *entry = dict_find(&code->maps, &pid);

	return entry ? entry->file : NULL;
}

/* Without a load, nothing that the map says of the address has changed yet. */
struct pidx_error *jit_map_candidates(const struct jit_code *code, int32_t pid, uint32_t load,
				      uint64_t address, const struct jit_file **file, vec_u32 *out)
{
	uint32_t map_file = load ? code->functions.at[load - 1].map_file : 0;

	*file = map_file ? &code->files.at[map_file - 1] : jit_map_of(code, pid);
	out->count = 0;
	return *file ? perf_map_candidates(&(*file)->map, address,
					   map_file ? code->loads.at[load - 1].time : 0, out)
		     : NULL;
}
