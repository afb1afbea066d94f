/* One entry for each function of several indexes, and one name for a renamed binary. */
#include "base/text.h"
#include "index/joiner.h"
#include "index/namesakes.h"

enum {
	LONGEST_COMM = 15
};

/* A rebuild changes the hash of a Rust symbol, and the numbers in suffixes such as ".isra.0". */
static struct bytes stem_of(const struct pidx_index *index, const struct index_function *function)
{
	const char *symbol = index_string(index, function->names[PIDX_DEMANGLE_NONE]);
	size_t length = strlen(symbol);

	if (starts_with(symbol, "_R") ||
	    (starts_with(symbol, "_ZN") && length > 20 && starts_with(symbol + length - 20, "17h")))
		symbol = index_string(index, function->bare_name);
	const char *suffix = strchr(symbol, ' ') ? NULL : strrchr(symbol, '.');

	length = suffix && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")]
			 ? (size_t)(suffix - symbol)
			 : strlen(symbol);
	return (struct bytes){ (const uint8_t *)symbol, length };
}

static struct index_binary *binary_of(const struct joiner *joiner, const struct index_function *own)
{
	return item_at(joiner, ARRAY_BINARIES, joiner->firsts[ARRAY_BINARIES] + own->binary);
}

static struct pidx_error *identify_functions(struct joiner *joiner)
{
	const struct pidx_index *index = joiner->part->index;
	const struct index_tables *tables = &index->tables;

	joiner->functions.count = 0;
	for (size_t i = 0; i < index_count(index, ARRAY_FUNCTIONS); i++) {
		const struct index_function *function = &tables->functions[i];
		const struct index_binary *binary = binary_of(joiner, function);
		struct identity identity = { .binary = binary->name,
					     .build_id = binary->build_id,
					     .symbol = function->names[PIDX_DEMANGLE_NONE],
					     .inlined = function->inlined,
					     .address = function->address,
					     .number = UNMATCHED };

		if (!function->unknown && renames_is_one_sided(&joiner->renames, binary->name))
			identity.binary = 0;
		TRY(joiner_renumber(joiner, ARRAY_STRINGS, &identity.symbol));
		TRY(strings_add_bytes(&joiner->strings, stem_of(index, function), &identity.stem));
		TRY(vec_push(&joiner->functions, identity));
	}
	/* Only the file's own name, since two builds are seldom made in one folder. */
	for (size_t i = 0; i < index_count(index, ARRAY_SOURCES); i++) {
		const struct index_source *source = &tables->sources[i];

		if (source->file && !source->caller && !joiner->functions.at[source->function].file)
			TRY(strings_add(&joiner->strings,
					path_base(index_string(index, source->file)),
					&joiner->functions.at[source->function].file));
	}
	return NULL;
}

static bool rest_has_thread(const struct joiner *joiner, uint32_t comm)
{
	for (uint32_t i = 0; i < joiner->firsts[ARRAY_THREADS]; i++)
		if (((const struct index_thread *)item_at(joiner, ARRAY_THREADS, i))->comm == comm)
			return true;
	return false;
}

/* A thread is mostly named after its program. */
static struct pidx_error *rename_threads(struct joiner *joiner, uint32_t before, uint32_t after)
{
	uint32_t *names[] = { &before, &after };
	SCOPED_TEXT comm = { 0 };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		TRY(strings_add(&joiner->strings,
				text_set(&comm, "%.*s", LONGEST_COMM,
					 strings_at(&joiner->strings, *names[i])),
				names[i]));
	bool follows = rest_has_thread(joiner, after) && !rest_has_thread(joiner, before);

	for (uint32_t i = joiner->firsts[ARRAY_THREADS];
	     follows && i < length_of(joiner, ARRAY_THREADS); i++) {
		struct index_thread *thread = item_at(joiner, ARRAY_THREADS, i);

		thread->comm = thread->comm == before ? after : thread->comm;
	}
	return text_check(&comm);
}

