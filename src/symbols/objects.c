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
	vec_each(lazy, &objects->list)
		object_deinit(&lazy->object);
	vec_deinit(&objects->list);
}

struct pidx_error *objects_get(struct objects *objects, uint32_t binary, struct object **out)
{
	const struct binary *recorded = &objects->finder->binaries->list.at[binary];
	struct lazy_object *lazy = &objects->list.at[binary];
	SCOPED_LOCK(&lazy->lock);

	*out = &lazy->object;
	if (lazy->loaded)
		return NULL;
	lazy->loaded = true;
	return error_in(object_load(objects->finder, recorded, *out), "%s", recorded->path);
}
