/* The subcommands of pidx that have files of their own. */
#pragma once

#include "cli/command.h"
#include "cli/help.h"

/* The file that was named, with -i or without, or NULL. `complaint` is for a second one. */
static inline const char *pidx_named_file(struct request *request, const char *complaint)
{
	command_check(vec_append(&request->inputs, request->words.at, request->words.count));
	if (request->inputs.count > 1)
		command_misused("%s, and '%s' is a second", complaint, request->inputs.at[1]);
	return request->inputs.count ? request->inputs.at[0] : NULL;
}

/* With a progress bar and a summary. */
MUST struct pidx_error *pidx_build_aloud(struct request *request);
void pidx_build_command(struct request *request);
int pidx_record_command(struct request *request, const struct program *program, int argc,
			char **argv);
