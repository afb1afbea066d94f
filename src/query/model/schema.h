/* The columns of a report's tables, and where their cells come from. */
#pragma once

#include "query/model/keys.h"
#include "query/model/measure.h"

struct cell_source {
	const struct measure *measure; /* NULL for a key */
	const struct field *member;    /* a key that the row has a member for */
	size_t which;		       /* event or ratio; or place among the row's `values` */
};

/* Zeroes make it. */
struct schema {
	VEC(struct pidx_column) columns;
	VEC(struct cell_source) sources;
	VEC(size_t) text; /* the columns that text shows */
	size_t value_count;
	struct arena arena;
};

void schema_deinit(struct schema *schema);
/* A key whose cells are the next of each row's `values`. Keys are added before measures. */
MUST struct pidx_error *schema_add_value(struct schema *schema, struct pidx_column column);
/* They must outlive the schema. */
MUST struct pidx_error *schema_add_keys(struct schema *schema, const struct keys *keys,
					const struct plan *plan);
/* `facts` is a sum of WITH_PERIOD and its kin. */
MUST struct pidx_error *schema_add_measures(struct schema *schema, unsigned facts,
					    const struct tallies *tallies,
					    const struct event_group *group);
/* Last of all: chooses and titles the columns of text. */
MUST struct pidx_error *schema_lay_out(struct schema *schema, unsigned facts, bool weighs_samples);

static inline struct pidx_value schema_cell(const struct schema *schema, size_t column,
					    struct cell *cell)
{
	const struct cell_source *source = &schema->sources.at[column];

	cell->which = source->which;
	if (source->measure)
		return source->measure->value(source->measure, cell);
	return source->member ? source->member->kind->of_row(source->member, cell->row)
			      : cell->row->values[source->which];
}
