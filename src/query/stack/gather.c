/* From the selected samples to the weights of their stacks. */
#include "query/stack/stacks.h"

enum {
	FEWEST_RECENT = 1 << 8,
	MOST_RECENT = 1 << 19,
	MOST_RECENT_OF_VARIED = 1 << 14,
	ROWS_PER_RECENT = 8,
	BATCH = 256,
	AHEAD = 48, /* rows, whose slots are fetched */
	PERIOD_BITS = 40
};

/* The top bit of either half of a packed weight. Two weights without them add up without a carry.
 */
#define FULL_BITS (1ULL << 63 | 1ULL << (PERIOD_BITS - 1))

struct recent {
	uint64_t key;	 /* the group above the stack plus one; 0 if it is empty */
	uint64_t weight; /* the samples above the period */
};

struct gatherer {
	uint32_t shown[BLOCK_ROWS], stacks[BLOCK_ROWS], slots[BLOCK_ROWS + AHEAD];
	uint16_t rows[BLOCK_ROWS];
	struct recent leaving[BATCH]; /* on their way to the bins */
	struct recent recent[];	      /* by a hash of the key */
};

struct gathering {
	struct stacks *stacks;
	const struct legend *legend;
	const struct grouping *grouping;
	const row_sums *sums;
	size_t recent_count;
	uint32_t same_shown; /* of all sums, or 0 */
	struct gatherer *workers[PARALLEL_MAX];
};

static void gathering_deinit(struct gathering *gathering)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		free(gathering->workers[i]);
}

static inline struct pidx_error *add_to_bin(struct stacks *stacks, unsigned worker, uint32_t path,
					    uint32_t group, struct pidx_weight weight)
{
	return !stacks->kept_paths || stacks->kept_paths[path]
		       ? bins_add(&stacks->bins, worker, path, group, weight)
		       : NULL;
}

static struct pidx_error *bin_leaving(const struct gathering *gathering, unsigned worker,
				      size_t count)
{
	const struct recent *leaving = gathering->workers[worker]->leaving;
	uint32_t paths[BATCH];

	for (size_t i = 0; i < count; i++)
		paths[i] = (uint32_t)leaving[i].key - 1;
	TRY(index_stacks(gathering->legend->index, STACK_PATH, paths, count));
	for (size_t i = 0; i < count; i++)
		TRY(add_to_bin(gathering->stacks, worker, paths[i],
			       (uint32_t)(leaving[i].key >> 32),
			       (struct pidx_weight){ .samples = leaving[i].weight >> PERIOD_BITS,
						     .period = leaving[i].weight %
							       (1ULL << PERIOD_BITS) }));
	return NULL;
}

/* For a row that is too heavy to be packed. */
static struct pidx_error *bin_at_once(const struct gathering *gathering, unsigned worker,
				      uint64_t key, struct pidx_weight weight)
{
	uint32_t path;

	TRY(index_stack(gathering->legend->index, (uint32_t)key - 1, STACK_PATH, &path));
	return add_to_bin(gathering->stacks, worker, path, (uint32_t)(key >> 32), weight);
}

static struct pidx_error *keep_aside(const struct gathering *gathering, const struct block *block,
				     size_t row, uint32_t *group)
{
	vec_u64 *aside = &gathering->stacks->aside;
	SCOPED_LOCK(&gathering->stacks->lock);

	if (aside->count >= WITH_ASIDE)
		return error_no_memory();
	TRY(vec_push(aside, *group));
	*group = WITH_ASIDE | (uint32_t)(aside->count - 1);
	return index_copy_aside(gathering->legend->index, block, row, aside);
}

/* The group plus one that all of a block's rows have, or 0. */
static uint32_t common_group(const struct gathering *gathering, const struct picked *picked)
{
	const struct column *events = &picked->block.columns[COLUMN_EVENT];

	return gathering->sums ? gathering->same_shown
	       : events->width ? 0
			       : (uint32_t)events->base + 1;
}

