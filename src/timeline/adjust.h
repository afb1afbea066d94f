/* Map adjustments: the user's word that a range of memory holds a copy of part of a file. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

enum {
	ADJUST_EVERY_PROCESS = -1
};

struct adjustment {
	const char *object, *spec;
	uint64_t start, end, file_offset;
	int32_t pid;
	uint32_t binary; /* 0 until it has met a mapping */
};

/* Zeroes make an empty set. */
struct adjustments {
	VEC(struct adjustment) list; /* by pid, then start */
	struct arena arena;
};

void adjustments_deinit(struct adjustments *adjustments);
/* Each spec is OBJECT@START,LENGTH[,OFFSET[,PID]], or @FILE with one of those a line. */
MUST struct pidx_error *adjustments_parse(struct adjustments *adjustments, const char *const *specs,
					  size_t count);
/* The first one given for exactly this pid that overlaps the range, or NULL. */
struct adjustment *adjustments_first(const struct adjustments *adjustments, int32_t pid,
				     uint64_t start, uint64_t end);

/* The next one for the same pid that starts before `end`, or NULL. */
static inline struct adjustment *adjustments_next(const struct adjustments *adjustments,
						  struct adjustment *last, uint64_t end)
{
	struct adjustment *next = last + 1;
	bool more = next < adjustments->list.at + adjustments->list.count;

	return more && next->pid == last->pid && next->start < end ? next : NULL;
}
