#include "base/error.h"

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

struct pidx_error *error_of(enum pidx_error_kind kind, const char *message)
{
	size_t size = strlen(message) + 1;
	struct pidx_error *error = malloc(sizeof(*error) + size);

	if (!error)
		return error_no_memory();
	error->kind = kind;
	error->message = memcpy(error + 1, message, size);
	return error;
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
