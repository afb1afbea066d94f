#include "query/stack/stacks.h"

#include "base/sort.h"

enum {
	FEWEST_RECENT = 1 << 8,
	MOST_RECENT = 1 << 17,
	SAMPLES_PER_RECENT = 64,
	SMALLEST_BIN_BITS = 12,
	AHEAD = 24, /* rows, whose slots are fetched */
	/* A thread pays for its start with about this many stacks. */
	STACKS_PER_JOB = 2000
};

/* In place of a group, with an offset in `aside`. */
#define WITH_ASIDE 0x80000000U

/* Stacks that recur do so soon, so a small table finds most of them, and it stays in the cache. */
struct gatherer {
	struct stack_bins bins; /* first, since `stacks` frees it */
	uint32_t shown[BLOCK_ROWS];
	struct wanted {
		uint32_t stack_plus_one, group, row;
	} wanted[BLOCK_ROWS];
	struct recent {
		uint32_t stack_plus_one, group;
		struct pidx_weight weight;
	} recent[];
};

struct gathering {
	struct stacks *stacks;
	const struct legend *legend;
	const struct grouping *grouping;
	const row_sums *sums;
	size_t recent_count;
	uint32_t same_shown; /* of all sums, or 0 */
};

struct visiting {
	struct stacks *stacks;
	const struct legend *legend;
	bool by_group;
	stack_visitor *visit;
	void *context;
	struct visitor {
		struct speller speller;
		vec_keyed order, spare;
		VEC(struct step) steps;
	} workers[PARALLEL_MAX];
};

void stacks_deinit(struct stacks *stacks)
{
	labels_deinit(&stacks->labels);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		for (size_t bin = 0; stacks->gathered[i] && bin < STACK_BINS; bin++)
			vec_deinit(&stacks->gathered[i]->bins[bin]);
		free(stacks->gathered[i]);
	}
	vec_deinit(&stacks->aside);
}

static struct pidx_weight weight_for_tree(const struct gathering *gathering,
					  const struct picked *picked, size_t row)
{
	const struct legend *legend = gathering->legend;
	struct pidx_weight weight = row_weight(&picked->block, row);

	if (!legend->plan->compares || gathering->stacks->splits_base)
		return weight;
	uint64_t value = plan_weigh(legend->plan, weight);
	return (struct pidx_weight){ .before = picked->part->is_base ? value : 0,
				     .after = picked->part->is_base ? 0 : value };
}

static inline struct pidx_error *put_in_bin(const struct gathering *gathering,
					    struct gatherer *gatherer, const struct recent *recent)
{
	uint32_t path;

	if (!recent->stack_plus_one)
		return NULL;
	TRY(index_stack(gathering->legend->index, recent->stack_plus_one - 1, STACK_PATH, &path));
	return vec_push(&gatherer->bins.bins[path >> gathering->stacks->bin_shift],
			(struct stack_sum){ path, recent->group, recent->weight });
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

static inline struct recent *slot_of(const struct gathering *gathering, struct gatherer *gatherer,
				     const struct wanted *wanted)
{
	return &gatherer->recent[(wanted->stack_plus_one + wanted->group * 0x9e37U) &
				 (gathering->recent_count - 1)];
}

/* For each picked row, its group plus one; or 0 if it is left out. */
static struct pidx_error *find_groups(const struct gathering *gathering, unsigned worker,
				      const struct picked *picked, uint32_t *out)
{
	if (!gathering->sums)
		for (size_t i = 0; i < picked->count; i++)
			out[i] = (uint32_t)block_at(&picked->block, COLUMN_EVENT, picked->rows[i]) +
				 1;
	else if (gathering->same_shown)
		for (size_t i = 0; i < picked->count; i++)
			out[i] = gathering->same_shown;
	else
		TRY(grouping_find(gathering->grouping, gathering->sums, worker, picked, out));
	return NULL;
}

static struct pidx_error *gather_block(void *context, unsigned worker, const struct picked *picked)
{
	const struct gathering *gathering = context;
	const struct legend *legend = gathering->legend;
	const struct block *block = &picked->block;
	const vec_u32 *threads = &gathering->stacks->labels.of_thread;
	struct stack_bins **own = &gathering->stacks->gathered[worker];
	size_t count = 0;

