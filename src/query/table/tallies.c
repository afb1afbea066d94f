#include "query/table/tallies.h"

#include "base/sort.h"

/* A tally is one side of a row. */
struct tallier {
	const struct grouping *grouping;
	const row_sums *sums;
	struct field field;
	pthread_mutex_t lock; /* of what follows */
	vec_keyed found;      /* ordered values, each with its tally */
	uint64_t (*periods)[SIDES];
};

static void tallier_deinit(struct tallier *tallier)
{
	vec_deinit(&tallier->found);
}

static enum side side_of(const struct picked *picked)
{
	return picked->part->is_base ? SIDE_BASE : SIDE_NOW;
}

static struct pidx_error *add_periods(void *context, unsigned worker, const struct picked *picked)
{
	struct tallier *tallier = context;
	uint32_t shown[BLOCK_ROWS];

	TRY(grouping_find(tallier->grouping, tallier->sums, worker, picked, shown));
	SCOPED_LOCK(&tallier->lock);

	for (size_t i = 0; i < picked->count; i++)
		if (shown[i])
			tallier->periods[shown[i] - 1][side_of(picked)] +=
				column_at(&picked->periods, picked->rows[i]);
	return NULL;
}

struct pidx_error *tallies_of_periods(struct tallies *tallies, const struct grouping *grouping,
				      const row_sums *sums, size_t rows, struct arena *arena)
{
	struct tallier tallier = { .grouping = grouping, .sums = sums };

	TRY(arena_new(arena, &tallier.periods, rows + 1));
	tallies->periods = tallier.periods;
	return selection_scan(grouping->selection, true, add_periods, &tallier);
}

static struct pidx_error *add_values(void *context, unsigned worker, const struct picked *picked)
{
	struct tallier *tallier = context;
	SCOPED(release_memory) struct stored_values *values = NULL;
	uint32_t shown[BLOCK_ROWS];

	TRY(grouping_find(tallier->grouping, tallier->sums, worker, picked, shown));
	TRY(field_room(&values));
	TRY(field_load(&tallier->field, picked, values));
	SCOPED_LOCK(&tallier->lock);

	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i];

		if (shown[i] && values->has[row])
			TRY(vec_push(&tallier->found,
				     (struct keyed){
					     field_ordered(&tallier->field, values->at[row]),
					     (uint64_t)(shown[i] - 1) * SIDES + side_of(picked) }));
	}
	return NULL;
}

/* The sum is missing if it does not fit its type, and the mean is right even then. */
static void add_up(const struct field *field, const uint64_t *ordered, size_t count,
		   struct pidx_value *stats)
{
	bool is_signed = field->type == PIDX_TYPE_SIGNED;
	uint64_t low = 0;
	int64_t high = 0; /* the two make 128 bits */

	for (size_t i = 0; i < count; i++) {
		uint64_t value = field_ordered(field, ordered[i]);

		high += __builtin_add_overflow(low, value, &low);
		high -= is_signed && value > INT64_MAX;
	}
	bool fits = high == -(is_signed && low > INT64_MAX);
	double sum = fits && is_signed ? (double)(int64_t)low : (double)high * 0x1p64 + (double)low;

	stats[STAT_SUM] = (struct pidx_value){ .number = fits ? low : 0, .missing = !fits };
	stats[STAT_MEAN] = (struct pidx_value){ .real = sum / (double)count };
}

static uint64_t whole_mean(const uint64_t *values, size_t count)
{
	uint64_t mean = 0, rest = 0;

	for (size_t i = 0; i < count; i++) {
		rest += values[i] % count;
		mean += values[i] / count + rest / count;
		rest %= count;
	}
	return mean;
}

/* A percentile is the least value that so many are at or below. */
static void summarise(const struct field *field, const uint64_t *ordered, size_t count,
		      struct pidx_value *stats)
{
	static const struct {
		enum statistic statistic;
		unsigned percent;
	} ranks[] = { { STAT_MIN, 0 },
		      { STAT_P50, 50 },
		      { STAT_P90, 90 },
		      { STAT_P99, 99 },
		      { STAT_MAX, 100 } };

	for (size_t i = 0; i < STATISTICS; i++)
		stats[i] = (struct pidx_value){ .missing = true };
	stats[STAT_COUNT] = (struct pidx_value){ .number = count };
	if (!count)
		return;
	add_up(field, ordered, count, stats);
	if (mean_is_whole(field->type))
		stats[STAT_MEAN].number = whole_mean(ordered, count);
	for (size_t i = 0; i < COUNT_OF(ranks); i++) {
		uint64_t rank = ((uint64_t)count * ranks[i].percent + 99) / 100;

		stats[ranks[i].statistic] = (struct pidx_value){
			.number = field_ordered(field, ordered[rank ? rank - 1 : 0])
		};
	}
}

struct pidx_error *tallies_of_field(struct tallies *tallies, const struct grouping *grouping,
				    const row_sums *sums, size_t rows, struct arena *arena)
{
	SCOPED(tallier_deinit) struct tallier tallier = { .grouping = grouping, .sums = sums };
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	SCOPED(vec_deinit) vec_u64 ends = { 0 }, ordered = { 0 };

	tallier.field = grouping->selection->measured;
	TRY(selection_scan(grouping->selection, true, add_values, &tallier));
	TRY(sort_keyed(&tallier.found, &spare));
	vec_deinit(&spare);

	/* Dealt out to their tallies, the values stay in order. */
	TRY(vec_resize(&ends, rows * SIDES + 1));
	TRY(vec_resize(&ordered, tallier.found.count + 1));
	vec_each(item, &tallier.found)
		ends.at[item->value + 1]++;
	for (size_t i = 1; i < ends.count; i++)
		ends.at[i] += ends.at[i - 1];
	vec_each(item, &tallier.found)
		ordered.at[ends.at[item->value]++] = item->key;

	tallies->type = tallier.field.type;
	TRY(arena_new(arena, &tallies->stats, rows + 1));
	for (size_t i = 0, first = 0; i < rows * SIDES; first = (size_t)ends.at[i++])
		summarise(&tallier.field, ordered.at + first, (size_t)ends.at[i] - first,
			  tallies->stats[i / SIDES][i % SIDES]);
	return NULL;
}
