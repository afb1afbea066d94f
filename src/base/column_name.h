/* How options and flat formats name a column of a table. */
#pragma once

#include "base/text.h"

#include <pidx/query.h>

/* The result lies in `room`. */
static inline const char *column_flat_name(const struct pidx_column *column, struct text *room)
{
	return column->object ? text_set(room, "%s_%s", column->object, column->name)
			      : text_set(room, "%s", column->name);
}
