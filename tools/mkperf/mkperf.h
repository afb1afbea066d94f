/* The kinds of recording that mkperf makes. */
#pragma once

#include "writer/container.h"

#define USUAL_FIELDS                                                                               \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct workload {
	uint64_t seed, samples, processes, functions, depth, events;
	const char *symfs;  /* where its binaries are written, or NULL */
	const char *truth;  /* where each sample is written as text, or NULL */
	const char *binary; /* this and the rest are for branches */
	uint64_t paths, noise, branch_type;
	const char *evidence; /* this and the rest are for schedules */
	uint64_t switches, threads, cpus, losses, tid_offset;
};

void make_example(const char *folder);
void make_random(struct container *container, const struct workload *workload);
void make_branches(struct container *container, const struct workload *workload, FILE *listing);
void make_schedule(struct container *container, const struct workload *workload);
void make_scripted(struct container *container, FILE *script);
/* A build-id that follows from a name. */
void build_id_of(const char *name, uint8_t *id);