/* For each picked row, its group plus one; or 0 if it is left out. */
static struct pidx_error *find_groups(const struct gathering *gathering, unsigned worker,
				      const struct picked *picked, uint32_t *restrict out)
{
	const struct block *block = &picked->block;
	const struct column threads = block->columns[COLUMN_THREAD];
	const uint32_t *first_threads = gathering->stacks->labels.of_thread.at;
	const uint32_t common = common_group(gathering, picked);
	const size_t count = picked->count;

	if (common)
		for (size_t i = 0; i < count; i++)
			out[i] = common;
	else if (gathering->sums)
		TRY(grouping_find(gathering->grouping, gathering->sums, worker, picked, out));
	else
		for (size_t i = 0; i < count; i++)
			out[i] = (uint32_t)block_at(block, COLUMN_EVENT, picked->rows[i]) + 1;
	for (size_t i = 0; first_threads && i < count; i++)
		out[i] = out[i] ? first_threads[column_at(&threads, picked->rows[i])] + 1 : 0;
	for (size_t i = 0; gathering->legend->plan->graph.key == BY_ADDRESS && i < count; i++) {
		uint32_t group = out[i] - 1;

		if (!out[i] || !has_aside(block, picked->rows[i]))
			continue;
		TRY(keep_aside(gathering, block, picked->rows[i], &group));
		out[i] = group + 1;
	}
	return NULL;
}

/* `common` is the group plus one of all rows, unless they have their own. */
static inline __attribute__((always_inline)) struct pidx_error *
add_rows(const struct gathering *gathering, unsigned worker, const struct picked *picked,
	 const uint16_t *rows, size_t count, uint32_t common, bool has_groups, bool weights_vary)
{
	struct gatherer *own = gathering->workers[worker];
	const struct column stacks = picked->block.columns[COLUMN_STACK],
			    samples = picked->block.columns[COLUMN_SAMPLES],
			    periods = picked->block.columns[COLUMN_PERIOD];
	const size_t mask = gathering->recent_count - 1;
	size_t leaving = 0;

	for (size_t i = 0; i < count; i++) {
		own->stacks[i] = (uint32_t)column_at(&stacks, rows[i]) + 1;
		own->slots[i] =
			(own->stacks[i] + (has_groups ? own->shown[i] : common) * 0x9e3779U) & mask;
	}
	for (size_t i = 0; i < count; i++) {
		size_t row = rows[i];
		uint32_t group = (has_groups ? own->shown[i] : common) - 1;
		uint64_t key = (uint64_t)group << 32 | own->stacks[i];
		struct pidx_weight weight = { .samples = weights_vary && samples.width
								 ? column_at(&samples, row)
								 : samples.base,
					      .period = weights_vary ? column_at(&periods, row)
								     : periods.base };

		if (__builtin_expect(weight.samples >> (63 - PERIOD_BITS) |
					     weight.period >> (PERIOD_BITS - 1),
				     0)) {
			TRY(bin_at_once(gathering, worker, key, weight));
			continue;
		}
		struct recent *slot = &own->recent[own->slots[i]];

		__builtin_prefetch(&own->recent[own->slots[i + AHEAD]], 1);
		uint64_t held = slot->key;

		/* One branch, which an empty slot does not take. */
		if (((held ^ key) & -(uint64_t)(held != 0)) | (slot->weight & FULL_BITS)) {
			own->leaving[leaving++] = (struct recent){ held, slot->weight };
			slot->weight = 0;
			if (leaving == BATCH)
				TRY(bin_leaving(gathering, worker, leaving));
			leaving %= BATCH;
		}
		slot->key = key;
		slot->weight += weight.samples << PERIOD_BITS | weight.period;
	}
	return bin_leaving(gathering, worker, leaving);
}

/* Lists the rows that have a group, and moves their groups along. */
static size_t keep_grouped(const struct picked *picked, uint32_t *restrict shown,
			   uint16_t *restrict rows)
{
	size_t kept = 0;

	for (size_t i = 0, count = picked->count; i < count; i++) {
		uint32_t own = shown[kept] = shown[i];

		rows[kept] = picked->rows[i];
		kept += own != 0;
	}
	return kept;
}

static struct pidx_error *gather_block(void *context, unsigned worker, const struct picked *picked)
{
	struct gathering *gathering = context;
	struct gatherer **own = &gathering->workers[worker];
	const struct column *columns = picked->block.columns;
	bool weights_vary = columns[COLUMN_SAMPLES].width || columns[COLUMN_PERIOD].width;
	uint32_t common = common_group(gathering, picked);
	const uint16_t *rows = picked->rows;
	size_t count = picked->count;

