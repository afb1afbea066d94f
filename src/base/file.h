/* Mapping, writing and scratch files. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <errno.h>
#include <sys/stat.h>

/* Zeroes make a closed one. */
struct mapped {
	struct bytes bytes;
	struct stat status;
};

#define SCOPED_FD SCOPED(release_fd) int
#define SCOPED_MAPPED SCOPED(mapped_close) struct mapped

/* Makes a system call again for as long as a signal interrupts it. */
#define UNINTERRUPTED(call)                                                                        \
	({                                                                                         \
		__typeof__(call) returned;                                                         \
		while ((returned = (call)) < 0 && errno == EINTR)                                  \
			;                                                                          \
		returned;                                                                          \
	})

void release_fd(const int *fd);

/* Opens a regular file for reading. A FIFO or device is refused without being opened. */
MUST struct pidx_error *file_open_regular(const char *path, int *fd);

/* Maps a regular file whole and read-only. */
MUST struct pidx_error *mapped_from_fd(int fd, struct mapped *out);
MUST struct pidx_error *mapped_open(const char *path, struct mapped *out);
void mapped_close(struct mapped *mapped);
/* Gives the pages of a part of a mapped file back. They come again when they are read. */
void mapped_release(struct bytes part);

MUST struct pidx_error *file_write_all(int fd, const void *data, size_t size);
/* A file without a name, in the folder that holds the path `beside`. */
MUST struct pidx_error *file_scratch(const char *beside, int *fd);

struct text;
/* Appends all that can be read: for pipes and /proc, which cannot be mapped. */
MUST struct pidx_error *file_read_all(const char *path, struct text *out);
/* Changes when the file at the path does, though not when it gains a link. 0 if there is none. */
uint64_t path_stamp(const char *path);
/* The path of a file named `.NAME.SUFFIX` in the folder of the file NAME. */
const char *path_hidden_beside(struct text *out, const char *path, const char *suffix);
/* The folder that holds a path. */
const char *path_folder(struct text *out, const char *path);
/* Without `.`, doubled slashes and the `..` that undo a folder. Links are not looked at. */
const char *path_tidy(struct text *out, const char *path);
/* Sets `folder` to the user's cache, or leaves it empty if the environment names no home. */
void path_of_cache(struct text *folder);
/* Makes the folders above a path that are missing, private to the user. */
MUST struct pidx_error *path_make_folders(const char *path);
/*
 * Anyone can take a name in a folder such as /tmp. Fails if the path leads through such a name that
 * belongs to neither root, the user nor `trusted`, or if a name is missing, since it could be
 * taken before the file is opened.
 */
MUST struct pidx_error *path_check_owners(const char *path, uid_t trusted);
