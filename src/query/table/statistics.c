#include "query/table/statistics.h"

enum {
	PERCENTILES = 3,
	FEW_VALUES = 256, /* are simply sorted */
	MOST_FINE_BITS = 11
};

struct values {
	const struct value_piece *pieces, *end;
	size_t count;
	uint64_t least, most;
};

#define each_value(value, values)                                                                  \
	for (const struct value_piece *piece = (values)->pieces; piece < (values)->end; piece++)   \
		for (const uint64_t *value = piece->at, *last = value + piece->count;              \
		     value < last; value++)

/* A value is sought from `least` to `least + width`, where `rank` others come before it. */
struct target {
	uint64_t rank, least, width;
};

void statistics_scratch_deinit(struct statistics_scratch *scratch)
{
	vec_deinit(&scratch->counts);
	vec_deinit(&scratch->candidates);
	vec_deinit(&scratch->spare);
}

/* The sum is missing if it does not fit its type, and the mean is right even then. */
static void add_up(const struct field *field, struct values *values, struct pidx_value *stats)
{
	bool is_signed = field->type == PIDX_TYPE_SIGNED;
	uint64_t low = 0, least = UINT64_MAX, most = 0;
	int64_t high = 0; /* the two make 128 bits */

	each_value(value, values) {
		high += __builtin_add_overflow(low, *value, &low);
		least = *value < least ? *value : least;
		most = *value > most ? *value : most;
	}
	/* Each ordered value is 2^63 above a signed one. */
	if (is_signed)
		high -= (int64_t)(values->count / 2) +
			__builtin_sub_overflow(low, (uint64_t)values->count << 63, &low);
	bool fits = high == -(is_signed && low > INT64_MAX);
	double sum = fits && is_signed ? (double)(int64_t)low : (double)high * 0x1p64 + (double)low;

	values->least = least;
	values->most = most;
	stats[STAT_SUM] = (struct pidx_value){ .number = fits ? low : 0, .missing = !fits };
	stats[STAT_MEAN] = (struct pidx_value){ .real = sum / (double)values->count };
}

static uint64_t whole_mean(const struct values *values)
{
	uint64_t mean = 0, rest = 0, count = values->count;

	each_value(value, values) {
		rest += *value % count;
		mean += *value / count + rest / count;
		rest %= count;
	}
	return mean;
}

/* Buckets are as floating-point numbers with that many bits, so a long tail costs few of them. */
static inline size_t bucket_of(uint64_t distance, unsigned fine_bits)
{
	unsigned shift = 63 - (unsigned)__builtin_clzll(distance >> fine_bits | 1);

	return ((size_t)shift << fine_bits) + (size_t)(distance >> shift);
}

/* Narrows each target down to one bucket. They are in rising order. */
static struct pidx_error *find_buckets(const struct values *values, vec_u64 *counts,
				       struct target *targets)
{
	unsigned bits = 63 - (unsigned)__builtin_clzll(values->count / FEW_VALUES);
	const unsigned fine_bits = bits < MOST_FINE_BITS ? bits : MOST_FINE_BITS;
	const uint64_t least = values->least;
	uint64_t before = 0;
	size_t bucket = 0;

	counts->count = 0;
	TRY(vec_resize(counts, bucket_of(values->most - least, fine_bits) + 1));
	uint64_t *restrict count = counts->at;

	each_value(value, values)
		count[bucket_of(*value - least, fine_bits)]++;
	for (struct target *target = targets; target < targets + PERCENTILES; target++) {
		while (before + count[bucket] <= target->rank)
			before += count[bucket++];
		size_t shift = bucket >> fine_bits ? (bucket >> fine_bits) - 1 : 0;

		*target = (struct target){ target->rank - before,
					   least + ((uint64_t)(bucket - (shift << fine_bits))
						    << shift),
					   (1ULL << shift) - 1 };
	}
	return NULL;
}

static struct pidx_error *sort_candidates(const struct values *values, const struct target *targets,
					  struct statistics_scratch *scratch)
{
	struct target open[PERCENTILES];
	size_t count = 0;

	for (size_t i = 0; i < PERCENTILES; i++)
		if (targets[i].width)
			open[count++] = targets[i];
	for (size_t i = count; count && i < PERCENTILES; i++)
		open[i] = open[0];
	scratch->candidates.count = 0;
	if (!count)
		return NULL;
	each_value(value, values) {
		bool is_wanted = false;

		for (size_t i = 0; i < PERCENTILES; i++)
			is_wanted |= *value - open[i].least <= open[i].width;
		if (is_wanted)
			TRY(vec_push(&scratch->candidates, (struct keyed){ .key = *value }));
	}
	return sort_keyed(&scratch->candidates, &scratch->spare);
}

static uint64_t value_of(struct target target, const vec_keyed *sorted)
{
	if (!target.width)
		return target.least;
	size_t first = COUNT_BEFORE(sorted->at, sorted->count, item, item->key < target.least);

	return sorted->at[first + target.rank].key;
}

/* A percentile is the least value that so many are at or below. */
struct pidx_error *statistics_find(const struct field *field, const struct value_piece *pieces,
				   size_t piece_count, struct statistics_scratch *scratch,
				   struct pidx_value stats[STATISTICS])
{
	static const struct {
		enum statistic statistic;
		unsigned percent;
	} percentiles[PERCENTILES] = { { STAT_P50, 50 }, { STAT_P90, 90 }, { STAT_P99, 99 } };
	struct values values = { .pieces = pieces, .end = pieces + piece_count };
	struct target targets[PERCENTILES];

	for (size_t i = 0; i < piece_count; i++)
		values.count += pieces[i].count;
	for (size_t i = 0; i < STATISTICS; i++)
		stats[i] = (struct pidx_value){ .missing = true };
	stats[STAT_COUNT] = (struct pidx_value){ .number = values.count };
	if (!values.count)
		return NULL;
	add_up(field, &values, stats);
	if (mean_is_whole(field->type))
		stats[STAT_MEAN].number = whole_mean(&values);
	stats[STAT_MIN] = (struct pidx_value){ .number = field_ordered(field, values.least) };
	stats[STAT_MAX] = (struct pidx_value){ .number = field_ordered(field, values.most) };
	for (size_t i = 0; i < PERCENTILES; i++)
		targets[i] = (struct target){
			((uint64_t)values.count * percentiles[i].percent + 99) / 100 - 1,
			values.least, values.most - values.least
		};
	if (values.count > FEW_VALUES)
		TRY(find_buckets(&values, &scratch->counts, targets));
	TRY(sort_candidates(&values, targets, scratch));
	for (size_t i = 0; i < PERCENTILES; i++)
		stats[percentiles[i].statistic] = (struct pidx_value){
			.number = field_ordered(field, value_of(targets[i], &scratch->candidates))
		};
	return NULL;
}
