#include "perfdata/strides.h"

enum {
	PIECE_SIZE = 2 << 20,
	SMALLEST_WAVE = 16 << 20,
	LARGEST_WAVE = 64 << 20,
	LONGEST_STRIDE = 128 << 10,
	RECORDS_TO_BELIEVE = 8,
	LONGEST_RECORD = UINT16_MAX
};

void strides_deinit(struct strides *strides)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&strides->pieces[i].found);
}

static bool next_is_plausible(struct chunk *rest, bool swap, struct record *record)
{
	return chunk_next(rest, swap, record) && record->type &&
	       record->type <= RECORD_LAST_OF_TOOL;
}

static struct bytes from(struct bytes all, size_t offset)
{
	return (struct bytes){ all.data + offset, all.size - offset };
}

static struct bytes guess_start(const struct strides *strides, size_t first)
{
	struct record record;

	for (size_t at = first; first && at < first + LONGEST_RECORD && at < strides->records.size;
	     at += sizeof(uint32_t)) {
		struct chunk rest = { .records = from(strides->records, at) };
		size_t count = 0;

		while (count < RECORDS_TO_BELIEVE &&
		       next_is_plausible(&rest, strides->swap, &record))
			count++;
		if (count == RECORDS_TO_BELIEVE)
			return from(strides->records, at);
	}
	return from(strides->records, first);
}

static struct bytes share_of(struct bytes wave, size_t piece, size_t count)
{
	size_t size = (wave.size / count / sizeof(uint64_t) + 1) * sizeof(uint64_t),
	       first = piece * size < wave.size ? piece * size : wave.size;

	return (struct bytes){ wave.data + first,
			       wave.size - first < size ? wave.size - first : size };
}

static struct pidx_error *look_at_piece(void *context, unsigned worker, size_t number)
{
	struct strides *strides = context;
	struct bytes piece = share_of(strides->wave, number, strides->piece_count);
	struct chunk rest = { .records = guess_start(strides,
						     (size_t)(piece.data - strides->wave.data)) };
	struct stride open = { rest.records.data, 0, 0 };
	struct bytes behind = strides->behind.size
				      ? share_of(strides->behind, number, strides->piece_count)
				      : strides->behind;
	struct record record;

	(void)worker;
	if (behind.size && behind.data >= strides->kept_until)
		mapped_release(behind);
	strides->pieces[number].found.count = 0;
	while (rest.records.data < piece.data + piece.size &&
	       next_is_plausible(&rest, strides->swap, &record)) {
		record_prefetch_after(&record);
		if (record.type == PERF_RECORD_SAMPLE) {
			open.size = (uint32_t)(rest.records.data - open.start);
			open.samples++;
		}
		if (record.type == PERF_RECORD_SAMPLE && open.size < LONGEST_STRIDE)
			continue;
		if (open.samples)
			TRY(vec_push(&strides->pieces[number].found, open));
		open = (struct stride){ rest.records.data, 0, 0 };
	}
	return open.samples ? vec_push(&strides->pieces[number].found, open) : NULL;
}

struct pidx_error *strides_find(struct strides *strides, struct bytes records)
{
	size_t most = records.size / 4 < LARGEST_WAVE ? records.size / 4 : LARGEST_WAVE;

	most = most > SMALLEST_WAVE ? most : SMALLEST_WAVE;
	strides->behind = strides->wave;
	strides->records = records;
	strides->wave = (struct bytes){ records.data, records.size < most ? records.size : most };
	strides->piece_count = strides->wave.size / PIECE_SIZE + 1;
	strides->piece = strides->next = 0;
	return parallel_for(strides->jobs, strides->piece_count, look_at_piece, strides);
}
