#include "writer/records.h"

#include <err.h>
#include <sys/mman.h>

enum {
	PRECISE_IP_POSITION = 15,
	RECORD_BUILD_ID = 67
};

void encode_attr(struct buffer *out, const struct writer_event *event, size_t size)
{
	uint64_t flags = place_bits(out->big_endian, PRECISE_IP_POSITION, 2, event->precise_ip);
	size_t start = out->size;

	for (unsigned bit = 0; bit < 64; bit++)
		flags |= place_bits(out->big_endian, bit, 1, event->flags >> bit);
	put_int(out, event->type, 4);
	put_int(out, size, 4);
	put_int(out, event->config, 8);
	put_int(out, event->period, 8);
	put_int(out, event->sample_type, 8);
	put_int(out, event->read_format, 8);
	put_int(out, flags, 8);
	put_bytes(out, NULL, 24);
	put_int(out, event->branch_type, 8);
	put_int(out, event->user_registers, 8);
	put_int(out, event->stack_size, 4);
	put_int(out, event->clockid, 4);
	put_int(out, event->interrupt_registers, 8);
	put_bytes(out, NULL, size);
	out->size = start + size;
}

size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
	put_int(out, type, 4);
	put_int(out, misc, 2);
	put_int(out, 0, 2);
	return out->size - 8;
}

static void put_if(struct buffer *out, uint64_t present, uint64_t value)
{
	if (present)
		put_int(out, value, 8);
}

static void put_pair_if(struct buffer *out, uint64_t present, uint32_t first, uint32_t second)
{
	if (present) {
		put_int(out, first, 4);
		put_int(out, second, 4);
	}
}

static void put_words(struct buffer *out, struct writer_words words)
{
	for (size_t i = 0; i < words.count; i++)
		put_int(out, words.at[i], 8);
}

void record_end(struct buffer *out, size_t start, const struct stamp *stamp)
{
	if (stamp && stamp->event->flags & FLAG_SAMPLE_ID_ALL) {
		uint64_t type = stamp->event->sample_type;

		put_pair_if(out, type & PERF_SAMPLE_TID, stamp->pid, stamp->tid);
		put_if(out, type & PERF_SAMPLE_TIME, stamp->time);
		put_if(out, type & PERF_SAMPLE_ID, stamp->event->id);
		put_if(out, type & PERF_SAMPLE_STREAM_ID, stamp->event->id);
		put_pair_if(out, type & PERF_SAMPLE_CPU, stamp->cpu, 0);
		put_if(out, type & PERF_SAMPLE_IDENTIFIER, stamp->event->id);
	}
	if (out->size - start > UINT16_MAX)
		errx(1, "a record is longer than 64 KB");
	patch_int(out, start + 6, out->size - start, 2);
}

static void put_other(struct buffer *out, const struct writer_sample *sample, uint64_t field)
{
	unsigned bit = (unsigned)__builtin_ctzll(field);

	put_if(out, sample->stamp.event->sample_type & field,
	       sample->given ? sample->given[bit] : sample->other + bit);
}

static void put_times(struct buffer *out, uint64_t format)
{
	put_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, 1111);
	put_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, 999);
}

static void put_counters(struct buffer *out, uint64_t format, struct writer_words counters)
{
	bool group = format & PERF_FORMAT_GROUP;

	put_if(out, group, counters.count / 2);
	put_times(out, group ? format : 0);
	for (size_t i = 0; i + 1 < counters.count && (group || !i); i += 2) {
		put_int(out, counters.at[i + 1], 8);
		put_times(out, group ? 0 : format);
		put_if(out, format & PERF_FORMAT_ID, counters.at[i]);
		put_if(out, format & WRITER_READ_LOST, 0);
	}
}

