#include "branches/target.h"

#include "base/text.h"
#include "query/select/functions.h"

enum {
	MOST_LISTED = 12
};

/* A binary that branches begin or end in. */
struct candidate {
	const char *name, *path, *build_id;
	const struct pidx_index *part;
	uint32_t number; /* in the whole */
	uint64_t text_plus_one;
	bool in_kernel;
};

typedef VEC(struct candidate) candidates;

static struct pidx_error *add_candidates(const struct index_part *part,
					 const struct branch_store *store, candidates *out)
{
	const struct pidx_index *index = part->index;
	SCOPED(vec_deinit) vec_bool has_ends = { 0 };

	TRY(vec_resize(&has_ends, index_count(index, ARRAY_BINARIES)));
	for (uint32_t branch = 1; branch < store->list[BRANCH_FROM].count; branch++)
		for (unsigned end = BRANCH_FROM_FRAME; end <= BRANCH_TO_FRAME; end++)
			has_ends.at[branch_frame(store, end, branch)->binary] = true;
	for (uint32_t i = 0; i < has_ends.count; i++) {
		const struct index_binary *binary = &index->tables.binaries[i];

		if (has_ends.at[i] && !(binary->flags & BINARY_HAS_NO_FILE))
			TRY(vec_push(out, (struct candidate){
						  index_string(index, binary->name),
						  index_string(index, binary->path),
						  index_string(index, binary->build_id), index,
						  part->firsts[ARRAY_BINARIES] + i,
						  column_at(&store->summary[OF_BINARY_TEXT], i),
						  binary->flags & BINARY_IN_KERNEL }));
	}
	return NULL;
}

/* The compiler is given a path here, which need not be the one that was recorded. */
static bool is_named(const struct candidate *candidate, const char *list, bool by_last_name)
{
	if (by_last_name)
		return strcmp(path_base(list), candidate->name) == 0;
	return list_holds(list, bytes_of(candidate->name)) ||
	       list_holds(list, bytes_of(candidate->path)) ||
	       (*candidate->build_id && list_holds(list, bytes_of(candidate->build_id)));
}

static struct pidx_error *explain_choice(const candidates *all, const char *list)
{
	SCOPED(strings_deinit) struct strings names = { 0 };
	SCOPED_TEXT text = { 0 };
	size_t listed = 0;

	vec_each(candidate, all) {
		size_t before = names.pool.count;

		TRY(strings_add(&names, candidate->name, &(uint32_t){ 0 }));
		if (names.pool.count > before && listed++ < MOST_LISTED)
			text_printf(&text, "%s%s", text.size ? ", " : "", candidate->name);
	}
	text_puts(&text, !listed ? "no file" : listed > MOST_LISTED ? " and more" : "");
	return list ? error_no_match("no branch is in %s; they are in %s", list, text_string(&text))
		    : error_usage(
			      "a profile is of one binary; name it with --dso. Branches are in %s",
			      text_string(&text));
}

static struct pidx_error *check_build(const struct candidate *first, const struct candidate *other)
{
	if (!other->text_plus_one)
		return error_new(
			"%s was built without the file of %s, and a profile needs its layout and code; pidx health says why, and pidx build --symbol-path FOLDER supplies it",
			other->part->path, other->name);
	if (strcmp(first->build_id, other->build_id) != 0)
		return error_new(
			"a profile is of one build, and %s has the build-id '%s' while %s has '%s'; give --dso one of those",
			first->path, first->build_id, other->path, other->build_id);
	if (!*first->build_id && strcmp(first->path, other->path) != 0)
		return error_new("a profile is of one binary; give --dso either %s or %s",
				 first->path, other->path);
	return NULL;
}

struct pidx_error *target_find(struct target *target, struct pidx_index *index,
			       const struct tracer *tracer, const char *list)
{
	SCOPED(vec_deinit) candidates all = { 0 };
	const struct candidate *first = NULL;

	for (size_t i = 0; i < index->part_count; i++)
		TRY(add_candidates(&index->parts[i], tracer->parts.at[i].store, &all));
	TRY(vec_resize(&target->binaries, index_count(index, ARRAY_BINARIES)));
	for (int by_last_name = false; list && !first && by_last_name <= true; by_last_name++) {
		vec_each(candidate, &all) {
			if (!is_named(candidate, list, by_last_name))
				continue;
			first = first ? first : candidate;
			TRY(check_build(first, candidate));
			target->binaries.at[candidate->number] = true;
		}
	}
	if (!first)
		return explain_choice(&all, list);
	target->name = first->name;
	target->text_address = first->text_plus_one - 1;
	target->in_kernel = first->in_kernel;
	return NULL;
}
