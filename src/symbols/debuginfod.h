/* Fetching files by build-id from the servers in $DEBUGINFOD_URLS. */
#pragma once

#include "base/build_id.h"
#include "base/text.h"

struct debuginfod;

MUST struct pidx_error *debuginfod_create(struct debuginfod **out);
void debuginfod_destroy(struct debuginfod *servers);
/* Sets `path` to the copy in the client's cache. Safe to call from several threads. */
MUST struct pidx_error *debuginfod_fetch(struct debuginfod *servers, const struct build_id *id,
					 bool debug_file, struct text *path);
