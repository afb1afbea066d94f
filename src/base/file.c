#include "base/file.h"

#include "base/hash.h"
#include "base/parse.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	MOST_TEXT_MB = 500
};

void release_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

struct pidx_error *file_open_regular(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status))
		return error_system("%s", path);
	if (!S_ISREG(status.st_mode))
		return error_new("%s: not a regular file", path);
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return *fd < 0 ? error_system("%s", path) : NULL;
}

struct pidx_error *mapped_from_fd(int fd, struct mapped *out)
{
	*out = (struct mapped){ 0 };
	if (fstat(fd, &out->status))
		return error_system("cannot examine it");
	if (!out->status.st_size)
		return NULL;
	if ((uint64_t)out->status.st_size > SIZE_MAX / 2)
		return error_new("too large to map on this machine");
	void *data = mmap(NULL, (size_t)out->status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error_system("cannot map it");
	out->bytes = (struct bytes){ data, (size_t)out->status.st_size };
	return NULL;
}

struct pidx_error *mapped_open(const char *path, struct mapped *out)
{
	SCOPED_FD fd = -1;

	TRY(file_open_regular(path, &fd));
	return error_in(mapped_from_fd(fd, out), "%s", path);
}

void mapped_close(struct mapped *mapped)
{
	if (mapped->bytes.size)
		munmap((void *)mapped->bytes.data, mapped->bytes.size);
	mapped->bytes = (struct bytes){ 0 };
}

void mapped_release(struct bytes part)
{
	size_t slack = (uintptr_t)part.data % (size_t)getpagesize();

	if (part.size)
		madvise((void *)(part.data - slack), part.size + slack, MADV_DONTNEED);
}

struct pidx_error *file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = UNINTERRUPTED(write(fd, (char *)data + done, size - done));

		if (written < 0)
			return error_system("cannot write");
		done += (size_t)written;
	}
	return NULL;
}

const char *path_hidden_beside(struct text *out, const char *path, const char *suffix)
{
	const char *base = path_base(path);

	return text_set(out, "%.*s.%.200s.%s", (int)(base - path), path, base, suffix);
}

const char *path_folder(struct text *out, const char *path)
{
	return text_set(out, "%.*s.", (int)(path_base(path) - path), path);
}

const char *path_tidy(struct text *out, const char *path)
{
	size_t folders = 0;

	out->size = 0;
	for (const char *next = path, *end; *next; next = end + (*end != '\0')) {
		end = strchrnul(next, '/');
		struct bytes part = { (const uint8_t *)next, (size_t)(end - next) };

		if (folders && bytes_equal(part, "..")) {
			for (folders--; out->size && out->bytes[--out->size] != '/';)
				continue;
		} else if (part.size && !bytes_equal(part, ".")) {
			folders += !bytes_equal(part, "..");
			text_append(out, "/", out->size || *path == '/');
			text_append(out, part.data, part.size);
		}
	}
	return text_string(out);
}

void path_of_cache(struct text *folder)
{
	const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (base && base[0] == '/')
		text_set(folder, "%s/pidx", base);
	else if (home && home[0])
		text_set(folder, "%s/.cache/pidx", home);
}

struct pidx_error *path_make_folders(const char *path)
{
	SCOPED_TEXT folder = { 0 };

	for (const char *end = path; *end && (end = strchr(end + 1, '/'));)
		if (access(text_set(&folder, "%.*s", (int)(end - path), path), F_OK) &&
		    mkdir(text_string(&folder), 0700) && errno != EEXIST)
			return error_system("cannot make %s", text_string(&folder));
	return NULL;
}

static bool has_planted_name(const char *path, uid_t trusted)
{
	SCOPED_TEXT part = { 0 }, folder = { 0 };
	struct stat status;

	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		if (lstat(text_set(&part, "%.*s", (int)(end - path), path), &status))
			return true;
		if (status.st_uid && status.st_uid != trusted && status.st_uid != geteuid() &&
		    stat(path_folder(&folder, part.bytes), &status) == 0 &&
		    status.st_mode & S_IWOTH)
			return true;
	}
	return false;
}

struct pidx_error *path_check_owners(const char *path, uid_t trusted)
{
	SCOPED(release_memory) char *real = realpath(path, NULL);

	if (!real)
		return error_system("%s", path);
	if (has_planted_name(path, trusted) || has_planted_name(real, trusted))
		return error_new(
			"%s: another user owns it; if you trust it, name it with --symbol-path",
			path);
	return NULL;
}

struct pidx_error *file_scratch(const char *beside, int *fd)
{
	SCOPED_TEXT path = { 0 };

	path_hidden_beside(&path, beside, "pidx-tmp-XXXXXX");
	TRY(text_check(&path));
	*fd = mkostemp(path.bytes, O_CLOEXEC);
	if (*fd < 0)
		return error_system("cannot create a scratch file beside %s", beside);
	unlink(path.bytes);
	return NULL;
}

struct pidx_error *file_read_all(const char *path, struct text *out)
{
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;
	ssize_t got = fd;

	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_size < (off_t)MOST_TEXT_MB << 20)
		text_grow(out, (size_t)status.st_size);
	while (got >= 0 && text_grow(out, 1 << 16)) {
		got = UNINTERRUPTED(read(fd, out->bytes + out->size, out->room - out->size - 1));
		if (got == 0)
			return NULL;
		out->size += got > 0 ? (size_t)got : 0;
		if (out->size > (size_t)MOST_TEXT_MB << 20)
			return error_new("%s: larger than %d MB", path, MOST_TEXT_MB);
	}
	return got < 0 ? error_system("%s", path) : error_no_memory();
}

uint64_t path_stamp(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return 0;
	const uint64_t facts[] = { status.st_ino, status.st_mode, (uint64_t)status.st_size,
				   (uint64_t)status.st_mtim.tv_sec,
				   (uint64_t)status.st_mtim.tv_nsec };

	return XXH3_64bits(facts, sizeof(facts)) | 1;
}
