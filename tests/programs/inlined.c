/* The time goes on line 7, in inner, which is inlined into outer, which is inlined into work. */
static volatile unsigned long sink;

static inline __attribute__((always_inline)) void inner(void)
{
	// clang-format off
	for (int i = 0; i < 100000000; i++) sink += (unsigned long)i;
	// clang-format on
}

static inline __attribute__((always_inline)) void outer(void)
{
	inner();
	sink++;
}

void work(void);

__attribute__((noinline)) void work(void)
{
	outer();
	sink++;
}

int main(void)
{
	work();
	return sink == 0;
}
