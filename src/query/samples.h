/* Reading the samples of a report in batches, so that several threads can spell them. */
#pragma once

#include "query/model/schema.h"
#include "query/sample_merge.h"
#include "query/stack/speller.h"

struct sample_row {
	const struct open_block *block;
	uint32_t row, stack;
	uint32_t leaf, mapping; /* once the reader has looked those up */
};

/* One thread's. Zeroes make it. */
struct sample_reader {
	struct speller speller;
	struct row_batch batch;
	VEC(struct sample_row) rows; /* of the batch, once they are listed */
	vec_u32 paths;		     /* of their stacks */
	bool has_rows, has_leaves;
	size_t described; /* the row that `sample` is of */
	vec_u64 aside;
	vec_value values; /* of `sample` */
	vec_u32 labels;
	struct pidx_sample sample;
	uint64_t shared_time; /* of that sample, on the clock by which all inputs are in order */
};

struct sample_stream;

/* Adds the fields that samples come with to the schema. Close *out even if it fails. */
MUST struct pidx_error *samples_open(const struct selection *selection, struct legend *legend,
				     struct schema *schema, struct sample_stream **out);
void samples_close(struct sample_stream *stream);
/* With the stream's own reader. Here and in samples_take, a stream that is NULL is empty. */
MUST struct pidx_error *samples_next(struct sample_stream *stream, const struct pidx_sample **out);

void sample_reader_deinit(struct sample_reader *reader);
/* Replaces the reader's batch with the next in time order; with none at the end. One thread at a
 * time. */
MUST struct pidx_error *samples_take(struct sample_stream *stream, struct sample_reader *reader,
				     size_t most);
/* Sets its rows and paths, unless that is done. */
MUST struct pidx_error *samples_list_rows(const struct sample_stream *stream,
					  struct sample_reader *reader);
/* Sets the reader's sample from one of its rows, but for its stack. */
MUST struct pidx_error *samples_describe(const struct sample_stream *stream,
					 struct sample_reader *reader, size_t row);
/* Sets its address and function too. */
MUST struct pidx_error *samples_place(const struct sample_stream *stream,
				      struct sample_reader *reader, size_t row);
/* Sets all of it. */
MUST struct pidx_error *samples_spell(const struct sample_stream *stream,
				      struct sample_reader *reader, size_t row);
/* Any of the `stack` numbers of the samples. It is quickest in rising order. */
MUST struct pidx_error *samples_spell_stack(const struct sample_stream *stream,
					    struct sample_reader *reader, uint32_t stack,
					    struct spelling *out);
