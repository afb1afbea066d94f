/* Each sample of a report in time order, formatted in parallel. */
#pragma once

#include "base/crew.h"
#include "output/writer.h"

#include <pidx/reader.h>

struct listed_sample {
	const struct pidx_sample *sample; /* its outline, to which the reader can add */
	struct pidx_reader *reader;
	size_t number;	      /* in the reader's batch */
	uint32_t soon, later; /* the stacks of two samples that follow it, to be fetched ahead */
	unsigned worker;      /* below PARALLEL_MAX */
	bool is_first;
};

typedef struct pidx_error *sample_writer(void *context, struct writer *own,
					 const struct listed_sample *listed);

MUST struct pidx_error *samples_list(struct writer *writer, sample_writer *put, void *context);
/* As samples_list, on this thread alone, for a format in which a sample depends on those before it.
 */
MUST struct pidx_error *samples_list_in_turn(struct writer *writer, sample_writer *put,
					     void *context);
/* Also of a caller that nothing maps. */
struct pidx_label sample_label(const struct pidx_report *report, const struct pidx_sample *sample,
			       size_t depth);
/* The place among the report's columns of the field with that name, or SIZE_MAX. */
size_t sample_column(const struct pidx_report *report, const char *name);
/* How many samples the report has to list. */
uint64_t samples_selected(const struct pidx_report *report);
/* How many threads are worth starting for those. */
struct jobs samples_jobs(const struct pidx_report *report);
