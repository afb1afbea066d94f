/* What surrounds the records: the header and features of a file or a pipe, and compression. */
#pragma once

#include "writer/tracing.h"

#include <stdio.h>

enum {
	WRITER_MOST_EVENTS = 8
};

/* Zeroes make the file of a 64-bit little-endian perf. */
struct container_form {
	bool big_endian, narrow, pipe, old_magic;
	bool unfinished;      /* as a killed recorder leaves it */
	unsigned compression; /* 1 for COMPRESSED records, 2 for COMPRESSED2 */
	size_t attr_size;
	const char *hostname, *os_release, *arch;
	const char *option; /* of perf record, for the command line; NULL for no command line */
};

struct container {
	struct container_form form;
	struct writer_event events[WRITER_MOST_EVENTS];
	struct writer_format formats[WRITER_MOST_EVENTS]; /* of those that are tracepoints */
	size_t event_count;
	struct buffer records; /* encode into this, and then call container_flush */
	struct buffer build_ids;

	FILE *file;
	struct ZSTD_CCtx_s *compressor;
	uint64_t data_size;
	bool started;
};

/* A path of "-" is standard output. Events are added before the first flush. */
void container_open(struct container *container, const char *path, struct container_form form);
const struct writer_event *container_add_event(struct container *container,
					       struct writer_event event);
void container_add_build_id(struct container *container, uint16_t mode, const uint8_t *id,
			    const char *path);
/* Writes the records out, if there are enough of them. */
void container_flush(struct container *container);
void container_close(struct container *container);
