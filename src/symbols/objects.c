#include "symbols/objects.h"

#include "symbols/object_lines.h"

struct pidx_error *objects_init(struct objects *objects, struct finder *finder, struct jobs jobs)
{
	objects->finder = finder;
	TRY(vec_resize(&objects->list, finder->binaries->list.count));
	vec_each(lazy, &objects->list) {
		pthread_mutex_init(&lazy->lock, NULL);
		pthread_mutex_init(&lazy->lines_lock, NULL);
	}
	background_init(&objects->background, jobs);
	return NULL;
}

void objects_deinit(struct objects *objects)
{
	background_deinit(&objects->background);
	vec_each(lazy, &objects->list) {
		object_lines_destroy(lazy->lines);
		object_deinit(&lazy->object);
		vec_deinit(&lazy->rejected);
		pidx_error_free(lazy->failure);
	}
	vec_deinit(&objects->list);
}

static struct pidx_error *store_symbols(void *context, size_t binary)
{
	const struct objects *objects = context;
	const struct binary *recorded = &objects->finder->binaries->list.at[binary];
	const struct object *object = &objects->list.at[binary].object;

	objects->finder->cache_grew = true;
	return error_forgive(cache_store(objects->finder->cache_folder.bytes, &object->unstored,
					 object->files.best.file ? recorded->path : recorded->name,
					 &object->symtab));
}

/* A failure is kept for each caller, since the first may be in the background. */
static struct pidx_error *advance(struct objects *objects, uint32_t binary, enum object_stage stage)
{
	const struct binary *recorded = &objects->finder->binaries->list.at[binary];
	struct lazy_object *lazy = &objects->list.at[binary];

	if (lazy->stage >= stage)
		return NULL;
	SCOPED_LOCK(&lazy->lock);
	for (; lazy->stage < stage; lazy->stage++) {
		bool had_symbols = lazy->object.unstored.sources;

		if (!lazy->failure)
			lazy->failure = error_in(
				lazy->stage == OBJECT_UNTOUCHED
					? object_load(objects->finder, recorded, &lazy->rejected,
						      &lazy->object)
					: object_name(objects->finder, recorded, &lazy->object),
				"%s", recorded->path);
		if (lazy->failure)
			return error_of(pidx_error_kind(lazy->failure),
					pidx_error_message(lazy->failure));
		if (!had_symbols && lazy->object.unstored.sources)
			TRY(background_start(&objects->background, store_symbols, objects, binary));
	}
	return NULL;
}

struct pidx_error *objects_get(struct objects *objects, uint32_t binary, enum object_stage stage,
			       struct object **out)
{
	struct lazy_object *lazy = &objects->list.at[binary];

	*out = &lazy->object;
	if (!lazy->used)
		lazy->used = true;
	return advance(objects, binary, stage);
}

struct pidx_error *objects_get_lines(struct objects *objects, uint32_t binary,
				     struct object_lines **out)
{
	struct lazy_object *lazy = &objects->list.at[binary];
	SCOPED_LOCK(&lazy->lines_lock);

	if (!lazy->lines) {
		struct object_lines *lines;
		struct pidx_error *error = object_lines_create(
			objects->finder, &objects->finder->binaries->list.at[binary], &lazy->object,
			&lines);

		if (error) {
			object_lines_destroy(lines);
			return error;
		}
		lazy->lines = lines;
	}
	*out = lazy->lines;
	return NULL;
}

struct pidx_error *objects_open_lines(struct objects *objects, uint32_t binary)
{
	struct lazy_object *lazy = &objects->list.at[binary];
	SCOPED_LOCK(&lazy->lines_lock);

	return line_source_open(&lazy->object, objects->background.jobs, &lazy->lines->log,
				&lazy->lines->source);
}

static struct pidx_error *load_symbols(void *objects, size_t binary)
{
	return advance(objects, (uint32_t)binary, OBJECT_NAMED);
}

/* Where the cache has lines, it may well have all that are needed. */
static struct pidx_error *load_ahead(void *context, size_t binary)
{
	struct objects *objects = context;
	struct lazy_object *lazy = &objects->list.at[binary];
	struct object_lines *lines;

	TRY(advance(objects, (uint32_t)binary, OBJECT_FOUND));
	const struct elf_file *dwarf = lazy->object.files.dwarf;

	if (lazy->object.kallsyms)
		return NULL;
	/* Relocating reads the symbols through libelf, which only one thread may do. */
	if (!dwarf || dwarf->header.e_type == ET_REL || objects->finder->options->no_lines)
		return load_symbols(objects, binary);
	TRY(background_start(&objects->background, load_symbols, objects, binary));
	TRY(objects_get_lines(objects, (uint32_t)binary, &lines));
	SCOPED_LOCK(&lazy->lines_lock);

	return lines->known.is_stored ? NULL
				      : line_source_unpack(&lazy->object, objects->background.jobs,
							   &lines->log, &lines->source);
}

struct pidx_error *objects_start_loading(struct objects *objects, uint32_t binary)
{
	enum binary_kind kind = objects->finder->binaries->list.at[binary].kind;

	if (atomic_exchange(&objects->list.at[binary].expected, true) ||
	    !objects->background.jobs.crew || kind == BINARY_NOWHERE || kind == BINARY_ANONYMOUS)
		return NULL;
	return background_start(&objects->background, load_ahead, objects, binary);
}

struct pidx_error *objects_review(struct objects *objects, uint32_t binary,
				  const struct witness *witness, bool *rejected)
{
	struct lazy_object *lazy = &objects->list.at[binary];
	const struct candidate *best = &lazy->object.files.best;
	struct verdict verdict;

	TRY(verdict_reach(&objects->finder->binaries->list.at[binary], best, witness, &verdict));
	lazy->object.log.trust = verdict.trust;
	lazy->object.log.doubt = verdict.reason;
	*rejected = verdict.trust == TRUST_REFUSED;
	if (!*rejected)
		return NULL;
	return vec_push(
		&lazy->rejected,
		(struct rejection){ best->file->stamp, best->file->build_id, verdict.reason });
}

struct pidx_error *objects_unload(struct objects *objects, uint32_t binary)
{
	struct lazy_object *lazy = &objects->list.at[binary];

	TRY(background_wait(&objects->background));
	object_lines_destroy(lazy->lines);
	lazy->lines = NULL;
	object_deinit(&lazy->object);
	lazy->stage = OBJECT_UNTOUCHED;
	lazy->used = lazy->expected = false;
	return NULL;
}
