#include "symbols/perf_map.h"

#include "base/parse.h"

void perf_map_deinit(struct perf_map *map)
{
	vec_deinit(&map->entries);
	vec_deinit(&map->by_start);
	vec_deinit(&map->furthest);
}

static const struct map_entry *entry_by_start(const struct perf_map *map, size_t at)
{
	return &map->entries.at[map->by_start.at[at].value];
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static uint64_t find_furthest(struct perf_map *map, size_t first, size_t end)
{
	if (first == end)
		return 0;
	size_t middle = first + (end - first) / 2;
	uint64_t own = entry_by_start(map, middle)->end, lower = find_furthest(map, first, middle),
		 higher = find_furthest(map, middle + 1, end);

	own = lower > own ? lower : own;
	return map->furthest.at[middle] = higher > own ? higher : own;
}

struct pidx_error *perf_map_parse(struct bytes text, struct perf_map *map, size_t *bad_line)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	struct lines lines = { .rest = text };

	*bad_line = 0;
	for (struct bytes line; lines_next(&lines, &line);) {
		uint64_t start, size;

		if (!parse_hex(parse_word(&line), &start) || !parse_hex(parse_word(&line), &size) ||
		    !line.size) {
			*bad_line = *bad_line ? *bad_line : lines.number;
		} else if (size && start < UINT64_MAX) {
			TRY(vec_push(&map->by_start, (struct keyed){ start, map->entries.count }));
			TRY(vec_push(&map->entries,
				     (struct map_entry){ start, add_saturating(start, size), line,
							 0, MAP_UNDATED }));
		}
	}
	TRY(sort_keyed(&map->by_start, &spare));
	TRY(vec_resize(&map->furthest, map->entries.count));
	find_furthest(map, 0, map->entries.count);
	return NULL;
}

struct query {
	const struct perf_map *map;
	uint64_t start, end;
	vec_u32 *out;
};

// NOLINTNEXTLINE(misc-no-recursion)
static struct pidx_error *collect(const struct query *query, size_t first, size_t end)
{
	const struct perf_map *map = query->map;

	for (size_t middle; first < end; first = middle + 1) {
		middle = first + (end - first) / 2;
		if (map->furthest.at[middle] <= query->start)
			break;
		TRY(collect(query, first, middle));
		if (map->by_start.at[middle].key >= query->end)
			break;
		if (entry_by_start(map, middle)->end > query->start)
			TRY(vec_push(query->out, (uint32_t)map->by_start.at[middle].value));
	}
	return NULL;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct pidx_error *perf_map_overlapping(const struct perf_map *map, uint64_t start, uint64_t end,
					vec_u32 *out)
{
	out->count = 0;
	TRY(collect(&(struct query){ map, start, end, out }, 0, map->entries.count));
	vec_sort(out, compare_numbers);
	return NULL;
}

static bool have_one_name(const struct map_entry *a, const struct map_entry *b)
{
	return a->name.size == b->name.size &&
	       memcmp(a->name.data, b->name.data, a->name.size) == 0;
}

/* By runs of entries that overlap in a chain: all but the oldest of each run that has two names. */
struct pidx_error *perf_map_find_reuse(const struct perf_map *map, vec_u32 *out)
{
	out->count = 0;
	for (size_t first = 0, next; first < map->entries.count; first = next) {
		uint64_t end = entry_by_start(map, first)->end,
			 oldest = map->by_start.at[first].value;
		bool differ = false;

		for (next = first + 1;
		     next < map->entries.count && map->by_start.at[next].key < end; next++) {
			const struct map_entry *entry = entry_by_start(map, next);

			differ |= !have_one_name(entry, entry_by_start(map, first));
			end = entry->end > end ? entry->end : end;
			oldest = map->by_start.at[next].value < oldest
					 ? map->by_start.at[next].value
					 : oldest;
		}
		for (size_t i = first; differ && i < next; i++)
			if (map->by_start.at[i].value != oldest)
				TRY(vec_push(out, (uint32_t)map->by_start.at[i].value));
	}
	return NULL;
}

/* While an entry runs, none has taken its place. But one that lies within it may be a part of it.
 */
static struct pidx_error *note_still_there(struct perf_map *map, uint32_t number, uint64_t time,
					   vec_u32 *others)
{
	const struct map_entry *running = &map->entries.at[number];

	TRY(perf_map_overlapping(map, running->start, running->end, others));
	vec_each(other, others) {
		struct map_entry *entry = &map->entries.at[*other];

		if (*other > number && time > entry->made_after && !have_one_name(entry, running) &&
		    (entry->start <= running->start || entry->end >= running->end))
			entry->made_after = time;
	}
	return NULL;
}

/* What holds for one entry holds for those before or after it. False if the times then conflict. */
static bool spread_times(struct perf_map *map)
{
	struct map_entry *entries = map->entries.at;
	bool consistent = true;

	for (size_t i = map->entries.count; i-- > 1;)
		if (entries[i].made_by < entries[i - 1].made_by)
			entries[i - 1].made_by = entries[i].made_by;
	for (size_t i = 0; i < map->entries.count; i++) {
		if (i && entries[i - 1].made_after > entries[i].made_after)
			entries[i].made_after = entries[i - 1].made_after;
		consistent &= !entries[i].made_after || entries[i].made_after < entries[i].made_by;
	}
	return consistent;
}

struct pidx_error *perf_map_date(struct perf_map *map, const struct sampled_address *sampled,
				 size_t count)
{
	SCOPED(vec_deinit) vec_u32 found = { 0 };
	SCOPED(vec_deinit) vec_u64 last_seen = { 0 };

	TRY(vec_resize(&last_seen, map->entries.count));
	for (const struct sampled_address *seen = sampled; seen < sampled + count; seen++) {
		TRY(perf_map_overlapping(map, seen->key, add_saturating(seen->key, 1), &found));
		if (!found.count)
			continue;
		/* Whichever of them ran, the oldest had been made. */
		struct map_entry *oldest = &map->entries.at[found.at[0]];

		oldest->made_by = seen->first < oldest->made_by ? seen->first : oldest->made_by;
		if (found.count == 1 && seen->last > last_seen.at[found.at[0]])
			last_seen.at[found.at[0]] = seen->last;
	}
	for (uint32_t i = 0; i < last_seen.count; i++)
		if (last_seen.at[i])
			TRY(note_still_there(map, i, last_seen.at[i], &found));
	if (spread_times(map))
		return NULL;
	/* The lines are not in the order of time, or code ran that they do not list. */
	vec_each(entry, &map->entries) {
		entry->made_after = 0;
		entry->made_by = MAP_UNDATED;
	}
	return NULL;
}

struct pidx_error *perf_map_candidates(const struct perf_map *map, uint64_t address, uint64_t time,
				       vec_u32 *out)
{
	size_t kept = 0;

	TRY(perf_map_overlapping(map, address, add_saturating(address, 1), out));
	for (size_t i = 0; time != MAP_UNDATED && i < out->count; i++) {
		const struct map_entry *entry = &map->entries.at[out->at[i]];

		if (entry->made_by <= time)
			kept = 0;
		if (!kept || !entry->made_after || entry->made_after < time)
			out->at[kept++] = out->at[i];
	}
	out->count = time == MAP_UNDATED ? out->count : kept;
	return NULL;
}
