/* Errors whose messages are formatted and escaped. */
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static struct pidx_error *
make(enum pidx_error_kind kind, const char *cause, const char *format, va_list arguments)
{
	SCOPED_TEXT raw = { 0 };
	SCOPED_TEXT safe = { 0 };

	text_vprintf(&raw, format, arguments);
	if (cause)
		text_printf(&raw, ": %s", cause);
	text_escape(&safe, text_string(&raw), ESCAPE_TERMINAL);

	return raw.failed || safe.failed ? error_no_memory() : error_of(kind, text_string(&safe));
}

#define MAKE(kind, cause)                                                                          \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		struct pidx_error *made = make(kind, cause, format, arguments);                    \
		va_end(arguments);                                                                 \
		made;                                                                              \
	})

struct pidx_error *(error_new)(const char *format, ...)
{
	return MAKE(PIDX_FAILED, NULL);
}

struct pidx_error *(error_usage)(const char *format, ...)
{
	return MAKE(PIDX_USAGE, NULL);
}

struct pidx_error *(error_no_match)(const char *format, ...)
{
	return MAKE(PIDX_NO_MATCH, NULL);
}

struct pidx_error *(error_outdated)(const char *format, ...)
{
	return MAKE(PIDX_OUTDATED, NULL);
}

struct pidx_error *(error_system)(const char *format, ...)
{
	enum pidx_error_kind kind = errno == ENOMEM ? PIDX_NO_MEMORY : PIDX_FAILED;
	const char *cause = strerror(errno);

	return MAKE(kind, cause);
}

struct pidx_error *error_in(struct pidx_error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	struct pidx_error *wrapped = MAKE(pidx_error_kind(error), pidx_error_message(error));
	pidx_error_free(error);
	return wrapped;
}
