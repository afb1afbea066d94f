/* Touches known pages, and makes known calls. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAGE = 1 << 16 /* at least one on any host */
};

char in_bss[40 * PAGE] __attribute__((aligned(PAGE)));
static char in_data[6 * PAGE] __attribute__((aligned(PAGE))) = { 1 };

static void touch(volatile char *memory, int pages)
{
	for (int i = 0; i < pages; i++)
		memory[i * PAGE + 24] = 1;
}

int probed(const char *word, long number);

int probed(const char *word, long number)
{
	return word[0] + (int)number;
}

int main(void)
{
	static const char word[] = "seven";

	touch(in_bss, 40);
	touch(in_data, 6);
	touch(mmap(0, 9UL * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 9);
	signal(SIGUSR1, SIG_IGN);
	for (int i = 0; i < 3; i++) {
		close(1001);
		raise(SIGUSR1);
		probed(word, word[0] - 's' - 7);
	}
	return usleep(1000);
}
