/* Damaged recordings and binaries, through the public interface. */
#include "unit.h"

#include "base/file.h"
#include "writer/container.h"
#include "writer/elf_image.h"

#include <elf.h>
#include <pidx/build.h>
#include <pidx/query.h>

enum {
	SAMPLES = 6
};

static void write_inputs(uint64_t *random)
{
	static const uint8_t id[WRITER_BUILD_ID] = { 1, 2, 3 };
	static const uint64_t chain[] = { PERF_CONTEXT_USER, 0x10410, 0x10480, 0x99 };
	const struct image_symbol symbol = { "_Z4workv", 0x400, 0x100, STT_FUNC, STB_GLOBAL };
	struct container_form form = { BELOW(2), BELOW(2), BELOW(3) == 0,
				       .compression = BELOW(4) ? 0 : 2 };
	struct container container;

	elf_image_save(&(struct elf_image){ form.big_endian, form.narrow,
					    elf_image_machine(form.big_endian, form.narrow), 0,
					    0x100, id, &symbol, 1 },
		       "root/app");
	container_open(&container, "perf.data", form);
	for (int i = 0; i < 2; i++)
		container_add_event(&container,
				    (struct writer_event){ .sample_type = 0x101a7,
							   .flags = FLAG_SAMPLE_ID_ALL });
	struct stamp stamp = { container.events, 5, 5, 0, 1 };

	container_add_build_id(&container, PERF_RECORD_MISC_USER, id, "/app");
	encode_task(&container.records, PERF_RECORD_FORK, stamp, 1, 1);
	encode_comm(&container.records, stamp, "app", true);
	encode_kernel_symbol(&container.records, stamp, 0x5000, 0x10, "bpf", false);
	encode_mapping(&container.records, &(struct writer_mapping){ .stamp = stamp,
								     .start = 0x10000,
								     .length = 0x1000,
								     .path = "/app" });
	for (stamp.time = 2; stamp.time < 2 + SAMPLES; stamp.time++)
		encode_sample(&container.records, &(struct writer_sample){ .stamp = stamp,
									   .mode = 2,
									   .ip = chain[1],
									   .period = 1,
									   .chain = { chain, 4 } });
	container_close(&container);
}

static void damage(const char *path, uint64_t *random)
{
	SCOPED(buffer_deinit) struct buffer buffer = { 0 };
	struct mapped file;

	ok(mapped_open(path, &file));
	put_bytes(&buffer, file.bytes.data, file.bytes.size);
	mapped_close(&file);
	mutate(&buffer, random);
	buffer_save(&buffer, path);
}

/* Returns the samples in the tables of the index, or -1 if the recording was refused. */
static int64_t build_and_count(void)
{
	struct pidx_build_result result;
	struct pidx_error *error = pidx_build(
		&(struct pidx_build_options){ .symfs = "root", .no_cache = true, .jobs = 1 },
		&result);
	struct pidx_index *index;
	struct pidx_report *report;
	uint64_t samples = 0;

	if (error) {
		assert_non_null(strstr(pidx_error_message(error), "perf.data: "));
		pidx_error_free(error);
		return -1;
	}
	ok(pidx_index_open(result.output, &index));
	ok(pidx_index_verify(index));
	ok(pidx_query_run(index,
			  &(struct pidx_query){ .view = PIDX_VIEW_CALLGRAPH,
						.callgraph = "address",
						.sort = "comm,symbol" },
			  &report));
	for (size_t i = 0; i < report->table_count; i++)
		samples += report->tables[i].selected.samples;
	pidx_report_free(report);
	pidx_index_close(index);
	assert_int_equal(samples, result.samples);
	assert_int_equal(remove(result.output), 0);
	return (int64_t)samples;
}

PROPERTY(a_damaged_recording_is_refused_by_name_or_gives_a_sound_index, 300)
{
	write_inputs(random);
	damage("perf.data", random);
	build_and_count();
}

PROPERTY(a_damaged_binary_costs_no_sample, 200)
{
	write_inputs(random);
	damage("root/app", random);
	assert_int_equal(build_and_count(), SAMPLES);
}

static bool counts_down(void *left)
{
	return (*(unsigned *)left)-- == 0;
}

PROPERTY(a_query_can_be_cancelled_at_any_point, 3)
{
	const struct pidx_query queries[] = { { .children = true },
					      { .view = PIDX_VIEW_FLAMEGRAPH },
					      { .view = PIDX_VIEW_TIMELINE, .hide = "." } };
	struct pidx_build_result result;
	struct pidx_index *index;

	write_inputs(random);
	ok(pidx_build(&(struct pidx_build_options){ .symfs = "root", .no_cache = true }, &result));
	ok(pidx_index_open(result.output, &index));
	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		struct pidx_report *report = NULL;
		unsigned allowed = 0;

		for (; !report; allowed++) {
			struct pidx_query query = queries[i];
			unsigned left = allowed;

			query.jobs = 1;
			query.is_cancelled = counts_down;
			query.cancel_context = &left;
			struct pidx_error *error = pidx_query_run(index, &query, &report);

			/* It was told to stop if the count has wrapped. */
			assert_int_equal(error != NULL, left > allowed);
			assert_true(!error || pidx_error_kind(error) == PIDX_CANCELLED);
			pidx_error_free(error);
		}
		assert_true(allowed > 2);
		assert_int_equal(report->tables->selected.samples, SAMPLES);
		pidx_report_free(report);
	}
	pidx_index_close(index);
	assert_int_equal(remove(result.output), 0);
}
