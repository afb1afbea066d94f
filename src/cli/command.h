/* What the commands share: messages, and ending on errors. */
#pragma once

#include "base/error.h"

#include <pidx/output.h>

enum {
	EXIT_USAGE = 2
};

/* Each prints one line to standard error. */
PRINTF(1) void command_say(const char *format, ...);
PRINTF(1) _Noreturn void command_misused(const char *format, ...);
/* Ends the program unless `error` is NULL. */
void command_check(struct pidx_error *error);
/* Prints it to standard output, and ends the program. */
_Noreturn void command_print(const char *text);
