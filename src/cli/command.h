/* What the commands share: messages, and ending on errors. */
#pragma once

#include "base/text.h"

#include <pidx/output.h>

enum {
	EXIT_USAGE = 2
};

/* Each prints one line to standard error. */
PRINTF(1) void command_say(const char *format, ...);
PRINTF(1) _Noreturn void command_misused(const char *format, ...);
_Noreturn void command_fail(struct pidx_error *error);
/* The command that was built or installed with this one, or else its name. It may lie in `path`. */
const char *command_find(const char *name, struct text *path);
/* Prints it to standard output, and ends the program. */
_Noreturn void command_print(const char *text);

/* Ends the program unless `error` is NULL. */
static inline void command_check(struct pidx_error *error)
{
	if (error)
		command_fail(error);
}
