/* The source line and the inlined calls of each frame, found by compilation unit and in parallel.
 */

#include "build/sources.h"

#include "symbols/jit_lines.h"
#include "symbols/object_lines.h"

/* A task takes whole units until it has this many addresses. */
enum {
	TASK_QUERIES = 64
};

struct binary_lines {
	struct object_lines *loaded;
	VEC(struct line_query) queries; /* by unit and address */
	vec_u32 task_starts;		/* and then the count of queries */
	VEC(struct arena) arenas;	/* by worker */
};

struct sources {
	const struct inputs *inputs;
	struct frame_table *table;
	VEC(struct binary_lines) binaries;
};

struct pidx_error *sources_create(const struct inputs *inputs, struct frame_table *table,
				  struct sources **out)
{
	struct sources *sources = *out = calloc(1, sizeof(**out));

	if (!sources)
		return error_no_memory();
	sources->inputs = inputs;
	sources->table = table;
	return vec_resize(&sources->binaries, inputs->timeline.binaries.list.count);
}

void sources_destroy(struct sources *sources)
{
	if (!sources)
		return;
	/* The answers may still be on their way to the cache. */
	pidx_error_free(background_wait(&sources->inputs->objects->background));
	vec_each(lines, &sources->binaries) {
		vec_deinit(&lines->queries);
		vec_deinit(&lines->task_starts);
		vec_each(arena, &lines->arenas)
			arena_deinit(arena);
		vec_deinit(&lines->arenas);
	}
	vec_deinit(&sources->binaries);
	free(sources);
}

static struct pidx_error *set_source(struct frame_table *table, uint32_t binary, uint32_t frame,
				     const struct line_query *answer)
{
	table->facts.at[frame].source = answer;
	return vec_push(&table->binaries.at[binary].with_source, frame);
}

static struct pidx_error *find_jit_lines(struct sources *sources, uint32_t binary)
{
	struct frame_table *table = sources->table;
	struct arena *arena = table->binaries.at[binary].arenas.at;
	SCOPED(jit_lines_deinit)
	struct jit_lines lines = { .code = &sources->inputs->jit, .arena = arena };
	struct line_query *answer;

	for (uint32_t i = table->firsts.at[binary]; i < table->firsts.at[binary + 1]; i++) {
		uint32_t load = table->facts.at[i].code_load;
		const struct index_frame *frame = &table->frames.at[i];
		const struct jit_function *function =
			load ? &sources->inputs->jit.functions.at[load - 1] : NULL;

		if (!function || !function->name || !function->lines.size)
			continue;
		TRY(arena_new(arena, &answer, 1));
		TRY(jit_line_at(&lines, load - 1, frame->within - (frame->flags & FRAME_RETURN),
				&answer->place));
		TRY(set_source(table, binary, i, answer));
	}
	return NULL;
}

/* Gives the frames the answers that the cache has, and lists the others by address. */
static struct pidx_error *take_known(struct frame_table *table, uint32_t binary,
				     const struct known_lines *known, vec_keyed *unknown)
{
	struct known_position position = { 0 };

	for (uint32_t i = table->firsts.at[binary]; i < table->firsts.at[binary + 1]; i++) {
		uint64_t address = table->facts.at[i].named_at;

		if (!address || !known_lines_cover(known, address, &position))
			continue;
		const struct line_query *answer = known_lines_find(known, address, &position);

		TRY(set_source(table, binary, i, answer));
		if (!answer)
			TRY(vec_push(unknown, (struct keyed){ address, i }));
	}
	return NULL;
}

static struct pidx_error *make_queries(struct frame_table *table, struct binary_lines *lines,
				       vec_keyed *unknown)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	size_t task_end = 0;

	TRY(sort_keyed(unknown, &spare));
	TRY(lines_find_units(&lines->loaded->source, unknown));
	TRY(sort_keyed(unknown, &spare));
	TRY(vec_reserve(&lines->queries, unknown->count));
	for (size_t i = 0; i < unknown->count; i++) {
		struct frame_facts *facts = &table->facts.at[unknown->at[i].value];

		if (i >= task_end && (!i || unknown->at[i].key != unknown->at[i - 1].key)) {
			TRY(vec_push(&lines->task_starts, (uint32_t)i));
			task_end = i + TASK_QUERIES;
		}
		lines->queries.at[i] = (struct line_query){ .address = facts->named_at,
							    .unit = unknown->at[i].key };
		facts->source = &lines->queries.at[i];
	}
	lines->queries.count = unknown->count;
	return vec_push(&lines->task_starts, (uint32_t)unknown->count);
}

