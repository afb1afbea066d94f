/* What every table and row starts out as. */
#pragma once

#include "query/select/selection.h"

typedef VEC(struct pidx_table) vec_table;

static inline struct pidx_table blank_table(const struct selection *selection, size_t number,
					    struct pidx_weight whole)
{
	const struct index_event *event = &selection->index->tables.events[number];

	return (struct pidx_table){ .event = index_string(selection->index, event->name),
				    .period_is_time =
					    selection->weight.kind
						    ? selection->weight.type == PIDX_TYPE_DURATION
						    : event->is_time,
				    .whole = whole };
}

static inline struct pidx_row blank_row(void)
{
	return (struct pidx_row){ .comm = "",
				  .dso = "",
				  .symbol = "",
				  .host = "",
				  .file = "",
				  .srcline = "",
				  .aliases = "" };
}