	if (!*own &&
	    !(*own = table_alloc(1, sizeof(struct gatherer) +
					    gathering->recent_count * sizeof(struct recent))))
		return error_no_memory();
	struct gatherer *gatherer = (struct gatherer *)*own;
	struct wanted *wanted = gatherer->wanted;
	uint32_t *shown = gatherer->shown;

	TRY(find_groups(gathering, worker, picked, shown));
	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i];
		uint32_t group = threads->count ? threads->at[block_at(block, COLUMN_THREAD, row)]
						: shown[i] - 1;

		if (gathering->stacks->splits_base)
			group = 2 * group + picked->part->is_base;
		if (legend->plan->graph.key == BY_ADDRESS && shown[i] && has_aside(block, row))
			TRY(keep_aside(gathering, block, row, &group));
		wanted[count] = (struct wanted){ (uint32_t)block_at(block, COLUMN_STACK, row) + 1,
						 group, (uint32_t)row };
		count += shown[i] != 0;
	}
	for (size_t i = 0; i < count; i++) {
		struct recent *recent = slot_of(gathering, gatherer, &wanted[i]);

		__builtin_prefetch(
			slot_of(gathering, gatherer, &wanted[i + AHEAD < count ? i + AHEAD : i]),
			1);
		if (recent->stack_plus_one != wanted[i].stack_plus_one ||
		    recent->group != wanted[i].group) {
			TRY(put_in_bin(gathering, gatherer, recent));
			*recent = (struct recent){ .stack_plus_one = wanted[i].stack_plus_one,
						   .group = wanted[i].group };
		}
		weight_add(&recent->weight, weight_for_tree(gathering, picked, wanted[i].row));
	}
	return NULL;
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

struct pidx_error *stacks_gather(struct stacks *stacks, struct legend *legend,
				 const struct grouping *grouping, const row_sums *sums)
{
	bool has_all_sums = sums && sums->count && !grouping->cut.count;
	struct gathering gathering = { .stacks = stacks,
				       .legend = legend,
				       .grouping = grouping,
				       .sums = sums,
				       .recent_count = FEWEST_RECENT,
				       .same_shown = has_all_sums ? sums->at->shown : 0 };

	pthread_mutex_init(&stacks->lock, NULL);
	for (stacks->bin_shift = SMALLEST_BIN_BITS;
	     legend->index->summary.stack_count >> stacks->bin_shift >= STACK_BINS;)
		stacks->bin_shift++;
	while (gathering.recent_count < MOST_RECENT &&
	       gathering.recent_count < grouping->selection->rows / SAMPLES_PER_RECENT)
		gathering.recent_count *= 2;
	for (size_t i = 0; gathering.same_shown && i < sums->count; i++)
		if (sums->at[i].shown != gathering.same_shown)
			gathering.same_shown = 0;
	TRY(labels_init(&stacks->labels, legend));
	TRY(selection_scan(grouping->selection, grouping_needs_each_sample(grouping), gather_block,
			   &gathering));
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		struct gatherer *gatherer = (struct gatherer *)stacks->gathered[i];

		for (size_t slot = 0; gatherer && slot < gathering.recent_count; slot++)
			TRY(put_in_bin(&gathering, gatherer, &gatherer->recent[slot]));
	}
	return label_aside(&stacks->aside, legend);
}

static void visiting_deinit(struct visiting *visiting)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		speller_deinit(&visiting->workers[i].speller);
		vec_deinit(&visiting->workers[i].order);
		vec_deinit(&visiting->workers[i].spare);
		vec_deinit(&visiting->workers[i].steps);
	}
}

