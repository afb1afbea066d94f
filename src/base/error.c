#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pidx_error {
	enum pidx_error_kind kind;
	const char *message;
};

static const struct pidx_error no_memory = { PIDX_NO_MEMORY, "out of memory" };

struct pidx_error *(error_no_memory)(void)
{
	return (struct pidx_error *)&no_memory;
}

__attribute__((format(printf, 3, 0))) static struct pidx_error *
make(enum pidx_error_kind kind, const char *cause, const char *format, va_list arguments)
{
	SCOPED_TEXT raw = { 0 };
	SCOPED_TEXT safe = { 0 };

	text_vprintf(&raw, format, arguments);
	if (cause)
		text_printf(&raw, ": %s", cause);
	text_escape(&safe, text_string(&raw), ESCAPE_TERMINAL);

	struct pidx_error *error = NULL;
	if (!raw.failed && !safe.failed)
		error = malloc(sizeof(*error) + safe.size + 1);
	if (!error)
		return error_no_memory();
	error->kind = kind;
	error->message = memcpy(error + 1, text_string(&safe), safe.size + 1);
	return error;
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
	char buffer[128];
	enum pidx_error_kind kind = errno == ENOMEM ? PIDX_NO_MEMORY : PIDX_FAILED;
	const char *cause = strerror_r(errno, buffer, sizeof(buffer));

	return MAKE(kind, cause);
}

struct pidx_error *error_in(struct pidx_error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	struct pidx_error *wrapped = MAKE(error->kind, error->message);
	pidx_error_free(error);
	return wrapped;
}

struct pidx_error *error_forgive(struct pidx_error *error)
{
	if (error && error->kind == PIDX_NO_MEMORY)
		return error;
	pidx_error_free(error);
	return NULL;
}

const char *pidx_error_message(const struct pidx_error *error)
{
	return error->message;
}

enum pidx_error_kind pidx_error_kind(const struct pidx_error *error)
{
	return error->kind;
}

void pidx_error_free(struct pidx_error *error)
{
	if (error != &no_memory)
		free(error);
}

void release_memory(void *address_of_pointer)
{
	void *memory;

	memcpy(&memory, address_of_pointer, sizeof(memory));
	free(memory);
}
