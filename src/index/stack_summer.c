#include "index/stack_summer.h"

enum {
	MOST_RECENT = 1 << 19,
	MOST_RECENT_OF_VARIED = 1 << 14,
	ROWS_PER_RECENT = 8,
	BATCH = 256,
	PERIOD_BITS = 40
};

/* The top bit of either half of a packed weight. Two weights without them add up without a carry.
 */
#define FULL_BITS (1ULL << 63 | 1ULL << (PERIOD_BITS - 1))

struct recent {
	uint64_t key;	 /* the group above the stack plus one; 0 if it is empty */
	uint64_t weight; /* the samples above the period */
};

/* One thread's. Most rows add to a sum that is here, and never reach a bin by themselves. */
struct recent_stacks {
	struct recent leaving[BATCH]; /* on their way to the bins */
	struct recent recent[];	      /* by a hash of the key */
};

void stack_summer_deinit(struct stack_summer *summer)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		free(summer->workers[i]);
		summer->workers[i] = NULL;
	}
}

/* Where stacks recur often, each gets a slot. Otherwise those that do recur do so soon. */
struct pidx_error *stack_summer_begin(struct stack_summer *summer, uint64_t rows)
{
	uint64_t stacks = summer->index->summary.stack_count,
		 wanted = rows / summer->jobs.count / ROWS_PER_RECENT;
	size_t most = stacks > rows / ROWS_PER_RECENT ? MOST_RECENT_OF_VARIED : MOST_RECENT;

	for (summer->recent_count = BATCH; summer->recent_count < most &&
					   summer->recent_count < wanted &&
					   summer->recent_count < 4 * stacks;)
		summer->recent_count *= 2;
	return bins_init(summer->bins, summer->index, rows);
}

static inline struct pidx_error *add_to_bin(const struct stack_summer *summer, unsigned worker,
					    uint32_t number, uint32_t group,
					    struct pidx_weight weight)
{
	return !summer->kept || bit_is_set(summer->kept, number)
		       ? bins_add(summer->bins, worker, number, group, weight)
		       : NULL;
}

static struct pidx_error *bin_leaving(const struct stack_summer *summer, unsigned worker,
				      size_t count)
{
	const struct recent *leaving = summer->workers[worker]->leaving;
	uint32_t numbers[BATCH];

	for (size_t i = 0; i < count; i++)
		numbers[i] = (uint32_t)leaving[i].key - 1;
	if (summer->by_path && count)
		TRY(index_stacks(summer->index, STACK_PATH, numbers, count));
	for (size_t i = 0; i < count; i++)
		TRY(add_to_bin(summer, worker, numbers[i], (uint32_t)(leaving[i].key >> 32),
			       (struct pidx_weight){ .samples = leaving[i].weight >> PERIOD_BITS,
						     .period = leaving[i].weight %
							       (1ULL << PERIOD_BITS) }));
	return NULL;
}

/* For a row that is too heavy to be packed. */
static struct pidx_error *bin_at_once(const struct stack_summer *summer, unsigned worker,
				      uint64_t key, struct pidx_weight weight)
{
	uint32_t number = (uint32_t)key - 1;

	if (summer->by_path)
		TRY(index_stack(summer->index, number, STACK_PATH, &number));
	return add_to_bin(summer, worker, number, (uint32_t)(key >> 32), weight);
}

