/*
 * The moments at which what a perf map says of an address changes. They go into the timeline as
 * code loads, so that frames before and after such a moment are told apart.
 */
#include "symbols/jit.h"

/* Any samples give true bounds, and more than these would hardly narrow them. */
enum {
	ENOUGH_SAMPLES = 1 << 18,
	WINDOW_BITS = 18
};

typedef DICT(struct map_sighting) sightings;

/* A map that uses addresses again. */
struct dated_map {
	int32_t key; /* the pid */
	uint32_t file;
	vec_u32 reused;
	uint64_t lowest, highest;
};

struct dating {
	const struct recording *recording;
	DICT(struct dated_map) maps;
	VEC(sightings) seen; /* for each worker, those of each map */
};

static void dating_deinit(struct dating *dating)
{
	vec_each(map, &dating->maps)
		vec_deinit(&map->reused);
	dict_deinit(&dating->maps);
	vec_each(seen, &dating->seen)
		dict_deinit(seen);
	vec_deinit(&dating->seen);
}

static struct pidx_error *note_sighting(sightings *seen, struct map_sighting now)
{
	struct map_sighting *known;

	TRY(dict_get(seen, &now.key, &known));
	known->first = known->first && known->first < now.first ? known->first : now.first;
	known->last = known->last > now.last ? known->last : now.last;
	return NULL;
}

static struct pidx_error *look_at_chunk(void *context, unsigned worker, size_t item)
{
	struct dating *dating = context;
	const struct events *events = &dating->recording->events;
	struct chunk rest = dating->recording->chunks.at[item];
	/* By offset, since where chunks end may depend on the number of threads. */
	uint64_t one_in = dating->recording->sample_records / ENOUGH_SAMPLES + 1;
	uint64_t last = (rest.offset + rest.records.size) >> WINDOW_BITS;
	uint64_t end = (last - last % one_in + 1) << WINDOW_BITS;
	const uint8_t *first = rest.records.data;
	struct sample sample;

	for (struct record record; rest.offset < end && chunk_next(&rest, events->swap, &record);) {
		record_prefetch_after(&record);
		if ((record.offset >> WINDOW_BITS) % one_in)
			continue;
		const struct event *event = record.type == PERF_RECORD_SAMPLE
						    ? events_of_sample(events, &record)
						    : NULL;

		if (!event || !sample_decode(&record, &event->attr, events->swap, &sample) ||
		    !sample.time)
			continue;
		const struct dated_map *map = dict_find(&dating->maps, &sample.pid);

		if (map && sample.ip >= map->lowest && sample.ip < map->highest)
			TRY(note_sighting(
				&dating->seen.at[worker * dating->maps.count +
						 (size_t)(map - dating->maps.at)],
				(struct map_sighting){ sample.ip, sample.time, sample.time }));
	}
	mapped_release((struct bytes){ first, (size_t)(rest.records.data - first) });
	return NULL;
}

static struct pidx_error *add_load(struct jit_code *code, uint32_t file,
				   const struct map_entry *entry, uint64_t time)
{
	TRY(vec_push(&code->functions, (struct jit_function){ .map_file = file + 1 }));
	return vec_push(&code->loads, (struct code_load){ time, entry->start, entry->end,
							  code->files.at[file].pid });
}

static struct pidx_error *date_map(struct dating *dating, size_t number, struct jit_code *code)
{
	const struct dated_map *dated = &dating->maps.at[number];
	struct perf_map *map = &code->files.at[dated->file].map;
	sightings *all = &dating->seen.at[number];

	for (size_t i = number + dating->maps.count; i < dating->seen.count;
	     i += dating->maps.count)
		vec_each(seen, &dating->seen.at[i])
			TRY(note_sighting(all, *seen));
	TRY(perf_map_date(map, all->at, all->count));
	vec_each(reused, &dated->reused) {
		const struct map_entry *entry = &map->entries.at[*reused];

		if (entry->made_after)
			TRY(add_load(code, dated->file, entry, entry->made_after + 1));
		if (entry->made_by != MAP_UNDATED)
			TRY(add_load(code, dated->file, entry, entry->made_by));
	}
	return NULL;
}

/* A jitdump knows the times itself, and a map's loads would hide its own. */
static bool has_jitdump(const struct jit_code *code, int32_t pid)
{
	for (size_t i = 0; i < code->files.count && !code->files.at[i].is_map; i++)
		if (code->files.at[i].pid == pid && code->files.at[i].log.source.size)
			return true;
	return false;
}

static struct pidx_error *note_if_reused(struct dating *dating, const struct jit_file *file,
					 uint32_t number)
{
	const struct perf_map *map = &file->map;
	SCOPED(vec_deinit) vec_u32 reused = { 0 };
	struct dated_map *dated;

	TRY(perf_map_find_reuse(map, &reused));
	if (!reused.count)
		return NULL;
	TRY(dict_get(&dating->maps, &file->pid, &dated));
	*dated = (struct dated_map){ file->pid, number, reused, map->by_start.at[0].key,
				     map->furthest.at[map->furthest.count / 2] };
	reused = (vec_u32){ 0 };
	return NULL;
}

struct pidx_error *perf_maps_add_loads(const struct recording *recording,
				       const struct jit_processes *processes, struct jit_code *code)
{
	SCOPED(dating_deinit) struct dating dating = { .recording = recording };

	for (uint32_t i = 0; i < code->files.count; i++) {
		const struct jit_file *file = &code->files.at[i];
		const struct jit_process *process = dict_find(&processes->by_pid, &file->pid);

		if (!file->map.entries.count || has_jitdump(code, file->pid))
			continue;
		/* In memory that it inherited, or that mremap moved, which leaves no record. */
		vec_each(entry, &file->map.entries)
			if (!ranges_find(process->code, entry->start) ||
			    !ranges_find(process->code, entry->end - 1))
				TRY(add_load(code, i, entry, process->began));
		if (!recording->events.untimed)
			TRY(note_if_reused(&dating, file, i));
	}
	if (!dating.maps.count)
		return NULL;
	TRY(vec_resize(&dating.seen, recording->jobs * dating.maps.count));
	TRY(parallel_for(recording->jobs, recording->chunks.count, look_at_chunk, &dating));
	for (size_t i = 0; i < dating.maps.count; i++)
		TRY(date_map(&dating, i, code));
	return NULL;
}
