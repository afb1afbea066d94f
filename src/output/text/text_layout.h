/* Where the columns of a text table lie. */
#pragma once

#include "base/vec.h"
#include "output/text/text_cells.h"

enum {
	GAP = 2, /* before a name, and after a change for its mark of noise */
	SHARE_WIDTH = 10,
	BAR_WIDTH = 40
};

struct text_column {
	size_t number; /* in the schema */
	const struct pidx_column *schema;
	bool is_name;	  /* it is aligned on the left, after a gap; the others on the right */
	bool has_series;  /* the bars of a timeline come before it */
	size_t width;	  /* of the last name: that of its title */
	size_t span;	  /* on the screen, with its gaps and bars */
	uint64_t highest; /* of a column that is drawn */
};

/* Zeroes make it. */
struct layout {
	const struct pidx_table *table;
	VEC(struct text_column) columns;
	uint64_t highest; /* of the rows' series */
};

/* For the first `count` rows. */
MUST struct pidx_error *layout_init(struct layout *layout, struct writer *writer,
				    const struct pidx_table *table, size_t count);
void layout_deinit(struct layout *layout);
