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
	background_deinit(&inflater->writing);
	if (inflater->stream && inflater->fd >= 0)
		close(inflater->fd);
	ZSTD_freeDCtx(inflater->stream);
	free(inflater->buffer);
	free(inflater->written);
	*inflater = (struct inflater){ .jobs = inflater->jobs };
}

static struct pidx_error *write_buffer(void *context, size_t size)
{
	const struct inflater *inflater = context;

	return error_in(file_write_all(inflater->fd, inflater->written, size), "unpacking it");
}

static struct pidx_error *flush(struct inflater *inflater)
{
	uint8_t *full = inflater->buffer;
	size_t size = inflater->buffered;

	inflater->given += size;
	TRY(growth_check(inflater->taken, inflater->given, MOST_RATIO));
	TRY(background_wait(&inflater->writing));
	inflater->buffer = inflater->written;
	inflater->buffered = 0;
	inflater->written = full;
	return background_start(&inflater->writing, write_buffer, inflater, size);
}

struct pidx_error *inflater_feed(struct inflater *inflater, struct bytes compressed,
				 const char *scratch_beside)
{
	ZSTD_inBuffer in = { compressed.data, compressed.size, 0 };

	if (!inflater->stream) {
		inflater->fd = -1;
		inflater->stream = ZSTD_createDCtx();
		inflater->buffer = malloc(BUFFER_SIZE);
		inflater->written = malloc(BUFFER_SIZE);
		if (!inflater->stream || !inflater->buffer || !inflater->written)
			return error_no_memory();
		background_init(&inflater->writing, inflater->jobs);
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
	TRY(background_wait(&inflater->writing));
	return mapped_from_fd(inflater->fd, out);
}