/* Gives the base's renamed binaries their new names, so that rows, filters and stacks agree. */
static struct pidx_error *follow_renames(struct joiner *joiner)
{
	const struct index_function *own = joiner->part->index->tables.functions;
	const struct index_function *all = item_at(joiner, ARRAY_FUNCTIONS, 0);
	struct index_binary *binaries = item_at(joiner, ARRAY_BINARIES, 0);

	for (size_t i = 0; i < joiner->functions.count; i++) {
		const struct identity *function = &joiner->functions.at[i];

		if (!function->binary && function->number != UNMATCHED && !function->inlined &&
		    !ends_with(strings_at(&joiner->strings, function->symbol), "@plt"))
			TRY(renames_add_shared(&joiner->renames, binary_of(joiner, &own[i])->name,
					       binaries[all[function->number].binary].name));
	}
	renames_decide(&joiner->renames);
	for (uint32_t i = joiner->firsts[ARRAY_BINARIES]; i < length_of(joiner, ARRAY_BINARIES);
	     i++) {
		uint32_t name = renames_apply(&joiner->renames, binaries[i].name);

		if (name != binaries[i].name)
			TRY(rename_threads(joiner, binaries[i].name, name));
		binaries[i].name = name;
	}
	vec_each(function, &joiner->functions)
		function->binary = renames_apply(&joiner->renames, function->binary);
	return matcher_match(&joiner->matcher, &joiner->functions);
}

struct pidx_error *join_functions(struct joiner *joiner)
{
	TRY(identify_functions(joiner));
	TRY(matcher_match(&joiner->matcher, &joiner->functions));
	if (joiner->part->is_base)
		TRY(follow_renames(joiner));
	TRY(matcher_learn(&joiner->matcher, &joiner->functions));
	for (size_t i = 0; i < joiner->functions.count; i++)
		if (joiner->functions.at[i].number == length_of(joiner, ARRAY_FUNCTIONS))
			TRY(joiner_copy_item(joiner, ARRAY_FUNCTIONS, i));
	return NULL;
}

struct real_function {
	struct {
		uint32_t binary, symbol;
	} key;
	uint32_t number_plus_one;
};

/* One index may have sampled a function, and another only its inlined copies or an overload. */
struct pidx_error *join_relate_functions(struct joiner *joiner)
{
	struct index_function *functions = item_at(joiner, ARRAY_FUNCTIONS, 0);
	const struct index_binary *binaries = item_at(joiner, ARRAY_BINARIES, 0);
	uint32_t count = length_of(joiner, ARRAY_FUNCTIONS);
	SCOPED_DICT(struct real_function) reals = { 0 };

	for (uint8_t inlined = 0; inlined < 2; inlined++) {
		for (uint32_t i = 0; i < count; i++) {
			struct real_function
				wanted = { .key = { binaries[functions[i].binary].name,
						    functions[i].names[PIDX_DEMANGLE_NONE] } },
				*real;

			if (functions[i].inlined != inlined || functions[i].unknown ||
			    functions[i].same_as != i)
				continue;
			TRY(dict_get(&reals, &wanted.key, &real));
			if (!inlined && !real->number_plus_one)
				real->number_plus_one = i + 1;
			if (inlined && real->number_plus_one)
				functions[i].same_as = real->number_plus_one - 1;
		}
	}
	return namesakes_separate(functions, count, binaries, &joiner->strings);
}

struct pidx_error *join_note_binaries(struct joiner *joiner, struct index_part *part)
{
	const struct index_tables *tables = &part->index->tables;

	joiner->part = part;
	for (size_t i = 0, count = index_count(part->index, ARRAY_FUNCTIONS), named = 0; i < count;
	     i++) {
		const struct index_function *function = &tables->functions[i];
		struct index_binary binary = tables->binaries[function->binary];

		named += !function->unknown && !function->inlined;
		if (i + 1 < count && function[1].binary == function->binary)
			continue;
		TRY(joiner_renumber(joiner, ARRAY_STRINGS, &binary.name));
		TRY(joiner_renumber(joiner, ARRAY_STRINGS, &binary.build_id));
		TRY(renames_note(&joiner->renames, binary.name, binary.build_id, (uint32_t)named,
				 part->is_base));
		named = 0;
	}
	return NULL;
}
