/* Errors. A function that can fail returns NULL, or an error that the caller frees. */
#ifndef PIDX_ERROR_H
#define PIDX_ERROR_H

#define PIDX_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

struct pidx_error;

enum pidx_error_kind {
	PIDX_FAILED, /* the input or the system is at fault */
	PIDX_USAGE,  /* an option is malformed */
	PIDX_NO_MEMORY,
	PIDX_NO_MATCH,	/* a query selects no sample */
	PIDX_OUTDATED,	/* the index is older than a field that a query needs: build it again */
	PIDX_CANCELLED, /* by the query's `is_cancelled` */
};

/* One line without control characters, valid until the error is freed. */
const char *pidx_error_message(const struct pidx_error *error);
enum pidx_error_kind pidx_error_kind(const struct pidx_error *error);
void pidx_error_free(struct pidx_error *error);

#ifdef __cplusplus
}
#endif

#endif
