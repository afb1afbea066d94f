/* The scan of a recording of several pieces, against what was written into it. */
#include "unit.h"

#include "base/text.h"
#include "perfdata/recording.h"
#include "writer/container.h"

#include <unistd.h>

enum {
	RECORDING_SIZE = 7 << 20,
	LONGEST_PAYLOAD = 60000
};

struct written {
	uint64_t samples, switches;
	vec_u32 names; /* of each change */
};

static void written_deinit(struct written *written)
{
	vec_deinit(&written->names);
}

/* Its raw data may be a row of records that a thread will take for real ones. */
static void write_sample(struct container *container, struct stamp stamp, bool deceives,
			 uint64_t *random)
{
	SCOPED(buffer_deinit) struct buffer raw = { .big_endian = container->form.big_endian };
	size_t size = (size_t)BELOW(BELOW(20) ? 100 : LONGEST_PAYLOAD);

	while (deceives && raw.size < size)
		encode_comm(&raw, stamp, "decoy", true);
	put_bytes(&raw, NULL, raw.size ? 8 : size / 8 * 8 + 8);
	encode_sample(&container->records, &(struct writer_sample){ stamp, .payload = raw.data,
								    .payload_size = raw.size });
}

static void write_recording(const char *path, uint64_t *random, struct written *out)
{
	struct container container;
	SCOPED_TEXT name = { 0 };
	bool deceives = BELOW(2);

	container_open(&container, path,
		       (struct container_form){ .big_endian = BELOW(2), .pipe = BELOW(2) });
	struct stamp stamp = { container_add_event(
				       &container,
				       (struct writer_event){ .flags = FLAG_SAMPLE_ID_ALL,
							      .sample_type = PERF_SAMPLE_TID |
									     PERF_SAMPLE_TIME |
									     PERF_SAMPLE_RAW }),
			       1, 1, 0, 1 };

	for (; container.records.size < RECORDING_SIZE; stamp.time++) {
		uint32_t kind = (uint32_t)BELOW(8), number = (uint32_t)BELOW(500);

		text_set(&name, "/%u", number);
		if (kind == 0)
			encode_comm(&container.records, stamp, text_string(&name), false);
		else if (kind == 1)
			encode_mapping(&container.records,
				       &(struct writer_mapping){ stamp, .inode = number,
								 .path = text_string(&name) });
		else if (kind == 2)
			encode_words(&container.records, PERF_RECORD_SWITCH, 0, &stamp,
				     (struct writer_words){ 0 });
		else
			write_sample(&container, stamp, deceives, random);
		if (kind < 2)
			ok(vec_push(&out->names, number));
		out->switches += kind == 2;
		out->samples += kind > 2;
	}
	container_close(&container);
}

static uint64_t samples_in_chunks(const struct recording *recording)
{
	uint64_t count = 0;
	struct record record;

	vec_each(chunk, &recording->chunks) {
		struct chunk rest = *chunk;

		while (chunk_next(&rest, recording->events.swap, &record))
			count += record.type == PERF_RECORD_SAMPLE;
		assert_int_equal(rest.records.size, 0);
	}
	return count;
}

PROPERTY(each_record_is_taken_once_wherever_the_threads_begin, 8)
{
	SCOPED(recording_deinit)
	struct recording recording = { .jobs = jobs_for(1 + (unsigned)BELOW(4)) };
	SCOPED(written_deinit) struct written written = { 0 };
	const struct sideband *sideband = &recording.sideband;
	char path[] = "/tmp/pidx-scan-XXXXXX";
	SCOPED_TEXT name = { 0 };

	assert_int_equal(close(mkstemp(path)), 0);
	write_recording(path, random, &written);
	ok(recording_open(&recording, path, path));
	assert_int_equal(unlink(path), 0);
	ok(recording_scan(&recording));
	assert_int_equal(recording.sample_records, written.samples);
	assert_int_equal(samples_in_chunks(&recording), written.samples);
	assert_int_equal(sideband->switches.records.count, written.switches);
	assert_int_equal(sideband->changes.count, written.names.count);
	for (size_t i = 0; i < written.names.count; i++) {
		const struct change *change = &sideband->changes.at[i];

		assert_true(!i || change[-1].moment.offset < change->moment.offset);
		assert_string_equal(
			strings_at(&sideband->names,
				   change->kind == CHANGE_MAP
					   ? sideband->files.at[change->subject].key.name
					   : change->subject),
			text_set(&name, "/%u", written.names.at[i]));
	}
}
