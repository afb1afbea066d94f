#include "query/stack/subtree_totals.h"

enum {
	MOST_GROUPS = 8,
	MOST_TOTALS = 1 << 20,
	PATHS_PER_SUM = 6, /* in a sparser bin, it is faster to visit each stack */
	MOST_NODES = 1 << 22,
	LEAF = 1 << 15
};

/* Rows count from the first path that the group in hand has in its bin. */
struct adder {
	/* By group, and then by key. */
	_Alignas(64) vec_weight totals;
	vec_u32 counted; /* the paths before this one have been counted for it */

	vec_weight before;  /* by row: the weight of all earlier ones */
	VEC(uint16_t) ends; /* by node: where its rows end, plus LEAF for the last of a path */
	vec_u32 keys; /* by node; at first the frames of the first row, which are the first nodes */
};

struct adding {
	const struct stacks *stacks;
	struct subtree_totals *out;
	vec_u32 key_of_frame;
	size_t keys, groups;
	struct adder workers[PARALLEL_MAX];
};

void subtree_totals_deinit(struct subtree_totals *totals)
{
	vec_deinit(&totals->weights);
	vec_deinit(&totals->bins);
}

static void adding_deinit(struct adding *adding)
{
	vec_deinit(&adding->key_of_frame);
	for (struct adder *own = adding->workers; own < adding->workers + PARALLEL_MAX; own++) {
		vec_deinit(&own->totals);
		vec_deinit(&own->counted);
		vec_deinit(&own->before);
		vec_deinit(&own->ends);
		vec_deinit(&own->keys);
	}
}

/* Leaves the list empty if the steps of some frame have different keys. */
static struct pidx_error *find_frame_keys(const struct step_rows *rows, vec_u32 *out)
{
	const struct labels *labels = &rows->stacks.labels;
	const uint32_t *first = labels->first_step.at, *keys = rows->code_key_of_label.at;
	size_t frames = labels->only_label.count;

	TRY(vec_reserve(out, frames));
	for (size_t i = 0; i < frames; i++) {
		out->at[i] = keys[labels->steps.at[first[i]].label];
		for (uint32_t step = first[i] + 1; step < first[i + 1]; step++)
			if (keys[labels->steps.at[step].label] != out->at[i])
				return NULL;
	}
	out->count = frames;
	return NULL;
}

static struct pidx_error *add_up_rows(const struct stacks *stacks, size_t bin, uint32_t group,
				      struct span rows, vec_weight *out)
{
	const vec_u64 words = stacks->bins.at[bin].sums;
	struct pidx_weight running = { 0 };

	out->count = 0;
	TRY(vec_resize(out, (size_t)(rows.last - rows.first) + 2));
	const vec_weight before = *out;

	vec_each(word, &words) {
		struct stack_sum sum = sum_unpack(&stacks->bins.wide, *word);

		if (sum.tag == group)
			weight_add(&before.at[sum.row - rows.first + 1], sum.weight);
	}
	vec_each(weight, &before) {
		weight_add(&running, *weight);
		*weight = running;
	}
	return NULL;
}

static inline uint16_t later(uint16_t a, uint16_t b)
{
	return a > b ? a : b;
}

/* Marks the leaves, and the nodes that paths fork off: their rows end with those of the last fork.
 */
static struct pidx_error *mark_ends(struct pidx_index *index, struct adder *own,
				    const struct column *columns, uint32_t first_path, size_t count)
{
	const struct column starts = columns[PATH_FIRST], shares = columns[PATH_SHARED],
			    parents = columns[PATH_PARENT];
	const size_t first = first_path % CHUNK_ROWS,
		     shift = own->keys.count - (size_t)column_at(&starts, first + 1),
		     nodes = (size_t)column_at(&starts, first + count) + shift;
	uint16_t subtree_ends[CHUNK_ROWS];
	uint32_t roots[CHUNK_ROWS]; /* the node that a row's frame at depth 0 would be */

	own->ends.count = 0;
	TRY(vec_resize(&own->ends, nodes));
	uint16_t *restrict ends = own->ends.at;

	for (size_t row = 0; row < count; row++) {
		subtree_ends[row] = (uint16_t)(row + 1);
		roots[row] = (uint32_t)(column_at(&starts, first + row) + shift -
					column_at(&shares, first + row));
	}
	roots[0] = 0;
	for (size_t row = count; row--;) {
		size_t leaf = (size_t)column_at(&starts, first + row + 1) + shift - 1;
		uint32_t shared = (uint32_t)column_at(&shares, first + row),
			 parent = (uint32_t)column_at(&parents, first + row);

		ends[leaf] = later(ends[leaf], (uint16_t)(row + 1)) | LEAF;
		if (!shared || !row)
			continue;
		/* The first row has the frames of any earlier parent. */
		parent = (parent > first_path ? parent : first_path) - first_path;
		uint32_t fork = roots[parent] + shared - 1;

		if (fork >= leaf)
			return index_damaged(index, "the stacks are not a tree");
		subtree_ends[parent] = later(subtree_ends[parent], subtree_ends[row]);
		ends[fork] = later(ends[fork], subtree_ends[row]);
	}
	return NULL;
}

/* The mask is LEAF - 1 if there is no mark. A condition would become a branch. */
static inline uint32_t end_of_node(uint32_t mark, uint32_t of_child)
{
	return (of_child & (mark - 1) >> 17) | mark;
}

/* Gives each node its key, and those without a mark the end of their child. Those after the
 * first row's begin at `first` in the column. */
static struct pidx_error *fill_nodes(struct adder *own, const uint32_t *key_of_frame,
				     struct column frames, size_t first)
{
	const size_t head = own->keys.count;
	uint16_t *restrict ends = own->ends.at;
	uint32_t end = 0;

