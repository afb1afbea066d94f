/* What the commands share: ending on errors, and reading options. */
#pragma once

#include "base/error.h"

#include <getopt.h>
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

/* getopt_long, which ends the program on a bad option. `letters` begins with a colon. */
int command_next_option(int argc, char **argv, const char *letters, const struct option *options);
uint64_t command_number(const char *option, const char *text, uint64_t least, uint64_t most);
/* The position of the text among the words of `choices`. */
unsigned command_choice(const char *option, const char *text, const char *choices);
