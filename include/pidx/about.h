/* What an index says of its recording as a whole. Strings last until the index is closed. */
#ifndef PIDX_ABOUT_H
#define PIDX_ABOUT_H

#include <pidx/query.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pidx_info {
	const char *recording;
	const char *options; /* of the build, as shell words, each after a space */
	const char *hostname, *os_release, *arch;
	const char *header; /* the lines of `perf report --header-only -I` */
	bool big_endian;
	unsigned format;
	uint64_t index_bytes, stacks, samples, processes;
	uint64_t first_time, last_time;
	uint64_t lost_records, lost_samples, throttles;
	size_t event_count;
};

struct pidx_event {
	const char *name;
	struct pidx_weight total;
};

/* As in an event's perf_event_attr. Of `sample_type`, only the bits of what an index keeps. */
struct pidx_attr {
	uint32_t type;
	uint64_t config, sample_type;
	bool is_unwound; /* its callers in user space come from copies of the stack */
};

struct pidx_finding {
	const char *kind, *subject, *detail, *remedy;
	uint64_t samples; /* that it concerns; 0 if that is not known */
};

/* How the search for a binary's symbols went. */
struct pidx_search {
	const char *dso, *path, *build_id;
	const char *status, *source;
	const char *tried; /* lines */
	uint64_t samples, unnamed;
};

/* A string that is not known is empty. In each list, what has the most samples comes first. */
struct pidx_health {
	uint64_t samples, unnamed, unverified;
	const struct pidx_finding *findings;
	const struct pidx_search *searches;
	size_t finding_count, search_count;
};

/* A part of a file, as some process mapped it. */
struct pidx_mapping {
	const char *path; /* the same pointer as in a label of that file */
	uint64_t offset, length;
};

struct pidx_info pidx_index_info(const struct pidx_index *index);
struct pidx_event pidx_index_event(const struct pidx_index *index, size_t number);
/* Fills an array of `event_count`. */
void pidx_index_attrs(const struct pidx_index *index, struct pidx_attr *attrs);
/* Whether it, or one of its inputs, was built before pidx stored fields that its recording has. */
bool pidx_index_predates_fields(const struct pidx_index *index);
/* Whether it, or each of its inputs, has the context switches that PIDX_ROWS_WALL needs. */
bool pidx_index_has_switches(struct pidx_index *index);
/* When the file of its recording was last written, in seconds since 1970; 0 if that has gone. */
int64_t pidx_index_file_time(const struct pidx_index *index);
/* Each of those that a joined index is made of, or else itself; and then NULL. */
const struct pidx_index *pidx_index_input(const struct pidx_index *index, size_t number);
/* Whether a list holds an event's name, with or without its PMU and modifiers. */
bool pidx_event_is_called(const char *name, const char *list);

struct pidx_error *pidx_index_health(struct pidx_index *index, struct pidx_health **out);
void pidx_health_free(struct pidx_health *health);

struct pidx_index *pidx_report_index(const struct pidx_report *report);
/* The number of threads that its query was allowed. */
unsigned pidx_report_jobs(const struct pidx_report *report);
/* These two are for the views of samples and for export. */
size_t pidx_report_mapping_count(const struct pidx_report *report);
struct pidx_mapping pidx_report_mapping(const struct pidx_report *report, size_t number);
/* Sets the size of each function whose code is known, in an array of `label_count`. */
struct pidx_error *pidx_report_function_sizes(const struct pidx_report *report, uint32_t *sizes);

#ifdef __cplusplus
}
#endif

#endif
