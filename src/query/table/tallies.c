#include "query/table/tallies.h"

#include "query/model/field_names.h"
#include "query/table/statistics.h"

/* A thread pays for its start with about this many values. */
enum {
	VALUES_PER_JOB = 50000
};

typedef VEC(struct value_piece) value_pieces;

/* What one thread gathers. A tally is one side of a row, and owns pieces. */
struct gatherer {
	struct statistics_scratch scratch;
	struct stored_values *values;
	struct arena memory;
	value_pieces pieces;
	vec_u32 counts; /* by a row's `shown`, and then where its next value goes; or else zeroes */
	vec_u32 met;	/* those that the block in hand has */
};

struct tallier {
	const struct grouping *grouping;
	const row_sums *sums;
	struct tallies *tallies;
	size_t rows;
	struct field field, error; /* the second has no kind unless errors are counted */
	pthread_mutex_t lock;	   /* of the tallies, while they are added to */
	struct gatherer workers[PARALLEL_MAX];
	value_pieces pieces; /* by tally */
	VEC(size_t) ends;    /* of each tally's */
};

static void tallier_deinit(struct tallier *tallier)
{
	for (struct gatherer *own = tallier->workers; own < tallier->workers + PARALLEL_MAX;
	     own++) {
		statistics_scratch_deinit(&own->scratch);
		free(own->values);
		arena_deinit(&own->memory);
		vec_deinit(&own->pieces);
		vec_deinit(&own->counts);
		vec_deinit(&own->met);
	}
	vec_deinit(&tallier->pieces);
	vec_deinit(&tallier->ends);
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
			tallier->tallies->periods[shown[i] - 1][side_of(picked)] +=
				column_at(&picked->periods, picked->rows[i]);
	return NULL;
}

struct pidx_error *tallies_of_periods(struct tallies *tallies, const struct grouping *grouping,
				      const row_sums *sums, size_t rows, struct arena *arena)
{
	struct tallier tallier = { .grouping = grouping, .sums = sums, .tallies = tallies };

	TRY(arena_new(arena, &tallies->periods, rows + 1));
	return grouping_scan_shown(grouping, sums, true, add_periods, &tallier);
}

static struct pidx_error *count_errors(struct tallier *tallier, const struct picked *picked,
				       const uint32_t *shown, struct stored_values *values)
{
	TRY(field_load(&tallier->error, picked, values));
	if (!values->present)
		return NULL;
	SCOPED_LOCK(&tallier->lock);

	for (size_t i = 0; i < picked->count; i++)
		if (values->has[picked->rows[i]] && shown[i])
			tallier->tallies->errors[shown[i] - 1][side_of(picked)]++;
	return NULL;
}

/* Sorts a block's values by their `shown`, and makes a piece of each row's. 0 is left out. */
static struct pidx_error *deal_values(const struct field *field, const struct picked *picked,
				      const uint32_t *shown, struct gatherer *own)
{
	const uint64_t flip = field_ordered(field, 0), *values = own->values->at;
	uint32_t *restrict counts = own->counts.at, first = 0;
	uint64_t *restrict dealt;

	own->met.count = 0;
	TRY(vec_reserve(&own->met, picked->count));
	for (size_t i = 0, count = picked->count; i < count; i++)
		if (__builtin_expect(!counts[shown[i]]++, 0) && shown[i])
			own->met.at[own->met.count++] = shown[i];
	counts[0] = 0;
	vec_each(row, &own->met)
		first += counts[*row];
	TRY(arena_new(&own->memory, &dealt, first));
	first = 0;
	vec_each(row, &own->met) {
		uint32_t count = counts[*row];

		TRY(vec_push(&own->pieces,
			     (struct value_piece){ dealt + first, count,
						   (*row - 1) * SIDES + side_of(picked) }));
		counts[*row] = first;
		first += count;
	}
	for (size_t i = 0, count = picked->count; i < count; i++)
		if (shown[i])
			dealt[counts[shown[i]]++] = values[picked->rows[i]] ^ flip;
	vec_each(row, &own->met)
		counts[*row] = 0;
	return NULL;
}

static struct pidx_error *add_values(void *context, unsigned worker, const struct picked *picked)
{
	struct tallier *tallier = context;
	struct gatherer *own = &tallier->workers[worker];
	uint32_t shown[BLOCK_ROWS];

	if (!picked->count)
		return NULL;
	if (!own->values)
		TRY(field_room(&own->values));
	TRY(vec_resize(&own->counts, tallier->rows + 1));
	TRY(grouping_find(tallier->grouping, tallier->sums, worker, picked, shown));
	if (tallier->error.kind)
		TRY(count_errors(tallier, picked, shown, own->values));
	own->values->present = 0; /* only stored fields count theirs */
	TRY(field_load(&tallier->field, picked, own->values));
	for (size_t i = 0; own->values->present < picked->block.rows && i < picked->count; i++)
		shown[i] = own->values->has[picked->rows[i]] ? shown[i] : 0;
	return deal_values(&tallier->field, picked, shown, own);
}

static struct pidx_error *order_pieces(struct tallier *tallier)
{
	struct gatherer *first = tallier->workers, *end = first + PARALLEL_MAX;

	TRY(vec_resize(&tallier->ends, tallier->rows * SIDES + 1));
	size_t *ends = tallier->ends.at;

	for (const struct gatherer *own = first; own < end; own++)
		vec_each(piece, &own->pieces)
			ends[piece->owner + 1]++;
	for (size_t i = 1; i < tallier->ends.count; i++)
		ends[i] += ends[i - 1];
	TRY(vec_resize(&tallier->pieces, ends[tallier->ends.count - 1] + 1));
	for (struct gatherer *own = first; own < end; own++) {
		vec_each(piece, &own->pieces)
			tallier->pieces.at[ends[piece->owner]++] = *piece;
		vec_deinit(&own->pieces);
	}
	return NULL;
}

static struct pidx_error *summarise_row(void *context, unsigned worker, size_t row)
{
	struct tallier *tallier = context;

	for (size_t tally = row * SIDES; tally < (row + 1) * SIDES; tally++) {
		size_t first = tally ? tallier->ends.at[tally - 1] : 0;

		TRY(statistics_find(&tallier->field, tallier->pieces.at + first,
				    tallier->ends.at[tally] - first,
				    &tallier->workers[worker].scratch,
				    tallier->tallies->stats[row][tally % SIDES]));
	}
	return NULL;
}

struct pidx_error *tallies_of_field(struct tallies *tallies, const struct grouping *grouping,
				    const row_sums *sums, size_t rows, struct arena *arena)
{
	const struct selection *selection = grouping->selection;
	SCOPED(tallier_deinit)
	struct tallier tallier = { grouping, sums, tallies, rows, .field = selection->measured };

	tallies->type = tallier.field.type;
	TRY(arena_new(arena, &tallies->stats, rows + 1));
	TRY(arena_new(arena, &tallies->errors, rows + 1));
	if (tallies_count_errors(selection->plan))
		TRY(field_look_up(&selection->scope, bytes_of("errno"), FIELD_SPELLED_OUT,
				  &tallier.error));
	TRY(grouping_scan_shown(grouping, sums, true, add_values, &tallier));
	TRY(order_pieces(&tallier));
	return parallel_for(jobs_if(selection->rows >= VALUES_PER_JOB, selection->plan->jobs), rows,
			    summarise_row, &tallier);
}
