/* Opening a recording: its files, its header and its attrs. */
#include "base/birth.h"
#include "perfdata/recording.h"

#include "perfdata/features.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/xattr.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
	SECTION_SIZE = 16,
	MAGIC_SIZE = 8
};

static bool is_header_size(uint64_t size)
{
	return size >= PIPE_HEADER_SIZE && size < 4096;
}

static struct pidx_error *read_magic(struct recording *recording, struct bytes file)
{
	static const struct {
		const char *magic, *what;
	} strangers[] = {
		{ "\177ELF", "an ELF file" },
		{ "\x1f\x8b", "a gzip file; unpack it first" },
		{ "BZh", "a bzip2 file; unpack it first" },
		{ "\xfd\x37zXZ", "an xz file; unpack it first" },
		{ "\x28\xb5\x2f\xfd", "a zstd file; unpack it first" },
	};
	bool little = bytes_start_with(file, "PERFILE2"), big = bytes_start_with(file, "2ELIFREP");

	recording->old_magic = bytes_start_with(file, "PERFFILE");
	if (!file.size)
		return error_new("the file is empty");
	for (size_t i = 0; i < COUNT_OF(strangers); i++)
		if (bytes_start_with(file, strangers[i].magic))
			return error_new("not a perf recording, but %s", strangers[i].what);
	if (!little && !big && !recording->old_magic)
		return error_new("not a perf recording: it does not begin with PERFILE2");
	if (file.size < PIPE_HEADER_SIZE)
		return error_new("cut short within its header");
	/* The old magic reads the same in both byte orders. */
	recording->events.swap = recording->old_magic
					 ? !is_header_size(load_u64(file.data + MAGIC_SIZE, false))
					 : big != HOST_BIG_ENDIAN;
	return NULL;
}

static bool take_section(struct cursor *c, struct bytes file, struct bytes *section)
{
	uint64_t offset = cursor_u64(c), size = cursor_u64(c);

	*section = (struct bytes){ 0 };
	return !c->overrun && (!size || bytes_slice(file, offset, size, section));
}

static struct pidx_error *read_attrs(struct recording *recording, struct bytes file,
				     struct bytes attrs, uint64_t entry_size)
{
	bool swap = recording->events.swap;
	uint64_t id_bytes = 0;

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE)
		return error_new("damaged header: an event description of %" PRIu64 " bytes",
				 entry_size);
	for (struct cursor c = cursor_over(attrs, swap); c.left >= entry_size;) {
		struct attr attr;
		struct bytes ids;

		attr_decode(cursor_bytes(&c, entry_size - SECTION_SIZE), swap, &attr);
		bool inside = take_section(&c, file, &ids);
		id_bytes += ids.size;
		if (!inside || id_bytes > file.size)
			return error_new(
				"damaged or cut short: its event ids lie outside the file");
		TRY(events_add(&recording->events, &attr, ids));
	}
	return NULL;
}

/* The bitmap is made of the writer's longs. Every perf since 3.2 sets the hostname bit. */
static void read_feature_bits(struct recording *recording, const uint8_t *bitmap)
{
	bool swap = recording->events.swap;

	recording->narrow_longs =
		recording_big_endian(recording) &&
		!(load_u64(bitmap, swap) >> FEATURE_HOSTNAME & 1) && load_u32(bitmap, swap) &&
		(load_u32(bitmap, swap) >> FEATURE_HOSTNAME & 1 || !load_u32(bitmap + 4, swap));
	for (unsigned bit = 0; bit < FEATURE_BITS; bit++)
		recording->has_feature[bit] = features_bit(recording, bitmap, bit);
}

static void read_feature_table(struct recording *recording, struct bytes file)
{
	struct cursor table = cursor_over(file, recording->events.swap);

	cursor_take(&table, add_saturating(recording->data_offset, recording->data_size));
	for (unsigned bit = 0; bit < FEATURE_BITS; bit++) {
		if (recording->has_feature[bit] &&
		    !take_section(&table, file, &recording->features[bit])) {
			recording->has_feature[bit] = false;
			recording->shortfall.features_cut = true;
		}
	}
}

static struct pidx_error *add_data_section(struct recording *recording, struct bytes file)
{
	struct region region = { .file_offset = recording->data_offset };
	struct shortfall *shortfall = &recording->shortfall;

	if (recording->data_offset > file.size)
		return error_new("cut short before its first record");
	uint64_t present = file.size - recording->data_offset;
	if (!recording->data_size && !features_follow_at_once(recording, file)) {
		shortfall->unfinished = true;
		memset(recording->has_feature, 0, sizeof(recording->has_feature));
	} else if (recording->data_size > present) {
		shortfall->missing_bytes = recording->data_size - present;
	} else {
		present = recording->data_size;
		region.whole = true;
	}
	region.records = (struct bytes){ file.data + recording->data_offset, present };
	return vec_push(&recording->regions, region);
}

static struct pidx_error *read_header(struct recording *recording, struct bytes file)
{
	TRY(read_magic(recording, file));
	struct cursor c = cursor_over(file, recording->events.swap);
	cursor_take(&c, MAGIC_SIZE);
	uint64_t header_size = cursor_u64(&c);

	recording->pipe = header_size == PIPE_HEADER_SIZE;
	if (recording->pipe)
		return vec_push(&recording->regions, (struct region){ .records = { c.next, c.left },
								      .file_offset = header_size });
	if (header_size < FILE_HEADER_SIZE_V0 || !is_header_size(header_size))
		return error_new("damaged header: it gives its own size as %" PRIu64, header_size);
	if (header_size > file.size)
		return error_new("cut short within its header");