	if (!count)
		return NULL;
	if (!*own) {
		*own = table_alloc(1,
				   sizeof(**own) + gathering->recent_count * sizeof(struct recent));
		TRY(*own ? bins_begin(&gathering->stacks->bins, worker) : error_no_memory());
	}
	if (common && !gathering->stacks->labels.of_thread.count &&
	    gathering->legend->plan->graph.key != BY_ADDRESS)
		return weights_vary ? add_rows(gathering, worker, picked, rows, count, common,
					       false, true)
				    : add_rows(gathering, worker, picked, rows, count, common,
					       false, false);
	TRY(find_groups(gathering, worker, picked, (*own)->shown));
	if (!common && gathering->sums) {
		count = keep_grouped(picked, (*own)->shown, (*own)->rows);
		rows = (*own)->rows;
	}
	return weights_vary ? add_rows(gathering, worker, picked, rows, count, 0, true, true)
			    : add_rows(gathering, worker, picked, rows, count, 0, true, false);
}

static struct pidx_error *empty_gatherer(void *context, unsigned worker, size_t writer)
{
	const struct gathering *gathering = context;
	struct gatherer *own = gathering->workers[writer];

	(void)worker;
	if (!own)
		return NULL;
	for (size_t first = 0; first < gathering->recent_count; first += BATCH) {
		size_t count = 0;

		for (size_t slot = first; slot < first + BATCH; slot++) {
			own->leaving[count] = own->recent[slot];
			count += own->recent[slot].key != 0;
		}
		TRY(bin_leaving(gathering, (unsigned)writer, count));
	}
	return bins_end(&gathering->stacks->bins, (unsigned)writer);
}

/* Lists the addresses in the legend, and puts their labels in their place. */
static struct pidx_error *label_aside(vec_u64 *aside, struct legend *legend)
{
	SCOPED(vec_deinit) vec_keyed all = { 0 }, spare = { 0 };

	for (size_t at = 1; at < aside->count; at += aside->at[at] + 2)
		for (size_t i = 1; i <= aside->at[at]; i++)
			TRY(vec_push(&all, (struct keyed){ aside->at[at + i], at + i }));
	TRY(sort_keyed(&all, &spare));
	vec_each(item, &all) {
		if (item == all.at || item->key != item[-1].key)
			TRY(vec_push(&legend->addresses, item->key));
		aside->at[item->value] = legend->first_address_label + legend->addresses.count - 1;
	}
	return NULL;
}

/* Where stacks recur often, each gets a slot. Otherwise those that do recur do so soon. */
static size_t count_recent(const struct selection *selection)
{
	const struct index_summary *summary = &selection->index->summary;
	uint64_t wanted = selection->rows / selection->plan->query.jobs / ROWS_PER_RECENT;
	size_t count = FEWEST_RECENT,
	       most = summary->stack_count > summary->samples / ROWS_PER_RECENT
			      ? MOST_RECENT_OF_VARIED
			      : MOST_RECENT;

	while (count < most && count < wanted && count < summary->stack_count)
		count *= 2;
	return count;
}

struct pidx_error *stacks_gather(struct stacks *stacks, struct legend *legend,
				 const struct grouping *grouping, const row_sums *sums)
{
	const struct selection *selection = grouping->selection;
	bool has_all_sums = sums && sums->count && !grouping->cut.count;
	unsigned jobs = selection->plan->query.jobs;
	SCOPED(gathering_deinit)
	struct gathering gathering = { .stacks = stacks,
				       .legend = legend,
				       .grouping = grouping,
				       .sums = sums,
				       .recent_count = count_recent(selection),
				       .same_shown = has_all_sums ? sums->at->shown : 0 };

	pthread_mutex_init(&stacks->lock, NULL);
	for (size_t i = 0; gathering.same_shown && i < sums->count; i++)
		if (sums->at[i].shown != gathering.same_shown)
			gathering.same_shown = 0;
	if (!stacks->labels.legend)
		TRY(labels_init(&stacks->labels, legend));
	TRY(bins_init(&stacks->bins, legend->index, selection->rows));
	TRY(selection_scan(selection, grouping_needs_each_sample(grouping), gather_block,
			   &gathering));
	TRY(parallel_for(gathering.recent_count < MOST_RECENT_OF_VARIED ? 1 : jobs, jobs,
			 empty_gatherer, &gathering));
	return label_aside(&stacks->aside, legend);
}
