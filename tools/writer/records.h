/* The records of a recording, encoded as the kernel and perf encode them. */
#pragma once

#include "writer/buffer.h"

#include <linux/perf_event.h>

enum {
	WRITER_BUILD_ID = 20,
	WRITER_READ_LOST = 1 << 4,
	WRITER_BRANCH_COUNTERS = 1 << 19
};
enum {
	FLAG_INHERIT = 1 << 1,
	FLAG_SAMPLE_ID_ALL = 1 << 18,
	FLAG_USE_CLOCKID = 1 << 25
};

struct writer_event {
	char name[64]; /* an empty one leaves it to the reader */
	uint64_t id, type, config, period, sample_type, read_format, branch_type;
	uint64_t flags; /* the one-bit fields, from bit 0 */
	uint64_t precise_ip, user_registers, interrupt_registers, stack_size, clockid;
	uint64_t cpus; /* in a pipe it has an id for each, of which records use the first */
};

/* The fields that end every record but a sample. */
struct stamp {
	const struct writer_event *event;
	uint32_t pid, tid, cpu;
	uint64_t time;
};

struct writer_words {
	const uint64_t *at;
	size_t count;
};

struct writer_branch {
	uint64_t from, to;
	bool mispredicted;
	uint16_t cycles;
	uint8_t type;
	bool unpredicted; /* the hardware does not say */
};

struct writer_sample {
	struct stamp stamp;
	uint16_t mode;
	uint64_t ip, period;
	uint64_t other; /* each further field is this, plus the number of its bit in sample_type */
	const uint64_t *given; /* or else, by the number of that bit, these */
	struct writer_words chain, registers;
	struct writer_words counters; /* an id and a value for each */
	const struct writer_branch *branches;
	size_t branch_count;
	const void *payload; /* serves as the raw data, the stack and the AUX data */
	size_t payload_size; /* a multiple of 8 */
	uint64_t abi;
};

struct writer_mapping {
	struct stamp stamp;
	uint16_t mode;
	uint64_t start, length, offset, inode, generation;
	const char *path;
	const uint8_t *build_id; /* NULL for an inode */
	bool old_style, data;
};

void encode_attr(struct buffer *out, const struct writer_event *event, size_t size);
/* Returns what record_end needs. */
size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc);
/* `stamp` is NULL for a record without a trailer. */
void record_end(struct buffer *out, size_t start, const struct stamp *stamp);

void encode_sample(struct buffer *out, const struct writer_sample *sample);
void encode_mapping(struct buffer *out, const struct writer_mapping *mapping);
void encode_comm(struct buffer *out, struct stamp stamp, const char *name, bool exec);
/* PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void encode_task(struct buffer *out, uint32_t type, struct stamp stamp, uint32_t parent_pid,
		 uint32_t parent_tid);
void encode_kernel_symbol(struct buffer *out, struct stamp stamp, uint64_t start, uint32_t length,
			  const char *name, bool gone);
void encode_cgroup(struct buffer *out, struct stamp stamp, uint64_t id, const char *path);
void encode_build_id(struct buffer *out, uint16_t mode, const uint8_t *id, const char *path);
/* Any record that is a list of 64-bit words. */
void encode_words(struct buffer *out, uint32_t type, uint16_t misc, const struct stamp *stamp,
		  struct writer_words words);