	uint64_t attr_entry_size = cursor_u64(&c);
	struct bytes attrs;
	if (!take_section(&c, file, &attrs))
		return error_new("damaged or cut short: its events lie outside the file");
	TRY(read_attrs(recording, file, attrs, attr_entry_size));
	recording->data_offset = cursor_u64(&c);
	recording->data_size = cursor_u64(&c);
	if (header_size >= FILE_HEADER_SIZE)
		read_feature_bits(recording, file.data + FILE_HEADER_SIZE_V0);
	TRY(add_data_section(recording, file));
	read_feature_table(recording, file);
	return NULL;
}

static struct pidx_error *add_file(struct recording *recording, int fd, struct bytes *bytes)
{
	TRY(vec_resize(&recording->files, recording->files.count + 1));
	struct mapped *file = &recording->files.at[recording->files.count - 1];

	TRY(mapped_from_fd(fd, file));
	*bytes = file->bytes;
	return NULL;
}

static struct pidx_error *copy_stream(int from, int to)
{
	char buffer[1 << 16];
	ssize_t got;

	while ((got = UNINTERRUPTED(read(from, buffer, sizeof(buffer)))) > 0)
		TRY(error_in(file_write_all(to, buffer, (size_t)got), "scratch copy"));
	return got < 0 ? error_system("cannot read it") : NULL;
}

static struct pidx_error *open_main_file(struct recording *recording, int fd)
{
	SCOPED_FD copy = -1;
	struct bytes file;

	if (fstat(fd, &recording->status))
		return error_system("cannot examine it");
	recording->streamed =
		S_ISFIFO(recording->status.st_mode) || S_ISSOCK(recording->status.st_mode);
	if (recording->streamed) {
		TRY(file_scratch(recording->scratch_beside, &copy));
		TRY(copy_stream(fd, copy));
	} else if (!S_ISREG(recording->status.st_mode)) {
		return error_new("not a file or a pipe");
	}
	TRY(add_file(recording, recording->streamed ? copy : fd, &file));
	recording->status = recording->files.at[0].status;
	file_birth(recording->streamed ? copy : fd, "", &recording->created);
	/* With an access control list, the mode no longer says who may read it. */
	if (fgetxattr(fd, XATTR_NAME_POSIX_ACL_ACCESS, NULL, 0) > 0)
		recording->status.st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
	return read_header(recording, file);
}

/* The samples of `perf record --threads` are in data.0, data.1 and so on, beside `data`. */
static struct pidx_error *add_thread_files(struct recording *recording, const char *data_path)
{
	SCOPED_TEXT path = { 0 };

	for (unsigned i = 0; access(text_set(&path, "%s.%u", data_path, i), F_OK) == 0; i++) {
		struct region region = { 0 };
		SCOPED_FD fd = -1;

		TRY(file_open_regular(text_string(&path), &fd));
		TRY(add_file(recording, fd, &region.records));
		TRY(vec_push(&recording->regions, region));
	}
	if (recording->files.count == 1 && recording->has_feature[FEATURE_DIR_FORMAT])
		return error_new("its samples are in %s, which is missing", text_string(&path));
	return text_check(&path);
}

static struct pidx_error *open_folder(struct recording *recording, const char *path,
				      const struct stat *folder)
{
	SCOPED_TEXT data = { 0 };
	SCOPED_FD fd = -1;

	if (access(text_set(&data, "%s/data", path), F_OK) && errno == ENOENT)
		return error_new(
			"a folder without a file `data`, so not from perf record --threads");
	TRY(file_open_regular(text_string(&data), &fd));
	TRY(open_main_file(recording, fd));
	/* Who cannot enter the folder cannot read the recording, whatever its files allow. */
	if (!(folder->st_mode & S_IXOTH))
		recording->status.st_mode &= ~(mode_t)S_IRWXO;
	if (!(folder->st_mode & (folder->st_gid == recording->status.st_gid ? S_IXGRP : S_IXOTH)))
		recording->status.st_mode &= ~(mode_t)S_IRWXG;
	return add_thread_files(recording, data.bytes);
}

static struct pidx_error *open_path(struct recording *recording, const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return open_folder(recording, path, &status);
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return error_system("cannot open it");
	TRY(open_main_file(recording, fd));
	if (recording->has_feature[FEATURE_DIR_FORMAT])
		return error_new("one part of a perf record --threads folder; name the folder");
	return NULL;
}

struct pidx_error *recording_open(struct recording *recording, const char *path,
				  const char *scratch_beside)
{
	bool standard_input = strcmp(path, "-") == 0;

	recording->name = standard_input ? "standard input" : path;
	recording->scratch_beside = scratch_beside;
	return error_in(standard_input ? open_main_file(recording, STDIN_FILENO)
				       : open_path(recording, path),
			"%s", recording->name);
}

void recording_deinit(struct recording *recording)
{
	vec_each(file, &recording->files)
		mapped_close(file);
	vec_deinit(&recording->files);
	vec_deinit(&recording->regions);
	vec_deinit(&recording->chunks);
	vec_deinit(&recording->landmarks);
	vec_deinit(&recording->increases);
	vec_deinit(&recording->build_ids);
	dict_deinit(&recording->deferred);
	events_deinit(&recording->events);
	sideband_deinit(&recording->sideband);
	arena_deinit(&recording->arena);
}

struct words recording_deferred_chain(const struct recording *recording, int32_t tid,
				      uint64_t cookie)
{
	struct deferred_chain wanted = { .key = { cookie, (uint32_t)tid } };
	const struct deferred_chain *found = dict_find(&recording->deferred, &wanted.key);

	return found ? found->chain : wanted.chain;
}
