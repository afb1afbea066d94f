/*
 * sprintft on big-endian ppc64. The kernel records the link register as well as the saved return
 * addresses, so a chain through __random comes in two shapes, each with one frame twice.
 */
#include "mkperf/mkperf.h"
#include "writer/elf_image.h"

#include <elf.h>
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#define FUNCTION(name, address, size)                                                              \
	{                                                                                          \
		name, address, size, STT_FUNC, STB_GLOBAL                                          \
	}
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define FROM_MAIN 0x100009d8, 0x80a7bc482c, 0x80a7bc4a34, 0

enum {
	PID = 4667,
	PERIOD = 1000000
};

static const struct image_symbol program[] = {
	FUNCTION("do_my_sprintf", 0x10000700, 0x200),
	FUNCTION("main", 0x10000900, 0x180),
};

static const struct image_symbol libc[] = {
	FUNCTION("generic_start_main", 0x80a7bc4700, 0x240),
	FUNCTION("__libc_start_main", 0x80a7bc4960, 0x120),
	FUNCTION("__random", 0x80a7be3be0, 0xc0),
	FUNCTION("rand", 0x80a7be4260, 0x30),
	FUNCTION("vfprintf", 0x80a7bf4000, 0x5000),
	FUNCTION("sprintf", 0x80a7c00100, 0x60),
};

static const struct {
	unsigned samples, length;
	uint64_t chain[10];
} shapes[] = {
	{ 270,
	  9,
	  { PERF_CONTEXT_USER, 0x80a7be3c58, 0x80a7be3c40, 0x80a7be4270, 0x10000784, FROM_MAIN } },
	{ 180,
	  9,
	  { PERF_CONTEXT_USER, 0x80a7be3c20, 0x80a7be4270, 0x80a7be4270, 0x10000784, FROM_MAIN } },
	{ 400,
	  9,
	  { PERF_CONTEXT_USER, 0x80a7bf4a10, 0x80a7bf4200, 0x80a7c00140, 0x100007c0, FROM_MAIN } },
	{ 150, 7, { PERF_CONTEXT_USER, 0x10000790, 0x10000784, FROM_MAIN } },
};

static void add_binary(struct container *container, const char *folder, const char *name,
		       struct elf_image image)
{
	char path[2 * PATH_MAX];
	uint8_t id[WRITER_BUILD_ID];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	build_id_of(name, id);
	image.big_endian = true;
	image.machine = EM_PPC64;
	image.build_id = id;
	elf_image_save(&image, path);
	container_add_build_id(container, PERF_RECORD_MISC_USER, id, path);
	encode_mapping(&container->records,
		       &(struct writer_mapping){ .stamp = { container->events, PID, PID, 0, 0 },
						 .mode = PERF_RECORD_MISC_USER,
						 .start = image.base,
						 .length = ELF_IMAGE_TEXT + image.text_size,
						 .path = path });
}

void make_example(const char *folder)
{
	char absolute[PATH_MAX], path[2 * PATH_MAX];
	struct container container;
	uint64_t time = 1000 * 1000000000ULL;

	mkdir(folder, 0777);
	if (!realpath(folder, absolute))
		err(1, "%s", folder);
	snprintf(path, sizeof(path), "%s/perf.data", absolute);
	container_open(&container, path, (struct container_form){ .big_endian = true });
	const struct writer_event *event = container_add_event(
		&container, (struct writer_event){ .name = "cycles",
						   .period = PERIOD,
						   .sample_type = USUAL_FIELDS,
						   .flags = FLAG_SAMPLE_ID_ALL });

	encode_comm(&container.records, (struct stamp){ event, PID, PID, 0, 0 }, "sprintft", true);
	add_binary(&container, absolute, "sprintft",
		   (struct elf_image){ .base = 0x10000000,
				       .text_size = 0xc00,
				       .symbols = program,
				       .symbol_count = COUNT_OF(program) });
	add_binary(&container, absolute, "libc.so.6",
		   (struct elf_image){ .base = 0x80a7b80000,
				       .text_size = 0x80c00,
				       .symbols = libc,
				       .symbol_count = COUNT_OF(libc) });
	for (unsigned round = 0; round < 10; round++)
		for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
			for (unsigned i = 0; i < shapes[shape].samples / 10; i++)
				encode_sample(
					&container.records,
					&(struct writer_sample){
						.stamp = { event, PID, PID, 0, time += PERIOD },
						.mode = PERF_RECORD_MISC_USER,
						.ip = shapes[shape].chain[1],
						.period = PERIOD,
						.chain = { shapes[shape].chain,
							   shapes[shape].length } });
	container_close(&container);
}
