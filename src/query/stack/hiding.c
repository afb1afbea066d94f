#include "query/stack/hiding.h"

#include "index/derived.h"
#include "query/select/functions.h"

#include <endian.h>

#define HIDDEN_NAME "[hidden]"

/* What each option says of the functions or the binaries. Each is empty without its option. */
struct matches {
	vec_bool shown, hidden;
};

struct hider {
	struct pidx_index *overlay;
	const struct plan *plan;
	struct matches functions_matched, binaries_matched;
	uint32_t hidden_function;
	VEC(struct index_function) functions;
	vec_u32 real_of_inlined; /* by function; 0 until it has one */
	vec_bool kept_frames;
	uint32_t *leaves; /* by stack, as the bytes of a column */
};

/* The chain of inlined calls that ends with a source, less those that are hidden. */
struct kept_chain {
	uint32_t innermost;	     /* a source; 0 if none is kept */
	uint32_t outermost_function; /* as a real one */
};

static void hider_deinit(struct hider *hider)
{
	vec_deinit(&hider->functions_matched.shown);
	vec_deinit(&hider->functions_matched.hidden);
	vec_deinit(&hider->binaries_matched.shown);
	vec_deinit(&hider->binaries_matched.hidden);
	vec_deinit(&hider->functions);
	vec_deinit(&hider->real_of_inlined);
	vec_deinit(&hider->kept_frames);
}

static struct pidx_error *match_binaries(const struct pidx_index *index, const char *list,
					 vec_bool *out)
{
	for (uint32_t i = 0; list && i < index_count(index, ARRAY_BINARIES); i++)
		TRY(vec_push(out, binary_is_called(index, i, list)));
	return NULL;
}

static struct pidx_error *match_options(struct hider *hider)
{
	struct pidx_index *index = hider->overlay->underlying;
	const struct plan *plan = hider->plan;

	if (plan->show)
		TRY(functions_by_pattern(index, plan->show, plan->query.demangle,
					 &hider->functions_matched.shown));
	if (plan->hide)
		TRY(functions_by_pattern(index, plan->hide, plan->query.demangle,
					 &hider->functions_matched.hidden));
	TRY(match_binaries(index, plan->query.show_dso, &hider->binaries_matched.shown));
	return match_binaries(index, plan->query.hide_dso, &hider->binaries_matched.hidden);
}

static bool is_marked(const vec_bool *marks, uint32_t number)
{
	return marks->count && marks->at[number];
}

/* `all_shown` is whether it needs no --show to match it. */
static bool keeps_function(const struct hider *hider, uint32_t function, bool all_shown)
{
	return !is_marked(&hider->functions_matched.hidden, function) &&
	       (all_shown || is_marked(&hider->functions_matched.shown, function));
}

static struct pidx_error *add_hidden_function(struct hider *hider)
{
	struct pidx_index *overlay = hider->overlay;
	uint32_t name = (uint32_t)index_count(overlay, ARRAY_STRINGS),
		 binary = (uint32_t)index_count(overlay, ARRAY_BINARIES);
	char *strings = index_copy_array(overlay, ARRAY_STRINGS, sizeof(HIDDEN_NAME));
	struct index_binary *binaries = index_copy_array(overlay, ARRAY_BINARIES, 1);

	if (!strings || !binaries)
		return error_no_memory();
	memcpy(strings + name, HIDDEN_NAME, sizeof(HIDDEN_NAME));
	binaries[binary] =
		(struct index_binary){ .name = name, .path = name, .flags = BINARY_HAS_NO_FILE };
	hider->hidden_function = (uint32_t)index_count(overlay, ARRAY_FUNCTIONS);
	TRY(vec_resize(&hider->real_of_inlined, hider->hidden_function));
	TRY(vec_append(&hider->functions, overlay->tables.functions, hider->hidden_function));
	return vec_push(&hider->functions,
			(struct index_function){ .binary = binary,
						 .names = { name, name, name },
						 .bare_name = name,
						 .same_as = hider->hidden_function });
}

