/* Computes and touches pages, without any library. It ends with a system call of its own. */
#include <sys/syscall.h>

static volatile char pages[8][4096];
static volatile unsigned long sum;

static void leaf(void)
{
	for (unsigned i = 0; i < 500000; i++)
		sum += i;
}

static void mid(int page)
{
	pages[page][0] = 1;
	leaf();
}

static void leave(void)
{
#if defined(__x86_64__)
	__asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(0));
#elif defined(__aarch64__)
	__asm__ volatile("mov x8, %0; mov x0, 0; svc 0" : : "i"(SYS_exit_group));
#endif
}

void _start(void); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void _start(void) // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
{
	for (int page = 0; page < 8; page++)
		mid(page);
	leave();
	__builtin_trap();
}
