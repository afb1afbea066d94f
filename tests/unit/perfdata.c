#include "unit.h"

#include "perfdata/sample.h"
#include "perfdata/sideband.h"
#include "writer/records.h"

#define ALL_FIELDS ((PERF_SAMPLE_WEIGHT_STRUCT << 1) - 1)

static struct attr through_bytes(const struct writer_event *event, bool big_endian, size_t size)
{
	SCOPED(buffer_deinit) struct buffer buffer = { .big_endian = big_endian };
	struct attr attr;

	encode_attr(&buffer, event, size);
	assert_true(attr_decode(bytes_in(&buffer), big_endian != HOST_BIG_ENDIAN, &attr));
	return attr;
}

static struct record record_in(const struct buffer *buffer)
{
	bool swap = buffer->big_endian != HOST_BIG_ENDIAN;

	return (struct record){ load_u32(buffer->data, swap),
				load_u16(buffer->data + 4, swap),
				{ buffer->data + 8, buffer->size - 8 },
				0 };
}

PROPERTY(attr_flags_survive_either_byte_order, 100)
{
	struct writer_event event = { .flags = random_next(random) & ~(3ULL << ATTR_PRECISE_IP),
				      .precise_ip = BELOW(4),
				      .config = random_next(random),
				      .user_registers = 5,
				      .clockid = 7 };
	size_t size = 64 + 8 * BELOW(20);
	struct attr attr = through_bytes(&event, BELOW(2), size);

	assert_int_equal(attr.flags, event.flags | event.precise_ip << ATTR_PRECISE_IP);
	assert_int_equal(attr.config, event.config);
	assert_int_equal(attr.sample_regs_user, size >= 88 ? 5 : 0);
	assert_int_equal(attr.clockid, size >= 96 ? 7 : 0);
}

/* As gcc for s390x lays out disabled, freq, precise_ip = 2 and sample_id_all. */
TEST(big_endian_flags_count_from_the_top_bit)
{
	uint8_t bytes[64] = { [40] = 0x80, 0x21, 0x20 };
	struct attr attr;

	assert_true(attr_decode((struct bytes){ bytes, sizeof(bytes) }, !HOST_BIG_ENDIAN, &attr));
	assert_int_equal(attr.flags,
			 1 | 1 << ATTR_FREQ | 2 << ATTR_PRECISE_IP | 1 << ATTR_SAMPLE_ID_ALL);
}

static void check_plain_fields(const struct sample *got, const struct writer_sample *want)
{
	uint64_t type = want->stamp.event->sample_type;
	const uint64_t others[][2] = {
		{ PERF_SAMPLE_ADDR, got->address },
		{ PERF_SAMPLE_STREAM_ID, got->stream_id },
		{ type & PERF_SAMPLE_WEIGHT ? PERF_SAMPLE_WEIGHT : PERF_SAMPLE_WEIGHT_STRUCT,
		  got->weight },
		{ PERF_SAMPLE_DATA_SRC, got->data_source },
		{ PERF_SAMPLE_TRANSACTION, got->transaction },
		{ PERF_SAMPLE_PHYS_ADDR, got->physical_address },
		{ PERF_SAMPLE_CGROUP, got->cgroup },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, got->data_page_size },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, got->code_page_size },
	};

	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_int_equal(others[i][1],
				 type & others[i][0]
					 ? want->other + (uint64_t)__builtin_ctzll(others[i][0])
					 : 0);
	assert_int_equal(got->ip, type & PERF_SAMPLE_IP ? want->ip : 0);
	assert_int_equal(got->time, type & PERF_SAMPLE_TIME ? want->stamp.time : 0);
	assert_int_equal(got->period,
			 type & PERF_SAMPLE_PERIOD ? want->period : want->stamp.event->period);
	assert_true(type & PERF_SAMPLE_TID ? got->pid == 11 && got->tid == 22
					   : got->pid == SAMPLE_NO_TASK);
	assert_true(got->cpu == (type & PERF_SAMPLE_CPU ? 33 : SAMPLE_NO_CPU));
}

