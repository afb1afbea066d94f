/* What a view needs and allows. The table of them is in views.c. */
#pragma once

#include "query/model/graph_spec.h"

/* The options that not every view takes. */
enum {
	TAKES_SORT = 1 << 0,
	TAKES_LIMIT = 1 << 1,
	TAKES_PERCENT_LIMIT = 1 << 2,
	TAKES_GRAPH_SPEC = 1 << 3,
	TAKES_INVERTED = 1 << 4,
	TAKES_BUCKETS = 1 << 5,
	TAKES_ZOOM = 1 << 6,
	TAKES_CHILDREN = 1 << 7,
	TAKES_DIFF = 1 << 8,
	TAKES_WEIGHT = 1 << 9,
	TAKES_STATS = 1 << 10,
	TAKES_GROUP = 1 << 11,
	TAKES_FIELDS = 1 << 12,
	TAKES_SEARCH = 1 << 13,
	TAKES_ORDER = 1 << 14,
};

struct report;

struct view {
	const char *option; /* that asks for it, for messages */
	const char *keys;   /* by default */
	struct graph_spec graph;
	unsigned takes;
	unsigned facts; /* that hold for all its reports: see measure.h */
	/* Makes the tables, and whatever is under their rows, from the sums. */
	struct pidx_error *(*make)(struct report *report);
	bool needs_function;
	bool of_neighbours;   /* its rows are the callers or the callees of the function */
	bool within_function; /* it selects the stacks that pass through the function */
	bool has_trees;
	bool is_one_tree;    /* which --percent-limit prunes */
	bool marks_rows;     /* a later pass looks for the samples of the rows that are shown */
	bool over_time;	     /* it has no place for a sample without a time */
	bool counts_samples; /* unless --weight is given */
	bool of_index;	     /* its table has no weights */
	bool of_one_binary;  /* --dso names it, and selects no samples */
	bool of_each_sample; /* it gives samples, and its schema is that of their values */
};
