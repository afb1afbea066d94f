/* The subcommands of pidx. Each gets the arguments from its own name on. */
#pragma once

#include "cli/command.h"

extern const char pidx_help[];

void pidx_build_command(int argc, char **argv);
