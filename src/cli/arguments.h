/* Reading a command line through the option table. */
#pragma once

#include "cli/help.h"
#include "options/take.h"

/* Ends the program on a bad option, and after one such as --help. */
void arguments_read(struct request *request, const struct program *program, int argc, char **argv);
/* For a command that takes only options, and reads perf.data unless there is an -i. */
void arguments_settle_inputs(struct request *request);
