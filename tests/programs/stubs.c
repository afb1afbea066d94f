/* Calls through each kind of PLT stub: lazy, through the GOT alone, and to an indirect function. */
#include <stdlib.h>

static int fast(void)
{
	return 1;
}

__attribute__((used)) static int (*choose(void))(void)
{
	return fast;
}

int chosen(void) __attribute__((ifunc("choose")));

int main(void)
{
	int (*volatile taken)(const char *) = system;

	return rand() + chosen() + system(NULL) +
	       !taken; // NOLINT(cert-msc30-c,cert-msc50-cpp,cert-env33-c)
}
