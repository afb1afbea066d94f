#include "symbols/objects.h"

struct pidx_error *objects_init(struct objects *objects, struct finder *finder)
{
	objects->finder = finder;
	TRY(vec_resize(&objects->list, finder->binaries->list.count));
	vec_each(lazy, &objects->list)
		pthread_mutex_init(&lazy->lock, NULL);
	return NULL;
}

void objects_deinit(struct objects *objects)
{
	vec_each(lazy, &objects->list) {
		object_deinit(&lazy->object);
		vec_deinit(&lazy->rejected);
	}
	vec_deinit(&objects->list);
}

static struct pidx_error *advance(struct objects *objects, uint32_t binary, enum object_stage stage)
{
	const struct binary *recorded = &objects->finder->binaries->list.at[binary];
	struct lazy_object *lazy = &objects->list.at[binary];
	struct pidx_error *error = NULL;

	if (lazy->stage >= stage)
		return NULL;
	SCOPED_LOCK(&lazy->lock);
	for (; !error && lazy->stage < stage; lazy->stage++)
		error = lazy->stage == OBJECT_UNTOUCHED
				? object_load(objects->finder, recorded, &lazy->rejected,
					      &lazy->object)
				: object_name(objects->finder, recorded, &lazy->object);
	return error_in(error, "%s", recorded->path);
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

struct pidx_error *objects_name_ahead(struct objects *objects, uint32_t binary, bool *is_first)
{
	atomic_bool *claimed = &objects->list.at[binary].named_ahead;

	*is_first = !*claimed && !atomic_exchange(claimed, true);
	return *is_first ? advance(objects, binary, OBJECT_NAMED) : NULL;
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

void objects_unload(struct objects *objects, uint32_t binary)
{
	struct lazy_object *lazy = &objects->list.at[binary];

	object_deinit(&lazy->object);
	lazy->stage = OBJECT_UNTOUCHED;
	lazy->used = lazy->named_ahead = false;
}
