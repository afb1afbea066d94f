#include "build/row_sets.h"

#include "build/comm_totals.h"
#include "build/syscalls.h"
#include "build/waits.h"

struct row_set_maker {
	/* A quick look, so that other recordings pay nothing. */
	bool (*applies)(const struct inputs *inputs);
	/* `samples` is the index so far. *out may stay NULL. */
	struct pidx_error *(*make)(const struct inputs *inputs, struct pidx_index *samples,
				   struct index_writer *writer, struct rows **out);
};

static const struct row_set_maker makers[] = {
	{ waits_apply, waits_make },
	{ syscalls_apply, syscalls_make },
};

/*
 * The writer goes on while the samples are read. It frees only pages of `rows` and of LMDB's own
 * databases, and an open index does not return to those unless it is asked for a set of rows.
 */
struct pidx_error *row_sets_write(const struct inputs *inputs, struct index_summary summary,
				  struct index_writer *writer)
{
	SCOPED(index_release) struct pidx_index *samples = NULL;
	const char *path;

	for (size_t i = 0; i < COUNT_OF(makers); i++) {
		SCOPED(rows_destroy) struct rows *rows = NULL;

		if (!makers[i].applies(inputs))
			continue;
		if (!samples) {
			TRY(index_writer_pause(writer, &summary, &path));
			TRY(index_open_unfinished(path, summary, &samples));
		}
		TRY(makers[i].make(inputs, samples, writer, &rows));
		if (rows)
			TRY(rows_store(rows));
	}
	/* Where there is a set of rows, most queries are of that. */
	if (samples || !comm_totals_may_pay(&summary))
		return NULL;
	TRY(index_writer_pause(writer, &summary, &path));
	TRY(index_open_unfinished(path, summary, &samples));
	return comm_totals_write(samples, inputs->jobs, writer);
}
