/* Getting at the index of a path, with a build first where one is due. */
#pragma once

#include "options/request.h"

#include <pidx/index.h>

/*
 * Runs `pidx build` if the path is a recording whose index is missing or stale, was built with
 * other options than are given, or lacks a file that has turned up. An index that is named itself
 * is built again only for options, and only if it is the command's `only_input`.
 */
struct pidx_index *open_index(const char *path, unsigned jobs, const struct build_options *options,
			      bool only_input);
/*
 * Replaces the index of that path by a new one with the same options, if it was written before
 * fields were stored and its recording is there. Otherwise it returns false.
 */
bool renew_index(const char *path, unsigned jobs, struct pidx_index **index);
/* Says that --wall exists, if the index has what that needs. */
void hint_at_waits(struct pidx_index *index);