static void put_branches(struct buffer *out, const struct writer_sample *sample)
{
	uint64_t type = sample->stamp.event->branch_type;
	bool big = out->big_endian;

	put_int(out, sample->branch_count, 8);
	put_if(out, type & PERF_SAMPLE_BRANCH_HW_INDEX, sample->other);
	for (const struct writer_branch *branch = sample->branches;
	     branch < sample->branches + sample->branch_count; branch++) {
		put_int(out, branch->from, 8);
		put_int(out, branch->to, 8);
		put_int(out,
			place_bits(big, 0, 1, branch->mispredicted) |
				place_bits(big, 1, 1,
					   !branch->mispredicted && !branch->unpredicted) |
				place_bits(big, 4, 16, branch->cycles) |
				place_bits(big, 20, 4, branch->type),
			8);
	}
	put_bytes(out, NULL, type & WRITER_BRANCH_COUNTERS ? 8 * sample->branch_count : 0);
}

static void put_registers(struct buffer *out, const struct writer_sample *sample, uint64_t mask)
{
	put_int(out, sample->abi, 8);
	for (size_t i = 0; sample->abi && i < (size_t)__builtin_popcountll(mask); i++)
		put_int(out, i < sample->registers.count ? sample->registers.at[i] : 0, 8);
}

static void put_fields_after_chain(struct buffer *out, const struct writer_sample *sample)
{
	const struct writer_event *event = sample->stamp.event;

	if (event->sample_type & PERF_SAMPLE_RAW) {
		put_int(out, sample->payload_size + 4, 4);
		put_bytes(out, sample->payload, sample->payload_size);
		put_int(out, 0, 4);
	}
	if (event->sample_type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(out, sample);
	if (event->sample_type & PERF_SAMPLE_REGS_USER)
		put_registers(out, sample, event->user_registers);
	if (event->sample_type & PERF_SAMPLE_STACK_USER) {
		/* The kernel reserves the whole size, and then says how much of it is filled. */
		size_t unfilled = sample->payload_size && event->stack_size > sample->payload_size
					  ? event->stack_size - sample->payload_size
					  : 0;

		put_int(out, sample->payload_size + unfilled, 8);
		put_bytes(out, sample->payload, sample->payload_size);
		put_bytes(out, NULL, unfilled);
		put_if(out, sample->payload_size, sample->payload_size);
	}
	put_other(out, sample,
		  event->sample_type & PERF_SAMPLE_WEIGHT ? PERF_SAMPLE_WEIGHT
							  : PERF_SAMPLE_WEIGHT_STRUCT);
	put_other(out, sample, PERF_SAMPLE_DATA_SRC);
	put_other(out, sample, PERF_SAMPLE_TRANSACTION);
	if (event->sample_type & PERF_SAMPLE_REGS_INTR)
		put_registers(out, sample, event->interrupt_registers);
	put_other(out, sample, PERF_SAMPLE_PHYS_ADDR);
	put_other(out, sample, PERF_SAMPLE_CGROUP);
	put_other(out, sample, PERF_SAMPLE_DATA_PAGE_SIZE);
	put_other(out, sample, PERF_SAMPLE_CODE_PAGE_SIZE);
	if (event->sample_type & PERF_SAMPLE_AUX) {
		put_int(out, sample->payload_size, 8);
		put_bytes(out, sample->payload, sample->payload_size);
	}
}

void encode_sample(struct buffer *out, const struct writer_sample *sample)
{
	const struct stamp *stamp = &sample->stamp;
	uint64_t type = stamp->event->sample_type;
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, sample->mode);

	put_if(out, type & PERF_SAMPLE_IDENTIFIER, stamp->event->id);
	put_if(out, type & PERF_SAMPLE_IP, sample->ip);
	put_pair_if(out, type & PERF_SAMPLE_TID, stamp->pid, stamp->tid);
	put_if(out, type & PERF_SAMPLE_TIME, stamp->time);
	put_other(out, sample, PERF_SAMPLE_ADDR);
	put_if(out, type & PERF_SAMPLE_ID, stamp->event->id);
	put_other(out, sample, PERF_SAMPLE_STREAM_ID);
	put_pair_if(out, type & PERF_SAMPLE_CPU, stamp->cpu, 0);
	put_if(out, type & PERF_SAMPLE_PERIOD, sample->period);
	if (type & PERF_SAMPLE_READ)
		put_counters(out, stamp->event->read_format, sample->counters);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		put_int(out, sample->chain.count, 8);
		put_words(out, sample->chain);
	}
	put_fields_after_chain(out, sample);
	record_end(out, start, NULL);
}

