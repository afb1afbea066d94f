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

static uint32_t find_listed(const struct pidx_index *index, const struct timelines *timelines,
			    const char *list)
{
	vec_each(timeline, &timelines->threads) {
		const struct interval *first = &timelines->intervals.at[timeline->first];

		for (const struct interval *at = first; at < first + timeline->count; at++)
			if ((at == first || at->thread != at[-1].thread) &&
			    is_listed(index, &index->tables.threads[at->thread], list))
				return (uint32_t)(timeline - timelines->threads.at);
	}
	return NO_TIMELINE;
}

static uint32_t find_main_thread(const struct timelines *timelines)
{
	vec_each(timeline, &timelines->threads)
		if (timeline->tid == timelines->threads.at[0].pid)
			return (uint32_t)(timeline - timelines->threads.at);
	return 0;
}

struct pidx_error *first_thread_find(const struct pidx_index *index,
				     const struct timelines *timelines, const char *list,
				     uint32_t *out)
{
	if (!timelines->threads.count)
		return error_no_match("%s: --critical-path: the recording has no threads",
				      index->path);
	*out = find_listed(index, timelines, *list ? list : COMMAND_BEFORE_EXEC);
	if (*out == NO_TIMELINE && *list)
		return error_no_match(
			"%s: --critical-path: no thread has the tid or name '%s'; --wall --sort comm,tid lists them, and a list may name one for each recording",
			index->path, list);
	if (*out == NO_TIMELINE)
		*out = find_main_thread(timelines);
	return NULL;
}
