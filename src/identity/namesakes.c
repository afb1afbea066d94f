#include "identity/namesakes.h"

#include "base/text.h"

#include <pidx/query.h>

struct namesakes {
	struct namesake_key {
		uint32_t binary, name, inlined;
	} key;
	uint32_t count, first_full_name;
	bool overloaded;
};

/* The compiler's copies and parts of a function end in " [clone .cold]" and the like. */
static const char *clone_suffix(const char *full_name)
{
	const char *suffix = strstr(full_name, " [clone ");

	return suffix ? suffix : strchr(full_name, '\0');
}

static bool same_signature(const char *a, const char *b)
{
	size_t length = (size_t)(clone_suffix(a) - a);

	return (size_t)(clone_suffix(b) - b) == length && memcmp(a, b, length) == 0;
}

static bool is_demangled(const struct index_function *function)
{
	return function->bare_name != function->names[PIDX_DEMANGLE_NONE];
}

static struct namesake_key key_of(const struct index_function *function,
				  const struct index_binary *binaries)
{
	return (struct namesake_key){ binaries ? binaries[function->binary].name : function->binary,
				      function->bare_name, function->inlined };
}

static struct pidx_error *choose_name(struct index_function *function,
				      const struct namesakes *group, struct strings *strings)
{
	uint32_t *names = function->names;
	SCOPED_TEXT name = { 0 };

	names[PIDX_DEMANGLE_SHORT] =
		group->overloaded ? names[PIDX_DEMANGLE_FULL] : function->bare_name;
	if (group->overloaded || group->count == 1)
		return NULL;
	text_printf(&name, "%s%s", strings_at(strings, function->bare_name),
		    clone_suffix(strings_at(strings, names[PIDX_DEMANGLE_FULL])));
	TRY(text_check(&name));
	return strings_add(strings, text_string(&name), &names[PIDX_DEMANGLE_SHORT]);
}

struct pidx_error *namesakes_separate(struct index_function *functions, size_t count,
				      const struct index_binary *binaries, struct strings *strings)
{
	SCOPED_DICT(struct namesakes) groups = { 0 };
	struct namesakes *group;

	for (size_t pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < count; i++) {
			struct namesake_key key = key_of(&functions[i], binaries);
			uint32_t full = functions[i].names[PIDX_DEMANGLE_FULL];

			if (!is_demangled(&functions[i]) ||
			    (functions[i].same_as != i &&
			     functions[functions[i].same_as].inlined == functions[i].inlined))
				continue;
			TRY(dict_get(&groups, &key, &group));
			if (pass)
				TRY(choose_name(&functions[i], group, strings));
			else if (!group->count++)
				group->first_full_name = full;
			else
				group->overloaded |= !same_signature(
					strings_at(strings, full),
					strings_at(strings, group->first_full_name));
		}
	}
	for (size_t i = 0; i < count; i++)
		if (is_demangled(&functions[i]))
			functions[i].names[PIDX_DEMANGLE_SHORT] =
				functions[functions[i].same_as].names[PIDX_DEMANGLE_SHORT];
	return NULL;
}