static struct pidx_error *run_task(void *context, unsigned worker, size_t task)
{
	struct binary_lines *lines = context;
	struct line_query *queries = lines->queries.at + lines->task_starts.at[task],
			  *end = lines->queries.at + lines->task_starts.at[task + 1];
	struct arena arena = lines->arenas.at[worker]; /* apart from its neighbours' cache lines */
	struct pidx_error *error = NULL;

	for (size_t count; queries < end && !error; queries += count) {
		count = COUNT_BEFORE(queries, (size_t)(end - queries), query,
				     query->unit == queries->unit);
		if (queries->unit)
			error = lines_answer(&lines->loaded->source, &arena, queries, count);
	}
	lines->arenas.at[worker] = arena;
	return error;
}

static struct pidx_error *store_answers(void *context, size_t binary)
{
	const struct sources *sources = context;
	const struct binary_lines *lines = &sources->binaries.at[binary];
	SCOPED_TEXT label = { 0 };

	sources->inputs->finder->cache_grew = true;
	return error_forgive(
		known_lines_store(sources->inputs->finder->cache_folder.bytes, &lines->loaded->key,
				  text_set(&label, "%s (lines)",
					   sources->inputs->timeline.binaries.list.at[binary].path),
				  &lines->loaded->known, lines->queries.at, lines->queries.count));
}

static struct pidx_error *finish_binary(struct sources *sources, uint32_t binary)
{
	const struct binary_lines *lines = &sources->binaries.at[binary];
	struct object_lines *loaded = lines->loaded;
	size_t split = 0, missing = 0;

	vec_each(query, &lines->queries) {
		split += query->split != NOT_SPLIT;
		missing += query->split == SPLIT_MISSING;
	}
	if (missing) {
		sources->table->binaries.at[binary].lacks_split_units = true;
		search_log_tried(
			&loaded->log,
			"%zu addresses lack their inlined frames: no .dwo or .dwp file of this build was found for them",
			missing);
		split_files_await(&loaded->source.split, &loaded->log);
	}
	/* No stamp covers the split files, and a file that could not be read is tried again. */
	if (!loaded->key.build_id.size || split || loaded->source.unread)
		return NULL;
	return background_start(&sources->inputs->objects->background, store_answers, sources,
				binary);
}

static struct pidx_error *find_file_lines(struct sources *sources, uint32_t binary,
					  struct jobs jobs)
{
	struct binary_lines *lines = &sources->binaries.at[binary];
	struct known_lines *known = &lines->loaded->known;
	SCOPED(vec_deinit) vec_keyed unknown = { 0 };

	if (!known->is_stored) {
		TRY(objects_open_lines(sources->inputs->objects, binary));
		TRY(lines_find_coverage(&lines->loaded->source, &known->coverage));
	}
	TRY(take_known(sources->table, binary, known, &unknown));
	if (known->is_stored) {
		if (!unknown.count)
			return NULL;
		TRY(objects_open_lines(sources->inputs->objects, binary));
	}
	TRY(make_queries(sources->table, lines, &unknown));
	TRY(vec_resize(&lines->arenas, jobs.count));
	TRY(parallel_for(jobs, lines->task_starts.count - 1, run_task, lines));
	return finish_binary(sources, binary);
}

struct pidx_error *sources_find(struct sources *sources, uint32_t binary, struct jobs jobs)
{
	struct objects *objects = sources->inputs->objects;
	struct binary_lines *lines = &sources->binaries.at[binary];

	if (sources->inputs->timeline.binaries.list.at[binary].kind == BINARY_ANONYMOUS)
		return find_jit_lines(sources, binary);
	TRY(objects_get_lines(objects, binary, &lines->loaded));
	if (lines->loaded->source.stamp)
		TRY(find_file_lines(sources, binary, jobs));
	search_log_join(&objects->list.at[binary].object.log, &lines->loaded->log);
	return NULL;
}
