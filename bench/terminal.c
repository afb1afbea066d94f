/*
 * bench-terminal TEXT KEYS COMMAND...: runs the command on a terminal of 160x50. Prints the seconds
 * until it shows the text, and then the median and the longest time from a key to the screen's
 * change.
 */
#include "base/vec.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	PAUSE_MILLISECONDS = 30, /* between keys, so most come while a query runs */
	PATIENCE_MILLISECONDS = 20000
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Terminates what it has read. Returns 0 if nothing came in that time. */
static size_t read_screen(int terminal, int milliseconds, char *out, size_t room)
{
	ssize_t size = poll(&(struct pollfd){ terminal, POLLIN, 0 }, 1, milliseconds) > 0
			       ? read(terminal, out, room - 1)
			       : 0;

	out[size > 0 ? size : 0] = '\0';
	return size > 0 ? (size_t)size : 0;
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

int main(int argc, char **argv)
{
	static char screen[1 << 20];
	double started = now(), times[256];
	size_t count = argc > 3 ? strlen(argv[2]) : 0;
	int terminal;

	if (!count || count > COUNT_OF(times))
		return 2;
	pid_t child =
		forkpty(&terminal, NULL, NULL, &(struct winsize){ .ws_row = 50, .ws_col = 160 });

	if (child <= 0)
		return child < 0 || execvp(argv[3], argv + 3);
	for (size_t size = 0, more; !strstr(screen, argv[1]); size += more)
		if (!(more = read_screen(terminal, PATIENCE_MILLISECONDS, screen + size,
					 sizeof(screen) - size)))
			return 1;
	printf("%f", now() - started);
	for (size_t i = 0; i < count; i++) {
		while (read_screen(terminal, PAUSE_MILLISECONDS, screen, sizeof(screen)))
			;
		started = now();
		if (write(terminal, &argv[2][i], 1) != 1 ||
		    !read_screen(terminal, PATIENCE_MILLISECONDS, screen, sizeof(screen)))
			return 1;
		times[i] = now() - started;
	}
	qsort(times, count, sizeof(*times), compare_times);
	printf(" %f %f\n", times[count / 2], times[count - 1]);
	kill(child, SIGTERM);
	while (read_screen(terminal, PATIENCE_MILLISECONDS, screen, sizeof(screen)))
		;
	return waitpid(child, NULL, 0) < 0;
}
