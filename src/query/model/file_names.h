/* Short names for source files: the base name, with as many folders as tell it from the index's
 * others. */
#pragma once

#include "base/arena.h"
#include "base/dict.h"
#include "index/reader.h"

struct file_name {
	uint32_t key; /* the path, as a string of the index */
	const char *name;
};

struct line_name {
	struct {
		uint32_t file, line;
	} key;
	const char *name;
};

/* Zeroes but for `index`. */
struct file_names {
	struct pidx_index *index;
	DICT(struct file_name) files;
	pthread_mutex_t lock; /* of what follows */
	DICT(struct line_name) lines;
	struct arena arena;
};

/* Until this is called, every file has its base name. */
MUST struct pidx_error *file_names_load(struct file_names *names);
void file_names_deinit(struct file_names *names);
/* The path is a string of the index. "??" for the empty one. */
const char *file_names_find(const struct file_names *names, const char *path);
/* FILE:LINE. From any thread. */
MUST struct pidx_error *file_names_line(struct file_names *names, uint32_t file, uint32_t line,
					const char **out);
