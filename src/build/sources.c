/* The source line and the inlined calls of each frame, found by compilation unit and in parallel.
 */

#include "build/sources.h"

#include "symbols/jit_lines.h"
#include "symbols/line_cache.h"

/* A task takes whole units until it has this many addresses. */
enum {
	TASK_QUERIES = 64
};

struct task_of_lines {
	uint32_t binary;
	size_t first, count;
};

struct binary_lines {
	struct line_source source;
	VEC(struct line_query) queries; /* their tags are frames */
	struct known_lines known;
	struct cache_key key; /* without a build-id if the cache is not used */
};

struct sources {
	const struct inputs *inputs;
	struct frame_table *table;
	VEC(struct binary_lines) binaries;
	VEC(struct task_of_lines) tasks;
	struct {
		_Alignas(64) struct arena arena;
	} workers[PARALLEL_MAX];
};

struct pidx_error *sources_create(const struct inputs *inputs, struct frame_table *table,
				  struct sources **out)
{
	struct sources *sources = *out = aligned_alloc(_Alignof(struct sources), sizeof(**out));

	if (!sources)
		return error_no_memory();
	memset(sources, 0, sizeof(*sources));
	sources->inputs = inputs;
	sources->table = table;
	return vec_resize(&sources->binaries, sources->inputs->timeline.binaries.list.count);
}

void sources_destroy(struct sources *sources)
{
	if (!sources)
		return;
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&sources->workers[i].arena);
	vec_each(lines, &sources->binaries) {
		line_source_close(&lines->source);
		vec_deinit(&lines->queries);
		known_lines_deinit(&lines->known);
	}
	vec_deinit(&sources->binaries);
	vec_deinit(&sources->tasks);
	free(sources);
}

static int compare_queries(const void *first, const void *second)
{
	const struct line_query *a = first, *b = second;

	return a->unit != b->unit ? COMPARE(a->unit, b->unit) : COMPARE(a->address, b->address);
}

static struct pidx_error *find_jit_lines(struct sources *sources, unsigned worker, uint32_t binary)
{
	struct arena *arena = &sources->workers[worker].arena;
	SCOPED(jit_lines_deinit)
	struct jit_lines lines = { .code = &sources->inputs->jit, .arena = arena };
	struct line_query *answer;

	for (uint32_t i = sources->table->firsts.at[binary];
	     i < sources->table->firsts.at[binary + 1]; i++) {
		struct frame_facts *facts = &sources->table->facts.at[i];
		const struct index_frame *frame = &sources->table->frames.at[i];
		const struct jit_function *function =
			facts->code_load ? &sources->inputs->jit.functions.at[facts->code_load - 1]
					 : NULL;

		if (!function || !function->name || !function->lines.size)
			continue;
		TRY(arena_new(arena, &answer, 1));
		TRY(jit_line_at(&lines, facts->code_load - 1,
				frame->within - (frame->flags & FRAME_RETURN), &answer->place));
		facts->source = answer;
	}
	return NULL;
}

struct pidx_error *sources_prepare(struct sources *sources, unsigned worker, uint32_t binary,
				   struct object *object)
{
	struct binary_lines *lines = &sources->binaries.at[binary];

	TRY(find_jit_lines(sources, worker, binary));
	TRY(line_source_find(sources->inputs->finder, object, &lines->source));
	if (!lines->source.stamp)
		return NULL;
	/* Thousands of tiny files are read sooner than their entries are written. */
	if (sources->inputs->finder->cache_folder.size &&
	    !sources->inputs->timeline.binaries.list.at[binary].injected)
		lines->key = (struct cache_key){ object->build_id, lines->source.stamp };
	if (lines->key.build_id.size)
		TRY(known_lines_load(sources->inputs->finder->cache_folder.bytes, &lines->key,
				     &lines->known));
	for (uint32_t i = sources->table->firsts.at[binary];
	     i < sources->table->firsts.at[binary + 1]; i++) {
		struct frame_facts *facts = &sources->table->facts.at[i];

		if (facts->named_at &&
		    !(facts->source = known_lines_find(&lines->known, facts->named_at)))
			TRY(vec_push(&lines->queries,
				     (struct line_query){ .address = facts->named_at, .tag = i }));
	}
	if (!lines->queries.count)
		return NULL;
	TRY(line_source_open(object, &lines->source));
	vec_sort(&lines->queries, compare_queries);
	TRY(lines_find_units(&lines->source, lines->queries.at, lines->queries.count));
	vec_sort(&lines->queries, compare_queries);
	return NULL;
}

static size_t end_of_unit(const struct line_query *queries, size_t first, size_t count)
{
	return first + COUNT_BEFORE(queries + first, count - first, query,
				    query->unit == queries[first].unit);
}

static struct pidx_error *run_task(void *context, unsigned worker, size_t item)
{
	struct sources *sources = context;
	const struct task_of_lines *task = &sources->tasks.at[item];
	struct binary_lines *lines = &sources->binaries.at[task->binary];
	struct line_query *queries = lines->queries.at + task->first;

	if (worker == 0)
		progress_report(&sources->inputs->recording.progress, "lines", item,
				sources->tasks.count);
	for (size_t first = 0, end; first < task->count; first = end) {
		end = end_of_unit(queries, first, task->count);
		if (queries[first].unit)
			TRY(lines_answer(&lines->source, &sources->workers[worker].arena,
					 queries + first, end - first));
	}
	for (size_t i = 0; i < task->count; i++)
		sources->table->facts.at[queries[i].tag].source = &queries[i];
	return NULL;
}

static struct pidx_error *finish_binary(void *context, unsigned worker, size_t binary)
{
	const struct sources *sources = context;
	const struct binary_lines *lines = &sources->binaries.at[binary];
	SCOPED_TEXT label = { 0 };
	size_t split = 0, missing = 0;

	(void)worker;
	vec_each(query, &lines->queries) {
		split += query->split != NOT_SPLIT;
		missing += query->split == SPLIT_MISSING;
	}
	if (missing) {
		struct search_log *log = &sources->inputs->objects->list.at[binary].object.log;

		search_log_tried(
			log,
			"%zu addresses lack their inlined frames: no .dwo or .dwp file of this build was found for them",
			missing);
		split_files_await(&lines->source.split, log);
	}
	/* No stamp covers the split files, and a file that could not be read is tried again. */
	if (!lines->queries.count || !lines->key.build_id.size || split || lines->source.unread)
		return NULL;
	sources->inputs->finder->cache_grew = true;
	return error_forgive(
		known_lines_store(sources->inputs->finder->cache_folder.bytes, &lines->key,
				  text_set(&label, "%s (lines)",
					   sources->inputs->timeline.binaries.list.at[binary].path),
				  &lines->known, lines->queries.at, lines->queries.count));
}

struct pidx_error *sources_find(struct sources *sources)
{
	for (uint32_t binary = 0; binary < sources->binaries.count; binary++) {
		const struct binary_lines *lines = &sources->binaries.at[binary];

		for (size_t first = 0, end = 0; first < lines->queries.count; first = end) {
			while (end < lines->queries.count && end - first < TASK_QUERIES)
				end = end_of_unit(lines->queries.at, end, lines->queries.count);
			TRY(vec_push(&sources->tasks,
				     (struct task_of_lines){ binary, first, end - first }));
		}
	}
	TRY(parallel_for(sources->inputs->jobs, sources->tasks.count, run_task, sources));
	return sources->tasks.count ? parallel_for(sources->inputs->jobs, sources->binaries.count,
						   finish_binary, sources)
				    : NULL;
}
