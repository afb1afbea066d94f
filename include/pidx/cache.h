/* Looking after the symbol tables and indexes in $XDG_CACHE_HOME/pidx. */
#ifndef PIDX_CACHE_H
#define PIDX_CACHE_H

#include <pidx/error.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pidx_cache_action {
	PIDX_CACHE_LIST,
	PIDX_CACHE_PRUNE, /* removes what is damaged, unused for 30 days, or over the bound */
	PIDX_CACHE_CLEAR,
};

/* Valid during the call. */
struct pidx_cache_entry {
	const char *build_id;
	const char *binary; /* escaped for a terminal */
	uint64_t bytes;
	int64_t last_used; /* seconds since 1970 */
	bool is_index;	   /* then it has no build-id, and `binary` is its own path */
};

typedef void pidx_cache_visitor(void *context, const struct pidx_cache_entry *entry);

/* Visits each entry that is listed, or removed as damaged, unused or cleared. */
struct pidx_error *pidx_cache(enum pidx_cache_action action, pidx_cache_visitor *visit,
			      void *context);

#ifdef __cplusplus
}
#endif

#endif