/* An inlined function that has lost its caller stands as the real one that it counts as, or else as
 * a copy of itself that is not marked as inlined. */
static struct pidx_error *make_real(struct hider *hider, uint32_t function, uint32_t *out)
{
	uint32_t counts_as = hider->functions.at[function].same_as;
	struct index_function copy = hider->functions.at[counts_as];
	uint32_t *real = &hider->real_of_inlined.at[counts_as];

	*out = hider->functions.at[function].inlined ? counts_as : function;
	if (!hider->functions.at[*out].inlined)
		return NULL;
	if (!*real) {
		*real = (uint32_t)hider->functions.count;
		copy.inlined = false;
		copy.aliases = 0;
		TRY(vec_push(&hider->functions, copy));
	}
	*out = *real;
	return NULL;
}

/* Joins each kept source to its nearest kept caller. Callers come first, so one pass does. */
static struct pidx_error *relink_sources(struct hider *hider, const bool *in_shown_binary,
					 struct kept_chain *chains)
{
	struct index_source *sources = index_copy_array(hider->overlay, ARRAY_SOURCES, 0);

	if (!sources)
		return error_no_memory();
	for (uint32_t i = 1; i < index_count(hider->overlay, ARRAY_SOURCES); i++) {
		struct index_source *source = &sources[i];

		chains[i] = chains[source->caller];
		if (!keeps_function(hider, source->function, in_shown_binary[source->function]))
			continue;
		source->caller = chains[i].innermost;
		chains[i].innermost = i;
		if (source->caller)
			continue;
		TRY(make_real(hider, source->function, &source->function));
		chains[i].outermost_function = source->function;
	}
	return NULL;
}

/* A function of joined indexes may have frames in several binaries, of which one will do. */
static struct pidx_error *find_shown_binaries(const struct hider *hider, vec_bool *by_function)
{
	const struct pidx_index *index = hider->overlay->underlying;
	const vec_bool *shown = &hider->binaries_matched.shown;

	TRY(vec_resize(by_function, index_count(index, ARRAY_FUNCTIONS)));
	memset(by_function->at, !shown->count && !hider->plan->show, by_function->count);
	for (size_t i = 0; shown->count && i < index_count(index, ARRAY_FRAMES); i++) {
		const struct index_frame *frame = &index->tables.frames[i];

		if (!shown->at[frame->binary])
			continue;
		by_function->at[frame->function] = true;
		for (uint32_t at = frame->source; at; at = index->tables.sources[at].caller)
			by_function->at[index->tables.sources[at].function] = true;
	}
	return NULL;
}

static struct pidx_error *rewrite_frames(struct hider *hider)
{
	struct pidx_index *overlay = hider->overlay;
	bool sees_inlined = hider->plan->query.inlining != PIDX_INLINE_NOWHERE;
	struct index_frame *frames = index_copy_array(overlay, ARRAY_FRAMES, 1);
	uint32_t count = hiding_empty_leaf(overlay);
	SCOPED(vec_deinit) vec_bool in_shown_binary = { 0 };
	SCOPED_VEC(struct kept_chain) chains = { 0 };

	if (!frames)
		return error_no_memory();
	TRY(find_shown_binaries(hider, &in_shown_binary));
	TRY(vec_resize(&chains, index_count(overlay, ARRAY_SOURCES) + 1));
	if (sees_inlined)
		TRY(relink_sources(hider, in_shown_binary.at, chains.at));
	for (struct index_frame *frame = frames; frame < frames + count; frame++) {
		struct kept_chain chain = chains.at[frame->source];
		bool keeps_real =
			keeps_function(hider, frame->function, in_shown_binary.at[frame->function]);
		bool kept = (keeps_real || chain.innermost) &&
			    !is_marked(&hider->binaries_matched.hidden, frame->binary);

		/* Without it, one thread would seem to call another's functions. */
		if (frame->flags & FRAME_JOINT)
			kept = keeps_real = true;
		if (sees_inlined)
			frame->source = chain.innermost;
		if (!keeps_real || !kept)
			frame->function = kept ? chain.outermost_function : hider->hidden_function;
		TRY(vec_push(&hider->kept_frames, kept));
	}
	frames[count] =
		(struct index_frame){ .binary = hider->functions.at[hider->hidden_function].binary,
				      .function = hider->hidden_function };
	overlay->summary.counts[ARRAY_FUNCTIONS] = hider->functions.count;
	overlay->tables.functions =
		arena_copy(&overlay->arena, hider->functions.at,
			   hider->functions.count * sizeof(*hider->functions.at));
	return overlay->tables.functions ? NULL : error_no_memory();
}

