/* main calls mid, and mid calls leaf, where nearly all the time goes. */
#include <stdlib.h>

#ifndef LEAF
#define LEAF leaf
#endif

static volatile unsigned long sink;

__attribute__((noinline)) static void LEAF(void)
{
	for (volatile int i = 0; i < 100000; i++)
		sink += (unsigned long)i;
}

__attribute__((noinline)) static void mid(void)
{
	LEAF();
	sink++;
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 800; left > 0; left--)
		mid();
	return 0;
}
