/* Asking an index. The fields of a query are the options of pquery. */
#ifndef PIDX_QUERY_H
#define PIDX_QUERY_H

#include <pidx/index.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A time from here on is none: `perf record --off-cpu` gives such times to its totals. */
#define PIDX_NO_TIME (UINT64_MAX << 32)

enum pidx_view {
	PIDX_VIEW_TABLE,
	PIDX_VIEW_CALLGRAPH,
	PIDX_VIEW_TREE,
	PIDX_VIEW_CALLERS,
	PIDX_VIEW_CALLEES,
	PIDX_VIEW_TIMELINE,
	PIDX_VIEW_ANNOTATE,
	PIDX_VIEW_SAMPLES,
	/* These take one event. */
	PIDX_VIEW_FOLDED,
	PIDX_VIEW_FLAMEGRAPH,
	PIDX_VIEW_EXPORT,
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
	PIDX_FILTER_DSO,
	PIDX_FILTER_SYMBOL,
	PIDX_FILTER_FOCUS,
	PIDX_FILTER_IGNORE,
	PIDX_FILTER_MODE, /* "user", "kernel" */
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
	PIDX_KEY_TIME,
	PIDX_KEY_HOST,
	PIDX_KEYS,
};

/* Zeroes ask for the functions of the whole recording, by period. */
struct pidx_query {
	const char *filters[PIDX_FILTERS]; /* lists, as typed; NULL selects all */
	enum pidx_view view;
	const char *sort;	  /* "dso,symbol" by default, and "comm,tid" for a timeline */
	const char *callgraph;	  /* the SPEC; "fractal,0.5,callee,function" by default */
	const char *function;	  /* whose callers, callees or code are wanted */
	const char *source_dirs;  /* a list of DIR or OLD=NEW */
	const char *time_quantum; /* of the key `time`, "100ms" by default; or of a timeline */
	const char *zoom;	  /* the first frames of a flame graph, as in folded stacks */
	enum pidx_merge merge;
	enum pidx_demangle demangle;
	enum pidx_inlining inlining;
	bool children;		   /* total beside self; in a comparison, in its place */
	bool inverted;		   /* a flame graph from the leaves */
	bool weigh_samples;	   /* instead of periods */
	bool absolute;		   /* percentages are of the whole recording */
	size_t limit;		   /* rows per table; 0 for all */
	size_t max_stack, buckets; /* 0 for whole stacks; 0 for a timeline of 60 */
	size_t estimate_above; /* if more samples than this are in reach, only some are used; 0 for
				  never */
	double percent_limit;  /* 0 leaves a tree or flame graph its own threshold */
	unsigned jobs;	       /* one per CPU by default */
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
	const char *comm, *dso, *symbol, *host;
	const char *file; /* its whole path; empty if unknown */
	int32_t pid, tid, cpu;
	uint32_t line;
	uint64_t address, time;
	const char *aliases; /* other names of the function, each ended by a line feed */
	const char *detail;  /* what sets it apart from a row that looks the same, or NULL */
	bool in_kernel, inlined;
	bool within_noise; /* in a comparison */
	struct pidx_weight weight;
	struct pidx_weight other; /* with its callees; or, in a comparison, in the base */
	const struct pidx_branch
		*tree;		/* a tree, folded stacks or a flame graph are one row's tree */
	const uint64_t *series; /* in a timeline */
};

/* What is known of the text of a source file. It is given only in the first three cases. */
enum pidx_source_state {
	PIDX_SOURCE_VERIFIED,	/* by the compiler's checksum */
	PIDX_SOURCE_OLDER,	/* than the build, or the same as one that was */
	PIDX_SOURCE_UNVERIFIED, /* a copy in one of the source folders, or the index has no evidence
				 */
	PIDX_SOURCE_MISSING,
	PIDX_SOURCE_NEWER, /* than the build, so it may have been edited */
	PIDX_SOURCE_CHANGED,
};

/* A source line or an instruction. */
struct pidx_listed {
	const char *text; /* NULL if the source is not found, or may not be what was compiled */
	const char *file; /* empty if unknown, as it is for an instruction without samples */
	uint32_t line;
	enum pidx_source_state source; /* of a source line */
	uint64_t address;
	struct pidx_weight weight;
};

struct pidx_listing {
	const struct pidx_listed *lines, *instructions;
	size_t line_count, instruction_count;
};

struct pidx_table {
	const char *event;
	bool period_is_time;
	struct pidx_weight selected, whole;
	struct pidx_weight base;     /* what percentages are of */
	struct pidx_weight before;   /* in a comparison: what is selected in the base */
	double worst_growth;	     /* there: of the total or of a row, beyond noise, in percent of
					`before` */
	const struct pidx_row *rows; /* the heaviest first, or those that changed most */
	size_t row_count, rows_cut;
	const uint64_t *series;		     /* of all rows, in a timeline */
	const struct pidx_listing *listings; /* for each row, when annotating */
};

/* Valid until it is freed or its index is closed. Names are as recorded, and not escaped. */
struct pidx_report {
	enum pidx_view view;
	enum pidx_key keys[PIDX_KEYS];
	size_t key_count;
	bool weigh_samples, children, compares, inverted;
	enum pidx_graph_mode graph_mode;
	enum pidx_graph_value graph_value;
	const struct pidx_table *tables;
	size_t table_count, label_count;
	uint64_t first_bucket_ns, bucket_ns; /* of a timeline, from the first sample */
	size_t bucket_count;
	size_t one_in;	  /* that many samples was used: 1 unless the report is an estimate */
	const char *note; /* what the user should know of it, or NULL */
};

struct pidx_label {
	const char *name;		      /* of a function or a thread; NULL if there is none */
	const char *symbol;		      /* the same, not demangled */
	const char *binary, *path, *build_id; /* NULL where nothing is mapped */
	const char *file; /* NULL unless the labels go by source line or are of samples, and that is
			     known */
	uint32_t line;
	uint32_t function; /* a number below label_count */
	bool inlined, in_kernel, has_address;
	bool is_return;	  /* the address is the one after a call */
	uint64_t address; /* in the binary, or at run time if there is none */
	uint64_t file_offset;
	uint32_t within; /* from the start of the real function */
};

/* Valid until the next is asked for, but for its strings. */
struct pidx_sample {
	uint64_t time;	    /* nanoseconds on the recording's clock; see PIDX_NO_TIME */
	uint64_t wall_time; /* nanoseconds since 1970, or 0 if that is not known */
	const char *host, *comm, *event;
	int32_t pid, tid, cpu;
	uint32_t thread, stack; /* equal numbers mean equal threads, or stacks */
	uint64_t period, address;
	bool has_stack;
	const uint32_t *labels; /* root first */
	size_t depth;
	uint32_t function;	  /* the label of the one that a table charges */
	const uint64_t *unmapped; /* the label `label_count` + n is a caller at unmapped[n] */
};

/* Finds what is malformed in a query, without an index. */
struct pidx_error *pidx_query_check(const struct pidx_query *query);
/* Fails, and says what there is, if the filters match nothing. */
struct pidx_error *pidx_query_run(struct pidx_index *index, const struct pidx_query *query,
				  struct pidx_report **out);
void pidx_report_free(struct pidx_report *report);
struct pidx_label pidx_report_label(const struct pidx_report *report, uint32_t label);
/* In the views of samples and for export: each in time order, and then NULL. */
struct pidx_error *pidx_report_next_sample(struct pidx_report *report,
					   const struct pidx_sample **out);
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

#ifdef __cplusplus
}
#endif

#endif
