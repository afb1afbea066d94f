#include "causes/first_thread.h"

#include "base/parse.h"

/* What perf calls its child until that runs the command. */
#define COMMAND_BEFORE_EXEC "perf-exec"

static bool is_listed(const struct pidx_index *index, const struct index_thread *thread,
		      const char *list)
{
	struct bytes rest = bytes_of(list);

	for (struct bytes item; parse_field(&rest, ',', &item);) {
		uint64_t tid;

		if (parse_decimal(item, &tid)
			    ? tid == (uint32_t)thread->tid
			    : bytes_equal(item, index_string(index, thread->comm)))
			return true;
	}
	return false;
}

/* A thread may have changed its name. */
static bool was_listed(const struct timelines *timelines, const struct thread_timeline *timeline,
		       const char *list)
{
	const struct pidx_index *index = timelines->wall;
	uint64_t last = UINT64_MAX;

	for (size_t group = 0; group < GROUPS; group++) {
		for (interval_id id = timeline->groups[group].first;
		     id < timeline->groups[group].end; id = timelines_next(timelines, id)) {
			uint64_t thread =
				column_at(&timelines_block(timelines, id)->columns[COLUMN_THREAD],
					  id % BLOCK_ROWS);

			if (thread != last &&
			    is_listed(index, &index->tables.threads[thread], list))
				return true;
			last = thread;
		}
	}
	return false;
}

struct listed_tid {
	int32_t key;
};

static struct pidx_error *find_listed(const struct timelines *timelines, const char *list,
				      uint32_t *out)
{
	const struct pidx_index *index = timelines->wall;
	SCOPED_DICT(struct listed_tid) tids = { 0 };
	struct listed_tid *added;

	for (size_t i = 0; i < index_count(index, ARRAY_THREADS); i++)
		if (is_listed(index, &index->tables.threads[i], list))
			TRY(dict_get(&tids, &index->tables.threads[i].tid, &added));
	*out = NO_TIMELINE;
	for (uint32_t i = 0; i < timelines->threads.count && *out == NO_TIMELINE; i++)
		if (dict_find(&tids, &timelines->threads.at[i].tid) &&
		    was_listed(timelines, &timelines->threads.at[i], list))
			*out = i;
	return NULL;
}

static uint32_t find_main_thread(const struct timelines *timelines)
{
	vec_each(timeline, &timelines->threads)
		if (timeline->tid == timelines->threads.at[0].pid)
			return (uint32_t)(timeline - timelines->threads.at);
	return 0;
}

struct pidx_error *first_thread_find(const struct timelines *timelines, const char *list,
				     uint32_t *out)
{
	const struct pidx_index *index = timelines->wall;

	if (!timelines->threads.count)
		return error_no_match("%s: --critical-path: the recording has no threads",
				      index->path);
	TRY(find_listed(timelines, *list ? list : COMMAND_BEFORE_EXEC, out));
	if (*out == NO_TIMELINE && *list)
		return error_no_match(
			"%s: --critical-path: no thread has the tid or name '%s'; --wall --sort comm,tid lists them, and a list may name one for each recording",
			index->path, list);
	if (*out == NO_TIMELINE)
		*out = find_main_thread(timelines);
	return NULL;
}
