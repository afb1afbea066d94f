/* Half of the time is in a call of `twice`, and half in a copy that is inlined in `other`. */
static volatile unsigned long sink;

__attribute__((always_inline)) static inline void twice(void)
{
	for (unsigned long i = 0; i < 30000000; i++)
		sink += i;
}

__attribute__((noinline)) static void other(void)
{
	twice();
}

static void (*volatile call)(void) = twice;

int main(void)
{
	call();
	other();
	return 0;
}
