#include "base/on_demand.h"

#include "base/parse.h"
#include "base/text.h"

#include <dlfcn.h>

struct pidx_error *on_demand_load(const char *library, const char *names, void *table)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
	SCOPED_TEXT name = { 0 };
	char *member = table;

	for (struct bytes rest = bytes_of(names); rest.size; member += sizeof(void *)) {
		struct bytes word = parse_word(&rest);
		void *function =
			handle ? dlsym(handle, text_set(&name, "%.*s", BYTES_ARGUMENTS(word)))
			       : NULL;

		if (!function)
			return error_new("this needs the library %s: %s", library, dlerror());
		memcpy(member, &function, sizeof(function));
	}
	return NULL;
}
