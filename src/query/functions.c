#include "query/functions.h"

static bool has_name(const struct pidx_index *index, const struct index_function *function,
		     const char *list)
{
	struct bytes aliases = bytes_of(index_string(index, function->aliases)), alias;

	for (size_t i = 0; i < COUNT_OF(function->names); i++) {
		const char *name = index_string(index, function->names[i]);
		const char *tail = strstr(name, "@plt") ? "(" : "(@";

		if (list_holds(list, bytes_of(name)) ||
		    list_holds(list, (struct bytes){ (const uint8_t *)name, strcspn(name, tail) }))
			return true;
	}
	while (parse_field(&aliases, '\n', &alias))
		if (alias.size && list_holds(list, alias))
			return true;
	return false;
}

struct pidx_error *functions_by_name(struct pidx_index *index, const char *list, vec_bool *out)
{
	bool is_one = false;
	TRY(index_load(index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	TRY(vec_resize(out, index_count(index, ARRAY_FUNCTIONS)));
	/* A name with a comma is not also a list of others. */
	for (size_t i = 0, count = strchr(list, ',') ? out->count : 0; i < count; i++)
		for (size_t form = 0; form < COUNT_OF(index->tables.functions->names); form++)
			is_one |= out->at[i] |=
				strcmp(list,
				       index_string(index,
						    index->tables.functions[i].names[form])) == 0;
	for (size_t i = 0; !is_one && i < out->count; i++)
		out->at[i] = has_name(index, &index->tables.functions[i], list);
	return NULL;
}

struct pidx_error *functions_by_pattern(struct pidx_index *index, const regex_t *pattern,
					enum pidx_demangle demangle, vec_bool *out)
{
	TRY(index_load(index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	TRY(vec_resize(out, index_count(index, ARRAY_FUNCTIONS)));
	for (size_t i = 0; i < out->count; i++) {
		const struct index_function *function = &index->tables.functions[i];
		uint32_t name = function->unknown ? index->tables.binaries[function->binary].name
						  : function->names[demangle];

		out->at[i] = regexec(pattern, index_string(index, name), 0, NULL, 0) == 0;
	}
	return NULL;
}
