#include "build/row_sets.h"

#include "build/syscalls.h"
#include "build/waits.h"

struct row_set_maker {
	/* A quick look, so that other recordings pay nothing. */
	bool (*applies)(const struct inputs *inputs);
	/* `samples` is the index so far. The rows are made without a writer. *out may stay NULL. */
	struct pidx_error *(*make)(const struct inputs *inputs, struct pidx_index *samples,
				   struct rows **out);
};

static const struct row_set_maker makers[] = {
	{ waits_apply, waits_make },
	{ syscalls_apply, syscalls_make },
};

struct made_sets {
	struct rows *at[COUNT_OF(makers)];
};

static void made_sets_deinit(struct made_sets *made)
{
	for (size_t i = 0; i < COUNT_OF(made->at); i++)
		rows_destroy(&made->at[i]);
}

static struct pidx_error *make_sets(const struct inputs *inputs, struct index_summary summary,
				    struct index_writer *writer, struct made_sets *made)
{
	SCOPED(index_release) struct pidx_index *samples = NULL;
	const char *path;

	for (size_t i = 0; i < COUNT_OF(makers); i++) {
		if (!makers[i].applies(inputs))
			continue;
		if (!samples) {
			TRY(index_writer_pause(writer, &summary, &path));
			TRY(index_open_unfinished(path, summary, &samples));
		}
		TRY(makers[i].make(inputs, samples, &made->at[i]));
	}
	return NULL;
}

/* The writer would reuse pages that the reader is on, so all is made before any is written. */
struct pidx_error *row_sets_write(const struct inputs *inputs, struct index_summary summary,
				  struct index_writer *writer)
{
	SCOPED(made_sets_deinit) struct made_sets made = { 0 };

	TRY(make_sets(inputs, summary, writer, &made));
	for (size_t i = 0; i < COUNT_OF(made.at); i++)
		if (made.at[i])
			TRY(rows_store(made.at[i], writer));
	return NULL;
}