static void check_arrays(const struct sample *got, const struct attr *attr,
			 const struct writer_sample *want)
{
	uint64_t type = attr->sample_type, value = 0;

	assert_int_equal(got->chain.count, type & PERF_SAMPLE_CALLCHAIN ? want->chain.count : 0);
	for (size_t i = 0; i < got->chain.count; i++)
		assert_int_equal(words_at(got->chain, i), want->chain.at[i]);
	assert_int_equal(sample_counter_count(got, attr), !(type & PERF_SAMPLE_READ) ? 0
							  : attr->read_format & PERF_FORMAT_GROUP
								  ? 2
								  : 1);
	for (size_t i = 0; i < sample_counter_count(got, attr) && i < 2; i++) {
		assert_int_equal(sample_counter(got, attr, i).value, want->counters.at[2 * i + 1]);
		assert_int_equal(sample_counter(got, attr, i).id, attr->read_format & PERF_FORMAT_ID
									  ? want->counters.at[2 * i]
									  : got->id);
	}
	assert_int_equal(sample_branch_count(got), type & PERF_SAMPLE_BRANCH_STACK ? 1 : 0);
	if (sample_branch_count(got)) {
		struct branch branch = sample_branch(got, 0);

		assert_true(branch.from == 1 && branch.to == 2 && branch.cycles == 0x1234 &&
			    branch.type == 5);
		assert_true(branch.mispredicted == want->branches->mispredicted &&
			    branch.predicted != branch.mispredicted);
	}
	assert_int_equal(registers_get(&got->user_registers, 9, &value),
			 type & PERF_SAMPLE_REGS_USER && want->abi);
	assert_int_equal(value, got->user_registers.abi ? want->registers.at[1] : 0);
	assert_int_equal(got->raw.size, type & PERF_SAMPLE_RAW ? want->payload_size + 4 : 0);
	assert_int_equal(got->aux.size, type & PERF_SAMPLE_AUX ? want->payload_size : 0);
	assert_int_equal(got->stack.size, type & PERF_SAMPLE_STACK_USER ? want->payload_size : 0);
	assert_memory_equal(got->stack.data, want->payload, got->stack.size);
}

PROPERTY(every_field_of_a_sample_survives_and_no_shorter_record_is_taken, 600)
{
	struct writer_event event = { .id = 7,
				      .period = 99,
				      .sample_type = random_next(random) & ALL_FIELDS,
				      .read_format = BELOW(32),
				      .branch_type = BELOW(2) << 17 | BELOW(2) << 19,
				      .user_registers = 0x1208,
				      .interrupt_registers = 3,
				      .stack_size = 32 };
	const uint64_t words[] = { random_next(random), random_next(random), random_next(random),
				   random_next(random) };
	struct writer_branch branch = { 1, 2, BELOW(2), 0x1234, 5, false };
	struct writer_sample want = { .stamp = { &event, 11, 22, 33, random_next(random) },
				      .mode = 2,
				      .ip = random_next(random),
				      .period = 5,
				      .other = random_next(random),
				      .chain = { words, BELOW(5) },
				      .registers = { words, 4 },
				      .counters = { words, 4 },
				      .branches = &branch,
				      .branch_count = 1,
				      .payload = words,
				      .payload_size = 8 * BELOW(3),
				      .abi = BELOW(3) };
	SCOPED(buffer_deinit) struct buffer buffer = { .big_endian = BELOW(2) };
	struct attr attr = through_bytes(&event, buffer.big_endian, 128);
	bool swap = buffer.big_endian != HOST_BIG_ENDIAN;
	struct sample got;

	encode_sample(&buffer, &want);
	struct record record = record_in(&buffer);
	assert_true(sample_decode(&record, &attr, swap, &got));
	check_plain_fields(&got, &want);
	check_arrays(&got, &attr, &want);
	while (record.body.size--)
		assert_false(sample_decode(&record, &attr, swap, &got));
}

PROPERTY(a_mapping_and_its_trailer_survive, 200)
{
	struct writer_event event = { .sample_type = random_next(random) & ALL_FIELDS,
				      .flags = FLAG_SAMPLE_ID_ALL };
	SCOPED(buffer_deinit) struct buffer buffer = { .big_endian = BELOW(2) };
	SCOPED(events_deinit)
	struct events events = { .swap = buffer.big_endian != HOST_BIG_ENDIAN };
	SCOPED(sideband_deinit) struct sideband sideband = { 0 };
	struct attr attr = through_bytes(&event, buffer.big_endian, 128);
	struct writer_mapping want = { .stamp = { &event, 11, 22, 33, 44 },
				       .start = random_next(random),
				       .length = 66,
				       .offset = 77,
				       .path = &"/a/long/enough/path"[BELOW(9)],
				       .old_style = BELOW(2),
				       .data = BELOW(2) };
	bool malformed = true;

	ok(events_add(&events, &attr, (struct bytes){ 0 }));
	encode_mapping(&buffer, &want);
	struct record record = record_in(&buffer);
	ok(sideband_add(&sideband, &events, &record, &malformed));
	assert_false(malformed);
	const struct change *got = sideband.changes.at;
	assert_true(got->pid == 11 && got->tid == 22 && got->start == want.start &&
		    got->length == 66 && got->file_offset == 77);
	assert_int_equal(got->executable, !want.data);
	assert_int_equal(got->moment.time, event.sample_type & PERF_SAMPLE_TIME ? 44 : 0);
	assert_string_equal(strings_at(&sideband.names, sideband.files.at[got->subject].key.name),
			    want.path);
}
