/* A perf.data file, pipe or folder: opened, scanned once, and then read in chunks. */
#pragma once

#include "base/crew.h"
#include "base/file.h"
#include "base/progress.h"
#include "perfdata/sample.h"
#include "perfdata/sideband.h"

/* A run of records: the data section, a file of a --threads folder, or decompressed data. */
struct region {
	struct bytes records;
	uint64_t file_offset; /* of the first record, for messages */
	bool whole;	      /* its length was written down, so it must end with a whole record */
	bool decompressed;
};

/* Whole records, of which the samples can be resolved without any other chunk. */
struct chunk {
	struct bytes records;
	uint64_t offset;
	size_t first_increase;
};

/* A pass that needs only some of the samples takes windows of this many bits of their offsets. */
enum {
	WINDOW_BITS = 18
};

struct build_id_entry {
	uint32_t path; /* in sideband.names */
	bool in_kernel;
	struct build_id id;
};

struct deferred_chain {
	struct {
		uint64_t cookie, tid;
	} key;
	struct words chain;
};

/* What the reader could not use. */
struct shortfall {
	uint64_t missing_bytes;	 /* promised by the header, and not in the file */
	uint64_t trailing_bytes; /* after the last whole record */
	uint64_t unknown_records, unknown_features, malformed_records;
	bool unfinished; /* the recorder never wrote its header */
	bool features_cut;
	bool unpacks_short; /* whole compressed records gave trailing bytes */
};

/* Then the last records of some CPUs are missing, while those of others go on. */
static inline bool shortfall_cuts_records(const struct shortfall *shortfall)
{
	return shortfall->missing_bytes || shortfall->trailing_bytes || shortfall->unfinished;
}

struct recording {
	const char *name; /* for messages */
	const char *scratch_beside;
	struct progress progress;
	struct jobs jobs;
	struct stat status;	 /* of the file that holds the header */
	struct timespec created; /* that file; zero if unknown */
	bool pipe, streamed;	 /* its format; whether it came through a real pipe */
	bool narrow_longs;	 /* a 32-bit big-endian writer: bitmaps are made of 32-bit words */
	bool old_magic;
	uint64_t data_offset, data_size;

	struct events events;
	struct bytes features[FEATURE_BITS];
	bool has_feature[FEATURE_BITS];
	const char *hostname, *os_release, *arch; /* empty if not recorded */
	VEC(struct build_id_entry) build_ids;
	struct sideband sideband;
	struct shortfall shortfall;

	VEC(struct mapped) files;
	VEC(struct region) regions;
	VEC(struct chunk) chunks;
	vec_u64 landmarks;   /* rising offsets of records, each shortly before a new window */
	uint64_t kept_until; /* the scan has left the pages before this offset mapped */
	uint64_t sample_records;
	/* For each counter of each sample that reads counters: by how much it rose. */
	vec_u64 increases;
	DICT(struct deferred_chain) deferred;
	struct arena arena;
};

/* Reads the header. `path` may be a folder, or "-". `recording` starts as zeroes. */
MUST struct pidx_error *recording_open(struct recording *recording, const char *path,
				       const char *scratch_beside);
/* Reads everything but the samples, and cuts those into chunks. */
MUST struct pidx_error *recording_scan(struct recording *recording);
void recording_deinit(struct recording *recording);
/* Appends the header in full, a line per fact, not yet escaped. */
void recording_describe(const struct recording *recording, struct text *out);

/* What turns its times into nanoseconds since 1970; 0 unless it was recorded with -k. */
uint64_t recording_wall_offset(const struct recording *recording);

static inline bool recording_big_endian(const struct recording *recording)
{
	return recording->events.swap != HOST_BIG_ENDIAN;
}

static inline struct moment recording_moment(const struct recording *recording, uint64_t time,
					     uint64_t offset)
{
	return (struct moment){ recording->events.untimed ? 0 : time, offset };
}

/* Takes the next whole record from `rest`, whose `offset` it advances too. */
static inline bool chunk_next(struct chunk *rest, bool swap, struct record *record)
{
	const uint8_t *header = rest->records.data;

	if (rest->records.size < RECORD_HEADER_SIZE)
		return false;
	size_t size = load_u16(header + 6, swap);
	if (size < RECORD_HEADER_SIZE || size > rest->records.size)
		return false;
	*record = (struct record){
		.type = load_u32(header, swap),
		.misc = load_u16(header + 4, swap),
		.body = { header + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE },
		.offset = rest->offset,
	};
	rest->records = (struct bytes){ header + size, rest->records.size - size };
	rest->offset += size;
	return true;
}

/* Each header's place depends on the last one. Small records are fetched ahead, line by line; large
 * ones mostly have one size. */
static inline void record_prefetch_after(const struct record *record)
{
	const size_t ahead = 2048, line = 64;

	for (size_t at = 0; record->body.size <= ahead && at < record->body.size; at += line)
		__builtin_prefetch(record->body.data + ahead + at);
	if (record->body.size > ahead)
		__builtin_prefetch(record->body.data +
				   2 * (record->body.size + RECORD_HEADER_SIZE) -
				   RECORD_HEADER_SIZE);
}

/* The user frames that a sample's chain left to a later record. Empty if that never came. */
struct words recording_deferred_chain(const struct recording *recording, int32_t tid,
				      uint64_t cookie);
