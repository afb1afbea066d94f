#include "perfdata/pieces.h"

#include "base/in_order.h"

#include <unistd.h>

enum {
	PIECE_SIZE = 2 << 20,
	LONGEST_STRETCH = 64 << 10,
	RECORDS_TO_BELIEVE = 8,
	LONGEST_RECORD = UINT16_MAX,
	MOST_AHEAD = 2 /* pieces for each thread, before it waits for the scan */
};

struct reading {
	const struct piece_reader *reader;
	VEC(struct piece) pieces;
};

static void piece_deinit(struct piece *piece)
{
	vec_deinit(&piece->stretches);
	sideband_deinit(&piece->sideband);
	vec_deinit(&piece->others);
}

static void reading_deinit(struct reading *reading)
{
	vec_each(piece, &reading->pieces)
		piece_deinit(piece);
	vec_deinit(&reading->pieces);
}

static bool next_is_plausible(struct chunk *rest, bool swap, struct record *record)
{
	return chunk_next(rest, swap, record) && record->type &&
	       record->type <= RECORD_LAST_OF_TOOL;
}

static struct chunk from(struct chunk all, size_t offset)
{
	return (struct chunk){ { all.records.data + offset, all.records.size - offset },
			       .offset = all.offset + offset };
}

/* After so many plausible records, even a false start has as a rule led to a true one. */
static struct chunk guess_start(const struct piece_reader *reader, size_t first)
{
	struct record record;

	for (size_t at = first;
	     first && at < first + LONGEST_RECORD && at < reader->records.records.size;
	     at += sizeof(uint32_t)) {
		struct chunk rest = from(reader->records, at);
		size_t count = 0;

		while (count < RECORDS_TO_BELIEVE &&
		       next_is_plausible(&rest, reader->events->swap, &record))
			count++;
		if (count == RECORDS_TO_BELIEVE)
			return rest;
	}
	return from(reader->records, first);
}

/* It changes how those after it are read, or where they begin. */
static bool is_barrier(uint32_t type)
{
	return type == RECORD_ATTR || type == RECORD_TRACING_DATA || type == RECORD_AUXTRACE;
}

static struct pidx_error *add_record(const struct events *events, struct record record,
				     struct piece *piece)
{
	bool malformed = false;

	if (!sideband_wants(record.type))
		return vec_push(&piece->others, record);
	TRY(sideband_add(&piece->sideband, events, &record, &malformed));
	piece->malformed_records += malformed;
	return NULL;
}

static struct bytes bytes_of_piece(const struct piece_reader *reader, size_t number)
{
	struct bytes rest = from(reader->records, number * PIECE_SIZE).records;

	return (struct bytes){ rest.data, rest.size < PIECE_SIZE ? rest.size : PIECE_SIZE };
}

static struct pidx_error *read_piece(const struct piece_reader *reader, size_t number,
				     struct piece *piece)
{
	const struct bytes own = bytes_of_piece(reader, number);
	const bool swap = reader->events->swap;
	struct chunk rest = guess_start(reader, number * PIECE_SIZE);
	struct stretch open = { rest.records.data, 0 };
	const uint8_t *opened_at = open.end;
	struct record record;

	piece->start = open.end;
	piece->limit = own.data + own.size;
	while (open.end < own.data + own.size && next_is_plausible(&rest, swap, &record)) {
		record_prefetch_after(&record);
		if (record.type == PERF_RECORD_SAMPLE)
			open.samples++;
		else if (is_barrier(record.type))
			break;
		else
			TRY(add_record(reader->events, record, piece));
		open.end = rest.records.data;
		if (open.end - opened_at < LONGEST_STRETCH)
			continue;
		TRY(vec_push(&piece->stretches, open));
		opened_at = open.end;
		open.samples = 0;
	}
	return vec_push(&piece->stretches, open);
}

/* Otherwise the scan reads only the few records before its start. */
static bool is_read_again(const struct piece_reader *reader, const struct piece *piece)
{
	return piece->others.count || reader->events->order_matters;
}

static void release(const struct piece_reader *reader, const uint8_t *start, const uint8_t *end)
{
	if (start < end && start >= reader->records.records.data + reader->kept)
		mapped_release((struct bytes){ start, (size_t)(end - start) });
}

static struct pidx_error *hand_over(void *context, size_t number, bool *wants_more)
{
	const struct reading *reading = context;
	struct piece *piece = &reading->pieces.at[number];

	TRY(reading->reader->take(reading->reader->context, piece, wants_more));
	if (is_read_again(reading->reader, piece))
		release(reading->reader, piece->start, piece->limit);
	piece_deinit(piece);
	return NULL;
}

static struct pidx_error *read_next(void *context, unsigned worker, size_t number)
{
	const struct reading *reading = context;
	const struct piece_reader *reader = reading->reader;
	struct piece *piece = &reading->pieces.at[number];

	if (worker == 0 && number)
		progress_report(reader->progress, "scanning", number, reading->pieces.count);
	TRY(read_piece(reader, number, piece));
	if (!is_read_again(reader, piece))
		release(reader, piece->start + getpagesize(), piece->limit);
	return NULL;
}

struct pidx_error *pieces_read(const struct piece_reader *reader)
{
	SCOPED(reading_deinit) struct reading reading = { .reader = reader };
	size_t count = (reader->records.records.size + PIECE_SIZE - 1) / PIECE_SIZE;

	TRY(vec_resize(&reading.pieces, count));
	return parallel_in_order(
		reader->jobs, (struct ordered_loop){ count, (size_t)MOST_AHEAD * reader->jobs.count,
						     read_next, hand_over, &reading });
}