static struct pidx_error *sort_bin(const struct visiting *visiting, struct visitor *visitor,
				   size_t bin)
{
	visitor->order.count = 0;
	for (size_t i = 0; i < visiting->legend->plan->query.jobs; i++) {
		if (!visiting->stacks->gathered[i])
			continue;
		uint32_t offset = 0;

		vec_each(sum, &visiting->stacks->gathered[i]->bins[bin])
			TRY(vec_push(&visitor->order,
				     (struct keyed){
					     (visiting->by_group ? (uint64_t)sum->group << 32 : 0) |
						     sum->path,
					     (uint64_t)i << 32 | offset++ }));
	}
	return sort_keyed(&visitor->order, &visitor->spare);
}

/* The value of an item has the thread that gathered the sum above its offset in that thread's bin.
 */
static const struct stack_sum *sum_at(const struct stacks *stacks, size_t bin,
				      const struct keyed *item)
{
	return &stacks->gathered[item->value >> 32]->bins[bin].at[(uint32_t)item->value];
}

static struct pidx_error *put_in_aside(const struct legend *legend, struct visitor *visitor,
				       const uint64_t *aside, struct spelling *spelling)
{
	visitor->steps.count = 0;
	TRY(vec_append(&visitor->steps, spelling->steps, spelling->count));
	vec_each(step, &visitor->steps) {
		uint32_t nth = step->label - legend->first_address_label;

		if (step->label < legend->first_address_label)
			continue;
		if (!aside || nth >= aside[1])
			return index_damaged(legend->index, "a sample lacks addresses");
		step->label = (uint32_t)aside[2 + nth];
	}
	*spelling = (struct spelling){ visitor->steps.at, visitor->steps.count, 0 };
	return NULL;
}

static struct pidx_error *visit_bin(void *context, unsigned worker, size_t bin)
{
	struct visiting *visiting = context;
	struct visitor *visitor = &visiting->workers[worker];
	struct stacks *stacks = visiting->stacks;
	struct spelling spelling;

	TRY(plan_may_go_on(visiting->legend->plan));
	TRY(sort_bin(visiting, visitor, bin));
	for (size_t i = 0; i < visitor->order.count;) {
		struct stack_sum sum = *sum_at(stacks, bin, &visitor->order.at[i]);
		const uint64_t *aside =
			sum.group & WITH_ASIDE ? &stacks->aside.at[sum.group & ~WITH_ASIDE] : NULL;

		while (++i < visitor->order.count &&
		       visitor->order.at[i].key == visitor->order.at[i - 1].key &&
		       sum_at(stacks, bin, &visitor->order.at[i])->group == sum.group)
			weight_add(&sum.weight, sum_at(stacks, bin, &visitor->order.at[i])->weight);
		TRY(speller_spell(&visitor->speller, &stacks->labels, sum.path, &spelling));
		if (stacks->labels.numbers_aside)
			TRY(put_in_aside(visiting->legend, visitor, aside, &spelling));
		TRY(visiting->visit(visiting->context, worker, aside ? (uint32_t)*aside : sum.group,
				    sum.weight, spelling));
	}
	/* What the visitor builds can then use their memory. */
	for (size_t i = 0; !stacks->keeps_sums && i < visiting->legend->plan->query.jobs; i++)
		if (stacks->gathered[i])
			vec_deinit(&stacks->gathered[i]->bins[bin]);
	return NULL;
}

struct pidx_error *stacks_visit(struct stacks *stacks, bool by_group, stack_visitor *visit,
				void *context)
{
	const struct legend *legend = stacks->labels.legend;
	SCOPED(visiting_deinit)
	struct visiting visiting = { .stacks = stacks,
				     .legend = legend,
				     .by_group = by_group,
				     .visit = visit,
				     .context = context };
	size_t count = 0;

	for (size_t i = 0; i < PARALLEL_MAX; i++)
		for (size_t bin = 0; stacks->gathered[i] && bin < STACK_BINS; bin++)
			count += stacks->gathered[i]->bins[bin].count;
	return parallel_for(count < STACKS_PER_JOB ? 1 : legend->plan->query.jobs,
			    (size_t)(legend->index->summary.stack_count >> stacks->bin_shift) + 1,
			    visit_bin, &visiting);
}
