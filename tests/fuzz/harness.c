#include "harness.h"

#include "causes/timelines.h"
#include <pidx/about.h>

#include "writer/buffer.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

/* The linker sends our mappings here, so that a read past the end of a file shows. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
__typeof__(mmap) __real_mmap64, __wrap_mmap64;
__typeof__(munmap) __real_munmap, __wrap_munmap;

void *__wrap_mmap64(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
	char *data = __real_mmap64(at, size, protection, flags, fd, offset);

	if (data != MAP_FAILED)
		ASAN_POISON_MEMORY_REGION(data + size, -size % (size_t)getpagesize());
	return data;
}

int __wrap_munmap(void *data, size_t size)
{
	ASAN_UNPOISON_MEMORY_REGION((char *)data + size, -size % (size_t)getpagesize());
	return __real_munmap(data, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

void expect(bool condition)
{
	if (!condition)
		abort();
}

void expect_success(struct pidx_error *error)
{
	if (error)
		fprintf(stderr, "%s\n", pidx_error_message(error));
	expect(!error);
}

size_t mutate_in_place(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	uint64_t random = seed;

	if (!size || random_below(&random, 16) == 0)
		return LLVMFuzzerMutate(data, size, room);
	size_t at = random_below(&random, size), length = 1 + random_below(&random, 32);

	length = length < size - at ? length : size - at;
	LLVMFuzzerMutate(data + at, length, length);
	return size;
}

void save(const char *path, const uint8_t *data, size_t size)
{
	unlink(path); /* a file that is cut and written again is flushed to the disk */
	FILE *file = fopen(path, "we");

	expect(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

bool goes_through_build(const uint8_t *data, size_t size)
{
	return XXH3_64bits(data, size) % 16 == 0;
}

FILE *nowhere(void)
{
	FILE *stream = fopen("/dev/null", "we");

	expect(stream);
	return stream;
}

void ask(struct pidx_index *index, struct pidx_query query, struct pidx_style style)
{
	struct pidx_report *report;

	query.jobs = 1;
	struct pidx_error *error = pidx_query_run(index, &query, &report);

	if (!error) {
		FILE *stream = nowhere();

		error = pidx_write_report(report, &style, stream);
		pidx_report_free(report);
		fclose(stream);
	}
	pidx_error_free(error);
}

/* They have no gaps, and name nothing that is not there. */
static void check_timelines(struct pidx_index *index)
{
	SCOPED(timelines_deinit) struct timelines timelines = { 0 };
	uint64_t rows = 0;
	interval_id id;

	if (!pidx_index_has_switches(index))
		return;
	expect_success(timelines_open(&timelines, index, "--wall", ONE_JOB));
	expect_success(timelines_read_blocks(&timelines, ALL_GROUPS,
					     READS(WAIT_WAKER_TIMELINE) | READS(WAIT_WAKER_THREAD) |
						     READS(WAIT_WAKER_STACK) |
						     READS(WAIT_WAKER_MAPPING)));
	expect_success(timelines_list_threads(&timelines));
	vec_each(thread, &timelines.threads) {
		for (uint64_t time = thread->start; time < thread->end; rows++) {
			expect_success(timelines_seek(&timelines, thread->groups, time, &id));
			if (timelines_interval(&timelines, id).start != time)
				abort();
			time = timelines_interval(&timelines, id).end;
		}
	}
	if (rows != timelines.rows)
		abort();
}

int64_t build_checked(struct pidx_build_options options)
{
	struct pidx_build_result result;
	struct pidx_index *index;
	struct pidx_report *report;
	uint64_t samples = 0;

	options.output = "index";
	options.symfs = "root";
	options.no_cache = true;
	options.jobs = 1;
	unlink(options.output);
	struct pidx_error *error = pidx_build(&options, &result);

	if (error) {
		pidx_error_free(error);
		return -1;
	}
	expect_success(pidx_index_open(result.output, &index));
	expect_success(pidx_index_verify(index));
	expect_success(pidx_query_run(
		index, &(struct pidx_query){ .view = PIDX_VIEW_CALLGRAPH, .jobs = 1 }, &report));
	for (size_t i = 0; i < report->table_count; i++)
		samples += report->tables[i].selected.samples;
	expect(samples == result.samples);
	check_timelines(index);
	ask(index, (struct pidx_query){ .rows = PIDX_ROWS_SYSCALLS, .sort = "syscall,id" },
	    (struct pidx_style){ 0 });
	ask(index, (struct pidx_query){ .rows = PIDX_ROWS_SPAN, .span = "sys_enter,sys_exit" },
	    (struct pidx_style){ 0 });
	pidx_report_free(report);
	pidx_index_close(index);
	return (int64_t)samples;
}

const char *fixture_index(void)
{
	if (access("index", F_OK))
		expect(build_checked((struct pidx_build_options){ 0 }) > 0);
	return "index";
}
