#include "query/select/path_filter.h"

#define NO_MATCH UINT32_MAX

struct matcher {
	struct pidx_index *index;
	const struct plan *plan;
	const bool *frames;
	bool matching, narrows;
	uint8_t *kept;
};

/* The first frame from `at` on that matches, or else `end`. One load serves three narrow ones. */
static inline size_t next_match(const struct column *frames, const bool *matches, size_t at,
				size_t end)
{
	const struct column three = { frames->bytes, .mask = UINT64_MAX };
	const uint64_t width = frames->width, mask = frames->mask;
	const bool *from_base = matches + frames->base;

	for (; 3 * width <= WIDEST_UNALIGNED && at + 3 <= end; at += 3) {
		uint64_t word = column_bits_at(&three, at * width);

		if (from_base[word & mask] || from_base[(word >>= width) & mask] ||
		    from_base[word >> width & mask])
			break;
	}
	while (at < end && !matches[column_at(frames, at)])
		at++;
	return at;
}

/* The depth of a path's first frame that matches. */
static struct pidx_error *find_match(const struct matcher *matcher, uint32_t path, vec_u32 *frames,
				     uint32_t *depth)
{
	TRY(index_path_frames(matcher->index, path, 0, frames));
	for (*depth = 0; *depth < frames->count; ++*depth)
		if (matcher->frames[frames->at[*depth]])
			return NULL;
	*depth = NO_MATCH;
	return NULL;
}

/*
 * The frames of a chunk's paths lie end to end. A match holds for the paths that follow as long as
 * they share it, so their frames need not be read.
 */
static void match_depth_first(const bool *matches, const struct column *columns, uint32_t depth,
			      bool *restrict out)
{
	const struct column frames = columns[PATH_FRAMES], starts = columns[PATH_FIRST],
			    shares = columns[PATH_SHARED];
	const size_t end = (size_t)column_at(&starts, shares.count);

	for (size_t row = 0;;) {
		out[row] = depth != NO_MATCH;
		while (++row < shares.count && column_at(&shares, row) > depth)
			out[row] = true;
		size_t at = next_match(&frames, matches, (size_t)column_at(&starts, row), end);

		if (at == end)
			return;
		while (row + 16 < shares.count && column_at(&starts, row + 16) <= at)
			row += 16;
		while (column_at(&starts, row + 1) <= at)
			row++;
		depth = (uint32_t)(column_at(&shares, row) + at - column_at(&starts, row));
	}
}

static struct pidx_error *match_chunk(void *context, unsigned worker, size_t chunk)
{
	const struct matcher *matcher = context;
	uint32_t first = (uint32_t)chunk << CHUNK_BITS, depth;
	bool has_match[CHUNK_ROWS] = { 0 };
	uint8_t *kept = matcher->kept + first / 8;
	SCOPED(vec_deinit) vec_u32 frames = { 0 };
	const struct column *columns;

	(void)worker;
	TRY(plan_may_go_on(matcher->plan));
	TRY(index_chunk_of(matcher->index, CHUNK_OF_PATHS, first, &columns));
	const size_t rows = columns[PATH_SHARED].count;

	if (index_paths_are_depth_first(matcher->index)) {
		TRY(find_match(matcher, first, &frames, &depth));
		match_depth_first(matcher->frames, columns, depth, has_match);
	} else {
		for (uint32_t row = 0; row < rows; row++) {
			TRY(find_match(matcher, first + row, &frames, &depth));
			has_match[row] = depth != NO_MATCH;
		}
	}
	for (size_t i = 0; i < CHUNK_ROWS / 8; i++) {
		/* The product has the lowest bit of each byte in its top byte. */
		uint64_t bits = load_u64((const uint8_t *)has_match + 8 * i, HOST_BIG_ENDIAN) *
					0x0102040810204080 >>
				56;

		kept[i] = (uint8_t)((matcher->matching ? bits : ~bits) &
				    (matcher->narrows ? kept[i] : UINT8_MAX));
	}
	return NULL;
}

struct pidx_error *paths_keep(struct pidx_index *index, const struct plan *plan, const bool *frames,
			      bool matching, vec_u8 *kept)
{
	size_t chunks = chunks_for(index->summary.stack_count);
	struct matcher matcher = { index, plan, frames, matching, kept->count, NULL };

	if (!matcher.narrows)
		TRY(vec_reserve(kept, chunks * (CHUNK_ROWS / 8)));
	kept->count = chunks * (CHUNK_ROWS / 8);
	matcher.kept = kept->at;
	return parallel_for(plan->jobs, chunks, match_chunk, &matcher);
}
