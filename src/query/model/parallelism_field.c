#include "query/model/parallelism_field.h"

static struct pidx_error *read_steps(const struct field_scope *scope)
{
	const struct pidx_index *index = scope->index;

	if (scope->parallelisms->count)
		return NULL;
	TRY(vec_resize(scope->parallelisms, index->part_count));
	for (size_t i = 0; i < index->part_count; i++)
		TRY(parallelism_read(index_file(index->parts[i].index), "the field parallelism",
				     scope->plan->jobs, &scope->parallelisms->at[i]));
	return NULL;
}

/* An interval has the value of its start, even if a window cuts it. */
static struct pidx_error *load_parallelism(const struct field *field, const struct picked *picked,
					   struct stored_values *out)
{
	const struct pidx_index *index = field->scope->index;
	const struct parallelism *steps =
		&field->scope->parallelisms->at[picked->part - index->parts];

	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++) {
		uint64_t time = column_at(&picked->uncut_times, *row);

		out->has[*row] = time < PIDX_NO_TIME;
		out->at[*row] = index_has_intervals(index) ? parallelism_at(steps, time)
							   : parallelism_of_sample(steps, time);
	}
	return NULL;
}

const struct field_kind parallelism_kind = { "parallelism",
					     "Parallelism",
					     PIDX_TYPE_UNSIGNED,
					     .needs = FIELD_OF_EACH_SAMPLE,
					     .load = load_parallelism,
					     .prepare = read_steps };
