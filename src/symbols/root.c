#include "symbols/root.h"

#include <limits.h>
#include <unistd.h>

enum {
	MOST_LINKS = 40
};

static void drop_last_component(struct text *path, size_t root_size)
{
	while (path->size > root_size && path->bytes[--path->size] != '/')
		continue;
}

struct pidx_error *root_resolve(const char *root, const char *path, struct text *out)
{
	SCOPED_TEXT rest = { 0 }, spliced = { 0 };
	char target[PATH_MAX];

	text_set(out, "%s", root ? root : path);
	const char *next = root ? text_set(&rest, "%s", path) : "";
	size_t root_size = out->size;

	for (unsigned links = 0; *(next += strspn(next, "/"));) {
		const char *component = next;
		int length = (int)strcspn(next, "/");

		next += length;
		if (length <= 2 && strncmp(component, "..", (size_t)length) == 0) {
			if (length == 2)
				drop_last_component(out, root_size);
			continue;
		}
		text_printf(out, "/%.*s", length, component);
		ssize_t size = readlink(text_string(out), target, sizeof(target));
		if (size <= 0)
			continue;
		if (++links > MOST_LINKS)
			return error_new("%s%s: too many levels of symbolic links", root, path);
		if (target[0] == '/')
			out->size = root_size;
		else
			drop_last_component(out, root_size);
		text_set(&spliced, "%.*s%s", (int)size, target, next);
		next = text_set(&rest, "%s", text_string(&spliced));
	}
	text_string(out);
	return rest.failed || spliced.failed ? error_no_memory() : text_check(out);
}
