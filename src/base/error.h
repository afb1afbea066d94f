/* Making and passing on errors, and releasing resources by scope. */
#pragma once

#include <pidx/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST __attribute__((warn_unused_result))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define SCOPED(release) __attribute__((cleanup(release)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function if the expression gives an error. */
#define TRY(expression)                                                                            \
	do {                                                                                       \
		struct pidx_error *tried = (expression);                                           \
		if (__builtin_expect(tried != NULL, 0))                                            \
			return tried;                                                              \
	} while (0)

#define ERROR_MAKER MUST __attribute__((returns_nonnull, cold))

ERROR_MAKER PRINTF(1) struct pidx_error *error_new(const char *format, ...);
ERROR_MAKER PRINTF(1) struct pidx_error *error_usage(const char *format, ...);
ERROR_MAKER PRINTF(1) struct pidx_error *error_no_match(const char *format, ...);
ERROR_MAKER PRINTF(1) struct pidx_error *error_outdated(const char *format, ...);
/* Appends the text of errno. */
ERROR_MAKER PRINTF(1) struct pidx_error *error_system(const char *format, ...);
ERROR_MAKER struct pidx_error *error_no_memory(void);
/* The message has been escaped, and is copied. */
ERROR_MAKER struct pidx_error *error_of(enum pidx_error_kind kind, const char *message);
/* Puts "context: " before the message. Consumes the error, and passes NULL through. */
MUST PRINTF(2) struct pidx_error *error_in(struct pidx_error *error, const char *format, ...);
/* Drops an error that only means "this source has nothing". Lack of memory is passed on. */
MUST struct pidx_error *error_forgive(struct pidx_error *error);

#ifdef __clang_analyzer__
/* It does not read returns_nonnull, and would follow paths on which a fresh error is NULL. */
static inline struct pidx_error *never_null(struct pidx_error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}
#define error_new(...) never_null(error_new(__VA_ARGS__))
#define error_usage(...) never_null(error_usage(__VA_ARGS__))
#define error_no_match(...) never_null(error_no_match(__VA_ARGS__))
#define error_outdated(...) never_null(error_outdated(__VA_ARGS__))
#define error_system(...) never_null(error_system(__VA_ARGS__))
#define error_no_memory() never_null(error_no_memory())
#endif

/* For SCOPED: takes the address of a pointer from malloc. */
void release_memory(void *address_of_pointer);
