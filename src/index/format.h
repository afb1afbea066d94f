/* The stored form of an index, in the byte order of the host that wrote it. See
 * docs/index-format.md. */
#pragma once

#include "index/block.h"

#include <pidx/query.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	INDEX_FORMAT = 1
};

enum index_database {
	DB_META,
	DB_SAMPLES,
	DB_TOTALS,
	DB_BY_IP,
	DB_THREADS,
	DB_MAPPINGS,
	DB_STACKS,
	DB_FRAMES,
	DB_SYMBOLS,
	DB_STRINGS,
	DB_CODE,
	DB_PATHS,
	DB_ADDRESSES,
	DB_FIELDS,
	DB_ROWS,
	DB_BRANCHES,
	DATABASES,
};

/* Flat arrays, each stored as one value. Items refer to each other by number, and to strings by
 * offset. */
enum index_array {
	ARRAY_STRINGS,
	ARRAY_EVENTS,
	ARRAY_BLOCKS,
	ARRAY_THREADS,
	ARRAY_MAPPINGS,
	ARRAY_BINARIES,
	ARRAY_FUNCTIONS,
	ARRAY_FRAMES,
	ARRAY_FUNCTION_TOTALS,
	ARRAY_IP_BLOCKS,
	ARRAY_FINDINGS,
	ARRAY_SEARCHES,
	ARRAY_SOURCES,
	ARRAY_CODE,
	ARRAY_CODE_BYTES,
	ARRAY_AWAITED,
	ARRAY_SOURCE_FILES,
	ARRAY_BREAKS,
	ARRAYS,
	ARRAYS_MOST = 32,
};

struct source_identity {
	uint64_t size, hash;
};

struct index_summary {
	uint64_t counts[ARRAYS_MOST];
	uint64_t stack_count;
	struct source_identity source;
	uint64_t samples, processes, first_time, last_time;
	uint64_t lost_records, lost_samples, throttles;
	uint32_t source_path, options; /* the options as shell words, each after a space */
	uint32_t hostname, os_release, arch, header;
	uint32_t big_endian, has_cpu;
	uint64_t wall_offset;	/* added to a time, modulo 2^64, it gives nanoseconds since 1970 */
	uint32_t stores_fields; /* 0 in an index from before they were stored */
	uint32_t row_sets;	/* ROW_SETS of the release that built it */
};

/* The sets of rows that a build may store beside the samples. These numbers are stored. */
enum row_set {
	ROW_SET_NONE,
	ROW_SET_WAITS,
	ROW_SET_SYSCALLS,
	ROW_SETS
};

enum {
	ROW_SET_HAS_INTERVALS = 1,
	ROW_SET_HAS_CPU = 2,
	/* Among the columns of its fields: the sample whose fields a row inherits. */
	ROW_SET_SAMPLE_COLUMN = 32
};

struct row_set_summary {
	uint64_t first_time, last_time; /* the first is above the last if no row has a time */
	uint32_t note;			/* among its own strings */
	uint32_t flags;
	uint32_t summed_columns; /* a bit for each that its blocks of totals have too */
	uint32_t unused;
};

/* An event of a set, and an event of the samples whose fields its rows inherit. */
struct row_set_heir {
	uint32_t event, sampled;
};

/* What an event is, and what its samples hold. */
enum {
	EVENT_IS_TRACEPOINT = 1,
	EVENT_HAS_IP = 2,
	EVENT_HAS_TID = 4,
	EVENT_HAS_TIME = 8,
	EVENT_HAS_CPU = 16,
	EVENT_HAS_PERIOD = 32,
	EVENT_HAS_ADDRESS = 64,
	EVENT_HAS_DATA_SOURCE = 128,
};

struct index_event {
	struct pidx_weight total;
	uint32_t name;
	uint8_t is_dummy, has_stacks;
	uint8_t is_time; /* its period is in nanoseconds */
	uint8_t flags;	 /* 0 unless the summary has stores_fields */
};

enum {
	BLOCK_TOTALS = 1, /* its rows are sums of samples, without time, cpu or address */
	BLOCK_SUMMED = 2, /* its samples are also in blocks of totals */
};

struct index_block {
	uint64_t first_time, last_time;
	int32_t first_pid, last_pid;
	uint32_t rows, flags;
};

/* A thread under one name. */
struct index_thread {
	int32_t pid, tid;
	uint32_t comm;
};

/* The first is none. */
struct index_mapping {
	uint64_t start, end, offset, time;
	uint32_t binary;
	int32_t pid;
};

enum {
	BINARY_IN_KERNEL = 1,
	BINARY_HAS_NO_FILE = 2,
	BINARY_UNMAPPED = 4
};

struct index_binary {
	uint32_t name, path, build_id;
	uint32_t flags;
};

struct index_function {
	uint64_t address; /* in its binary */
	uint32_t binary;
	uint32_t names[3]; /* by enum pidx_demangle */
	union {
		uint32_t aliases;  /* of a real one: its other symbols, each ended by a line feed */
		uint32_t declared; /* of an inlined one: FILE:LINE, unless its name is a symbol */
	};
	uint32_t same_as; /* itself; or, if it is inlined, the real function of that name if there
			     is one */
	uint8_t unknown;  /* it stands for all that has no name in the binary */
	uint8_t inlined;
	uint8_t unused[2];
	uint32_t bare_name; /* the short one, without what tells it from namesakes */
};

