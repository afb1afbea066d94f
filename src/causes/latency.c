/*
 * What a division leaves over is carried on to the event's next sample, so that periods of 1 do not
 * all become 0. A first pass sums that for each block, so that the second can start at any.
 */
#include "causes/latency.h"

#include "causes/parallelism.h"

enum {
	FRACTION_BITS = 32
};

struct quotient {
	uint64_t whole, fraction;
};

struct divided_block {
	/* By event. In the second pass, the fraction that is carried in. */
	VEC(struct quotient) sums;
	vec_u8 divisors; /* a column */
};

struct divider {
	struct pidx_index *stored, *derived;
	struct parallelism parallelism;
	VEC(struct divided_block) blocks;
	uint64_t *values[PARALLEL_MAX];
};

static void divider_deinit(struct divider *divider)
{
	parallelism_deinit(&divider->parallelism);
	vec_each(block, &divider->blocks) {
		vec_deinit(&block->sums);
		vec_deinit(&block->divisors);
	}
	vec_deinit(&divider->blocks);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		free(divider->values[i]);
}

static inline struct quotient divide(uint64_t period, uint64_t threads)
{
	return (struct quotient){ period / threads,
				  ((period % threads << FRACTION_BITS) + threads - 1) / threads };
}

/* A block of totals counts as empty. */
static struct pidx_error *begin_block(struct divider *divider, unsigned worker, size_t number,
				      struct block *block)
{
	uint64_t **values = &divider->values[worker];

	block->rows = 0;
	if (!*values && !(*values = malloc(BLOCK_ROWS * sizeof(**values))))
		return error_no_memory();
	return divider->stored->tables.blocks[number].flags & BLOCK_TOTALS
		       ? NULL
		       : index_block(divider->stored, (uint32_t)number, false, block);
}

static struct pidx_error *sum_block(void *context, unsigned worker, size_t number)
{
	struct divider *divider = context;
	struct divided_block *own = &divider->blocks.at[number];
	const struct parallelism parallelism = divider->parallelism;
	struct block block;

	TRY(begin_block(divider, worker, number, &block));
	TRY(vec_resize(&own->sums, index_count(divider->stored, ARRAY_EVENTS)));
	uint64_t *divisors = divider->values[worker];

	for (size_t row = 0; row < block.rows; row++)
		divisors[row] =
			parallelism_of_sample(&parallelism, block_at(&block, COLUMN_TIME, row));
	for (size_t row = 0; row < block.rows; row++) {
		struct quotient *sum = &own->sums.at[block_at(&block, COLUMN_EVENT, row)];
		struct quotient more = divide(block_at(&block, COLUMN_PERIOD, row), divisors[row]);

		sum->whole += more.whole;
		sum->fraction += more.fraction;
	}
	TRY(column_encode(divisors, block.rows, &own->divisors));
	return columns_end(&own->divisors);
}

static struct pidx_error *carry_fractions(struct divider *divider)
{
	struct index_event *events = index_copy_array(divider->derived, ARRAY_EVENTS, 0);

	if (!events)
		return error_no_memory();
	for (size_t event = 0; event < index_count(divider->derived, ARRAY_EVENTS); event++) {
		uint64_t total = 0, carried = 0;

		vec_each(block, &divider->blocks) {
			struct quotient *sum = &block->sums.at[event];
			uint64_t fraction = carried + sum->fraction;

			total += sum->whole + (fraction >> FRACTION_BITS);
			sum->fraction = carried;
			carried = (uint32_t)fraction;
		}
		events[event].total.period = total;
	}
	return NULL;
}

static struct pidx_error *divide_block(void *context, unsigned worker, size_t number)
{
	struct divider *divider = context;
	struct divided_block *own = &divider->blocks.at[number];
	struct column divisors;
	struct block block;

	TRY(begin_block(divider, worker, number, &block));
	if (!block.rows)
		return NULL;
	uint64_t *periods = divider->values[worker];

	columns_decode((struct bytes){ own->divisors.at, own->divisors.count }, &divisors, 1);
	for (size_t row = 0; row < block.rows; row++) {
		uint64_t *carried = &own->sums.at[block_at(&block, COLUMN_EVENT, row)].fraction;
		struct quotient quotient =
			divide(block_at(&block, COLUMN_PERIOD, row), column_at(&divisors, row));

		*carried = (uint32_t)*carried + quotient.fraction;
		periods[row] = quotient.whole + (*carried >> FRACTION_BITS);
	}
	return index_replace_column(divider->derived, (uint32_t)number, COLUMN_PERIOD, periods);
}

struct pidx_error *latency_open(struct pidx_index *stored, const struct pidx_query *query,
				struct jobs jobs, struct pidx_index **out)
{
	SCOPED(divider_deinit) struct divider divider = { .stored = stored };

	*out = NULL;
	(void)query;
	TRY(parallelism_read(stored, "--latency", jobs, &divider.parallelism));
	TRY(index_derive(stored, out));
	TRY(index_share_blocks(*out));
	divider.derived = *out;
	TRY(vec_resize(&divider.blocks, index_count(stored, ARRAY_BLOCKS)));
	TRY(parallel_for(jobs, divider.blocks.count, sum_block, &divider));
	TRY(carry_fractions(&divider));
	return parallel_for(jobs, divider.blocks.count, divide_block, &divider);
}
