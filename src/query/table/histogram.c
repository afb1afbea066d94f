#include "query/table/histogram.h"

#include "query/table/comparison.h"

#include <inttypes.h>

enum {
	USUAL_STEPS = 32,
	FEWEST_POWERS = 4, /* of two, in a spread that is shown by those */
	TAIL_PERCENT = 1
};

typedef VEC(struct sides) vec_sides;

/* Values are as field_ordered has them. */
struct histogram {
	const struct plan *plan;
	struct field field;
	vec_u64 edges;	   /* where each range begins */
	vec_sides weights; /* of each range, for one event after another */
	vec_sides of_worker[PARALLEL_MAX];
	pthread_mutex_t lock; /* of what follows */
	struct span spread;
};

static void histogram_deinit(struct histogram *histogram)
{
	vec_deinit(&histogram->edges);
	vec_deinit(&histogram->weights);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&histogram->of_worker[i]);
}

static struct pidx_error *find_spread(void *context, unsigned worker, const struct picked *picked)
{
	struct histogram *histogram = context;
	SCOPED(release_memory) struct stored_values *values = NULL;
	struct span spread = { UINT64_MAX, 0 };

	(void)worker;
	TRY(field_room(&values));
	TRY(field_load(&histogram->field, picked, values));
	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++) {
		if (!values->has[*row])
			continue;
		uint64_t value = field_ordered(&histogram->field, values->at[*row]);

		span_widen(&spread, (struct span){ value, value });
	}
	SCOPED_LOCK(&histogram->lock);

	span_widen(&histogram->spread, spread);
	return NULL;
}

static unsigned bits_in(uint64_t magnitude)
{
	return magnitude ? 64 - (unsigned)__builtin_clzll(magnitude) : 0;
}

/* Zero by itself, and on either side of it the numbers of each length in bits. */
static struct pidx_error *edges_by_powers(struct histogram *histogram)
{
	uint64_t zero = field_ordered(&histogram->field, 0);

	if (zero)
		TRY(vec_push(&histogram->edges, 0));
	for (unsigned bits = 63; zero && bits; bits--)
		TRY(vec_push(&histogram->edges, zero - (1ULL << bits) + 1));
	TRY(vec_push(&histogram->edges, zero));
	for (unsigned bits = 0; bits < (zero ? 63 : 64); bits++)
		TRY(vec_push(&histogram->edges, zero + (1ULL << bits)));
	return NULL;
}

/* The next round width: 1, 2, 5, 10 and so on, or for addresses a power of two. 0 after the last.
 */
static uint64_t wider(const struct field *field, uint64_t width)
{
	uint64_t leading = width;

	while (leading % 10 == 0)
		leading /= 10;
	if (width > UINT64_MAX / 3)
		return 0;
	return field->type != PIDX_TYPE_ADDRESS && leading == 2 ? width / 2 * 5 : width * 2;
}

static struct pidx_error *edges_by_steps(struct histogram *histogram, size_t most)
{
	uint64_t zero = field_ordered(&histogram->field, 0), last = histogram->spread.last;

	for (uint64_t width = 1; width; width = wider(&histogram->field, width)) {
		/* The edges are the multiples of the width, but for one at the least value there
		 * is. */
		uint64_t first = histogram->spread.first, phase = zero % width;
		bool is_cut = first < phase;

		first = is_cut ? phase : first - (first - phase) % width;
		if (first > last || (last - first) / width >= most - is_cut)
			continue;
		if (is_cut)
			TRY(vec_push(&histogram->edges, 0));
		for (uint64_t i = 0; i <= (last - first) / width; i++)
			TRY(vec_push(&histogram->edges, first + i * width));
		first = histogram->edges.at[histogram->edges.count - 1];
		return first + width > first ? vec_push(&histogram->edges, first + width) : NULL;
	}
	return vec_push(&histogram->edges, 0);
}

static struct pidx_error *choose_edges(struct histogram *histogram)
{
	struct span spread = histogram->spread;
	uint64_t zero = field_ordered(&histogram->field, 0);
	unsigned low = bits_in(spread.first > zero ? spread.first - zero : zero - spread.first),
		 high = bits_in(spread.last > zero ? spread.last - zero : zero - spread.last);
	bool is_wide = (spread.first < zero && spread.last > zero) ||
		       (high > low ? high - low : low - high) >= FEWEST_POWERS;
	size_t buckets = histogram->plan->query.buckets;

	if (!buckets && is_wide && spread.last - spread.first >= USUAL_STEPS)
		return edges_by_powers(histogram);
	return edges_by_steps(histogram, buckets ? buckets : USUAL_STEPS);
}

/* The last that is not above the value. The steps are the same for any value, so none is
 * mispredicted. */
static inline size_t find_range(const uint64_t *edges, size_t count, uint64_t value)
{
	size_t found = 0;

	for (; count > 1; count -= count / 2)
		found += count / 2 & -(size_t)(edges[found + count / 2] <= value);
	return found;
}

static struct pidx_error *count_block(void *context, unsigned worker, const struct picked *picked)
{
	struct histogram *histogram = context;
	const vec_u64 edges = histogram->edges;
	const struct column events = picked->block.columns[COLUMN_EVENT];
	const uint64_t flip = field_ordered(&histogram->field, 0);
	vec_sides *own = &histogram->of_worker[worker];
	SCOPED(release_memory) struct stored_values *values = NULL;
	uint64_t last = 0;
	size_t range = find_range(edges.at, edges.count, last);

