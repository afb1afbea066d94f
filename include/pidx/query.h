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
	PIDX_VIEW_FOLDED,
	PIDX_VIEW_FLAMEGRAPH,
	PIDX_VIEW_EXPORT,
	PIDX_VIEW_HISTOGRAM,
	PIDX_VIEW_FIELDS,
	/* The branch records of the binary that PIDX_FILTER_DSO names, as that reader counts them.
	 */
	PIDX_VIEW_LLVM_PROFILE,
	PIDX_VIEW_BOLT_PROFILE,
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

/* The keys of a table of branches, unless others are asked for. */
#define PIDX_BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"

/* What the rows are. */
enum pidx_rows {
	PIDX_ROWS_SAMPLES,
	PIDX_ROWS_OFF_CPU, /* each interval in which a thread did not run */
	PIDX_ROWS_WALL,	   /* those, and the time that it ran */
	PIDX_ROWS_LATENCY, /* the samples, with their periods divided by the parallelism */
	PIDX_ROWS_BRANCHES,
	/* A table is by `syscall` by default, with the stats of `duration`. */
	PIDX_ROWS_SYSCALLS,
	PIDX_ROWS_SPAN,
};

/* What a comparison goes by. */
enum pidx_diff_by {
	PIDX_DIFF_BY_WEIGHT,
	PIDX_DIFF_BY_SHARE
};

/* The fields that struct pidx_row has members for. Any field is read with pidx_table_cell. */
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

/* Zeroes ask for the functions of the whole recording, by period. New members go at the end. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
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

	const char *where;     /* an expression over fields */
	const char *weight;    /* "period", "samples", or a numeric field to sum as the period */
	const char *stats;     /* a numeric field, summarised for each row */
	const char *histogram; /* the numeric field of PIDX_VIEW_HISTOGRAM */
	bool group;	       /* one table, with columns for each event */
	const char *ratio;     /* EVENT/EVENT, or several with commas; it implies `group` */
	enum pidx_diff_by diff_by;
	const char *show, *hide;	 /* lists of patterns, for the functions that stacks keep */
	const char *show_dso, *hide_dso; /* lists of binaries, for the same */
	/* Lists of the fields whose values each sample comes with. Those of the second that the
	 * index lacks are left out, and "*" there is every field that only some events have.
	 * "-NAME" after it takes one of those away. */
	const char *fields, *optional_fields;
	enum pidx_rows rows;
	/* These go with PIDX_ROWS_OFF_CPU, which the first implies, and PIDX_ROWS_WALL. */
	bool wakers;		   /* a wait's stack goes on with its waker's */
	const char *critical_path; /* a list of tids and names; empty for the first thread */
	const char *span;	   /* of PIDX_ROWS_SPAN: the events ENTER,EXIT */

	/* Keeps the rows of a table that match. In a flame graph and a timeline it gives `matched`.
	 */
	const char *search;
	const char *order_by; /* a table's column; after a '-', in reverse */
	bool exact_names;     /* for rows and frames; and `comm` for rows by pid or tid alone */
	bool keeps_narrow; /* a flame graph may keep what is below `narrowest`, if that is cheap */

	/* Optional. It is called often, from several threads. Once it says so, the query fails. */
	bool (*is_cancelled)(void *context);
	void *cancel_context;
};

/* Each says which members of struct pidx_value hold a value. */
enum pidx_type {
	PIDX_TYPE_UNSIGNED, /* number */
	PIDX_TYPE_SIGNED,   /* integer */
	PIDX_TYPE_ADDRESS,  /* number, shown in hexadecimal */
	PIDX_TYPE_STRING,   /* string */
	PIDX_TYPE_TIME,	    /* number: nanoseconds on the recording's clock, shown as seconds */
	PIDX_TYPE_DURATION, /* number: nanoseconds */
	PIDX_TYPE_PERCENT,  /* number, as a share of base */
	PIDX_TYPE_CHANGE,   /* number less base, which may be negative */
	PIDX_TYPE_REAL,	    /* real, which is finite */
	PIDX_TYPE_POINTS,   /* real: the difference of two percentages */
	PIDX_TYPE_BOOLEAN,  /* number: 0 or 1 */
};

struct pidx_value {
	union {
		uint64_t number;
		int64_t integer;
		double real;
		const char *string;
	};
	uint64_t base;
	bool missing; /* then the rest is zero */
};

enum pidx_role {
	PIDX_ROLE_KEY,	  /* a field: it tells the rows apart */
	PIDX_ROLE_MEASURE /* something counted over a row's samples */
};

/* What more there is to say of a column's cells, for a format that people read. */
enum pidx_subject {
	PIDX_SUBJECT_NONE,
	PIDX_SUBJECT_FUNCTION, /* the row's in_kernel, inlined, detail and aliases are of this */
	PIDX_SUBJECT_BINARY,   /* the row's detail, if it has one, is the path of this */
	PIDX_SUBJECT_WEIGHT,   /* of the kind that pidx_weigh gives, so perhaps a time */
	PIDX_SUBJECT_CHANGE,   /* the same, or points; the row's within_noise is of this */
	PIDX_SUBJECT_BAR,      /* a percentage that is also drawn */
	PIDX_SUBJECT_DURATION, /* a number of nanoseconds, real or unsigned */
};

