/* For i386 without a C library: a signal handler spins under raising, under middle. */
static volatile int sink;

static int call_kernel(int number, int first, const void *second)
{
	int result;

	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(number), "b"(first), "c"(second), "d"(0)
			 : "memory");
	return result;
}

static void handler(void)
{
	for (int i = 0; i < 50000000; i++)
		sink++;
}

/* With the flag SA_SIGINFO, the kernel makes its other kind of frame. */
static void raising(int flags)
{
	enum {
		GETPID = 20,
		KILL = 37,
		SIGACTION = 67,
		USER_SIGNAL = 10
	};
	const struct {
		void (*handler)(void);
		int mask, flags, restorer;
	} action = { handler, 0, flags, 0 };

	call_kernel(SIGACTION, USER_SIGNAL, &action);
	call_kernel(KILL, call_kernel(GETPID, 0, 0),
		    (const void *)USER_SIGNAL); // NOLINT(performance-no-int-to-ptr)
}

void start(void);
static void middle(void);

void start(void)
{
	middle();
	call_kernel(1, 0, 0);
}

static void middle(void)
{
	raising(0);
	raising(4);
}
