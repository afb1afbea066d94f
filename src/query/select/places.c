#include "query/select/places.h"

#include "query/select/path_filter.h"

void places_deinit(struct places *places)
{
	vec_deinit(&places->leaves);
	vec_deinit(&places->blocks);
	vec_deinit(&places->paths);
	vec_deinit(&places->named);
	vec_deinit(&places->focused);
	vec_deinit(&places->ignored);
}

static bool is_dso(const struct pidx_index *index, uint32_t number, struct bytes dso)
{
	const struct index_binary *binary = &index->tables.binaries[number];

	return bytes_equal(dso, index_string(index, binary->name)) ||
	       bytes_equal(dso, index_string(index, binary->path));
}

bool places_hold_ip(const struct pidx_index *index, const struct plan *plan,
		    const struct index_frame *frame, uint64_t run_time)
{
	vec_each(range, &plan->ips) {
		uint64_t address = range->dso.size ? frame->address : run_time;

		if (address >= range->addresses.first && address <= range->addresses.last &&
		    (!range->dso.size || is_dso(index, frame->binary, range->dso)))
			return true;
	}
	return false;
}

/* Marks the frames of a binary that lie within some offsets, and within some addresses. */
static void mark_frames(const struct pidx_index *index, uint32_t binary, struct span offsets,
			struct span addresses, bool *marks)
{
	const struct index_frame *frames = index->tables.frames;
	size_t count = index_count(index, ARRAY_FRAMES);
	size_t i = COUNT_BEFORE(frames, count, frame,
				frame->binary < binary ||
					(frame->binary == binary && frame->offset < offsets.first));

	for (; i < count && frames[i].binary == binary && frames[i].offset <= offsets.last; i++)
		marks[i] |=
			frames[i].address >= addresses.first && frames[i].address <= addresses.last;
}

static void mark_ip_range(const struct pidx_index *index, const struct ip_range *range, bool *marks)
{
	const struct span all = { 0, UINT64_MAX }, wanted = range->addresses;

	for (uint32_t binary = 0; binary < index_count(index, ARRAY_BINARIES); binary++) {
		if (range->dso.size && is_dso(index, binary, range->dso))
			mark_frames(index, binary, all, wanted, marks);
		else if (!range->dso.size &&
			 index->tables.binaries[binary].flags & BINARY_HAS_NO_FILE)
			mark_frames(index, binary, wanted, all, marks);
	}
	for (size_t i = 0; !range->dso.size && i < index_count(index, ARRAY_MAPPINGS); i++) {
		const struct index_mapping *mapping = &index->tables.mappings[i];
		uint64_t first = wanted.first > mapping->start ? wanted.first : mapping->start;
		uint64_t last = wanted.last < mapping->end ? wanted.last : mapping->end - 1;
		uint64_t shift = mapping->offset - mapping->start;

		if (mapping->end && first <= last)
			mark_frames(index, mapping->binary,
				    (struct span){ first + shift, last + shift }, all, marks);
	}
}

static struct pidx_error *keep_leaves_in(struct places *places, struct pidx_index *index,
					 const struct plan *plan, const char *list,
					 vec_bool *functions)
{
	bool inlined = plan->query.inlining == PIDX_INLINE_EVERYWHERE;

	TRY(functions_by_name(index, list, functions));
	TRY(index_load(index, inlined ? INDEX_NEEDS(SOURCES) : 0));
	for (size_t i = 0; functions->count && i < places->leaves.count; i++)
		places->leaves.at[i] &=
			functions->at[function_charged(index, plan, &index->tables.frames[i])];
	return NULL;
}

static void keep_leaves_of(struct places *places, const struct pidx_index *index, const char *dsos)
{
	bool wanted = false;

	for (size_t i = 0; i < places->leaves.count; i++) {
		const struct index_frame *frame = &index->tables.frames[i];

		if (!i || frame->binary != frame[-1].binary)
			wanted = binary_is_called(index, frame->binary, dsos);
		places->leaves.at[i] &= wanted;
	}
}

static struct pidx_error *find_blocks(struct places *places, const struct pidx_index *index)
{
	const struct index_frame *frames = index->tables.frames;
	size_t listed = index_count(index, ARRAY_IP_BLOCKS);

