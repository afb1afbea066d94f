/* One sample record, decoded. Its arrays stay in place, and are swapped as they are read. */
#pragma once

#include "perfdata/events.h"

enum {
	SAMPLE_NO_TASK = -1,
	SAMPLE_NO_CPU = -1
};

struct words {
	const uint8_t *data;
	size_t count;
	bool swap;
};

static inline uint64_t words_at(struct words words, size_t i)
{
	return load_u64(words.data + 8 * i, words.swap);
}

struct registers {
	uint64_t abi;  /* PERF_SAMPLE_REGS_ABI_* */
	uint64_t mask; /* which registers there are, by perf's numbers */
	struct words values;
};

struct sample {
	uint64_t ip, time, address, id, stream_id, period;
	int32_t pid, tid, cpu;
	uint8_t mode;		      /* PERF_RECORD_MISC_KERNEL and so on */
	struct words counters;	      /* see sample_counter */
	struct words chain;	      /* leaf first, with context markers */
	struct words branches;	      /* see sample_branch */
	struct bytes raw, stack, aux; /* in the origin's byte order */
	struct registers user_registers, interrupt_registers;
	uint64_t branch_hardware_index, weight, data_source, transaction, physical_address;
	uint64_t cgroup, data_page_size, code_page_size;
};

struct counter {
	uint64_t id, value;
};

struct branch {
	uint64_t from, to;
	bool mispredicted, predicted, in_transaction, abort;
	uint16_t cycles;
	uint8_t type;
};

/* False if the record is too short for its event's fields. */
bool sample_decode(const struct record *record, const struct attr *attr, bool swap,
		   struct sample *sample);

size_t sample_counter_count(const struct sample *sample, const struct attr *attr);
struct counter sample_counter(const struct sample *sample, const struct attr *attr, size_t i);

static inline size_t sample_branch_count(const struct sample *sample)
{
	return sample->branches.count / 3;
}

static inline struct branch sample_branch(const struct sample *sample, size_t i)
{
	bool big_endian = sample->branches.swap != HOST_BIG_ENDIAN;
	uint64_t flags = words_at(sample->branches, 3 * i + 2);

	return (struct branch){
		.from = words_at(sample->branches, 3 * i),
		.to = words_at(sample->branches, 3 * i + 1),
		.mispredicted = bit_field(flags, big_endian, 0, 1),
		.predicted = bit_field(flags, big_endian, 1, 1),
		.in_transaction = bit_field(flags, big_endian, 2, 1),
		.abort = bit_field(flags, big_endian, 3, 1),
		.cycles = (uint16_t)bit_field(flags, big_endian, 4, 16),
		.type = (uint8_t)bit_field(flags, big_endian, 20, 4),
	};
}

/* False if the register, by perf's number, was not recorded. */
static inline bool registers_get(const struct registers *registers, unsigned number,
				 uint64_t *value)
{
	if (!registers->values.count || number >= 64 || !(registers->mask >> number & 1))
		return false;
	*value = words_at(registers->values,
			  (size_t)__builtin_popcountll(registers->mask & ((1ULL << number) - 1)));
	return true;
}
