/* Stacks that are hard to unwind. The argument chooses one. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline)) static

static volatile unsigned long sink;

KEPT void leaf(void)
{
	for (int i = 0; i < 60000000; i++)
		sink++;
}

KEPT void handler(int signal_number)
{
	leaf();
	sink += (unsigned long)signal_number;
}

KEPT void raising(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	sink++;
}

KEPT void realigned(void)
{
	_Alignas(256) volatile char aligned[64];
	volatile char *more = __builtin_alloca(sink % 64 + 1);

	aligned[0] = more[0] = 1;
	leaf();
	sink += (unsigned long)(aligned[0] + more[0]);
}

KEPT void huge(void)
{
	volatile char room[40000];

	for (size_t i = 0; i < sizeof(room); i++)
		room[i] = 1;
	leaf();
	sink += (unsigned long)room[0];
}

/* The kernel copies a stack only up to the first page that is not in memory. */
KEPT void untouched(void)
{
	volatile char room[60000];

	room[0] = 1;
	leaf();
	sink += (unsigned long)room[0];
}

static char spare_stack[1 << 16];

KEPT void on_other_stack(void)
{
	sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
}

KEPT void fiber(void)
{
	leaf();
	sink++;
}

KEPT void in_fiber(void)
{
	static ucontext_t home, away;

	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) };
	away.uc_link = &home;
	makecontext(&away, fiber, 0);
	swapcontext(&home, &away);
}

KEPT void deep(int depth) // NOLINT(misc-no-recursion)
{
	if (depth)
		deep(depth - 1);
	else
		leaf();
	sink++;
}

KEPT void clocks(void)
{
	struct timespec time;

	for (int i = 0; i < 3000000; i++)
		sink += (unsigned long)(clock_gettime(CLOCK_MONOTONIC, &time) +
					(i % 16 ? 0 : getppid()));
}

KEPT __attribute__((noreturn)) void never_returns(void)
{
	leaf();
	_exit(0);
}

KEPT void *last_call(void *unused)
{
	sink += unused != NULL;
	never_returns();
}

int main(int argc, char **argv)
{
	pthread_t thread;

	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "signal") == 0)
			raising();
		else if (strcmp(argv[i], "realigned") == 0)
			realigned();
		else if (strcmp(argv[i], "huge") == 0)
			huge();
		else if (strcmp(argv[i], "untouched") == 0)
			untouched();
		else if (strcmp(argv[i], "other_stack") == 0)
			on_other_stack();
		else if (strcmp(argv[i], "fiber") == 0)
			in_fiber();
		else if (strcmp(argv[i], "deep") == 0)
			deep(200);
		else if (strcmp(argv[i], "clocks") == 0)
			clocks();
		else if (pthread_create(&thread, NULL, last_call, NULL) == 0)
			pthread_join(thread, NULL);
	}
	return 0;
}