/* Of up to BATCH rows, whose slots are all fetched before the first is needed. */
static inline __attribute__((always_inline)) struct pidx_error *
add_batch(const struct stack_summer *summer, unsigned worker, struct grouped_rows batch,
	  bool has_groups, bool weights_vary)
{
	struct recent_stacks *own = summer->workers[worker];
	const struct column stacks = batch.block->columns[COLUMN_STACK],
			    samples = batch.block->columns[COLUMN_SAMPLES],
			    periods = batch.block->columns[COLUMN_PERIOD];
	const uint32_t mask = (uint32_t)summer->recent_count - 1;
	uint32_t stack_of[BATCH], slot_of[BATCH];
	size_t leaving = 0;

	for (size_t i = 0; i < batch.count; i++) {
		stack_of[i] = (uint32_t)column_at(&stacks, batch.rows[i]) + 1;
		slot_of[i] =
			(stack_of[i] + (has_groups ? batch.groups[i] : batch.group) * 0x9e3779U) &
			mask;
		__builtin_prefetch(&own->recent[slot_of[i]], 1);
	}
	for (size_t i = 0; i < batch.count; i++) {
		size_t row = batch.rows[i];
		uint64_t key =
			(uint64_t)(has_groups ? batch.groups[i] : batch.group) << 32 | stack_of[i];
		struct pidx_weight weight = { .samples = weights_vary && samples.width
								 ? column_at(&samples, row)
								 : samples.base,
					      .period = weights_vary ? column_at(&periods, row)
								     : periods.base };
		uint64_t excess =
			weight.samples >> (63 - PERIOD_BITS) | weight.period >> (PERIOD_BITS - 1);

		if (__builtin_expect(excess != 0, 0)) {
			TRY(bin_at_once(summer, worker, key, weight));
			continue;
		}
		struct recent *slot = &own->recent[slot_of[i]];
		uint64_t held = slot->key;

		/* One branch, which an empty slot does not take. */
		if (((held ^ key) & -(uint64_t)(held != 0)) | (slot->weight & FULL_BITS)) {
			own->leaving[leaving++] = (struct recent){ held, slot->weight };
			slot->weight = 0;
		}
		slot->key = key;
		slot->weight += weight.samples << PERIOD_BITS | weight.period;
	}
	return bin_leaving(summer, worker, leaving);
}

struct pidx_error *stack_summer_add(struct stack_summer *summer, unsigned worker,
				    struct grouped_rows rows)
{
	struct recent_stacks **own = &summer->workers[worker];
	bool weights_vary = rows.block->columns[COLUMN_SAMPLES].width ||
			    rows.block->columns[COLUMN_PERIOD].width;

	if (!*own && rows.count) {
		*own = table_alloc(1, sizeof(**own) + summer->recent_count * sizeof(struct recent));
		TRY(*own ? bins_begin(summer->bins, worker) : error_no_memory());
	}
	for (size_t first = 0; first < rows.count; first += BATCH) {
		struct grouped_rows batch = { rows.block, rows.rows + first,
					      rows.count - first < BATCH ? rows.count - first
									 : BATCH,
					      rows.groups ? rows.groups + first : NULL,
					      rows.group };

		if (rows.groups)
			TRY(weights_vary ? add_batch(summer, worker, batch, true, true)
					 : add_batch(summer, worker, batch, true, false));
		else
			TRY(weights_vary ? add_batch(summer, worker, batch, false, true)
					 : add_batch(summer, worker, batch, false, false));
	}
	return NULL;
}

static struct pidx_error *empty_recent(void *context, unsigned worker, size_t writer)
{
	const struct stack_summer *summer = context;
	struct recent_stacks *own = summer->workers[writer];

	(void)worker;
	if (!own)
		return NULL;
	for (size_t first = 0; first < summer->recent_count; first += BATCH) {
		size_t count = 0;

		for (size_t slot = first; slot < first + BATCH; slot++) {
			own->leaving[count] = own->recent[slot];
			count += own->recent[slot].key != 0;
		}
		TRY(bin_leaving(summer, (unsigned)writer, count));
	}
	return bins_end(summer->bins, (unsigned)writer);
}

struct pidx_error *stack_summer_end(struct stack_summer *summer)
{
	TRY(parallel_for(jobs_if(summer->recent_count >= MOST_RECENT_OF_VARIED, summer->jobs),
			 summer->jobs.count, empty_recent, summer));
	stack_summer_deinit(summer);
	return NULL;
}
