/*
 * The moments at which what a perf map says of an address changes. They go into the timeline as
 * code loads, so that frames before and after such a moment are told apart.
 */
#include "symbols/jit.h"

#include <stdatomic.h>

/* Any samples give true bounds, and more than these would hardly narrow them. */
enum {
	ENOUGH_SAMPLES = 1 << 18
};

/* When a stretch of addresses was sampled. The first time is complemented, so both only rise. */
struct sampled_times {
	_Atomic uint64_t not_first, last;
};

/* A map that uses addresses again. */
struct dated_map {
	int32_t key; /* the pid */
	uint32_t file;
	vec_u32 reused;
	/* Where entries start or end, rising. From one to the next, the map says the same. */
	vec_u64 edges;
	VEC(struct sampled_times) times; /* from each edge on */
};

struct dating {
	const struct recording *recording;
	DICT(struct dated_map) maps;
};

static void dating_deinit(struct dating *dating)
{
	vec_each(map, &dating->maps) {
		vec_deinit(&map->reused);
		vec_deinit(&map->edges);
		vec_deinit(&map->times);
	}
	dict_deinit(&dating->maps);
}

static void raise_to(_Atomic uint64_t *highest, uint64_t value)
{
	uint64_t known = atomic_load_explicit(highest, memory_order_relaxed);

	while (value > known && !atomic_compare_exchange_weak(highest, &known, value))
		continue;
}

static void note_sample(const struct dated_map *map, uint64_t address, uint64_t time)
{
	size_t edge = 0;

	if (address < map->edges.at[0] || address >= map->edges.at[map->edges.count - 1])
		return;
	for (size_t left = map->edges.count, half; (half = left / 2); left -= half)
		edge += map->edges.at[edge + half] <= address ? half : 0;
	raise_to(&map->times.at[edge].not_first, ~time);
	raise_to(&map->times.at[edge].last, time);
}

/* Leaves `rest` after the window. */
static void look_at_window(const struct dating *dating, uint64_t window, struct chunk *rest)
{
	const struct events *events = &dating->recording->events;
	const vec_u64 *landmarks = &dating->recording->landmarks;
	size_t before = COUNT_BEFORE(landmarks->at, landmarks->count, offset,
				     *offset <= window << WINDOW_BITS);
	uint64_t skipped = before && landmarks->at[before - 1] > rest->offset
				   ? landmarks->at[before - 1] - rest->offset
				   : 0;
	struct sample sample;

	if (!bytes_slice(rest->records, skipped, rest->records.size - skipped, &rest->records))
		return;
	rest->offset += skipped;
	for (struct record record;
	     rest->offset >> WINDOW_BITS <= window && chunk_next(rest, events->swap, &record);) {
		record_prefetch_after(&record);
		const struct event *event =
			record.offset >> WINDOW_BITS == window && record.type == PERF_RECORD_SAMPLE
				? events_of_sample(events, &record)
				: NULL;

		if (!event || !sample_decode(&record, &event->attr, events->swap, &sample) ||
		    !sample.time)
			continue;
		const struct dated_map *map = dict_find(&dating->maps, &sample.pid);

		if (map)
			note_sample(map, sample.ip, sample.time);
	}
}

static struct pidx_error *look_at_chunk(void *context, unsigned worker, size_t item)
{
	const struct dating *dating = context;
	const struct chunk *chunk = &dating->recording->chunks.at[item];
	struct chunk rest = *chunk;
	/* By offset, since where chunks end may depend on the number of threads. */
	uint64_t one_in = dating->recording->sample_records / ENOUGH_SAMPLES + 1;

	(void)worker;
	for (uint64_t window = ((chunk->offset >> WINDOW_BITS) + one_in - 1) / one_in * one_in;
	     window << WINDOW_BITS < chunk->offset + chunk->records.size; window += one_in)
		look_at_window(dating, window, &rest);
	if (chunk->offset >= dating->recording->kept_until)
		mapped_release((struct bytes){ chunk->records.data,
					       chunk->records.size - rest.records.size });
	return NULL;
}

static struct pidx_error *add_load(struct jit_code *code, uint32_t file,
				   const struct map_entry *entry, uint64_t time)
{
	TRY(vec_push(&code->functions, (struct jit_function){ .map_file = file + 1 }));
	return vec_push(&code->loads, (struct code_load){ time, entry->start, entry->end,
							  code->files.at[file].pid });
}

static struct pidx_error *date_map(const struct dated_map *dated, struct jit_code *code)
{
	struct perf_map *map = &code->files.at[dated->file].map;
	SCOPED_VEC(struct sampled_address) seen = { 0 };

	for (size_t i = 0; i < dated->edges.count; i++)
		if (dated->times.at[i].last)
			TRY(vec_push(&seen, (struct sampled_address){ dated->edges.at[i],
								      ~dated->times.at[i].not_first,
								      dated->times.at[i].last }));
	TRY(perf_map_date(map, seen.at, seen.count));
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

static struct pidx_error *list_edges(const struct perf_map *map, struct dated_map *dated)
{
	SCOPED(vec_deinit) vec_keyed edges = { 0 }, spare = { 0 };

	TRY(vec_reserve(&edges, 2 * map->entries.count));
	vec_each(entry, &map->entries) {
		edges.at[edges.count++] = (struct keyed){ entry->start, 0 };
		edges.at[edges.count++] = (struct keyed){ entry->end, 0 };
	}
	TRY(sort_keyed(&edges, &spare));
	vec_each(edge, &edges)
		if (edge == edges.at || edge->key != edge[-1].key)
			TRY(vec_push(&dated->edges, edge->key));
	return vec_resize(&dated->times, dated->edges.count);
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
	*dated = (struct dated_map){ .key = file->pid, .file = number, .reused = reused };
	reused = (vec_u32){ 0 };
	return list_edges(map, dated);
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
	TRY(parallel_for(recording->jobs, recording->chunks.count, look_at_chunk, &dating));
	vec_each(map, &dating.maps)
		TRY(date_map(map, code));
	return NULL;
}
