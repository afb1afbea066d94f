/* A file that is written under a temporary name, and replaces its target only when whole. */
#pragma once

#include "base/text.h"

/* Zeroes make one that is not open. */
struct staged {
	struct text path;
	const char *target;
	int fd;
	bool open;
};

/* The file is private to its owner. Also removes what killed writers of this target left. */
MUST struct pidx_error *staged_open(struct staged *staged, const char *target);
MUST struct pidx_error *staged_commit(struct staged *staged);
/* Removes the file unless it was committed. */
void staged_close(struct staged *staged);
