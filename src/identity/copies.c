#include "identity/copies.h"

#include <pidx/query.h>

/* In place of the hash of a file. */
enum {
	ANY_FILE,
	NO_FILE
};

struct original {
	struct original_key {
		uint32_t binary, symbol;
		uint64_t file;
	} key;
	uint32_t number_plus_one;
};

struct relating {
	const struct copies *copies;
	DICT(struct original) originals;
	vec_u32 last_file; /* by function */
};

static void relating_deinit(struct relating *relating)
{
	dict_deinit(&relating->originals);
	vec_deinit(&relating->last_file);
}

static struct original_key key_of(const struct copies *copies, uint32_t number, uint64_t file)
{
	const struct index_function *function = &copies->functions[number];

	return (struct original_key){ copies->binaries ? copies->binaries[function->binary].name
						       : function->binary,
				      function->names[PIDX_DEMANGLE_NONE], file };
}

static uint64_t hash_of_file(const struct copies *copies, const char *path, size_t size)
{
	const char *slash = copies->binaries ? memrchr(path, '/', size) : NULL,
		   *start = slash ? slash + 1 : path;

	return XXH3_64bits(start, size - (size_t)(start - path));
}

static struct original *find(const struct relating *relating, uint32_t number, uint64_t file)
{
	struct original_key key = key_of(relating->copies, number, file);

	return dict_find(&relating->originals, &key);
}

/* Only a real function whose symbol some copy has is of interest. */
static bool is_wanted(const struct relating *relating, uint32_t number)
{
	const struct index_function *function = &relating->copies->functions[number];

	return !function->inlined && !function->unknown && function->same_as == number &&
	       find(relating, number, ANY_FILE);
}

static struct pidx_error *offer(struct relating *relating, uint32_t number, uint64_t file)
{
	struct original_key key = key_of(relating->copies, number, file);
	struct original *original;

	TRY(dict_get(&relating->originals, &key, &original));
	if (!original->number_plus_one || number < original->number_plus_one)
		original->number_plus_one = number + 1;
	return NULL;
}

static struct pidx_error *list_originals(struct relating *relating)
{
	const struct copies *copies = relating->copies;
	struct original *original;

	TRY(vec_resize(&relating->last_file, copies->count));
	for (uint32_t i = 0; i < copies->count; i++) {
		struct original_key key = key_of(copies, i, ANY_FILE);

		if (copies->functions[i].inlined)
			TRY(dict_get(&relating->originals, &key, &original));
	}
	for (size_t i = 0; relating->originals.count && i < copies->source_count; i++) {
		struct index_source source = copies->sources[i];

		if (!source.file || source.caller ||
		    relating->last_file.at[source.function] == source.file)
			continue;
		relating->last_file.at[source.function] = source.file;
		if (!is_wanted(relating, source.function))
			continue;
		const char *path = strings_at(copies->strings, source.file);
		TRY(offer(relating, source.function, hash_of_file(copies, path, strlen(path))));
	}
	for (uint32_t i = 0; i < copies->count; i++) {
		if (!is_wanted(relating, i))
			continue;
		TRY(offer(relating, i, ANY_FILE));
		if (!relating->last_file.at[i] && copies->binaries)
			TRY(offer(relating, i, NO_FILE));
	}
	return NULL;
}

static const struct original *original_of(const struct relating *relating, uint32_t number)
{
	const char *declared = strings_at(relating->copies->strings,
					  relating->copies->functions[number].declared),
		   *line = strrchr(declared, ':');
	const struct original *found = find(relating, number, ANY_FILE);

	if (!line || !found || !found->number_plus_one)
		return found;
	found = find(relating, number,
		     hash_of_file(relating->copies, declared, (size_t)(line - declared)));
	return found ? found : find(relating, number, NO_FILE);
}

struct pidx_error *copies_relate(const struct copies *copies)
{
	SCOPED(relating_deinit) struct relating relating = { .copies = copies };

	TRY(list_originals(&relating));
	for (uint32_t i = 0; i < copies->count; i++) {
		struct index_function *function = &copies->functions[i];
		const struct original *original = function->inlined && function->same_as == i
							  ? original_of(&relating, i)
							  : NULL;

		if (original && original->number_plus_one)
			function->same_as = original->number_plus_one - 1;
	}
	return NULL;
}
