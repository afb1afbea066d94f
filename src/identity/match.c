#include "identity/match.h"

/* The surest evidence is tried first, for all functions. Namesakes that remain pair up in order. */
enum evidence {
	SAME_PLACE,
	SYMBOL_AND_LINE,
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
	vec_each(binary, &matcher->binaries)
		vec_deinit(&binary->known);
	dict_deinit(&matcher->binaries);
	dict_deinit(&matcher->builds);
	dict_deinit(&matcher->guesses);
	vec_deinit(&matcher->own_binaries);
	vec_deinit(&matcher->last_index);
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
	if (evidence == SYMBOL_AND_LINE)
		key.address = function->line;
	if (evidence <= STEM_AND_FILE && !key.build_id)
		key.file = function->file;
	return key;
}

static bool has_build(const struct matcher *matcher, uint32_t number, uint32_t build_id)
{
	struct build_of_function wanted = { .key = { number, build_id } };

	return build_id && dict_find(&matcher->builds, &wanted.key);
}

static struct guess_key guess_key_of(const struct identity *function)
{
	return (struct guess_key){ function->binary, function->stem, function->inlined };
}

const struct guess *matcher_guess(const struct matcher *matcher, const struct identity *function)
{
	struct guess_key key = guess_key_of(function);

	return dict_find(&matcher->guesses, &key);
}

struct search {
	identities *own;
	enum evidence evidence;
	DICT(struct waiting) lists;
	vec_u32 next;
};

static void search_deinit(struct search *search)
{
	dict_deinit(&search->lists);
	vec_deinit(&search->next);
}

static struct pidx_error *offer(struct matcher *matcher, struct search *search,
				const struct identity *known)
{
	struct match_key key = key_of(known, search->evidence);
	struct guess_key guessed = guess_key_of(known);
	struct waiting *list = matcher->last_index.at[known->number] == matcher->index
				       ? NULL
				       : dict_find(&search->lists, &key);
	struct identity *own = list && list->first ? &search->own->at[list->first - 1] : NULL;
	struct guess *guess;

	/* Within one build, a function at another place is another function. */
	if (!own ||
	    (search->evidence != SAME_PLACE && has_build(matcher, known->number, own->build_id)))
		return NULL;
	own->number = known->number;
	matcher->last_index.at[known->number] = matcher->index;
	list->first = search->next.at[list->first - 1];
	if (own->symbol == known->symbol)
		return NULL;
	TRY(dict_get(&matcher->guesses, &guessed, &guess));
	guess->number = known->number;
	return NULL;
}

static struct pidx_error *match_by(struct matcher *matcher, identities *own, enum evidence evidence)
{
	SCOPED(search_deinit) struct search search = { .own = own, .evidence = evidence };
	bool needs_file = evidence == SYMBOL_AND_FILE || evidence == STEM_AND_FILE;
	struct waiting *list;

	TRY(vec_resize(&search.next, own->count));
	for (uint32_t i = (uint32_t)own->count; i--;) {
		struct match_key key = key_of(&own->at[i], evidence);

		if (own->at[i].number != UNMATCHED || (needs_file && !own->at[i].file) ||
		    (evidence == SYMBOL_AND_LINE && !own->at[i].line))
			continue;
		TRY(dict_get(&search.lists, &key, &list));
		search.next.at[i] = list->first;
		list->first = i + 1;
	}
	for (size_t i = 0; search.lists.count && i < matcher->own_binaries.count; i++)
		vec_each(known, &matcher->binaries.at[matcher->own_binaries.at[i]].known)
			TRY(offer(matcher, &search, known));
	return NULL;
}

static struct pidx_error *learn(struct matcher *matcher, struct identity *function)
{
	size_t before = matcher->builds.count;
	struct build_of_function *build;
	struct known_binary *binary;

	if (function->number == UNMATCHED) {
		function->number = (uint32_t)matcher->last_index.count;
		TRY(vec_push(&matcher->last_index, matcher->index));
	}
	struct build_of_function wanted = { .key = { function->number, function->build_id } };

	TRY(dict_get(&matcher->builds, &wanted.key, &build));
	if (matcher->builds.count == before)
		return NULL;
	TRY(dict_get(&matcher->binaries, &function->binary, &binary));
	return vec_push(&binary->known, *function);
}

struct pidx_error *matcher_number(struct matcher *matcher, identities *own)
{
	matcher->index++;
	matcher->own_binaries.count = 0;
	vec_each(function, own) {
		struct known_binary *binary = dict_find(&matcher->binaries, &function->binary);

		if (binary && binary->last_index != matcher->index) {
			binary->last_index = matcher->index;
			TRY(vec_push(&matcher->own_binaries,
				     (uint32_t)(binary - matcher->binaries.at)));
		}
	}
	for (enum evidence evidence = 0; matcher->own_binaries.count && evidence < EVIDENCES;
	     evidence++)
		TRY(match_by(matcher, own, evidence));
	vec_each(function, own)
		TRY(learn(matcher, function));
	return NULL;
}
