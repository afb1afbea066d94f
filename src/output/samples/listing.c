#include "output/samples/listing.h"

#include "base/parallel.h"
#include "output/spool.h"

enum {
	BATCH = 256
};

struct listing {
	struct pidx_report *report;
	batch_starter *begin; /* or NULL */
	sample_writer *put;
	void *context;
	bool only_leaves, begun;
	struct batch {
		struct pidx_reader *reader;
		size_t count;
		bool is_first;
	} batches[PARALLEL_MAX];
};

static void listing_deinit(struct listing *listing)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		pidx_reader_close(listing->batches[i].reader);
}

struct pidx_label sample_label(const struct pidx_report *report, const struct pidx_sample *sample,
			       size_t depth)
{
	uint32_t label = sample->labels[depth];

	if (label < report->label_count)
		return pidx_report_label(report, label);
	return (struct pidx_label){ .has_address = true,
				    .address = sample->unmapped[label - report->label_count] };
}

size_t sample_column(const struct pidx_report *report, const char *name)
{
	for (size_t i = 0; i < report->column_count; i++)
		if (strcmp(report->columns[i].name, name) == 0)
			return i;
	return SIZE_MAX;
}

static struct pidx_error *take_batch(void *context, unsigned worker, bool *done)
{
	struct listing *listing = context;
	struct batch *batch = &listing->batches[worker];

	if (!batch->reader)
		TRY(pidx_reader_open(listing->report, &batch->reader));
	TRY(pidx_reader_take(batch->reader, BATCH, &batch->count));
	*done = !batch->count;
	batch->is_first = !listing->begun;
	listing->begun = true;
	return NULL;
}

static struct pidx_error *put_batch(void *context, unsigned worker, struct writer *own)
{
	const struct listing *listing = context;
	struct batch batch = listing->batches[worker];

	if (listing->begin)
		TRY(listing->begin(listing->context, worker, batch.reader, batch.count));
	for (size_t i = 0; i < batch.count; i++) {
		struct listed_sample listed = { .reader = batch.reader,
						.worker = worker,
						.is_first = batch.is_first && !i };

		TRY((listing->only_leaves ? pidx_reader_leaf : pidx_reader_sample)(batch.reader, i,
										   &listed.sample));
		TRY(listing->put(listing->context, own, listed));
	}
	return NULL;
}

struct pidx_error *samples_list_in_turn(struct writer *writer, sample_writer *put, void *context)
{
	SCOPED(listing_deinit)
	struct listing listing = { .report = writer->report, .put = put, .context = context };

	for (bool done = false; !done && sink_drain(&writer->sink);) {
		TRY(take_batch(&listing, 0, &done));
		TRY(put_batch(&listing, 0, writer));
	}
	return NULL;
}

struct pidx_error *samples_list(struct writer *writer, sample_writer *put, void *context)
{
	SCOPED(listing_deinit)
	struct listing listing = { .report = writer->report, .put = put, .context = context };

	return spool(writer, (struct spool_steps){ take_batch, put_batch }, &listing);
}

struct pidx_error *samples_list_leaves(struct writer *writer, batch_starter *begin,
				       sample_writer *put, void *context)
{
	SCOPED(listing_deinit)
	struct listing listing = { .report = writer->report,
				   .put = put,
				   .context = context,
				   .begin = begin,
				   .only_leaves = true };

	return spool(writer, (struct spool_steps){ take_batch, put_batch }, &listing);
}
