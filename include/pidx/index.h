/* Opening an index. Link with libpidx-query. One thread at a time may use an open index. */
#ifndef PIDX_INDEX_H
#define PIDX_INDEX_H

#include <pidx/error.h>
#include <stdint.h>

struct pidx_index;

struct pidx_weight {
	uint64_t samples, period;
};

struct pidx_error *pidx_index_open(const char *path, struct pidx_index **out);

/*
 * Opens the index that a path stands for: itself, or the one beside a recording. Sets *out to NULL
 * if that is missing or stale, and a build without options will make it.
 */
struct pidx_error *pidx_index_for(const char *path, struct pidx_index **out);

/* Reads and checks every value. */
struct pidx_error *pidx_index_verify(struct pidx_index *index);
void pidx_index_close(struct pidx_index *index);

#endif
