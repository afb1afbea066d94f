/* libiberty's own xmalloc prints and exits when memory runs out. These take its place at link time.
 */
#include "symbols/demangle_alloc.h"

#include <setjmp.h>
#include <stdlib.h>

void *xmalloc(size_t size);
void *xrealloc(void *memory, size_t size);

static _Thread_local jmp_buf *way_out;

void *xrealloc(void *memory, size_t size)
{
	void *moved = realloc(memory, size ? size : 1);

	if (!moved) {
		free(memory);
		longjmp(*way_out, 1);
	}
	return moved;
}

void *xmalloc(size_t size)
{
	return xrealloc(NULL, size);
}

char *demangle_allocating(char *(*demangler)(const char *mangled, int options), const char *mangled)
{
	jmp_buf here;

	way_out = &here;
	if (setjmp(here)) {
		way_out = NULL;
		return NULL;
	}
	char *name = demangler(mangled, 0);

	way_out = NULL;
	return name;
}
