/* A row for each pair of an entry and an exit, with the entry's stack and fields. */
#pragma once

#include "base/crew.h"
#include "rows/rows.h"
#include "spans/pairing.h"

enum span_column {
	SPAN_DURATION,
	SPAN_RESULT,
	SPAN_CALL_NAME,
	SPAN_ERROR_NAME,
	SPAN_COLUMNS
};

struct span_recipe {
	const char *event; /* the name of the rows' own */
	struct marking marking;
	struct pairing_rules rules;
	/*
	 * NULL, or it adds values to a row, and their bits to its `has`. From any thread, with a
	 * `worker` below the number of jobs.
	 */
	struct pidx_error *(*describe)(void *context, unsigned worker, const struct mark *pair,
				       struct source_row *row, uint64_t *values);
	void *context;
	struct jobs jobs;
};

/* Why the samples of an event cannot be paired, or NULL. */
const char *span_event_flaw(const struct index_event *event);
/* Adds the event, `duration`, `ret`, the rows, and a note on what has no pair. */
MUST struct pidx_error *span_rows_make(struct pidx_index *index, const struct span_recipe *recipe,
				       struct rows *rows);
