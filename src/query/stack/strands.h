/*
 * Spelled stacks, kept for a tree to be grown from. Each is a strand: the labels in which it
 * differs from the one before. A walker reads them from the root or from the leaf. From the root,
 * one walker carries all stacks that have not yet forked off, so shared labels are read once.
 */
#pragma once

#include "query/stack/speller.h"

struct strand {
	union {
		struct {		     /* for walkers from the root */
			struct strand *fork; /* the shallowest that its walker has not passed */
			struct strand *next_fork;
			struct pidx_weight total; /* with that of its forks */
		};
		struct { /* for those from the leaf, which then need not wait for the parent */
			struct strand *parent;
			uint32_t from_parent; /* how many of the parent's labels precede its own */
		};
	};
	uint32_t shared;
	uint32_t count : 31;
	uint32_t is_stub : 1; /* see stubs.h */
	uint32_t labels[];
};

struct walker {
	const uint32_t *next;
	struct strand *strand;
	struct pidx_weight weight;
	uint32_t left; /* labels to read before walker_settle */
	uint32_t group;
};

typedef VEC(struct walker) walkers;

/* Stacks in a row, each of which shares what it can with the one before. Zeroes make it. */
struct strand_list {
	vec_u32 last; /* the labels of the last stack */
	VEC(struct strand *) open;
	walkers walkers;
};

/* Zeroes, but for the direction. */
struct strands {
	bool root_first;
	struct strander {
		_Alignas(64) struct arena arena;
		struct strand_list list;
	} workers[PARALLEL_MAX];
};

#define NO_HEAD UINT32_MAX

/* The label of a group's thread, where stacks begin with that. */
static inline uint32_t head_of_group(const struct labels *labels, uint32_t group)
{
	return labels->of_thread.count ? legend_first_thread(labels->legend->index) + group
				       : NO_HEAD;
}

/* `head` is a label to put before the steps. The spelling's `kept` is of this worker's last one. */
MUST struct pidx_error *strands_add(struct strands *strands, unsigned worker, uint32_t group,
				    uint32_t head, struct spelling spelling,
				    struct pidx_weight weight);
/* Where the stacks of several groups come mixed, a list for each lets them share more. The
 * spelling's `kept` is of the list's last one. */
MUST struct pidx_error *strands_add_to(struct strands *strands, unsigned worker,
				       struct strand_list *list, uint32_t group,
				       struct spelling spelling, struct pidx_weight weight);
/* Moves the walkers of such a list to the worker's own, and empties it. */
MUST struct pidx_error *strands_adopt(struct strands *strands, unsigned worker,
				      struct strand_list *list);
void strand_list_deinit(struct strand_list *list);
/* After the last stack. Each worker's walkers then stand at their first labels, if they have any.
 */
void strands_close(struct strands *strands);
void strands_deinit(struct strands *strands);

static inline struct walker walker_of_fork(struct strand *strand, uint32_t group)
{
	return (struct walker){ strand->labels, strand, strand->total, 0, group };
}

/* For a walker from the root that has no labels left: the next strand that forks off there. */
static inline struct strand *walker_take_fork(struct walker *walker)
{
	struct strand *strand = walker->strand, *fork = strand->fork;

	if (!fork || fork->shared != strand->shared + (walker->next - strand->labels))
		return NULL;
	strand->fork = fork->next_fork;
	weight_take(&walker->weight, fork->total);
	return fork;
}

/* Once it has no labels left, and its forks are taken. It still has none if its stack has ended. */
static inline void walker_settle(struct walker *walker, bool root_first)
{
	struct strand *strand = walker->strand;

	if (root_first) {
		walker->left =
			(strand->fork ? strand->fork->shared - strand->shared : strand->count) -
			(uint32_t)(walker->next - strand->labels);
	} else if (strand->parent) {
		walker->strand = strand->parent;
		walker->left = strand->from_parent;
		walker->next = strand->parent->labels + walker->left;
	}
}

/* From the leaf, `next` is just past the label. */
static inline uint32_t walker_read(struct walker *walker, bool root_first)
{
	walker->left--;
	return root_first ? *walker->next++ : *--walker->next;
}
