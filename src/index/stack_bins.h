/*
 * The weights of stacks, in a bin for each chunk of stacks or of paths. Fresh memory costs more
 * than the work on it, so a sum is one word. The few that do not fit one are kept in a list, to
 * which the word leads.
 */
#pragma once

#include "base/sort.h"
#include "index/reader.h"

enum {
	SUM_PERIOD_BITS = 32,
	SUM_SAMPLE_BITS = 5,
	SUM_TAG_SHIFT = SUM_PERIOD_BITS + SUM_SAMPLE_BITS,
	SUM_ROW_SHIFT = 64 - CHUNK_BITS,
	SUM_TAGS = 1 << (SUM_ROW_SHIFT - SUM_TAG_SHIFT),
	STAGED_SUMS = 128
};

struct stack_sum {
	uint32_t row; /* in the bin's chunk */
	uint32_t tag; /* the caller's */
	struct pidx_weight weight;
};

/* A list for each thread. Zeroes make it. */
struct wide_sums {
	struct {
		_Alignas(64) VEC(struct stack_sum) list;
	} writers[PARALLEL_MAX];
};

struct stack_bin {
	_Alignas(64) pthread_mutex_t lock;
	vec_u64 sums; /* in no order, and a stack may come more than once */
};

/* One thread's. It takes a bin's lock once for several sums. */
struct bin_writer {
	uint64_t (*staged)[STAGED_SUMS];
	uint8_t *staged_counts;
};

struct stack_bins {
	struct stack_bin *at;
	size_t count;
	size_t first_room;
	struct wide_sums wide;
	struct bin_writer writers[PARALLEL_MAX];
};

/* The sums of one bin, in order. Zeroes make it. */
struct sorted_bin {
	vec_keyed order, spare;
	size_t next;
};

/* `bins` starts as zeroes. `rows` is about the most sums that there will be. */
MUST struct pidx_error *bins_init(struct stack_bins *bins, const struct pidx_index *index,
				  uint64_t rows);
void bins_deinit(struct stack_bins *bins);
/* A thread calls these two before its first bins_add and after its last. */
MUST struct pidx_error *bins_begin(struct stack_bins *bins, unsigned writer);
MUST struct pidx_error *bins_end(struct stack_bins *bins, unsigned writer);
MUST struct pidx_error *bins_flush(struct stack_bins *bins, unsigned writer, size_t bin);

/* By row, or by tag and then by row. */
MUST struct pidx_error *bins_sort(const struct stack_bins *bins, size_t bin, bool by_tag,
				  struct sorted_bin *out);
void sorted_bin_deinit(struct sorted_bin *sorted);
void wide_sums_deinit(struct wide_sums *wide);

static inline bool sum_is_narrow(struct stack_sum sum)
{
	return sum.weight.samples - 1 < (1U << SUM_SAMPLE_BITS) - 1 &&
	       !(sum.weight.period >> SUM_PERIOD_BITS) && sum.tag < SUM_TAGS;
}

/* A wide sum's word has no samples, its writer as the tag, and its position as the period. */
static inline MUST struct pidx_error *sum_pack(struct wide_sums *wide, unsigned writer,
					       struct stack_sum sum, uint64_t *out)
{
	if (!sum_is_narrow(sum)) {
		size_t position = wide->writers[writer].list.count;

		TRY(position < UINT32_MAX ? vec_push(&wide->writers[writer].list, sum)
					  : error_no_memory());
		sum = (struct stack_sum){ sum.row, writer, { .period = position } };
	}
	*out = (uint64_t)sum.row << SUM_ROW_SHIFT | (uint64_t)sum.tag << SUM_TAG_SHIFT |
	       sum.weight.samples << SUM_PERIOD_BITS | sum.weight.period;
	return NULL;
}

static inline uint32_t sum_row(uint64_t word)
{
	return (uint32_t)(word >> SUM_ROW_SHIFT);
}

/* Not while a thread packs into those lists. */
static inline struct stack_sum sum_unpack(const struct wide_sums *wide, uint64_t word)
{
	struct stack_sum sum = { sum_row(word),
				 (word >> SUM_TAG_SHIFT) % SUM_TAGS,
				 { .samples = (word >> SUM_PERIOD_BITS) % (1U << SUM_SAMPLE_BITS),
				   .period = (uint32_t)word } };

	return sum.weight.samples ? sum : wide->writers[sum.tag].list.at[sum.weight.period];
}

static inline MUST struct pidx_error *bins_add(struct stack_bins *bins, unsigned writer,
					       uint32_t number, uint32_t tag,
					       struct pidx_weight weight)
{
	struct bin_writer *own = &bins->writers[writer];
	size_t bin = number >> CHUNK_BITS, count = own->staged_counts[bin]++;

	TRY(sum_pack(&bins->wide, writer, (struct stack_sum){ number % CHUNK_ROWS, tag, weight },
		     &own->staged[bin][count]));
	return count + 1 == STAGED_SUMS ? bins_flush(bins, writer, bin) : NULL;
}

/* Neighbouring sums of one row and tag come as one. False after the last. */
static inline bool sorted_bin_next(const struct stack_bins *bins, struct sorted_bin *sorted,
				   struct stack_sum *out)
{
	const struct keyed *order = sorted->order.at;
	size_t next = sorted->next;

	if (next == sorted->order.count)
		return false;
	*out = sum_unpack(&bins->wide, order[next].value);
	while (++next < sorted->order.count && order[next].key == order[next - 1].key) {
		struct stack_sum more = sum_unpack(&bins->wide, order[next].value);

		if (more.tag != out->tag)
			break;
		weight_add(&out->weight, more.weight);
	}
	sorted->next = next;
	return true;
}