	TRY(vec_reserve(&own->keys, own->ends.count - head));
	uint32_t *restrict keys = own->keys.at;
	uint64_t bit = (uint64_t)(first + own->ends.count - head) * frames.width;

	own->keys.count = own->ends.count;
	for (size_t node = own->ends.count; node-- > head;) {
		keys[node] =
			key_of_frame[frames.base + column_bits_at(&frames, bit -= frames.width)];
		ends[node] = (uint16_t)(end = end_of_node(ends[node], end));
	}
	for (size_t node = head; node--;) {
		keys[node] = key_of_frame[keys[node]];
		ends[node] = (uint16_t)(end = end_of_node(ends[node], end));
	}
	return NULL;
}

/* A node adds nothing if one above it has the same key. */
static void count_nodes(const struct adder *own, uint32_t first_path,
			struct pidx_weight *restrict totals, uint32_t *restrict counted_of_key)
{
	const struct pidx_weight *before = own->before.at;
	const uint32_t *keys = own->keys.at;
	const uint16_t *ends = own->ends.at;
	uint32_t row = 0;

	for (size_t i = 0, nodes = own->ends.count; i < nodes; i++) {
		uint32_t key = keys[i], mark = ends[i], counted = counted_of_key[key],
			 end = first_path + mark % LEAF;
		struct pidx_weight weight = before[counted > first_path + row ? row : mark % LEAF];

		counted_of_key[key] = counted > end ? counted : end;
		weight_take(&weight, before[row]);
		weight_add(&totals[key], weight);
		row += mark / LEAF;
	}
}

/* A thread meets its bins in the order of their paths. */
static struct pidx_error *add_group(const struct adding *adding, struct adder *own, size_t bin,
				    uint32_t group, struct span rows)
{
	const struct stacks *stacks = adding->stacks;
	struct pidx_index *index = stacks->labels.legend->index;
	const uint32_t first_path = (uint32_t)((bin << CHUNK_BITS) + rows.first);
	const struct column *columns;

	TRY(index_chunk_of(index, CHUNK_OF_PATHS, first_path, &columns));
	TRY(index_path_frames(index, first_path, 0, &own->keys));
	TRY(vec_resize(&own->totals, adding->groups * adding->keys));
	TRY(vec_resize(&own->counted, own->totals.count));
	TRY(add_up_rows(stacks, bin, group, rows, &own->before));
	TRY(mark_ends(index, own, columns, first_path, own->before.count - 1));
	if (stacks->splits_base)
		group = 2 * group + index_part_of_stack(index, first_path)->is_base;
	TRY(fill_nodes(own, adding->key_of_frame.at, columns[PATH_FRAMES],
		       (size_t)column_at(&columns[PATH_FIRST], (size_t)rows.first + 1)));
	count_nodes(own, first_path, &own->totals.at[group * adding->keys],
		    &own->counted.at[group * adding->keys]);
	return NULL;
}

static struct pidx_error *add_bin(void *context, unsigned worker, size_t bin)
{
	struct adding *adding = context;
	const struct stacks *stacks = adding->stacks;
	const vec_u64 words = stacks->bins.at[bin].sums;
	struct span rows[MOST_GROUPS];
	const struct column *columns;
	uint64_t paths = 0;

	TRY(plan_may_go_on(stacks->labels.legend->plan));
	for (size_t i = 0; i < MOST_GROUPS; i++)
		rows[i] = (struct span){ UINT64_MAX, 0 };
	vec_each(word, &words) {
		struct stack_sum sum = sum_unpack(&stacks->bins.wide, *word);
		struct span *own = &rows[sum.tag];

		if (__builtin_expect(sum.row < own->first || sum.row > own->last, 0))
			span_widen(own, (struct span){ sum.row, sum.row });
	}
	for (size_t i = 0; i < MOST_GROUPS; i++)
		paths += rows[i].first <= rows[i].last ? rows[i].last - rows[i].first + 1 : 0;
	if (!paths || paths > PATHS_PER_SUM * words.count)
		return NULL;
	TRY(index_chunk_of(stacks->labels.legend->index, CHUNK_OF_PATHS,
			   (uint32_t)bin << CHUNK_BITS, &columns));
	adding->out->bins.at[bin] = columns[PATH_FRAMES].count <= MOST_NODES;
	for (uint32_t i = 0; adding->out->bins.at[bin] && i < MOST_GROUPS; i++)
		if (rows[i].first <= rows[i].last)
			TRY(add_group(adding, &adding->workers[worker], bin, i, rows[i]));
	return NULL;
}

struct pidx_error *subtree_totals_make(const struct step_rows *rows, struct subtree_totals *out)
{
	const struct stacks *stacks = &rows->stacks;
	SCOPED(adding_deinit)
	struct adding adding = { stacks, out, .keys = rows->code_keys.count,
				 .groups = rows->sample_keys.count << stacks->splits_base };

	if (rows->sample_keys.count > MOST_GROUPS || adding.groups * adding.keys > MOST_TOTALS ||
	    !labels_follow_paths(&stacks->labels))
		return NULL;
	TRY(find_frame_keys(rows, &adding.key_of_frame));
	if (!adding.key_of_frame.count)
		return NULL;
	TRY(vec_resize(&out->bins, stacks->bins.count));
	TRY(parallel_for(stacks_jobs(stacks), stacks->bins.count, add_bin, &adding));
	TRY(vec_resize(&out->weights, adding.groups * adding.keys));
	for (const struct adder *own = adding.workers; own < adding.workers + PARALLEL_MAX; own++)
		for (size_t i = 0; i < own->totals.count; i++)
			weight_add(&out->weights.at[i], own->totals.at[i]);
	return NULL;
}
