/* The public face of a sample reader. */
#include "query/report.h"

#include <pidx/reader.h>

struct pidx_reader {
	struct sample_reader own;
	struct sample_stream *stream;
};

struct pidx_error *pidx_reader_open(struct pidx_report *report, struct pidx_reader **out)
{
	*out = aligned_alloc(_Alignof(struct pidx_reader), sizeof(**out));
	if (!*out)
		return error_no_memory();
	**out = (struct pidx_reader){ .stream = ((struct report *)report)->stream };
	return NULL;
}

void pidx_reader_close(struct pidx_reader *reader)
{
	if (reader)
		sample_reader_deinit(&reader->own);
	free(reader);
}

struct pidx_error *pidx_reader_take(struct pidx_reader *reader, size_t most, size_t *count)
{
	*count = 0;
	TRY(samples_take(reader->stream, &reader->own, most));
	*count = reader->own.batch.count;
	return NULL;
}

struct pidx_error *pidx_reader_sample(struct pidx_reader *reader, size_t number,
				      const struct pidx_sample **out)
{
	*out = &reader->own.sample;
	return samples_spell(reader->stream, &reader->own, number);
}

struct pidx_error *pidx_reader_outline(struct pidx_reader *reader, size_t number,
				       const struct pidx_sample **out)
{
	*out = &reader->own.sample;
	return samples_describe(reader->stream, &reader->own, number);
}

struct pidx_error *pidx_reader_leaf(struct pidx_reader *reader, size_t number,
				    const struct pidx_sample **out)
{
	*out = &reader->own.sample;
	return samples_place(reader->stream, &reader->own, number);
}

struct pidx_error *pidx_reader_stacks(struct pidx_reader *reader, const uint32_t **out)
{
	TRY(samples_list_rows(reader->stream, &reader->own));
	*out = reader->own.paths.at;
	return NULL;
}

uint64_t pidx_reader_shared_time(const struct pidx_reader *reader)
{
	return reader->own.shared_time;
}

struct pidx_error *pidx_reader_stack(struct pidx_reader *reader, uint32_t stack,
				     struct pidx_stack *out)
{
	vec_u32 *labels = &reader->own.labels;
	struct spelling spelling;

	TRY(samples_spell_stack(reader->stream, &reader->own, stack, &spelling));
	TRY(vec_reserve(labels, spelling.count));
	for (size_t i = spelling.kept; i < spelling.count; i++)
		labels->at[i] = spelling.steps[i].label;
	*out = (struct pidx_stack){ labels->at, spelling.count, spelling.kept };
	return NULL;
}
