/* Output that several threads format in pieces, which are written in order. */
#pragma once

#include "output/writer.h"

struct spool_steps {
	/* Chooses a worker's next piece, or sets `*done`. One runs at a time. */
	struct pidx_error *(*take)(void *context, unsigned worker, bool *done);
	/* Formats that piece, with a writer that is the worker's own. */
	struct pidx_error *(*format)(void *context, unsigned worker, struct writer *own);
};

/* A piece should come to some hundreds of kilobytes. */
MUST struct pidx_error *spool(struct writer *writer, struct spool_steps steps, void *context);
