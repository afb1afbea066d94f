#include "writer/container.h"

#include <err.h>
#include <string.h>
#include <zstd.h>

enum {
	FILE_HEADER = 104,
	FLUSH_SIZE = 1 << 16,
	COMPRESSED_PIECE = 3001
};
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83
};
enum {
	TRACING_DATA = 1,
	BUILD_ID,
	HOSTNAME,
	OSRELEASE,
	VERSION,
	ARCH,
	NRCPUS,
	CMDLINE = 11,
	EVENT_DESC,
	COMPRESSED = 27,
	FEATURES
};

static struct buffer new_buffer(const struct container *container)
{
	return (struct buffer){ .big_endian = container->form.big_endian };
}

static void write_and_free(struct container *container, struct buffer *buffer)
{
	if (buffer->size && fwrite(buffer->data, buffer->size, 1, container->file) != 1)
		err(1, "cannot write the recording");
	buffer_deinit(buffer);
}

void container_open(struct container *container, const char *path, struct container_form form)
{
	form.attr_size = form.attr_size ? form.attr_size : PERF_ATTR_SIZE_VER7;
	form.hostname = form.hostname ? form.hostname : "example";
	form.os_release = form.os_release ? form.os_release : "6.1.0";
	if (!form.arch)
		form.arch = form.big_endian ? (form.narrow ? "ppc" : "ppc64")
					    : (form.narrow ? "i686" : "x86_64");
	*container =
		(struct container){ .form = form,
				    .file = strcmp(path, "-") == 0 ? stdout : fopen(path, "wb") };
	container->records = container->build_ids = new_buffer(container);
	if (!container->file)
		err(1, "%s", path);
	if (form.compression)
		container->compressor = ZSTD_createCCtx();
}

const struct writer_event *container_add_event(struct container *container,
					       struct writer_event event)
{
	if (container->started || container->event_count == WRITER_MOST_EVENTS)
		errx(1, "an event comes too late, or is one too many");
	event.id = 100 + container->event_count;
	container->events[container->event_count] = event;
	return &container->events[container->event_count++];
}

void container_add_build_id(struct container *container, uint16_t mode, const uint8_t *id,
			    const char *path)
{
	encode_build_id(container->form.pipe ? &container->records : &container->build_ids, mode,
			id, path);
}

static void put_feature_string(struct buffer *out, const char *string)
{
	size_t length = strlen(string), padded = (length / 64 + 1) * 64;

	put_int(out, padded, 4);
	put_bytes(out, string, length);
	put_bytes(out, NULL, padded - length);
}

static void put_event_descriptions(const struct container *container, struct buffer *out)
{
	put_int(out, container->event_count, 4);
	put_int(out, container->form.attr_size, 4);
	for (const struct writer_event *event = container->events;
	     event < container->events + container->event_count; event++) {
		encode_attr(out, event, container->form.attr_size);
		put_int(out, 1, 4);
		put_feature_string(out, event->name);
		put_int(out, event->id, 8);
	}
}

/* Empty if the recording does not have it. */
static struct buffer make_feature(const struct container *container, unsigned feature)
{
	const struct container_form *form = &container->form;
	const char *const strings[FEATURES] = { [HOSTNAME] = form->hostname,
						[OSRELEASE] = form->os_release,
						[VERSION] = "mkperf",
						[ARCH] = form->arch };
	struct buffer out = new_buffer(container);

	if (strings[feature]) {
		put_feature_string(&out, strings[feature]);
	} else if (feature == BUILD_ID && container->build_ids.size) {
		put_bytes(&out, container->build_ids.data, container->build_ids.size);
	} else if (feature == TRACING_DATA) {
		encode_tracing_data(&out, container->events, container->formats,
				    container->event_count, form->narrow);
	} else if (feature == NRCPUS) {
		put_int(&out, 8, 4);
		put_int(&out, 4, 4);
	} else if (feature == CMDLINE && form->option) {
		put_int(&out, 3, 4);
		put_feature_string(&out, "perf");
		put_feature_string(&out, "record");
		put_feature_string(&out, form->option);
	} else if (feature == EVENT_DESC) {
		put_event_descriptions(container, &out);
	} else if (feature == COMPRESSED && form->compression) {
		const uint32_t words[] = { 0, 1, 1, 1,
					   1 << 22 }; /* version, zstd, level, ratio, buffer size */

		for (size_t i = 0; i < 5; i++)
			put_int(&out, words[i], 4);
	}
	return out;
}

static void put_magic(const struct container *container, struct buffer *out, size_t header_size)
{
	put_bytes(out,
		  container->form.old_magic    ? "PERFFILE"
		  : container->form.big_endian ? "2ELIFREP"
					       : "PERFILE2",
		  8);
	put_int(out, header_size, 8);
}

