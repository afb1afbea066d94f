/* Single values, as people read them. */
#pragma once

#include "output/cells.h"
#include "output/writer.h"

/* No name is shortened further. */
enum {
	NARROWEST_NAME = 16
};

/* Appends a cell, escaped, without padding or colour. */
void put_text_cell(struct writer *writer, const struct pidx_table *table, size_t row,
		   const struct pidx_column *column, struct pidx_value value, struct text *out);
/* A percentage with its sign, in colour if the style has that. */
void put_share(struct writer *writer, uint64_t part, uint64_t whole, size_t width);
/* Escaped text. Where the screen is narrower than `used` and the text, the text loses its middle.
 */
void put_fitted(struct writer *writer, struct bytes escaped, size_t used);
/* The same for the name of a function, which loses what says least. */
void put_fitted_function(struct writer *writer, struct bytes escaped, size_t used);
/* A bar that takes `width` columns if `part` is `most`. Returns how many it takes. */
size_t put_bar(struct text *out, uint64_t part, uint64_t most, size_t width);
