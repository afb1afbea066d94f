#include "symbols/rewrites.h"

struct pidx_error *rewrites_find(const struct finder *finder, vec_u64 *out)
{
	const struct sideband *sideband = &finder->recording->sideband;
	SCOPED(vec_deinit) vec_u64 written = { 0 };

	TRY(vec_resize(out, sideband->files.count));
	TRY(vec_resize(&written, sideband->files.count));
	for (size_t i = 0; finder->same_host && i < sideband->files.count; i++) {
		const struct mapped_file *file = &sideband->files.at[i].key;
		const char *path = strings_at(&sideband->names, file->name);
		struct stat status;

		if (file->inode && path[0] == '/' && !stat(path, &status) &&
		    (uint32_t)status.st_ino == (uint32_t)file->inode)
			written.at[i] = dates_last_written(&status);
	}
	vec_each(change, &sideband->changes) {
		uint64_t time = change->moment.time;

		if (change->kind == CHANGE_MAP && time > out->at[change->subject] &&
		    written.at[change->subject] > dates_latest(&finder->dates, time))
			out->at[change->subject] = time;
	}
	return NULL;
}
