/* Which row of a table a sample belongs to, and the sum of each row. */
#pragma once

#include "base/dict.h"
#include "query/model/keys.h"
#include "query/model/tuples.h"
#include "query/select/thread_sets.h"
#include "query/table/codes.h"
#include "query/table/cutoff.h"

/* Each member is 0 unless a sort key needs it. Threads and functions stand for all that sort alike.
 */
struct row_key {
	uint64_t address, time;
	uint32_t event, thread, cpu, function, file, line;
	uint64_t tuple; /* of the values of the other keys */
};

struct row_sum {
	struct row_key key;
	struct pidx_weight weight;
	struct pidx_weight base; /* the same in the base of a comparison */
	uint32_t shown;		 /* 0, or one more than its number among the rows that are shown */
};

typedef DICT(struct row_sum) row_sums;

struct grouping {
	const struct selection *selection;
	const struct keys *keys;
	struct tuples *tuples;				/* NULL if every key has a fast path */
	vec_u32 thread_stands_for, function_stands_for; /* empty if no key needs them */
	struct thread_groups threads;
	struct codes codes; /* only where scans read them */
	bool by_cpu, by_address, by_file, by_line, by_inlined;
	uint64_t time_quantum; /* 0 unless it goes by time */
	struct grouper **workers;
	size_t recent_count;
	/* Of the rows that grouping_sum_uncut has left out; both are empty if it kept all. */
	cutoffs cut;
	vec_bool cut_functions; /* it may have those of other rows too */
	bool has_totals; /* that call has put each row's total of --children in the place of its
			    base */
};

/* `grouping` starts as zeroes. */
MUST struct pidx_error *grouping_init(struct grouping *grouping, const struct selection *selection,
				      const struct keys *keys);
void grouping_deinit(struct grouping *grouping);
MUST struct pidx_error *grouping_sum(const struct grouping *grouping, row_sums *out);
/* The same, but it may leave out rows that the plan's limits are sure to cut. */
MUST struct pidx_error *grouping_sum_uncut(struct grouping *grouping, row_sums *out);
/* For each picked row, the `shown` of the sum that it went into, which must not change between
 * calls unless grouping_forget follows. */
MUST struct pidx_error *grouping_find(const struct grouping *grouping, const row_sums *sums,
				      unsigned worker, const struct picked *picked,
				      uint32_t *shown);
/* As selection_scan, but it may pass over the threads that no sum with a `shown` has. */
MUST struct pidx_error *grouping_scan_shown(const struct grouping *grouping, const row_sums *sums,
					    bool each_sample, selection_visitor *visit,
					    void *context);
/* Drops what the threads have kept from their scans. */
void grouping_forget(const struct grouping *grouping);
/* The cells of a tuple, after the sums are made. */
MUST struct pidx_error *grouping_values(const struct grouping *grouping, uint64_t tuple,
					struct arena *arena, const struct pidx_value **out);

static inline bool grouping_needs_each_sample(const struct grouping *grouping)
{
	return grouping->keys->needs & FIELD_OF_EACH_SAMPLE;
}

static inline struct coding grouping_coding(const struct grouping *grouping)
{
	return (struct coding){ &grouping->function_stands_for, grouping->by_file,
				grouping->by_line, grouping->by_inlined };
}

static inline bool grouping_needs_sources(const struct grouping *grouping)
{
	return coding_needs_sources(grouping_coding(grouping));
}

static inline bool grouping_needs_codes(const struct grouping *grouping)
{
	return grouping->function_stands_for.count || grouping->by_file;
}

static inline bool grouping_needs_frames(const struct grouping *grouping)
{
	return grouping_needs_codes(grouping) || grouping->by_address;
}

/* It goes by no more than the function and the thread. */
static inline bool grouping_is_simple(const struct grouping *grouping)
{
	return !grouping_needs_each_sample(grouping) && !grouping_needs_sources(grouping) &&
	       !grouping->tuples;
}

static inline bool grouping_reads_totals(const struct grouping *grouping)
{
	return !grouping->selection->filters_samples && grouping->selection->one_in == 1 &&
	       index_has_totals(grouping->selection->index) && !grouping->thread_stands_for.count &&
	       grouping_is_simple(grouping);
}

/* One whose keys have no function, file or line. It borrows all that it holds. */
static inline struct grouping grouping_without_code(const struct grouping *grouping)
{
	struct grouping rest = *grouping;

	rest.function_stands_for.count = 0;
	rest.by_file = rest.by_line = rest.by_inlined = false;
	return rest;
}

static inline void row_key_set_code(struct row_key *key, struct code_key code)
{
	key->function = code.function;
	key->file = code.file;
	key->line = code.line;
}
