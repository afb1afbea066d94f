/* The records that say how threads and mappings changed. */
#pragma once

#include "base/build_id.h"
#include "perfdata/events.h"
#include "perfdata/switches.h"

/* When something happened. The offset orders what happened at one time. */
struct moment {
	uint64_t time, offset;
};

static inline bool moment_before(struct moment a, struct moment b)
{
	return a.time < b.time || (a.time == b.time && a.offset < b.offset);
}

/* What a mapping record says about its file. */
struct mapped_file {
	uint64_t inode, generation; /* 0 if not recorded */
	uint32_t major, minor;
	uint32_t name; /* in sideband.names */
	uint32_t in_kernel;
	struct build_id build_id;
};

enum change_kind {
	CHANGE_COMM,
	CHANGE_EXEC,
	CHANGE_FORK,
	CHANGE_EXIT,
	CHANGE_MAP,
	CHANGE_KERNEL_SYMBOL, /* as a mapping, whose file is named after the symbol */
	CHANGE_KERNEL_SYMBOL_GONE,
};

struct change {
	struct moment moment;
	int32_t pid, tid;
	uint8_t kind;
	bool executable;      /* of a mapping */
	bool already_running; /* a fork that perf made up: the process lists its own mappings */
	uint32_t subject;     /* a comm in sideband.names, or the number of a file */
	union {
		struct {
			uint64_t start, length, file_offset;
		};
		struct {
			int32_t parent_pid, parent_tid;
			int32_t cpu; /* of all but mappings; -1 if it was not recorded */
		};
	};
};

struct file_entry {
	struct mapped_file key;
};

struct cgroup_entry {
	uint64_t key;  /* its id */
	uint32_t path; /* in sideband.names */
};

/* After it, a thread's samples may not go on from its earlier ones. */
struct interruption {
	uint64_t time;
	int32_t owner; /* the tid; of a loss the CPU, or -1 */
	enum {
		INTERRUPTION_LOSS,
		INTERRUPTION_FORK,
		INTERRUPTION_EXEC
	} kind;
};

struct sideband {
	VEC(struct interruption) interruptions;
	VEC(struct change) changes; /* in file order */
	DICT(struct file_entry) files;
	DICT(struct cgroup_entry) cgroups;
	struct strings names;
	struct switches switches;
	uint64_t lost_records, lost_samples, throttles, map_timeouts;
};

/* The fields at the end of a record that is not a sample. */
struct trailer {
	int32_t pid, tid, cpu; /* -1 if it was not recorded */
	uint64_t time;
};

void sideband_deinit(struct sideband *sideband);

static inline bool sideband_wants(uint32_t type)
{
	return type == RECORD_FINISHED_ROUND ||
	       (type && type <= RECORD_LAST_OF_KERNEL && type != PERF_RECORD_SAMPLE &&
		type != RECORD_CALLCHAIN_DEFERRED);
}

/* Takes in a record that it wants. `*malformed` is set if it is too short. */
MUST struct pidx_error *sideband_add(struct sideband *sideband, const struct events *events,
				     const struct record *record, bool *malformed);
/* As if the records of `more` had been added. */
MUST struct pidx_error *sideband_append(struct sideband *sideband, const struct sideband *more);
/* Returns a cursor over the record without its trailer. */
struct cursor sideband_split(const struct events *events, const struct record *record,
			     struct trailer *trailer);
