#include "base/path_tails.h"

#include "base/dict.h"

/* The paths that end alike. Its number stands for that tail in the key of a longer one. */
struct ending {
	struct {
		uint32_t shorter, part;
	} key;
	uint32_t counts[2], last[2]; /* by side */
};

/* Grows the tails of the paths that are still `open`, by one part in each round. */
struct grower {
	listed_paths *paths;
	DICT(struct ending) endings;
	struct strings parts;
	vec_u32 open, ending_of_path;
};

static void grower_deinit(struct grower *grower)
{
	dict_deinit(&grower->endings);
	strings_deinit(&grower->parts);
	vec_deinit(&grower->open);
	vec_deinit(&grower->ending_of_path);
}

static struct pidx_error *grow(struct grower *grower, uint32_t number)
{
	struct listed_path *path = &grower->paths->at[number];
	const char *end = path->tail ? path->tail - 1 : strchr(path->path, '\0'),
		   *slash = memrchr(path->path, '/', (size_t)(end - path->path));
	struct ending wanted = { .key.shorter = path->tail ? grower->ending_of_path.at[number]
							   : ~path->group },
		      *ending;

	path->tail = slash ? slash + 1 : path->path;
	TRY(strings_add_bytes(
		&grower->parts,
		(struct bytes){ (const uint8_t *)path->tail, (size_t)(end - path->tail) },
		&wanted.key.part));
	TRY(dict_get(&grower->endings, &wanted.key, &ending));
	ending->counts[path->in_base]++;
	ending->last[path->in_base] = number;
	grower->ending_of_path.at[number] = (uint32_t)(ending - grower->endings.at);
	return NULL;
}

static struct pidx_error *grow_all(listed_paths *paths,
				   bool (*settle)(listed_paths *, struct listed_path *,
						  const struct ending *))
{
	SCOPED(grower_deinit) struct grower grower = { .paths = paths };

	TRY(vec_resize(&grower.ending_of_path, paths->count));
	for (uint32_t i = 0; i < paths->count; i++)
		TRY(vec_push(&grower.open, i));
	while (grower.open.count) {
		size_t left = 0;

		vec_each(number, &grower.open)
			TRY(grow(&grower, *number));
		vec_each(number, &grower.open) {
			struct listed_path *path = &paths->at[*number];

			if (!settle(paths, path,
				    &grower.endings.at[grower.ending_of_path.at[*number]]) &&
			    path->tail > path->path)
				grower.open.at[left++] = *number;
		}
		grower.open.count = left;
	}
	return NULL;
}

static bool is_alone(listed_paths *paths, struct listed_path *path, const struct ending *ending)
{
	(void)paths;
	return ending->counts[path->in_base] == 1;
}

struct pidx_error *paths_shorten(listed_paths *paths)
{
	return grow_all(paths, is_alone);
}

static bool find_partner(listed_paths *paths, struct listed_path *path, const struct ending *ending)
{
	if (ending->counts[0] == 1 && ending->counts[1] == 1)
		path->partner = &paths->at[ending->last[!path->in_base]];
	return path->partner || !ending->counts[!path->in_base];
}

struct pidx_error *paths_pair(listed_paths *paths)
{
	return grow_all(paths, find_partner);
}
