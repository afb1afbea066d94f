/* Opening an index. One thread at a time may use an open index. */
#ifndef PIDX_INDEX_H
#define PIDX_INDEX_H

#include <pidx/error.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pidx_index;

/* In the trees of a comparison, the two members are the weights on its two sides. */
struct pidx_weight {
	union {
		uint64_t samples, before;
	};
	union {
		uint64_t period, after;
	};
};

struct pidx_error *pidx_index_open(const char *path, struct pidx_index **out);

/*
 * Opens the index that a path stands for: itself, or the one beside a recording. Sets *out to NULL
 * if that is missing, is stale or lacks a file that has turned up since, and a build without
 * options will make it.
 */
struct pidx_error *pidx_index_for(const char *path, struct pidx_index **out);

/*
 * Makes one index, for queries, in which the others are added together. With a `base`, queries
 * compare them with that. Close it before any of them.
 */
struct pidx_error *pidx_index_join(struct pidx_index *const *indexes, size_t count,
				   struct pidx_index *base, struct pidx_index **out);

const char *pidx_index_path(const struct pidx_index *index);
/* Reads and checks every value. */
struct pidx_error *pidx_index_verify(struct pidx_index *index);
void pidx_index_close(struct pidx_index *index);

#ifdef __cplusplus
}
#endif

#endif
