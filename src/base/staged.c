#include "base/staged.h"

#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define UNIQUE "XXXXXX"

/* A writer holds a lock on its file, so one that can be locked has been abandoned. */
static void remove_abandoned(const char *template)
{
	const char *name = path_base(template);
	size_t length = strlen(name);
	SCOPED_TEXT path = { 0 };
	DIR *folder = opendir(path_folder(&path, template));

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		if (strlen(entry->d_name) != length ||
		    strncmp(entry->d_name, name, length - strlen(UNIQUE)) != 0)
			continue;
		SCOPED_FD fd = openat(dirfd(folder), entry->d_name,
				      O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			unlinkat(dirfd(folder), entry->d_name, 0);
	}
	if (folder)
		closedir(folder);
}

struct pidx_error *staged_open(struct staged *staged, const char *target)
{
	struct stat status = { 0 };

	staged->target = target;
	/* Another writer's sweep can remove the file before it is locked: then make a new one. */
	while (!status.st_nlink) {
		staged_close(staged);
		path_hidden_beside(&staged->path, target, "pidx-tmp-" UNIQUE);
		TRY(text_check(&staged->path));
		remove_abandoned(staged->path.bytes);
		staged->fd = mkostemp(staged->path.bytes, O_CLOEXEC);
		if (staged->fd < 0)
			return error_system("cannot write %s", target);
		staged->open = true;
		flock(staged->fd, LOCK_EX);
		if (fstat(staged->fd, &status))
			return error_system("cannot write %s", target);
	}
	return NULL;
}

struct pidx_error *staged_commit(struct staged *staged)
{
	/* The new file must be on the disk before an old one is given up for it. */
	if (access(staged->target, F_OK) == 0 && fdatasync(staged->fd))
		return error_system("cannot write %s", staged->target);
	if (rename(staged->path.bytes, staged->target))
		return error_system("cannot write %s", staged->target);
	close(staged->fd);
	staged->open = false;
	return NULL;
}

void staged_close(struct staged *staged)
{
	if (staged->open) {
		unlink(staged->path.bytes);
		close(staged->fd);
	}
	staged->open = false;
	text_deinit(&staged->path);
}
