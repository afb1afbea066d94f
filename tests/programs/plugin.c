/* Code that can run from any address: it refers to nothing outside itself. */
#ifndef NAME
#define NAME spin
#endif

void NAME(void);

void NAME(void)
{
	for (volatile int i = 0; i < 60000000; i++)
		continue;
}