enum {
	FRAME_RETURN = 1, /* a return address: named by the byte before it */
	FRAME_ASIDE = 2, /* stands for any caller that nothing maps; the sample keeps the address */
	FRAME_REPEAT = 4, /* nothing maps it, and its caller has the same address */
	FRAME_FLAG_BITS = 3,
	FRAME_JOINT = 8, /* never stored: the `--` or the name between the stacks of two threads */
};

/* Sorted by binary and offset. */
struct index_frame {
	uint64_t offset;  /* as in its mapping; the run-time address if there is none */
	uint64_t address; /* in the binary's file */
	uint32_t binary, function;
	uint32_t source; /* the innermost */
	uint32_t within; /* from the start of the function */
	uint32_t flags;
	uint32_t first_ip_block; /* the blocks in which it is sampled end where the next frame's
				    begin */
};

/* A line of a function. The first is none. */
struct index_source {
	uint32_t function, file, line;
	uint32_t caller; /* if the function is inlined, the place of the call, which precedes this
			    one */
};

enum source_check {
	CHECK_BY_NOTHING,
	CHECK_BY_TIME,
	CHECK_BY_HASH, /* XXH3 of the file when it was indexed, and no newer than the build */
	CHECK_BY_MD5,  /* the compiler's; zeroes if its units disagree */
};

/* How to tell whether a source file with samples is still what was compiled. */
struct index_source_file {
	uint8_t digest[16];
	uint64_t built; /* for a check by time: nanoseconds since 1970 */
	uint32_t binary, file;
	uint32_t check, unused;
};

struct index_function_total {
	struct pidx_weight weight;
	uint32_t event, function;
};

/* The instructions of a sampled function. */
struct index_code {
	uint64_t address;
	uint32_t function, binary, first_byte, size;
	uint16_t machine; /* as in ELF */
	uint8_t word_size;
	uint8_t big_endian, thumb;
	uint8_t unused[3];
};

struct index_finding {
	uint64_t samples; /* that it concerns; 0 if that is not known */
	uint32_t kind, subject, detail, remedy;
};

/* How the search for a binary's symbols went. */
struct index_search {
	uint64_t samples, unnamed;
	uint32_t binary;
	uint32_t status, source;
	uint32_t tried; /* lines */
};

/* These numbers are stored. */
enum awaited_role {
	AWAITED_MISSING, /* nothing of use was there; if that changes, a new build may name more */
	AWAITED_USED,	 /* it gave names */
	AWAITED_KERNEL,	 /* the running kernel gave names */
	AWAITED_OPTION,	 /* an option names it */
	AWAITED_FOLDER,	 /* the paths of the options start from it */
};

/* A path on the machine that built the index. */
struct index_awaited {
	uint64_t stamp; /* of what was there; 0 for nothing */
	uint32_t path, role;
};

/* These numbers are stored. */
enum break_kind {
	BREAK_LOSS, /* records of a CPU were lost before it */
	BREAK_FORK, /* a new thread has the tid */
	BREAK_EXEC,
};

/* What may part an entry from the next exit of its thread. */
struct index_break {
	uint64_t time;
	int32_t owner; /* the tid; of a loss the CPU, or -1 */
	uint32_t kind;
};

/* A member that must be less than the length of an array. */
struct reference {
	uint8_t offset, array;
};

struct array_layout {
	enum index_database database;
	unsigned item_size;
	const char *key;
	size_t reference_count;
	struct reference references[7];
};

extern const char *const index_database_names[DATABASES];
extern const struct array_layout index_arrays[ARRAYS];

enum {
	LONGEST_KEY = 18
};

struct index_key {
	uint8_t bytes[LONGEST_KEY];
	size_t size;
};

struct index_key index_key_of_name(const char *name);
struct index_key index_key_of_block(const struct index_block *block, uint32_t number);
struct index_key index_key_of_chunk(uint32_t number);
struct index_key index_key_of_column(uint32_t block, uint32_t column);
/* In the database `rows`, of a value that the samples have in another. */
struct index_key index_key_in_set(enum row_set set, enum index_database database,
				  struct index_key key);
/* Every value begins with this, of what follows. */
uint64_t index_checksum(enum index_database database, const struct index_key *key, const void *data,
			size_t size);

static inline enum index_database index_block_database(const struct index_block *block,
						       enum block_half half)
{
	return half == HALF_OF_ADDRESSES     ? DB_ADDRESSES
	       : block->flags & BLOCK_TOTALS ? DB_TOTALS
					     : DB_SAMPLES;
}

static inline unsigned index_block_halves(const struct index_block *block)
{
	return block->flags & BLOCK_TOTALS ? 1 : HALVES;
}

static inline enum index_database index_chunk_database(enum chunk_kind kind)
{
	return kind == CHUNK_OF_STACKS ? DB_STACKS : DB_PATHS;
}

/* The last moment of a row that is an interval. One without length has its start. */
static inline uint64_t interval_last(uint64_t time, uint64_t period)
{
	if (!period || time >= PIDX_NO_TIME)
		return time;
	return period < PIDX_NO_TIME - time ? time + period - 1 : PIDX_NO_TIME - 1;
}

static inline void weight_take(struct pidx_weight *sum, struct pidx_weight less)
{
	sum->samples -= less.samples;
	sum->period -= less.period;
}

static inline void weight_add(struct pidx_weight *sum, struct pidx_weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}
