/*
 * Reading a region's records in pieces, on several threads.
 *
 * Where a record begins depends on all before it, so a thread has to guess. But what follows from a
 * given start is true in any case, and the scan uses a piece only if it comes to that very start.
 * A wrong guess costs time, and nothing else.
 */
#pragma once

#include "base/crew.h"
#include "perfdata/recording.h"

/* Whole records, from the end of the stretch before. */
struct stretch {
	const uint8_t *end;
	uint32_t samples;
};

struct piece {
	const uint8_t *start; /* of its first stretch */
	const uint8_t *limit; /* records that begin from here on are left to the next piece */
	VEC(struct stretch) stretches;
	struct sideband sideband;
	VEC(struct record) others; /* neither samples nor of the side-band */
	uint64_t malformed_records;
};

struct piece_reader {
	const struct events *events; /* which must not change meanwhile */
	struct chunk records;
	size_t kept; /* the pages of so many first bytes are not given back */
	struct jobs jobs;
	const struct progress *progress;
	/* Gets the pieces in order, one at a time, on any thread. It may clear `*wants_more`. */
	struct pidx_error *(*take)(void *context, const struct piece *piece, bool *wants_more);
	void *context;
};

MUST struct pidx_error *pieces_read(const struct piece_reader *reader);
