/* One entry for each function of several indexes. */
#include "base/text.h"
#include "identity/copies.h"
#include "identity/namesakes.h"
#include "join/joiner.h"

enum {
	PAGE = 4096
};

/* A rebuild changes the hash of a Rust symbol, and the numbers in suffixes such as ".isra.0". */
static const char *stem_of(const struct pidx_index *index, const struct index_function *function,
			   struct text *out)
{
	const char *symbol = index_string(index, function->names[PIDX_DEMANGLE_NONE]),
		   *end = strstr(symbol, "E.");

	end = end ? end + 1 : strchr(symbol, '\0');
	if (starts_with(symbol, "_R") ||
	    (starts_with(symbol, "_ZN") && end - symbol > 20 && starts_with(end - 20, "17h")))
		return index_string(index, function->bare_name);
	if (!strchr(symbol, '.') || strpbrk(symbol, " :"))
		return symbol;
	out->size = 0;
	for (const char *part = symbol; *part; part = end) {
		end = strchrnul(part + 1, '.');
		if (*part != '.' || part + 1 + strspn(part + 1, "0123456789") != end)
			text_append(out, part, (size_t)(end - part));
	}
	return text_string(out);
}

/* An inlined function has no address, and its FILE:LINE stands in for one. */
static struct pidx_error *place_by_declaration(struct joiner *joiner, const char *declared,
					       struct identity *identity)
{
	const char *name = path_base(declared), *line = strrchr(name, ':');

	identity->line = line ? (uint32_t)strtoul(line + 1, NULL, 10) : 0;
	identity->address = XXH3_64bits(declared, strlen(declared));
	return strings_add_bytes(&joiner->strings,
				 (struct bytes){ (const uint8_t *)name, strcspn(name, ":") },
				 &identity->file);
}

static struct pidx_error *follow_move(struct joiner *joiner, const struct index_function *function,
				      struct text *room, struct identity *identity)
{
	TRY(script_moves_apply(
		&joiner->moves,
		index_string(joiner->part->index, function->names[PIDX_DEMANGLE_NONE]), room));
	if (!room->size)
		return NULL;
	TRY(strings_add(&joiner->strings, text_string(room), &identity->symbol));
	identity->stem = identity->symbol;
	return NULL;
}

struct pidx_error *join_identify_functions(struct joiner *joiner)
{
	const struct pidx_index *index = joiner->part->index;
	const struct index_tables *tables = &index->tables;
	struct index_binary binary = { 0 };
	SCOPED_TEXT stem = { 0 };

	joiner->functions.count = 0;
	for (size_t i = 0; i < index_count(index, ARRAY_FUNCTIONS); i++) {
		const struct index_function *function = &tables->functions[i];

		if (!i || function->binary != function[-1].binary) {
			binary = tables->binaries[function->binary];
			TRY(joiner_renumber(joiner, ARRAY_STRINGS, &binary.name));
			TRY(joiner_renumber(joiner, ARRAY_STRINGS, &binary.build_id));
			TRY(join_gather_injected(joiner, &binary));
		}
		/* The kernel's addresses may be those of one boot, which moves it by whole pages.
		 */
		struct identity identity = { .binary = binary.name,
					     .build_id = binary.build_id,
					     .symbol = function->names[PIDX_DEMANGLE_NONE],
					     .inlined = function->inlined,
					     .address = binary.flags & BINARY_IN_KERNEL
								? function->address % PAGE
								: function->address,
					     .number = UNMATCHED };

		if (function->inlined && function->declared)
			TRY(place_by_declaration(joiner, index_string(index, function->declared),
						 &identity));
		TRY(joiner_renumber(joiner, ARRAY_STRINGS, &identity.symbol));
		const char *own_stem = stem_of(index, function, &stem);

		identity.stem = identity.symbol;
		if (own_stem != index_string(index, function->names[PIDX_DEMANGLE_NONE]))
			TRY(strings_add(&joiner->strings, own_stem, &identity.stem));
		if (joiner->part->is_base)
			TRY(follow_move(joiner, function, &stem, &identity));
		TRY(vec_push(&joiner->functions, identity));
	}
	TRY(text_check(&stem));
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

/* No name says which compilation of a function is which in another run, so they count as one. */
static struct pidx_error *unite_compilations(struct joiner *joiner, const struct identity *added)
{
	struct index_function *functions = item_at(joiner, ARRAY_FUNCTIONS, 0),
			      *own = &functions[added->number];
	struct compiled wanted = { .key = { added->binary, added->symbol } }, *first;

	if (!joiner->joined->compares || added->inlined || !joiner_is_jit(joiner, added->binary))
		return NULL;
	TRY(dict_get(&joiner->compiled, &wanted.key, &first));
	if (!first->number_plus_one)
		first->number_plus_one = added->number + 1;
	own->same_as = first->number_plus_one - 1;
	own->bare_name = functions[own->same_as].bare_name;
	memmove(own->names, functions[own->same_as].names, sizeof(own->names));
	return NULL;
}

struct pidx_error *join_functions(struct joiner *joiner)
{
	TRY(join_identify_functions(joiner));
	for (size_t i = 0; joiner->part->is_base && i < joiner->functions.count; i++)
		joiner->functions.at[i].binary =
			renames_apply(&joiner->renames, joiner->functions.at[i].binary);
	TRY(matcher_number(&joiner->matcher, &joiner->functions));
	for (size_t i = 0; i < joiner->functions.count; i++) {
		if (joiner->functions.at[i].number != length_of(joiner, ARRAY_FUNCTIONS))
			continue;
		TRY(joiner_copy_item(joiner, ARRAY_FUNCTIONS, i));
		TRY(unite_compilations(joiner, &joiner->functions.at[i]));
	}
	return NULL;
}

/* No symbol says which instance of a generic is which in another build, so they count as one. */
static void unite_guessed(struct joiner *joiner, struct index_function *functions)
{
	vec_each(binary, &joiner->matcher.binaries) {
		vec_each(known, &binary->known) {
			const struct guess *guess = matcher_guess(&joiner->matcher, known);
			struct index_function *function = &functions[known->number];

			if (guess && function->same_as == known->number &&
			    function->bare_name != function->names[PIDX_DEMANGLE_NONE])
				function->same_as = guess->number;
		}
	}
}

/* One index may have sampled a function, and another only its inlined copies or an overload. */
struct pidx_error *join_relate_functions(struct joiner *joiner)
{
	struct index_function *functions = item_at(joiner, ARRAY_FUNCTIONS, 0);
	const struct index_binary *binaries = item_at(joiner, ARRAY_BINARIES, 0);
	uint32_t count = length_of(joiner, ARRAY_FUNCTIONS);

	TRY(copies_relate(&(struct copies){ functions, count, item_at(joiner, ARRAY_SOURCES, 0),
					    length_of(joiner, ARRAY_SOURCES), binaries,
					    &joiner->strings }));
	unite_guessed(joiner, functions);
	for (uint32_t i = 0; i < count; i++)
		functions[i].same_as = functions[functions[i].same_as].same_as;
	return namesakes_separate(functions, count, binaries, &joiner->strings);
}
