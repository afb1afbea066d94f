/* Filling a request from options, whoever has read them. */
#pragma once

#include "options/entry.h"

/* `value` is NULL if none was given. */
MUST struct pidx_error *request_take(struct request *request, const struct option_entry *entry,
				     const char *value);
/* After the last option: refuses those that do not go together, and fills in what follows. */
MUST struct pidx_error *request_finish(struct request *request);
void request_deinit(struct request *request);