static void put_pipe_header(const struct container *container, struct buffer *out)
{
	put_magic(container, out, 16);
	for (size_t i = 0; i < container->event_count; i++) {
		size_t start = record_begin(out, RECORD_ATTR, 0);

		encode_attr(out, &container->events[i], container->form.attr_size);
		put_int(out, container->events[i].id, 8);
		for (uint64_t cpu = 1; cpu < container->events[i].cpus; cpu++)
			put_int(out, container->events[i].id + cpu * WRITER_MOST_EVENTS, 8);
		record_end(out, start, NULL);
	}
	for (unsigned feature = 0; feature < FEATURES; feature++) {
		struct buffer section = make_feature(container, feature);

		if (section.size && feature == TRACING_DATA) {
			size_t start = record_begin(out, RECORD_TRACING_DATA, 0);

			put_int(out, section.size, 4);
			put_int(out, 0, 4);
			record_end(out, start, NULL);
			put_bytes(out, section.data, section.size);
		} else if (section.size) {
			size_t start = record_begin(out, RECORD_FEATURE, 0);

			put_int(out, feature, 8);
			put_bytes(out, section.data, section.size);
			record_end(out, start, NULL);
		}
		buffer_deinit(&section);
	}
}

static size_t data_offset(const struct container *container)
{
	return FILE_HEADER + container->event_count * (8 + container->form.attr_size + 16);
}

static void put_file_header(const struct container *container, struct buffer *out,
			    uint64_t data_size, uint32_t features)
{
	size_t count = container->event_count, entry = container->form.attr_size + 16;
	size_t long_size = container->form.narrow ? 4 : 8;
	const uint64_t words[] = {
		entry, FILE_HEADER + 8 * count, entry * count, data_offset(container), data_size, 0,
		0
	};

	put_magic(container, out, FILE_HEADER);
	for (size_t i = 0; i < 7; i++)
		put_int(out, words[i], 8);
	put_int(out, features, long_size);
	put_bytes(out, NULL, 32 - long_size);
	for (size_t i = 0; i < count; i++)
		put_int(out, container->events[i].id, 8);
	for (size_t i = 0; i < count; i++) {
		encode_attr(out, &container->events[i], container->form.attr_size);
		put_int(out, FILE_HEADER + 8 * i, 8);
		put_int(out, 8, 8);
	}
}

/* One stream that never ends, cut into pieces with no regard for the records within. */
static struct buffer compress(struct container *container)
{
	ZSTD_inBuffer in = { container->records.data, container->records.size, 0 };
	struct buffer out = new_buffer(container);
	bool second_kind = container->form.compression == 2;

	for (size_t left = in.size; left;) {
		uint8_t piece[COMPRESSED_PIECE];
		ZSTD_outBuffer packed = { piece, sizeof(piece), 0 };
		size_t start =
			record_begin(&out, second_kind ? RECORD_COMPRESSED2 : RECORD_COMPRESSED, 0);

		left = ZSTD_compressStream2(container->compressor, &packed, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			errx(1, "zstd: %s", ZSTD_getErrorName(left));
		put_int(&out, packed.pos, second_kind ? 8 : 0);
		put_bytes(&out, piece, packed.pos);
		put_padding(&out, start, second_kind ? 8 : 1);
		record_end(&out, start, NULL);
	}
	return out;
}

static void write_records(struct container *container)
{
	struct buffer out = new_buffer(container);

	if (!container->started && container->form.pipe)
		put_pipe_header(container, &out);
	else if (!container->started)
		put_file_header(container, &out, 0, 1 << HOSTNAME);
	container->started = true;
	write_and_free(container, &out);
	if (container->compressor) {
		out = compress(container);
		buffer_deinit(&container->records);
		container->records = out;
	}
	container->data_size += container->records.size;
	write_and_free(container, &container->records);
}

void container_flush(struct container *container)
{
	if (container->records.size >= FLUSH_SIZE)
		write_records(container);
}

static void finish_file(struct container *container)
{
	struct buffer table = new_buffer(container), sections[FEATURES];
	uint64_t offset = data_offset(container) + container->data_size;
	uint32_t present = 0;

	for (unsigned feature = 0; feature < FEATURES; feature++) {
		sections[feature] = make_feature(container, feature);
		present |= sections[feature].size ? 1U << feature : 0;
	}
	offset += 16ULL * (unsigned)__builtin_popcount(present);
	for (unsigned feature = 0; feature < FEATURES; offset += sections[feature++].size) {
		put_int(&table, offset, sections[feature].size ? 8 : 0);
		put_int(&table, sections[feature].size, sections[feature].size ? 8 : 0);
	}
	write_and_free(container, &table);
	for (unsigned feature = 0; feature < FEATURES; feature++)
		write_and_free(container, &sections[feature]);
	if (fseek(container->file, 0, SEEK_SET))
		err(1, "only --pipe can go to a pipe");
	put_file_header(container, &table, container->data_size, present);
	write_and_free(container, &table);
}

void container_close(struct container *container)
{
	write_records(container);
	if (!container->form.pipe && !container->form.unfinished)
		finish_file(container);
	if (fclose(container->file))
		err(1, "cannot write the recording");
	buffer_deinit(&container->build_ids);
	for (size_t i = 0; i < container->event_count; i++)
		format_deinit(&container->formats[i]);
	ZSTD_freeCCtx(container->compressor);
}
