/* Each sample of a report in time order, formatted in parallel. */
#pragma once

#include "output/writer.h"

#include <pidx/reader.h>

struct listed_sample {
	const struct pidx_sample *sample;
	struct pidx_reader *reader; /* that it came from */
	unsigned worker;	    /* below PARALLEL_MAX */
	bool is_first;
};

typedef struct pidx_error *sample_writer(void *context, struct writer *own, struct listed_sample);
/* Comes before the samples that a worker's reader has taken. */
typedef struct pidx_error *batch_starter(void *context, unsigned worker, struct pidx_reader *reader,
					 size_t count);

MUST struct pidx_error *samples_list(struct writer *writer, sample_writer *put, void *context);
/* The same without `labels` and `depth`, for a format that asks the reader for few stacks. */
MUST struct pidx_error *samples_list_leaves(struct writer *writer, batch_starter *begin,
					    sample_writer *put, void *context);
/* As samples_list, on this thread alone, for a format in which a sample depends on those before it.
 */
MUST struct pidx_error *samples_list_in_turn(struct writer *writer, sample_writer *put,
					     void *context);
/* Also of a caller that nothing maps. */
struct pidx_label sample_label(const struct pidx_report *report, const struct pidx_sample *sample,
			       size_t depth);
/* The place among the report's columns of the field with that name, or SIZE_MAX. */
size_t sample_column(const struct pidx_report *report, const char *name);
