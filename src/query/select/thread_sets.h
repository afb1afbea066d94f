/* Dividing a scan by threads, so that each set of rows can be summed alone, in a small table. */
#pragma once

#include "query/select/selection.h"

/* The threads that sort alike are a group. Groups are numbered in order of pid. */
struct thread_groups {
	vec_u32 firsts;	   /* of each group: the thread that stands for it */
	vec_u32 of_thread; /* the group */
};

struct thread_sets {
	struct slice_sets rows;
	vec_u32 first_groups; /* of each set, and then the count of groups */
};

/* `stands_for` has the first thread of each one's group. `out` starts as zeroes. */
MUST struct pidx_error *thread_groups_make(const struct pidx_index *index,
					   const vec_u32 *stands_for, struct thread_groups *out);
void thread_groups_deinit(struct thread_groups *groups);

/*
 * A set has the groups of neighbouring pids. A block's rows come process by process, so a set has
 * few slices. `out` starts as zeroes, and gets no rows where they do not divide well.
 */
MUST struct pidx_error *thread_sets_make(const struct selection *selection, bool each_sample,
					 const struct thread_groups *groups,
					 struct thread_sets *out);
void thread_sets_deinit(struct thread_sets *sets);
