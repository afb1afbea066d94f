#include "perfdata/inflate.h"

#include "base/growth.h"

#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

/* Real recordings shrink by less than 1,000 times, even with 64 KB of mostly unused stack. */
enum {
	BUFFER_SIZE = 1 << 20,
	MOST_RATIO = 8192
};

void inflater_deinit(struct inflater *inflater)
{
	if (inflater->stream && inflater->fd >= 0)
		close(inflater->fd);
	ZSTD_freeDCtx(inflater->stream);
	free(inflater->buffer);
	*inflater = (struct inflater){ 0 };
}

static struct pidx_error *flush(struct inflater *inflater)
{
	size_t size = inflater->buffered;

	inflater->buffered = 0;
	inflater->given += size;
	TRY(growth_check(inflater->taken, inflater->given, MOST_RATIO));
	return error_in(file_write_all(inflater->fd, inflater->buffer, size), "unpacking it");
}

struct pidx_error *inflater_feed(struct inflater *inflater, struct bytes compressed,
				 const char *scratch_beside)
{
	ZSTD_inBuffer in = { compressed.data, compressed.size, 0 };

	if (!inflater->stream) {
		inflater->fd = -1;
		inflater->stream = ZSTD_createDCtx();
		inflater->buffer = malloc(BUFFER_SIZE);
		if (!inflater->stream || !inflater->buffer)
			return error_no_memory();
		TRY(file_scratch(scratch_beside, &inflater->fd));
	}
	inflater->taken += compressed.size;
	for (;;) {
		ZSTD_outBuffer out = { inflater->buffer, BUFFER_SIZE, inflater->buffered };
		size_t result = ZSTD_decompressStream(inflater->stream, &out, &in);

		if (ZSTD_isError(result))
			return error_new("damaged zstd data: %s", ZSTD_getErrorName(result));
		inflater->buffered = out.pos;
		if (out.pos == out.size)
			TRY(flush(inflater));
		else if (in.pos == in.size)
			return NULL;
	}
}

struct pidx_error *inflater_finish(struct inflater *inflater, struct mapped *out)
{
	TRY(flush(inflater));
	return mapped_from_fd(inflater->fd, out);
}