	TRY(vec_resize(&places->blocks, index_count(index, ARRAY_BLOCKS) + 1));
	for (size_t i = 0; i < places->leaves.count; i++) {
		size_t end = i + 1 < places->leaves.count && frames[i + 1].first_ip_block < listed
				     ? frames[i + 1].first_ip_block
				     : listed;

		for (size_t at = frames[i].first_ip_block; places->leaves.at[i] && at < end; at++)
			places->blocks.at[index->tables.ip_blocks[at]] = true;
	}
	return NULL;
}

static struct pidx_error *choose_leaves(struct places *places, struct pidx_index *index,
					const struct plan *plan)
{
	const char *const *filters = plan->query.filters;

	TRY(index_load(index, INDEX_NEEDS(BINARIES) | INDEX_NEEDS(FRAMES) | INDEX_NEEDS(IP_BLOCKS) |
				      (plan->ips.count ? INDEX_NEEDS(MAPPINGS) : 0)));
	TRY(vec_resize(&places->leaves, index_count(index, ARRAY_FRAMES)));
	/* The leaves of an overlay are not where the samples were taken. */
	memset(places->leaves.at, !plan->ips.count || index->underlying, places->leaves.count);
	for (size_t i = 0; !index->underlying && i < plan->ips.count; i++)
		mark_ip_range(index, &plan->ips.at[i], places->leaves.at);
	if (filters[PIDX_FILTER_DSO])
		keep_leaves_of(places, index, filters[PIDX_FILTER_DSO]);
	if (filters[PIDX_FILTER_SYMBOL])
		TRY(keep_leaves_in(places, index, plan, filters[PIDX_FILTER_SYMBOL],
				   &places->named));
	return index_has_totals(index) ? find_blocks(places, index) : NULL;
}

static struct pidx_error *match_frames(struct pidx_index *index, const struct plan *plan,
				       const vec_bool *functions, vec_bool *out)
{
	TRY(index_load(index, INDEX_NEEDS(FRAMES) | INDEX_NEEDS(SOURCES)));
	TRY(vec_resize(out, index_count(index, ARRAY_FRAMES)));
	for (size_t i = 0; functions->count && i < out->count; i++) {
		const struct index_frame *frame = &index->tables.frames[i];
		bool matches = functions->at[frame->function];

		for (uint32_t at = plan->query.inlining == PIDX_INLINE_NOWHERE ? 0 : frame->source;
		     at; at = index->tables.sources[at].caller)
			matches |= functions->at[index->tables.sources[at].function];
		out->at[i] = matches;
	}
	return NULL;
}

static struct pidx_error *keep_paths(struct places *places, struct pidx_index *index,
				     const struct plan *plan, const vec_bool *functions,
				     bool matching)
{
	SCOPED(vec_deinit) vec_bool frames = { 0 };

	TRY(match_frames(index, plan, functions, &frames));
	return paths_keep(index, plan, frames.at, matching, &places->paths);
}

struct pidx_error *places_keep_with(struct places *places, struct pidx_index *index,
				    const struct plan *plan, const vec_bool *functions)
{
	return keep_paths(places, index, plan, functions, true);
}

struct pidx_error *places_init(struct places *places, struct pidx_index *index,
			       const struct plan *plan)
{
	const char *const *filters = plan->query.filters;
	struct pidx_index *stored = index_stored(index);
	bool annotates = plan->view->within_function;
	SCOPED(vec_deinit) vec_bool annotated = { 0 };

	if (plan->ips.count || filters[PIDX_FILTER_DSO] || filters[PIDX_FILTER_SYMBOL])
		TRY(choose_leaves(places, index, plan));
	if (!plan->focus && !plan->ignore && !annotates)
		return NULL;
	if (annotates) {
		TRY(functions_by_name(index, plan->query.function, &annotated));
		TRY(keep_paths(places, index, plan, &annotated, true));
	}
	if (plan->focus) {
		TRY(functions_by_pattern(stored, plan->focus, plan->query.demangle,
					 &places->focused));
		TRY(keep_paths(places, stored, plan, &places->focused, true));
	}
	if (!plan->ignore)
		return NULL;
	TRY(functions_by_pattern(stored, plan->ignore, plan->query.demangle, &places->ignored));
	return keep_paths(places, stored, plan, &places->ignored, false);
}
