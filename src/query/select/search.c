#include "query/select/search.h"

#include "base/shorten.h"

/* The mark of a shortened name stands for anything. */
static bool holds_text(const char *name, const char *text)
{
	for (const char *mark; (mark = strstr(text, SHORTEN_MARK));
	     text = mark + strlen(SHORTEN_MARK)) {
		name = memmem(name, strlen(name), text, (size_t)(mark - text));
		if (!name)
			return false;
		name += mark - text;
	}
	return strstr(name, text);
}

static struct pidx_error *find_text(const struct pidx_index *index, const char *typed,
				    enum pidx_demangle demangle, vec_bool *out, bool *is_found)
{
	SCOPED_TEXT name = { 0 }, bracketed = { 0 };
	const char *marks = strstr(typed, " (inlined)");

	marks = marks ? marks : strstr(typed, "  (");
	const char *text = text_set(&name, "%.*s", marks ? (int)(marks - typed) : INT32_MAX, typed);

	/* A pattern without operators finds the same, and other names of a function too. */
	if ((!marks && !strpbrk(text, "\\^$.|?*+()[]{}")) || !text[strspn(text, ".")])
		return text_check(&name);
	for (size_t i = 0; i < out->count; i++) {
		const struct index_function *function = &index->tables.functions[i];
		uint32_t binary = index->tables.binaries[function->binary].name;

		out->at[i] = holds_text(index_string(index, function->names[demangle]), text) ||
			     (function->unknown &&
			      holds_text(text_set(&bracketed, "[%s]", index_string(index, binary)),
					 text));
		*is_found |= out->at[i];
	}
	return text_check(name.failed ? &name : &bracketed);
}

/* Those who search write \d, which regcomp takes for a d. */
static void spell_digits(const char *typed, struct text *out)
{
	for (bool in_set = false; *typed; typed++) {
		in_set = *typed == '[' || (in_set && *typed != ']');
		if (starts_with(typed, "\\d"))
			text_puts(out, in_set ? "0-9" : "[0-9]");
		else
			text_append(out, typed, *typed == '\\' && typed[1] ? 2 : 1);
		typed += *typed == '\\' && typed[1];
	}
}

static struct pidx_error *find_pattern(struct pidx_index *index, const char *typed,
				       enum pidx_demangle demangle, vec_bool *out)
{
	SCOPED_TEXT spelled = { 0 };
	regex_t *pattern;

	spell_digits(typed, &spelled);
	TRY(text_check(&spelled));
	TRY(pattern_compile(text_string(&spelled), typed, &pattern));
	struct pidx_error *error = functions_by_pattern(index, pattern, demangle, out);

	pattern_free(pattern);
	return error;
}

struct pidx_error *functions_by_search(struct pidx_index *index, const char *text,
				       enum pidx_demangle demangle, vec_bool *out)
{
	bool is_found = false;

	TRY(index_load(index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	TRY(vec_resize(out, index_count(index, ARRAY_FUNCTIONS)));
	TRY(find_text(index, text, demangle, out, &is_found));
	if (!is_found)
		TRY(error_in(find_pattern(index, text, demangle, out), "--search"));
	for (size_t i = 0; i < out->count; i++)
		out->at[index->tables.functions[i].same_as] |= out->at[i];
	for (size_t i = 0; i < out->count; i++)
		out->at[i] = out->at[index->tables.functions[i].same_as];
	return NULL;
}