static struct pidx_error *find_kept_leaf(const struct hider *hider, uint32_t number, uint32_t *leaf)
{
	struct pidx_index *index = hider->overlay->underlying;
	struct index_path path;

	TRY(index_path(index, number, &path));
	for (uint32_t end = path.length; end;) {
		if (end <= path.shared || end > path.length)
			return index_damaged(index, "the stacks are not a tree");
		for (; end > path.shared; end--)
			if (hider->kept_frames.at[ *leaf = path_frame(&path, end - 1)])
				return NULL;
		if (end)
			TRY(index_path(index, path.parent, &path));
	}
	*leaf = hiding_empty_leaf(hider->overlay);
	return NULL;
}

static struct pidx_error *rewrite_chunk(void *context, unsigned worker, size_t chunk)
{
	const struct hider *hider = context;
	struct pidx_index *overlay = hider->overlay;
	uint32_t first = (uint32_t)chunk << CHUNK_BITS, *leaves = hider->leaves + first;
	struct column columns[STACK_COLUMNS];
	const struct column *stored;

	(void)worker;
	TRY(plan_may_go_on(hider->plan));
	TRY(index_chunk_of(overlay->underlying, CHUNK_OF_PATHS, first, &stored));
	overlay->chunks[CHUNK_OF_PATHS][chunk] = stored;
	TRY(index_chunk_of(overlay->underlying, CHUNK_OF_STACKS, first, &stored));
	for (size_t row = 0; row < stored[STACK_LEAF].count; row++) {
		uint32_t leaf = (uint32_t)column_at(&stored[STACK_LEAF], row);

		if (!hider->kept_frames.at[leaf])
			TRY(find_kept_leaf(hider, (uint32_t)column_at(&stored[STACK_PATH], row),
					   &leaf));
		leaves[row] = htole32(leaf);
	}
	memcpy(columns, stored, sizeof(columns));
	columns[STACK_LEAF] = (struct column){ .bytes = (const uint8_t *)leaves,
					       .mask = UINT32_MAX,
					       .width = 32,
					       .count = stored[STACK_LEAF].count };
	SCOPED_LOCK(&overlay->lock);
	stored = arena_copy(&overlay->arena, columns, sizeof(columns));
	overlay->chunks[CHUNK_OF_STACKS][chunk] = stored;
	return stored ? NULL : error_no_memory();
}

struct pidx_error *hiding_open(struct pidx_index *index, const struct plan *plan,
			       struct pidx_index **out)
{
	SCOPED(hider_deinit) struct hider hider = { .plan = plan };
	size_t stacks = (size_t)index->summary.stack_count;

	TRY(index_overlay(index, out));
	hider.overlay = *out;
	TRY(index_load(hider.overlay, INDEX_NEEDS(BINARIES) | INDEX_NEEDS(FUNCTIONS) |
					      INDEX_NEEDS(FRAMES) | INDEX_NEEDS(SOURCES)));
	TRY(match_options(&hider));
	TRY(add_hidden_function(&hider));
	TRY(rewrite_frames(&hider));
	/* A column is read 8 bytes at a time. */
	TRY(arena_new(&hider.overlay->arena, &hider.leaves, stacks + 1));
	return parallel_for(plan->jobs, chunks_for(stacks), rewrite_chunk, &hider);
}
