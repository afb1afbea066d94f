/* Asking an index. Link with libpidx-query. The fields of a query are the options of pquery. */
#ifndef PIDX_QUERY_H
#define PIDX_QUERY_H

#include <pidx/index.h>
#include <stdbool.h>
#include <stddef.h>

enum pidx_view {
	PIDX_VIEW_TABLE,
	PIDX_VIEW_CALLGRAPH,
	PIDX_VIEW_FOLDED
};
enum pidx_demangle {
	PIDX_DEMANGLE_SHORT,
	PIDX_DEMANGLE_FULL,
	PIDX_DEMANGLE_NONE
};
enum pidx_merge {
	PIDX_MERGE_NONE,
	PIDX_MERGE_DIRECT,
	PIDX_MERGE_INDIRECT
};

/* By default stacks show inlined frames, and tables charge the real function. */
enum pidx_inlining {
	PIDX_INLINE_IN_STACKS,
	PIDX_INLINE_EVERYWHERE,
	PIDX_INLINE_NOWHERE
};

enum pidx_filter {
	PIDX_FILTER_EVENT,
	PIDX_FILTER_PID,
	PIDX_FILTER_TID,
	PIDX_FILTER_COMM,
	PIDX_FILTER_CPU,
	PIDX_FILTER_TIME,
	PIDX_FILTER_IP,
	PIDX_FILTERS,
};

enum pidx_key {
	PIDX_KEY_COMM,
	PIDX_KEY_PID,
	PIDX_KEY_TID,
	PIDX_KEY_CPU,
	PIDX_KEY_DSO,
	PIDX_KEY_SYMBOL,
	PIDX_KEY_ADDR,
	PIDX_KEY_SRCLINE,
	PIDX_KEY_SRCFILE,
	PIDX_KEYS,
};

/* Zeroes ask for the functions of the whole recording, by period. */
struct pidx_query {
	const char *filters[PIDX_FILTERS]; /* lists, as typed; NULL selects all */
	enum pidx_view view;
	const char *sort;      /* "dso,symbol" by default */
	const char *callgraph; /* the SPEC; "fractal,0.5,callee,function" by default */
	enum pidx_merge merge;
	enum pidx_demangle demangle;
	enum pidx_inlining inlining;
	bool weigh_samples; /* instead of periods */
	bool absolute;	    /* percentages are of the whole recording */
	size_t limit;	    /* rows per table; 0 for all */
	double percent_limit;
	unsigned jobs; /* one per CPU by default */
};

enum pidx_graph_mode {
	PIDX_GRAPH_FRACTAL,
	PIDX_GRAPH_ABSOLUTE,
	PIDX_GRAPH_FLAT,
	PIDX_GRAPH_FOLDED
};
enum pidx_graph_value {
	PIDX_VALUE_PERCENT,
	PIDX_VALUE_PERIOD,
	PIDX_VALUE_COUNT
};

/* A run of frames that no stack leaves or enters. The root's run may be empty. */
struct pidx_branch {
	const uint32_t *labels; /* see pidx_report_label */
	uint32_t length, child_count;
	const struct pidx_branch
		*children; /* the heaviest first; those below the threshold are gone */
	const struct pidx_branch *parent;
	struct pidx_weight total,
		self; /* of the stacks through it, and of those that end with it */
};

/* Only the members for the report's keys are set. */
struct pidx_row {
	const char *comm, *dso, *symbol;
	int32_t pid, tid, cpu;
	uint64_t address;
	const char *file; /* its whole path; empty if unknown */
	uint32_t line;
	const char *aliases; /* other names of the function, each ended by a line feed */
	const char *detail;  /* what sets it apart from a row that looks the same, or NULL */
	bool in_kernel, inlined;
	struct pidx_weight weight;
	const struct pidx_branch
		*tree; /* in a call graph; the folded view is one row with a tree */
};

struct pidx_table {
	const char *event;
	struct pidx_weight selected, whole;
	struct pidx_weight base;     /* what percentages are of */
	const struct pidx_row *rows; /* the heaviest first */
	size_t row_count, rows_cut;
};

/* Valid until it is freed or its index is closed. Names are as recorded, and not escaped. */
struct pidx_report {
	enum pidx_view view;
	enum pidx_key keys[PIDX_KEYS];
	size_t key_count;
	bool weigh_samples;
	enum pidx_graph_mode graph_mode;
	enum pidx_graph_value graph_value;
	const struct pidx_table *tables;
	size_t table_count, label_count;
	const char *note; /* a choice that was made for the user, or NULL */
};

struct pidx_label {
	const char *name;   /* of a function or a thread; NULL if there is none */
	const char *binary; /* NULL where nothing is mapped */
	const char *file;   /* NULL unless the call graph is by source line, and that is known */
	uint32_t line;
	bool inlined, has_address;
	uint64_t address; /* from the start of the function, or else in the binary, or else at run
			     time */
};

/* Finds what is malformed in a query, without an index. */
struct pidx_error *pidx_query_check(const struct pidx_query *query);
/* Fails, and says what there is, if the filters match nothing. */
struct pidx_error *pidx_query_run(struct pidx_index *index, const struct pidx_query *query,
				  struct pidx_report **out);
void pidx_report_free(struct pidx_report *report);
struct pidx_label pidx_report_label(const struct pidx_report *report, uint32_t label);
const char *pidx_key_name(enum pidx_key key);

static inline uint64_t pidx_weigh(const struct pidx_report *report, struct pidx_weight weight)
{
	return report->weigh_samples ? weight.samples : weight.period;
}

/* The branch after this one in a depth-first walk of its tree, or NULL. */
static inline const struct pidx_branch *pidx_branch_next(const struct pidx_branch *branch)
{
	if (branch->child_count)
		return branch->children;
	for (; branch->parent; branch = branch->parent)
		if (branch + 1 < branch->parent->children + branch->parent->child_count)
			return branch + 1;
	return NULL;
}

#endif
