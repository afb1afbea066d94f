/* Calls through each kind of PLT stub: lazy, through the GOT alone, and to an indirect function. */
#include <unistd.h>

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
	pid_t (*volatile taken)(void) = getppid;

	return getpid() + chosen() + getppid() + !taken;
}
