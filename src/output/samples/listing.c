#include "output/samples/listing.h"

#include "base/parallel.h"
#include "output/spool.h"

#include <pidx/about.h>

enum {
	/* A batch is to come to about PIECE bytes. */
	SMALLEST_BATCH = 64,
	LARGEST_BATCH = 4096,
	PIECE = 192 << 10,
	AHEAD = 6
};

struct listing {
	struct pidx_report *report;
	sample_writer *put;
	void *context;
	bool begun;
	struct batch {
		struct pidx_reader *reader;
		size_t count, size; /* of the last one's text */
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

uint64_t samples_selected(const struct pidx_report *report)
{
	uint64_t count = 0;

	for (size_t i = 0; i < report->table_count; i++)
		count += report->tables[i].selected.samples;
	return count;
}

struct jobs samples_jobs(const struct pidx_report *report)
{
	uint64_t worth = samples_selected(report) / LARGEST_BATCH + 1;

	return (struct jobs){ .count = worth < pidx_report_jobs(report)
					       ? (unsigned)worth
					       : pidx_report_jobs(report) };
}

static struct pidx_error *take_batch(void *context, unsigned worker, bool *done)
{
	struct listing *listing = context;
	struct batch *batch = &listing->batches[worker];
	size_t most = SMALLEST_BATCH + batch->count * PIECE / (batch->size + 1);

	if (!batch->reader)
		TRY(pidx_reader_open(listing->report, &batch->reader));
	TRY(pidx_reader_take(batch->reader, most < LARGEST_BATCH ? most : LARGEST_BATCH,
			     &batch->count));
	*done = !batch->count;
	batch->is_first = !listing->begun;
	listing->begun = true;
	return NULL;
}

static struct pidx_error *put_batch(void *context, unsigned worker, struct writer *own)
{
	struct listing *listing = context;
	const struct batch batch = listing->batches[worker];
	struct listed_sample listed = { .reader = batch.reader, .worker = worker };
	size_t before = own->sink.text.size;
	const uint32_t *stacks;

	TRY(pidx_reader_stacks(batch.reader, &stacks));
	for (size_t i = 0; i < batch.count; i++) {
		listed.number = i;
		listed.soon = stacks[i + AHEAD < batch.count ? i + AHEAD : i];
		listed.later = stacks[i + 2UL * AHEAD < batch.count ? i + 2UL * AHEAD : i];
		listed.is_first = batch.is_first && !i;
		TRY(pidx_reader_outline(batch.reader, i, &listed.sample));
		TRY(listing->put(listing->context, own, &listed));
	}
	listing->batches[worker].size = own->sink.text.size - before;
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
