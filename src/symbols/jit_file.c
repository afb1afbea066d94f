#include "symbols/jit_file.h"

#include "base/parse.h"
#include "symbols/root.h"

#include <unistd.h>

enum {
	SLACK = 2 * NS_PER_SECOND,
	START_TIME_FIELD = 20 /* of /proc/PID/stat, after the name */
};

void jit_file_deinit(struct jit_file *file)
{
	search_log_deinit(&file->log);
	perf_map_deinit(&file->map);
	mapped_close(&file->mapped);
}

void jit_file_refuse(struct jit_file *file, const char *reason)
{
	file->log.trust = TRUST_NOT_FOUND;
	search_log_refuse(&file->log, text_string(&file->log.source), "%s", reason);
	file->log.source.size = file->log.warning.size = 0;
	perf_map_deinit(&file->map);
	mapped_close(&file->mapped);
}

struct pidx_error *jit_file_open_place(const struct place *place, struct jit_file *file)
{
	if (!place->member)
		search_log_note_file(&file->log, place->path);
	TRY(place_map(place, &file->mapped));
	text_set(&file->log.source, "%s", place->path);
	file->log.trust = TRUST_UNVERIFIED;
	return NULL;
}

/* Nothing could choose among files of one name that differ. */
static struct pidx_error *check_all_equal(const catalog_matches *matches)
{
	SCOPED_MAPPED first = { 0 };

	TRY(place_map(&matches->at[0]->place, &first));
	for (size_t i = 1; i < matches->count; i++) {
		SCOPED_MAPPED other = { 0 };

		TRY(place_map(&matches->at[i]->place, &other));
		if (other.bytes.size != first.bytes.size ||
		    (first.bytes.size &&
		     memcmp(other.bytes.data, first.bytes.data, first.bytes.size) != 0))
			return error_new("%s and %s differ; give only the right one",
					 matches->at[0]->place.path, matches->at[i]->place.path);
	}
	return NULL;
}

static const char *read_proc(int32_t pid, const char *name, struct text *out)
{
	SCOPED_TEXT path = { 0 };

	out->size = 0;
	pidx_error_free(file_read_all(text_set(&path, "/proc/%d/%s", pid, name), out));
	return text_string(out);
}

/* A process that has the pid now is the recorded one if it is as old as the recording. */
static bool still_runs(const struct finder *finder, const struct jit_process *process)
{
	SCOPED_TEXT stat = { 0 };
	uint64_t ticks = 0;

	if (!finder->same_host || finder->options->symfs || process->ended)
		return false;
	const char *name_end = strrchr(read_proc(process->key, "stat", &stat), ')');
	struct bytes rest = bytes_trim(bytes_of(name_end ? name_end + 1 : ""));

	for (int field = 1; field < START_TIME_FIELD; field++)
		parse_word(&rest);
	return parse_decimal(parse_word(&rest), &ticks) &&
	       finder->dates.earliest_boot +
			       ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) <=
		       dates_latest(&finder->dates, finder->dates.last);
}

/* As the process itself knows it, in the innermost of its namespaces. */
static uint64_t own_pid(int32_t pid)
{
	SCOPED_TEXT status = { 0 };
	const char *line = strstr(read_proc(pid, "status", &status), "\nNSpid:");
	struct bytes rest = bytes_of(line ? line + strlen("\nNSpid:") : ""), pids = { 0 };
	uint64_t own = (uint64_t)pid;

	for (parse_field(&rest, '\n', &pids); pids.size;)
		parse_decimal(parse_word(&pids), &own);
	return own;
}

/* It may have a /tmp and a pid of its own. Only it, root or the user may have written the file. */
static struct pidx_error *open_in_process(int32_t pid, const char *path, const char *usual,
					  struct jit_file *file)
{
	SCOPED_TEXT root = { 0 }, name = { 0 }, resolved = { 0 };
	struct stat owner, status;

	TRY(root_resolve(text_set(&root, "/proc/%d/root", pid),
			 path ? path
			      : text_set(&name, "/tmp/perf-%lu.map", (unsigned long)own_pid(pid)),
			 &resolved));
	search_log_note_file(&file->log, resolved.bytes);
	if (stat(resolved.bytes, &status) || stat(text_set(&root, "/proc/%d", pid), &owner))
		return NULL;
	if (status.st_uid && status.st_uid != owner.st_uid && status.st_uid != geteuid())
		return error_new("%s: it belongs to another user than the process", resolved.bytes);
	return jit_file_open_place(
		&(struct place){ .path = path_stamp(usual) == path_stamp(resolved.bytes)
						 ? usual
						 : resolved.bytes },
		file);
}

struct pidx_error *jit_file_open(struct finder *finder, const struct jit_process *process,
				 const char *path, struct jit_file *file)
{
	SCOPED(vec_deinit) catalog_matches matches = { 0 };
	SCOPED_TEXT map = { 0 }, resolved = { 0 };
	const char *usual = path ? path : text_set(&map, "/tmp/perf-%d.map", process->key);

	TRY(catalog_by_name(&finder->catalog, usual, &matches));
	if (matches.count) {
		TRY(check_all_equal(&matches));
		return jit_file_open_place(&matches.at[0]->place, file);
	}
	file->unvouched = !finder->options->symfs;
	if (still_runs(finder, process))
		TRY(open_in_process(process->key, path, usual, file));
	if (file->log.source.size)
		return NULL;
	TRY(root_resolve(finder->options->symfs, usual, &resolved));
	search_log_note_file(&file->log, resolved.bytes);
	if (file->unvouched)
		TRY(path_check_owners(usual, finder->recording->status.st_uid));
	return jit_file_open_place(&(struct place){ .path = resolved.bytes }, file);
}

const char *jit_file_misdated(const struct finder *finder, const struct jit_process *process,
			      const struct jit_file *file, bool may_be_copy)
{
	uint64_t written = nanoseconds_of(file->mapped.status.st_mtim);

	if (process->began && written + SLACK < dates_earliest(&finder->dates, process->began))
		return "of another run: it was last written before the process began";
	if (process->ended && !may_be_copy && written > finder->dates.end + SLACK)
		return "of another run: it was written after the process ended";
	return NULL;
}
