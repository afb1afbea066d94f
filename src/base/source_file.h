/* Evidence of whether a source file is still what a compiler read. */
#pragma once

#include "base/file.h"

enum {
	MD5_SIZE = 16
};

/* When it was last written, in nanoseconds since 1970. */
static inline uint64_t file_time(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

/* Of the same size as an MD5 sum, and much quicker. */
void source_file_hash(struct bytes bytes, uint8_t *hash);
bool bytes_have_md5(struct bytes bytes, const uint8_t *md5);
/* False also if it cannot be read. */
bool source_file_has_md5(const char *path, const uint8_t *md5);
