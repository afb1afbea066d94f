/*
 * Runs queries on another thread, one at a time, and keeps their sheets. Each drawing of the screen
 * is a round, and says which sheets it wants. A query that a round does not want is cancelled.
 */
#pragma once

#include "explore/ask.h"
#include "tui/sheet/sheet.h"

#include <pthread.h>

struct asker {
	const struct explore_source *source;
	VEC(struct job *) jobs;
	struct job *running; /* or NULL. Only its thread uses the source's indexes */
	pthread_t thread;
	uint64_t clock, round; /* wishes so far, and when this round began */
	int finished;	       /* can be read when the running job has ended */
};

MUST struct pidx_error *asker_init(struct asker *asker, const struct explore_source *source);
void asker_deinit(struct asker *asker);

/* Takes in what has finished. The sheets of the last round stay valid until this one is ended. */
void asker_begin_round(struct asker *asker);
/* Without parameters, the sheet is that of health. What is wanted first is asked first. */
MUST struct pidx_error *asker_want(struct asker *asker, const vec_parameter *parameters,
				   const struct sheet **out);
MUST struct pidx_error *asker_end_round(struct asker *asker);

bool asker_is_busy(const struct asker *asker);
bool asker_has_cancelled(const struct asker *asker);
/* All that is awaited becomes SHEET_CANCELLED, until it is no longer wanted or is resumed. */
void asker_cancel(struct asker *asker);
void asker_resume(struct asker *asker);
