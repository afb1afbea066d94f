/* The entries and exits among the samples, in pieces that each hold one thread's in time order. */
#pragma once

#include "base/crew.h"
#include "index/fields.h"
#include "spans/breaks.h"

enum mark_kind {
	MARK_NONE,
	MARK_ENTRY,
	MARK_EXIT,
	MARK_PAIR, /* an entry that has found its exit */
};

struct mark {
	uint64_t time;	 /* of a pair, its duration */
	uint64_t result; /* of an exit or a pair */
	int32_t call;	 /* what an entry and its exit agree on */
	uint16_t row;
	uint8_t kind;
	bool has_result : 1, in_user_space : 1;
};

/* What the samples of an event are. */
struct event_role {
	enum mark_kind kind;
	int32_t call;
};

struct marking {
	const struct event_role *roles;	   /* by event */
	const struct stored_field *call;   /* NULL, or it stands in for the role's */
	const struct stored_field *result; /* may be NULL */
};

/* The marks of one thread in one block. Each CPU's idle task counts as a thread. */
struct mark_run {
	int32_t pid, tid;
	uint32_t idle_cpu, block;
	struct mark *next, *end;
};

struct marked_block {
	struct mark *marks;
	size_t count;
	struct column order;
};

/* Zeroes make none. */
struct marks {
	struct mark *all;
	VEC(struct marked_block) blocks; /* by number */
	VEC(struct mark_run) runs;	 /* by thread, and then by their first time */
	pthread_mutex_t lock;		 /* of the runs, while they are found */
};

/* It shows every block to `breaks` too. */
MUST struct pidx_error *marks_find(struct marks *marks, struct pidx_index *index,
				   const struct marking *marking, const struct breaks *breaks,
				   struct jobs jobs);
void marks_deinit(struct marks *marks);

static inline bool runs_share_thread(const struct mark_run *a, const struct mark_run *b)
{
	return a->pid == b->pid && a->tid == b->tid && a->idle_cpu == b->idle_cpu;
}