static void end_with_name(struct buffer *out, size_t start, const char *name,
			  const struct stamp *stamp)
{
	put_string(out, name);
	put_padding(out, start, 8);
	record_end(out, start, stamp);
}

void encode_mapping(struct buffer *out, const struct writer_mapping *mapping)
{
	size_t start =
		record_begin(out, mapping->old_style ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
			     mapping->mode | (mapping->data ? PERF_RECORD_MISC_MMAP_DATA : 0) |
				     (mapping->build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

	put_pair_if(out, true, mapping->stamp.pid, mapping->stamp.tid);
	put_words(out,
		  (struct writer_words){
			  (uint64_t[]){ mapping->start, mapping->length, mapping->offset }, 3 });
	if (mapping->build_id) {
		put_bytes(out, (uint8_t[4]){ WRITER_BUILD_ID }, 4);
		put_bytes(out, mapping->build_id, WRITER_BUILD_ID);
	} else if (!mapping->old_style) {
		put_words(out, (struct writer_words){
				       (uint64_t[]){ 0, mapping->inode, mapping->generation }, 3 });
	}
	put_pair_if(out, !mapping->old_style, PROT_READ | (mapping->data ? 0 : PROT_EXEC),
		    MAP_PRIVATE);
	end_with_name(out, start, mapping->path, &mapping->stamp);
}

void encode_comm(struct buffer *out, struct stamp stamp, const char *name, bool exec)
{
	size_t start = record_begin(out, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	put_pair_if(out, true, stamp.pid, stamp.tid);
	end_with_name(out, start, name, &stamp);
}

void encode_task(struct buffer *out, uint32_t type, struct stamp stamp, uint32_t parent_pid,
		 uint32_t parent_tid)
{
	size_t start = record_begin(out, type, 0);

	put_pair_if(out, true, stamp.pid, parent_pid);
	put_pair_if(out, true, stamp.tid, parent_tid);
	put_int(out, stamp.time, 8);
	record_end(out, start, &stamp);
}

void encode_kernel_symbol(struct buffer *out, struct stamp stamp, uint64_t start, uint32_t length,
			  const char *name, bool gone)
{
	size_t record = record_begin(out, PERF_RECORD_KSYMBOL, 0);

	put_int(out, start, 8);
	put_int(out, length, 4);
	put_int(out, PERF_RECORD_KSYMBOL_TYPE_BPF, 2);
	put_int(out, gone, 2);
	end_with_name(out, record, name, &stamp);
}

void encode_cgroup(struct buffer *out, struct stamp stamp, uint64_t id, const char *path)
{
	size_t start = record_begin(out, PERF_RECORD_CGROUP, 0);

	put_int(out, id, 8);
	end_with_name(out, start, path, &stamp);
}

void encode_build_id(struct buffer *out, uint16_t mode, const uint8_t *id, const char *path)
{
	size_t start = record_begin(out, RECORD_BUILD_ID, mode);

	put_int(out, UINT32_MAX, 4);
	put_bytes(out, id, WRITER_BUILD_ID);
	put_int(out, 0, 4);
	end_with_name(out, start, path, NULL);
}

void encode_words(struct buffer *out, uint32_t type, uint16_t misc, const struct stamp *stamp,
		  struct writer_words words)
{
	size_t start = record_begin(out, type, misc);

	put_words(out, words);
	record_end(out, start, stamp);
}
