#include "index/match.h"

/* The surest evidence is tried first, for all functions. Namesakes that remain pair up in order. */
enum evidence {
	SAME_PLACE,
	SYMBOL_AND_FILE,
	STEM_AND_FILE,
	SYMBOL,
	STEM,
	EVIDENCES
};

/* A list of unmatched functions, linked by their places plus one. */
struct waiting {
	struct match_key {
		uint64_t address;
		uint32_t binary, build_id, file, name;
		uint64_t inlined;
	} key;
	uint32_t first;
};

void matcher_deinit(struct matcher *matcher)
{
	vec_deinit(&matcher->known);
	dict_deinit(&matcher->builds);
	vec_deinit(&matcher->taken);
}

static struct match_key key_of(const struct identity *function, enum evidence evidence)
{
	struct match_key key = { .binary = function->binary,
				 .inlined = function->inlined,
				 .name = evidence == STEM_AND_FILE || evidence == STEM
						 ? function->stem
						 : function->symbol };

	if (evidence == SAME_PLACE) {
		key.address = function->address;
		key.build_id = function->build_id;
	}
	if (evidence <= STEM_AND_FILE && !key.build_id)
		key.file = function->file;
	return key;
}

static bool has_build(const struct matcher *matcher, uint32_t number, uint32_t build_id)
{
	struct build_of_function wanted = { .key = { number, build_id } };

	return build_id && dict_find(&matcher->builds, &wanted.key);
}

static struct pidx_error *match_by(struct matcher *matcher, identities *own, enum evidence evidence)
{
	SCOPED_DICT(struct waiting) lists = { 0 };
	SCOPED(vec_deinit) vec_u32 next = { 0 };
	struct waiting *list;

	TRY(vec_resize(&next, own->count));
	for (uint32_t i = (uint32_t)own->count; i--;) {
		struct match_key key = key_of(&own->at[i], evidence);

		if (own->at[i].number != UNMATCHED ||
		    (!key.file && evidence > SAME_PLACE && evidence <= STEM_AND_FILE))
			continue;
		TRY(dict_get(&lists, &key, &list));
		next.at[i] = list->first;
		list->first = i + 1;
	}
	for (size_t i = 0; lists.count && i < matcher->known.count; i++) {
		uint32_t number = matcher->known.at[i].number;
		struct match_key key = key_of(&matcher->known.at[i], evidence);

		list = matcher->taken.at[number] ? NULL : dict_find(&lists, &key);
		/* Within one build, a function at another place is another function. */
		if (!list || !list->first ||
		    (evidence != SAME_PLACE &&
		     has_build(matcher, number, own->at[list->first - 1].build_id)))
			continue;
		own->at[list->first - 1].number = number;
		matcher->taken.at[number] = true;
		list->first = next.at[list->first - 1];
	}
	return NULL;
}

struct pidx_error *matcher_match(struct matcher *matcher, identities *own)
{
	for (enum evidence evidence = 0; matcher->known.count && evidence < EVIDENCES; evidence++)
		TRY(match_by(matcher, own, evidence));
	return NULL;
}

struct pidx_error *matcher_learn(struct matcher *matcher, identities *own)
{
	size_t count = matcher->taken.count;
	struct build_of_function *build;

	vec_each(function, own) {
		function->number =
			function->number == UNMATCHED ? (uint32_t)count++ : function->number;
		struct build_of_function wanted = { .key = { function->number,
							     function->build_id } };
		size_t before = matcher->builds.count;

		TRY(dict_get(&matcher->builds, &wanted.key, &build));
		if (matcher->builds.count > before)
			TRY(vec_push(&matcher->known, *function));
	}
	matcher->taken.count = 0;
	return vec_resize(&matcher->taken, count);
}
