#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

bool demangle(const char *symbol, enum demangle_form form, struct text *out)
{
	/* ppc64 puts a dot before an entry point. Versions and "@plt" follow the mangled part. */
	const char *start = symbol + (symbol[0] == '.');
	const char *suffix = strchrnul(start, '@');

	if (!starts_with(start, "_Z") && !starts_with(start, "_R"))
		return false;
	const char *mangled = text_set(out, "%.*s", (int)(suffix - start), start);
	char *name = rust_demangle(mangled, form == DEMANGLE_FULL ? DMGL_VERBOSE : 0);

	if (!name)
		name = cplus_demangle_v3(mangled,
					 form == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : 0);
	if (!name)
		return false;
	text_set(out, "%s%s", name, starts_with(suffix, "@plt") ? suffix : "");
	free(name);
	return true;
}
