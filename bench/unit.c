/* Much debug information: 1,024 functions with inlined calls. It may be linked any number of times.
 */
#include <stdlib.h>

static inline unsigned stir(unsigned x, unsigned by)
{
	return (x ^ x >> 7) * by;
}

static inline unsigned mix(unsigned x, unsigned by)
{
	return stir(stir(x, by) + 1, by + 2) + stir(x, by + 4);
}

#define FOUR(X, n) X(n##0) X(n##1) X(n##2) X(n##3)
#define SIXTEEN(X, n) FOUR(X, n##0) FOUR(X, n##1) FOUR(X, n##2) FOUR(X, n##3)
#define MANY(X, n) SIXTEEN(X, n##0) SIXTEEN(X, n##1) SIXTEEN(X, n##2) SIXTEEN(X, n##3)
#define MORE(X, n) MANY(X, n##0) MANY(X, n##1) MANY(X, n##2) MANY(X, n##3)
#define ALL(X) MORE(X, 1) MORE(X, 2) MORE(X, 3) MORE(X, 4)

#define DEFINE(n)                                                                                  \
	static __attribute__((noinline)) unsigned work##n(unsigned x)                              \
	{                                                                                          \
		for (int i = 0; i < 1000; i++)                                                     \
			x = mix(mix(x, n), n + 6);                                                 \
		return x;                                                                          \
	}
#define CALL(n) x = work##n(x);

ALL(DEFINE)

static __attribute__((constructor)) void run(void)
{
	unsigned x = (unsigned)random();

	ALL(CALL)
	srandom(x);
}