/* The keys come first. */
struct pidx_column {
	const char *name;   /* a key's as it was typed, unless that was cut short */
	const char *object; /* or NULL. JSON nests neighbours that share it; CSV has OBJECT_NAME */
	const char *title;  /* in text */
	enum pidx_type type;
	enum pidx_role role;
	enum pidx_subject subject;
	bool dispensable; /* on a narrow screen */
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
	const char *file;    /* its whole path; empty if unknown */
	const char *srcline; /* FILE:LINE, as it is shown */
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
	const struct pidx_value *values; /* private: the cells that no member above holds */
	const char *exact_name; /* that an option takes for just the row's samples, or NULL */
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
	struct pidx_weight weight; /* of the samples that were taken there */
	struct pidx_weight total;  /* with those in what it calls; a sample counts once */
	/* Of an instruction: how often branch records show it to run, and to branch. */
	uint64_t runs, taken, mispredicted;
};

struct pidx_listing {
	const struct pidx_listed *lines, *instructions;
	size_t line_count, instruction_count;
	struct pidx_weight total; /* of the function, with its callees */
	bool has_branches;
};

/* In a profile, any address that is not in its binary. The others are those of the file. */
#define PIDX_OUTSIDE UINT64_MAX

struct pidx_jump {
	uint64_t from, to, count, mispredicted;
};

/* Instructions that ran one after another, from the target of a branch to the next branch. */
struct pidx_run {
	uint64_t first, last, count;
	bool is_entry; /* that target was reached from another function; only for BOLT */
};

/* Both lists are sorted by address. */
struct pidx_code_profile {
	uint64_t text_address; /* of the first segment of code */
	const struct pidx_jump *jumps;
	const struct pidx_run *runs;
	size_t jump_count, run_count;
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
	const char *advice; /* a sentence to go below it, such as how to select its tail; or NULL */
	struct pidx_weight
		matched; /* of the selected stacks with a function that is searched for */
	const uint64_t *matched_series;
};

/* Valid until it is freed or its index is closed. Names are as recorded, and not escaped. */
struct pidx_report {
	enum pidx_view view;
	enum pidx_key keys[PIDX_KEYS]; /* those of its keys that rows have members for */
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

	/* The schema of every table. In the views of samples and for export: of their `values`. */
	const struct pidx_column *columns;
	size_t column_count;
	const size_t *text_columns; /* the numbers of those that text shows, from left to right */
	size_t text_column_count;
	/* The field that is weighed by, or NULL. With one, each `period` in a table, a tree or a
	 * sample is the sum of that field, and the formats call it `sum`. */
	const char *weight;
	enum pidx_diff_by diff_by;
	bool describes_index; /* its one table is not of samples: it has no event and no weights */
	const struct pidx_code_profile *code_profile; /* in the views for LLVM and BOLT */
	bool has_intervals; /* its rows are no samples, but last from their time for their period */
	const char *search; /* or NULL */
	double narrowest;   /* in percent of a flame graph: the least that is to be drawn */
	/* What lies above a zoom is wider than the tree. Here are the weights of all that is
	 * selected, and of the stacks that begin with one frame of the zoom, with two, and so on.
	 */
	const struct pidx_weight *above_zoom;
	size_t zoom_depth;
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
	uint32_t within;	/* from the start of the real function */
	const char *exact_name; /* in a flame graph, as for a row */
	bool matches;		/* the search */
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
	const struct pidx_value *values; /* one for each of the report's columns */
	size_t unmapped_count;
};

/* Finds what is malformed in a query, without an index, which alone knows the fields. */
struct pidx_error *pidx_query_check(const struct pidx_query *query);

enum pidx_measure_kind {
	PIDX_MEASURE_NONE, /* it may be a key */
	PIDX_MEASURE_PLAIN,
	PIDX_MEASURE_OF_CHILDREN /* a table has it only with `children` */
};

/* Before a query runs: whether a column's name, as CSV has it, is that of a measure. */
enum pidx_measure_kind pidx_query_measure(const struct pidx_query *query, const char *name);

/* Fails, and says what there is, if the filters match nothing. */
struct pidx_error *pidx_query_run(struct pidx_index *index, const struct pidx_query *query,
				  struct pidx_report **out);
void pidx_report_free(struct pidx_report *report);
struct pidx_value pidx_table_cell(const struct pidx_report *report, const struct pidx_table *table,
				  size_t row, size_t column);
/* Reads a column from row `first` on. Returns how many cells it gave: `most`, unless rows end. */
size_t pidx_table_column(const struct pidx_report *report, const struct pidx_table *table,
			 size_t column, size_t first, size_t most, struct pidx_value *out);
/* The `file` of a row, a label or a listed item, with as many folders as tell it from others. */
const char *pidx_report_file_name(const struct pidx_report *report, const char *path);
struct pidx_label pidx_report_label(const struct pidx_report *report, uint32_t label);
/* In the views of samples and for export: each in time order, and then NULL. */
struct pidx_error *pidx_report_next_sample(struct pidx_report *report,
					   const struct pidx_sample **out);
const char *pidx_key_name(enum pidx_key key);

static inline uint64_t pidx_weigh(const struct pidx_report *report, struct pidx_weight weight)
{
	return report->weigh_samples ? weight.samples : weight.period;
}

/* A label's name, or else its binary's, which folded stacks then show in brackets. */
static inline const char *pidx_label_name(const struct pidx_label *label, bool *bracketed)
{
	const char *name = label->name ? label->name : label->binary ? label->binary : "[unknown]";

	*bracketed = !label->name && name[0] != '[';
	return name;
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
