/* Which perf map is whose. */
#include "base/parse.h"
#include "symbols/jit.h"
#include "symbols/root.h"

#include <dirent.h>

enum {
	PROBES = 256
};

struct stray {
	struct place place;
	bool named; /* an option gave this very file */
};

struct map_finder {
	struct finder *finder;
	struct jit_processes *processes;
	struct jit_code *code;
	size_t first;		  /* of the code's files */
	VEC(struct stray) strays; /* maps that the user gave, whose names fit no process */
	struct arena arena;
};

static void map_finder_deinit(struct map_finder *maps)
{
	vec_deinit(&maps->strays);
	arena_deinit(&maps->arena);
}

static bool pid_of_name(const char *name, int32_t *pid)
{
	uint64_t number = 0;
	bool fits = starts_with(name, "perf-") && ends_with(name, ".map") &&
		    parse_decimal((struct bytes){ (const uint8_t *)name + strlen("perf-"),
						  strlen(name) - strlen("perf-.map") },
				  &number) &&
		    number <= INT32_MAX;

	*pid = (int32_t)number;
	return fits;
}

static struct pidx_error *note_map(struct map_finder *maps, struct stray map, bool given)
{
	int32_t pid;
	bool has_pid = pid_of_name(path_base(map.place.path), &pid);
	struct jit_process *process = has_pid ? dict_find(&maps->processes->by_pid, &pid) : NULL;

	if (process)
		process->wanted = true;
	if (!given || (process && process->has_anonymous_code) ||
	    !(has_pid || (map.named && ends_with(map.place.path, ".map"))))
		return NULL;
	TRY(arena_printf(&maps->arena, &map.place.path, "%s", map.place.path));
	return vec_push(&maps->strays, map);
}

