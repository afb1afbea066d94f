/*
 * Samples itself where perf cannot run, as under qemu-user, and prints a script for mkperf. Each
 * sample comes twice: as registers and stack bytes, and as the chain that backtrace() finds.
 */
#include <elf.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
	SAMPLES = 300,
	REGISTERS = 33,
	WORDS = 1000,
	DEPTH = 64
};

#if defined(__aarch64__)
enum {
	PC = 32,
	SP = 31,
	RECORDED = 33
};
#define FIRST_REGISTER(context) ((context)->uc_mcontext.regs)
#else /* riscv64, whose pc is where x0 would be */
enum {
	PC = 0,
	SP = 2,
	RECORDED = 32
};
#define FIRST_REGISTER(context) (&(context)->uc_mcontext)
#endif

static struct {
	unsigned long registers[REGISTERS], stack[WORDS];
	void *chain[DEPTH];
	int depth;
} samples[SAMPLES];
static volatile sig_atomic_t taken;
static volatile unsigned long sink;
static const char *stack_end;

static void take_sample(int signal_number, siginfo_t *info, void *context)
{
	const void *stack;

	(void)signal_number, (void)info;
	if (taken == SAMPLES)
		return;
	memcpy(samples[taken].registers, FIRST_REGISTER((ucontext_t *)context),
	       RECORDED * sizeof(long));
	memcpy(&stack, &samples[taken].registers[SP], sizeof(stack));
	size_t size = (size_t)(stack_end - (const char *)stack);
	memcpy(samples[taken].stack, stack,
	       size < sizeof(samples->stack) ? size : sizeof(samples->stack));
	samples[taken].depth = backtrace(samples[taken].chain, DEPTH);
	taken++;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

__attribute__((noinline)) static void sort_numbers(int count)
{
	int *numbers = __builtin_alloca((size_t)count * sizeof(int));

	for (int i = 0; i < count; i++)
		numbers[i] = i * 7919 % 101;
	qsort(numbers, (size_t)count, sizeof(int), compare);
	sink += (unsigned long)numbers[0];
}

__attribute__((noinline)) static void recurse(int depth) // NOLINT(misc-no-recursion)
{
	char text[40];

	if (depth)
		recurse(depth - 1);
	else
		sort_numbers(20 + (int)(sink % 9));
	sink += (unsigned long)snprintf(text, sizeof(text), "%lu", sink);
}

static void print_words(const char *key, const unsigned long *words, int count)
{
	for (int i = 0; i < count; i++)
		printf("%s%#lx", i ? "," : key, words[i]);
}

static int print_mappings(struct dl_phdr_info *object, size_t size, void *path)
{
	(void)size;
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			printf("mmap start=%#lx length=%#lx offset=%#lx : /%s\n",
			       (long)(object->dlpi_addr + segment->p_vaddr), (long)segment->p_memsz,
			       (long)segment->p_offset, (char *)path);
	return 1;
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = take_sample, .sa_flags = SA_SIGINFO };
	stack_end = (const char *)(argv + argc);
	backtrace(samples[0].chain, DEPTH);
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	while (taken < SAMPLES)
		recurse((int)(sink % 5));
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);

	printf("event fields=0x13007 registers=%#lx : unwound\nevent fields=0x10027 : backtrace\n",
	       (1UL << RECORDED) - 1);
	dl_iterate_phdr(print_mappings, argv[0]);
	for (int i = 0; i < SAMPLES; i++) {
		/* The handler and the code that it returns to come first. */
		printf("sample event=1 pid=1 tid=%d", i);
		print_words(" chain=U,", (unsigned long *)samples[i].chain + 2,
			    samples[i].depth - 2);
		printf("\nsample tid=%d ip=%#lx", i, samples[i].registers[PC]);
		print_words(" registers=", samples[i].registers, RECORDED);
		print_words(" stack=", samples[i].stack, WORDS);
		putchar('\n');
	}
	return 0;
}
