/* Older musl has no statx, and the kernel's header clashes with sys/stat.h in newer ones. */
#include "base/birth.h"

#include <fcntl.h>
#include <linux/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

bool file_birth(int fd, const char *path, struct timespec *out)
{
	struct statx status;

	if (syscall(SYS_statx, fd, path, AT_EMPTY_PATH, STATX_BTIME, &status) ||
	    !(status.stx_mask & STATX_BTIME))
		return false;
	*out = (struct timespec){ (time_t)status.stx_btime.tv_sec, (long)status.stx_btime.tv_nsec };
	return true;
}