static void close_folder(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

/* Code in a file or in moved memory needs no anonymous mapping, so the maps that exist are listed.
 */
static struct pidx_error *list_maps(struct map_finder *maps)
{
	const char *root = maps->finder->options->symfs;
	SCOPED_TEXT path = { 0 }, name = { 0 };

	vec_each(entry, &maps->finder->catalog.entries)
		TRY(note_map(maps, (struct stray){ entry->place, entry->named }, true));
	TRY(error_forgive(root_resolve(root, "/tmp", &path)));
	SCOPED(close_folder) DIR *folder = opendir(text_string(&path));

	for (const struct dirent *found; folder && (found = readdir(folder));) {
		if (!starts_with(found->d_name, "perf-"))
			continue;
		TRY(error_forgive(
			root_resolve(root, text_set(&name, "/tmp/%s", found->d_name), &path)));
		TRY(note_map(maps, (struct stray){ .place.path = text_string(&path) }, root));
	}
	return NULL;
}

enum fit {
	FITS_NOT,
	FITS,
	FITS_AT_RANDOM /* at addresses that another run would not have */
};

/* Whether most entries that lie in no file lie in the process's anonymous code. */
static enum fit fit_of(const struct perf_map *map, const struct jit_process *process)
{
	size_t inside = 0, outside = 0, high = 0;

	for (size_t i = 0; process && i < map->entries.count;
	     i += map->entries.count / PROBES + 1) {
		uint64_t start = map->entries.at[i].start;
		const struct range *range = ranges_find(process->code, start);

		outside += !range;
		inside += range && range->value == CODE_ANONYMOUS;
		high += range && range->value == CODE_ANONYMOUS && start > UINT32_MAX;
	}
	return high > outside ? FITS_AT_RANDOM : inside > outside ? FITS : FITS_NOT;
}

/* A pid comes again, and /tmp keeps its map. Returns why the map is of another run, or NULL. */
static const char *sign_of_other_run(const struct finder *finder, const struct jit_process *process,
				     const struct jit_file *file, enum fit fit)
{
	if (!finder->same_host && (*finder->recording->hostname || fit != FITS_AT_RANDOM))
		return "the recording is from another machine; if this is its map, give it with --symbol-path";
	return jit_file_misdated(finder, process, file, fit == FITS_AT_RANDOM);
}

static struct pidx_error *parse(struct jit_file *file)
{
	size_t bad_line;

	TRY(perf_map_parse(file->mapped.bytes, &file->map, &bad_line));
	if (bad_line)
		text_set(&file->log.warning,
			 "%s: line %zu: expected START SIZE NAME; such lines are passed over",
			 text_string(&file->log.source), bad_line);
	return NULL;
}

static struct pidx_error *read_own_map(void *context, unsigned worker, size_t item)
{
	struct map_finder *maps = context;
	struct jit_file *file = &maps->code->files.at[maps->first + item];
	const struct jit_process *process = dict_find(&maps->processes->by_pid, &file->pid);

	(void)worker;
	TRY(search_log_error(&file->log, jit_file_open(maps->finder, process, NULL, file)));
	if (!file->log.source.size)
		return NULL;
	TRY(parse(file));
	enum fit fit = fit_of(&file->map, process);
	const char *sign =
		file->unvouched ? sign_of_other_run(maps->finder, process, file, fit) : NULL;

	if (sign)
		jit_file_refuse(file, sign);
	else if (fit == FITS_AT_RANDOM)
		file->log.trust = TRUST_VERIFIED;
	return NULL;
}

/* Sets *owner to the one process without a map whose code the stray lists, or to NULL. */
static void find_owner(struct map_finder *maps, const struct perf_map *map, bool named,
		       struct jit_file **owner)
{
	size_t fitting = 0;

	for (size_t i = maps->first; i < maps->code->files.count; i++) {
		struct jit_file *file = &maps->code->files.at[i];
		enum fit fit = fit_of(map, dict_find(&maps->processes->by_pid, &file->pid));

		if (fit == FITS_AT_RANDOM || (fit == FITS && named)) {
			fitting++;
			*owner = file;
		}
	}
	*owner = fitting == 1 && !(*owner)->log.source.size ? *owner : NULL;
}

struct adoption {
	struct jit_file *key;
	const struct place *place; /* NULL if several fit */
};

/* In a container, a process names its map by another pid than the recording has. */
static struct pidx_error *adopt_strays(struct map_finder *maps)
{
	SCOPED_DICT(struct adoption) adoptions = { 0 };

	vec_each(stray, &maps->strays) {
		SCOPED(jit_file_deinit) struct jit_file file = { 0 };
		struct jit_file *owner = NULL;
		struct adoption *adoption;
		size_t known = adoptions.count;

		TRY(error_forgive(jit_file_open_place(&stray->place, &file)));
		TRY(parse(&file));
		find_owner(maps, &file.map, stray->named, &owner);
		if (!owner)
			continue;
		TRY(dict_get(&adoptions, &owner, &adoption));
		adoption->place = adoptions.count > known ? &stray->place : NULL;
	}
	vec_each(adoption, &adoptions) {
		struct jit_file *file = adoption->key;

		if (!adoption->place) {
			search_log_tried(&file->log, "several maps of other pids fit its code");
			continue;
		}
		TRY(search_log_error(&file->log, jit_file_open_place(adoption->place, file)));
		TRY(parse(file));
		file->log.doubt = "it has another pid in its name, and only its addresses fit";
	}
	return NULL;
}

struct pidx_error *perf_maps_find(struct finder *finder, struct jit_processes *processes,
				  struct jit_code *code)
{
	SCOPED(map_finder_deinit)
	struct map_finder maps = {
		.finder = finder, .processes = processes, .code = code, .first = code->files.count
	};
	bool lacking = false;

	TRY(list_maps(&maps));
	vec_each(process, &processes->by_pid) {
		process->wanted |= process->has_anonymous_code;
		if (process->wanted)
			TRY(vec_push(&code->files,
				     (struct jit_file){ .pid = process->key, .is_map = true }));
	}
	if (code->files.count == maps.first)
		return NULL;
	TRY(jit_processes_map_code(finder->recording, processes));
	TRY(parallel_for(finder->recording->jobs, code->files.count - maps.first, read_own_map,
			 &maps));
	for (size_t i = maps.first; i < code->files.count; i++)
		lacking |= !code->files.at[i].log.source.size;
	return lacking ? adopt_strays(&maps) : NULL;
}
