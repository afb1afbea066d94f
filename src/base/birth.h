/* When a file was made. */
#pragma once

#include <stdbool.h>
#include <time.h>

/* Of the path within a folder or, if the path is empty, of `fd` itself. False if it is not kept. */
bool file_birth(int fd, const char *path, struct timespec *out);
