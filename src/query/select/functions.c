#include "query/select/functions.h"

#include <inttypes.h>

/* Parentheses that a scope follows, as in work()::{lambda()#1}, are not a function's own. */
static struct bytes without_tail(const char *name)
{
	const char *ends = strstr(name, "@plt") ? "(" : "(@";

	return (struct bytes){ (const uint8_t *)name, strstr(name, ")::") || strstr(name, ").")
							      ? strlen(name)
							      : strcspn(name, ends) };
}

/* Turns most names away at their first letters: an item must be all of one, or its start. */
static bool may_be_listed(const char *list, const char *name)
{
	for (const char *item = list; item; item = strchr(item, ','), item += item != NULL) {
		size_t same = 0;

		while (*item == ' ')
			item++;
		while (name[same] && name[same] == item[same])
			same++;
		if (!item[same] || item[same] == ',' || *name == ' ')
			return true;
	}
	return false;
}

static bool has_name(const struct pidx_index *index, const struct index_function *function,
		     const char *list)
{
	struct bytes aliases = bytes_of(function_aliases(index, function)), alias;
	const char *bare = index_string(index, function->bare_name);

	for (size_t i = 0; i < COUNT_OF(function->names); i++) {
		const char *name = index_string(index, function->names[i]);

		if (may_be_listed(list, name) &&
		    (list_holds(list, bytes_of(name)) || list_holds(list, without_tail(name))))
			return true;
	}
	if (may_be_listed(list, bare) && list_holds(list, bytes_of(bare)))
		return true;
	while (parse_field(&aliases, '\n', &alias))
		if (alias.size && list_holds(list, alias))
			return true;
	return false;
}

void function_place(const struct pidx_index *index, const struct index_function *function,
		    struct text *out)
{
	if (function->inlined && function->declared)
		text_puts(out, index_string(index, function->declared));
	else
		text_printf(out, "%s:%#" PRIx64,
			    index_string(index, index->tables.binaries[function->binary].path),
			    function->address);
}

static bool has_place(const struct pidx_index *index, const struct index_function *function,
		      struct bytes detail, struct text *room)
{
	room->size = 0;
	function_place(index, function, room);
	return bytes_equal(detail, text_string(room));
}

/* "  (BINARY)" or "  (PLACE)", perhaps of one kind. */
static bool has_detail(const struct pidx_index *index, const struct index_function *function,
		       const char *text, struct text *room)
{
	const char *kind = function->inlined ? ONLY_INLINED : NOT_INLINED,
		   *end = name_is_of_one_kind(text) ? kind : ")";

	if (!ends_with(text, end) || strlen(text) < strlen("  (") + strlen(end))
		return false;
	struct bytes detail = { (const uint8_t *)text + strlen("  ("),
				strlen(text) - strlen("  (") - strlen(end) };

	return bytes_equal(detail,
			   index_string(index, index->tables.binaries[function->binary].name)) ||
	       has_place(index, function, detail, room) ||
	       has_place(index, &index->tables.functions[function->same_as], detail, room);
}

/* As a table prints a row that would look like another. */
static bool has_detailed_name(const struct pidx_index *index, const struct index_function *function,
			      const char *wanted, struct text *room)
{
	const char *detail = strstr(wanted, "  (");

	return has_name(index, function, text_set(room, "%.*s", (int)(detail - wanted), wanted)) &&
	       has_detail(index, function, detail, room);
}

/* Whether that is just what it is shown as, with or without a detail. */
static bool is_shown_as(const struct pidx_index *index, const struct index_function *function,
			const char *wanted, struct text *room)
{
	for (size_t form = 0; form < COUNT_OF(function->names); form++) {
		const char *name = index_string(index, function->names[form]);
		const char *rest = starts_with(wanted, name) ? wanted + strlen(name) : "?";

		if (!*rest || (starts_with(rest, "  (") && has_detail(index, function, rest, room)))
			return true;
	}
	return false;
}

bool function_is_called(const struct pidx_index *index, const struct index_function *function,
			const char *list, struct text *room)
{
	return has_name(index, function, list) ||
	       (strstr(list, "  (") && has_detailed_name(index, function, list, room));
}

struct pidx_error *functions_by_name(struct pidx_index *index, const char *list, vec_bool *out)
{
	bool is_one = false;
	SCOPED_TEXT room = { 0 };

	TRY(index_load(index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	TRY(vec_resize(out, index_count(index, ARRAY_FUNCTIONS)));
	/* A name with a comma is not also a list of others, nor one with a detail their alias. */
	for (size_t i = 0, count = strchr(list, ',') || strstr(list, "  (") ? out->count : 0;
	     i < count; i++)
		is_one |= out->at[i] = is_shown_as(index, &index->tables.functions[i], list, &room);
	for (size_t i = 0; !is_one && i < out->count; i++)
		out->at[i] = function_is_called(index, &index->tables.functions[i], list, &room);
	return text_check(&room);
}

static bool matches_whole(const regex_t *pattern, struct bytes name, struct text *room)
{
	regmatch_t match;

	return name.size &&
	       regexec(pattern, text_set(room, "%.*s", BYTES_ARGUMENTS(name)), 1, &match, 0) == 0 &&
	       !match.rm_so && (size_t)match.rm_eo == name.size;
}

/* A name that is not shown must match whole, or ^__libc would take most of the C library. */
static bool matches_other_name(const struct pidx_index *index,
			       const struct index_function *function, const regex_t *pattern,
			       struct text *room)
{
	struct bytes aliases = bytes_of(function_aliases(index, function)), alias;
	const char *symbol = index_string(index, function->bare_name);

	if (strchr(symbol, '@') && matches_whole(pattern, without_tail(symbol), room))
		return true;
	while (parse_field(&aliases, '\n', &alias))
		if (matches_whole(pattern, alias, room))
			return true;
	return false;
}

bool function_matches(const struct pidx_index *index, const struct index_function *function,
		      const regex_t *pattern, enum pidx_demangle demangle, struct text *room)
{
	uint32_t name = function->unknown ? index->tables.binaries[function->binary].name
					  : function->names[demangle];

	if (regexec(pattern, index_string(index, name), 0, NULL, 0) == 0)
		return true;
	/* Whether it has namesakes depends on what else was sampled. */
	if (!function->unknown && demangle == PIDX_DEMANGLE_SHORT && name != function->bare_name &&
	    regexec(pattern, index_string(index, function->bare_name), 0, NULL, 0) == 0)
		return true;
	return matches_other_name(index, function, pattern, room);
}

struct pidx_error *functions_by_pattern(struct pidx_index *index, const regex_t *pattern,
					enum pidx_demangle demangle, vec_bool *out)
{
	SCOPED_TEXT room = { 0 };
	TRY(index_load(index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	TRY(vec_resize(out, index_count(index, ARRAY_FUNCTIONS)));
	for (size_t i = 0; i < out->count; i++)
		out->at[i] = function_matches(index, &index->tables.functions[i], pattern, demangle,
					      &room);
	return text_check(&room);
}
