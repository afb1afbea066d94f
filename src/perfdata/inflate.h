/* The zstd stream that runs through a region's compressed records, unpacked to a scratch file. */
#pragma once

#include "base/background.h"
#include "base/file.h"

/* Zeroes but for `jobs` make one that has seen no data. */
struct inflater {
	struct jobs jobs;
	struct ZSTD_DCtx_s *stream;
	/* One stream cannot be split, but one buffer is written while the other is filled. */
	uint8_t *buffer, *written;
	struct background writing;
	size_t buffered;
	uint64_t taken, given;
	int fd;
};

void inflater_deinit(struct inflater *inflater);
MUST struct pidx_error *inflater_feed(struct inflater *inflater, struct bytes compressed,
				      const char *scratch_beside);
/* Maps all that was unpacked. */
MUST struct pidx_error *inflater_finish(struct inflater *inflater, struct mapped *out);