	TRY(field_room(&values));
	TRY(field_load(&histogram->field, picked, values));
	TRY(vec_resize(own, histogram->weights.count));
	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++) {
		if (!values->has[*row])
			continue;
		if (last != (values->at[*row] ^ flip)) {
			last = values->at[*row] ^ flip;
			range = find_range(edges.at, edges.count, last);
		}
		struct sides *sum = &own->at[column_at(&events, *row) * edges.count + range];

		weight_add(picked->part->is_base ? &sum->before : &sum->now,
			   row_weight(&picked->block, *row));
	}
	return NULL;
}

static void add_workers(struct histogram *histogram)
{
	for (const vec_sides *own = histogram->of_worker; own < histogram->of_worker + PARALLEL_MAX;
	     own++) {
		for (size_t i = 0; i < own->count; i++) {
			weight_add(&histogram->weights.at[i].now, own->at[i].now);
			weight_add(&histogram->weights.at[i].before, own->at[i].before);
		}
	}
}

static void put_bound(const struct field *field, struct pidx_value value, struct text *out)
{
	if (field->type == PIDX_TYPE_SIGNED)
		text_printf(out, "%" PRId64, value.integer);
	else if (field->type == PIDX_TYPE_ADDRESS)
		text_printf(out, "0x%" PRIx64, value.number);
	else
		text_printf(out, "%" PRIu64 "%s", value.number,
			    field->type == PIDX_TYPE_UNSIGNED ? "" : "ns");
}

/* The tail is the last range with samples, and those before it while it stays a hundredth. */
static struct pidx_error *advise(const struct histogram *histogram, struct pidx_table *table,
				 struct arena *arena)
{
	const struct plan *plan = histogram->plan;
	uint64_t whole = plan_weigh(plan, table->selected), tail = 0;
	const struct pidx_row *first = NULL;
	SCOPED_TEXT condition = { 0 }, word = { 0 };

	for (size_t i = table->row_count; i--;) {
		uint64_t weight = plan_weigh(plan, table->rows[i].weight);

		if (tail && 100 * share_of(tail + weight, whole) > TAIL_PERCENT)
			break;
		tail += weight;
		first = weight ? &table->rows[i] : first;
	}
	if (!first || tail == whole)
		return NULL;
	if (plan->query.where)
		text_printf(&condition, "(%s) && ", plan->query.where);
	text_printf(&condition, "%s >= ", histogram->field.name);
	put_bound(&histogram->field, first->values[0], &condition);
	text_shell_word(&word, text_string(&condition));
	TRY(text_check(condition.failed ? &condition : &word));
	return arena_printf(arena, &table->advice, "Select the tail (%.2f%%) with --where %s",
			    100 * share_of(tail, whole), text_string(&word));
}

static bool is_empty(struct sides range)
{
	return !range.now.samples && !range.before.samples;
}

static struct pidx_error *fill_table(const struct histogram *histogram, const struct sides *weights,
				     struct pidx_table *table, struct arena *arena)
{
	const vec_u64 *edges = &histogram->edges;
	struct span used = { UINT64_MAX, 0 };
	struct pidx_value *bounds;
	struct pidx_row *rows;

	for (size_t i = 0; i < edges->count; i++) {
		weight_add(&table->selected, weights[i].now);
		weight_add(&table->before, weights[i].before);
		if (!is_empty(weights[i]))
			span_widen(&used, (struct span){ i, i });
	}
	if (used.first > used.last)
		return NULL;
	table->base = histogram->plan->query.absolute ? table->whole : table->selected;
	TRY(arena_new(arena, &rows, (size_t)(used.last - used.first + 1)));
	table->rows = rows;
	for (size_t i = (size_t)used.first; i <= used.last; i++, rows++, table->row_count++) {
		TRY(arena_new(arena, &bounds, 2));
		bounds[0].number = field_ordered(&histogram->field, edges->at[i]);
		/* Neighbouring ranges without samples make one row. */
		while (is_empty(weights[i]) && is_empty(weights[i + 1]))
			i++;
		bounds[1].number =
			field_ordered(&histogram->field,
				      i + 1 < edges->count ? edges->at[i + 1] - 1 : UINT64_MAX);
		*rows = blank_row();
		rows->values = bounds;
		rows->weight = weights[i].now;
		rows->other = weights[i].before;
		rows->within_noise =
			histogram->plan->compares &&
			comparison_is_noise(histogram->plan, weights[i],
					    (struct sides){ table->selected, table->before });
	}
	return advise(histogram, table, arena);
}

struct pidx_error *histogram_make(const struct selection *selection,
				  const struct pidx_weight *wholes, struct schema *schema,
				  vec_table *out, struct arena *arena)
{
	SCOPED(histogram_deinit)
	struct histogram histogram = { .plan = selection->plan,
				       .field = selection->measured,
				       .spread = { UINT64_MAX, 0 } };
	const struct field *field = &histogram.field;

	TRY(selection_scan(selection, true, find_spread, &histogram));
	if (histogram.spread.first > histogram.spread.last)
		return error_no_match("--histogram: no selected sample has a value of %s",
				      field->name);
	TRY(choose_edges(&histogram));
	TRY(vec_resize(&histogram.weights, histogram.edges.count * selection->events.count));
	TRY(selection_scan(selection, true, count_block, &histogram));
	add_workers(&histogram);
	for (size_t event = 0; event < selection->events.count; event++) {
		struct pidx_table table = blank_table(selection, event, wholes[event]);

		TRY(fill_table(&histogram, &histogram.weights.at[event * histogram.edges.count],
			       &table, arena));
		if (table.row_count)
			TRY(vec_push(out, table));
	}
	TRY(schema_add_value(schema,
			     (struct pidx_column){ "from", NULL, "From", .type = field->type }));
	return schema_add_value(schema,
				(struct pidx_column){ "to", NULL, "To", .type = field->type });
}
