#include "symbols/replaced.h"

#include "base/units.h"

#include <sys/sysmacros.h>

/* The recorder needs a while after the last record to finish its file. */
enum {
	FINISHING_SECONDS = 10
};

static bool later(struct timespec a, struct timespec b)
{
	return a.tv_sec > b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec > b.tv_nsec);
}

/* Overlay file systems put their own bits above an inode's number. */
static bool is_other_inode(const struct mapped_file *recorded, const struct elf_file *file)
{
	return recorded->inode &&
	       ((uint32_t)recorded->inode != (uint32_t)file->mapped.status.st_ino ||
		(recorded->generation && file->generation &&
		 (uint32_t)recorded->generation != file->generation));
}

static double seconds_between(struct timespec first, struct timespec second)
{
	return (double)(second.tv_sec - first.tv_sec) +
	       (double)(second.tv_nsec - first.tv_nsec) / NS_PER_SECOND;
}

/* cp -p sets only the change time. So does the link in perf's build-id cache. */
static struct timespec last_written(const struct binary *binary, const struct elf_file *file)
{
	const struct stat *status = &file->mapped.status;

	return binary->file.inode && status->st_nlink == 1 &&
			       later(status->st_ctim, status->st_mtim)
		       ? status->st_ctim
		       : status->st_mtim;
}

/*
 * The recording's file was last written after its last record, so counting back from then gives a
 * time that is no earlier than the binary's first mapping. File times lag by up to a tick, or on
 * some file systems by two seconds. A copy that kept its time is older than its own birth.
 */
static bool written_while_mapped(const struct finder *finder, const struct binary *binary,
				 const struct elf_file *file)
{
	const struct recording *recording = finder->recording;
	struct timespec end = recording->status.st_mtim, written = last_written(binary, file);

	if (!binary->time || !binary->file.inode || !recording->created.tv_sec ||
	    !(later(written, recording->created) || later(recording->created, end)) ||
	    later(written, end))
		return false;
	return seconds_between(written, end) + (end.tv_nsec ? 0.02 : 2) <
	       (double)(finder->last_change - binary->time) / NS_PER_SECOND;
}

const char *sign_of_change(const struct finder *finder, const struct binary *binary,
			   const struct elf_file *file)
{
	if (is_other_inode(&binary->file, file))
		return "not the recorded inode, and the recording has no build-id for it";
	if (!binary->file.inode && !finder->same_host)
		return "the recording is from another machine, and has no build-id for it";
	if (later(last_written(binary, file), finder->recording->status.st_mtim))
		return "it or its attributes changed after the recording, which has no build-id for it";
	return written_while_mapped(finder, binary, file)
		       ? "changed during the recording, which has no build-id for it"
		       : NULL;
}

bool replaced_while_recording(const struct finder *finder, const struct binary *binary,
			      const struct elf_file *file)
{
	const struct stat *status = &file->mapped.status;
	struct timespec end = finder->recording->status.st_mtim;

	if (!binary->id_from_path || !finder->same_host)
		return false;
	if (!is_other_inode(&binary->file, file))
		return written_while_mapped(finder, binary, file);
	/* One without a time was mapped before the recording began. */
	time_t length =
		binary->time ? (time_t)((finder->last_change - binary->time) / NS_PER_SECOND) : 0;

	return major(status->st_dev) == binary->file.major &&
	       minor(status->st_dev) == binary->file.minor && !later(status->st_mtim, end) &&
	       status->st_ctime >= end.tv_sec - length - FINISHING_SECONDS &&
	       status->st_ctime <= end.tv_sec;
}
