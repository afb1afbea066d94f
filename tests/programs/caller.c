/* Known system calls on two threads and in a child, and a function that calls itself. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

int descend(int depth);

__attribute__((noinline)) int descend(int depth) // NOLINT(misc-no-recursion)
{
	return depth ? descend(depth - 1) + 1 : 0;
}

static void *fail_to_open(void *unused)
{
	for (int i = 0; i < 7; i++)
		if (open("/no/such/file", O_RDONLY) >= 0 || errno != ENOENT)
			_exit(1);
	return unused;
}

int main(int count, char **words)
{
	pthread_t thread;

	if (count > 1)
		return descend(4) != 4 || descend(100) != 100 || descend(2) != 2;
	pthread_create(&thread, NULL, fail_to_open, NULL);
	for (int i = 0; i < 500; i++)
		getppid();
	pthread_join(thread, NULL);
	if (!fork())
		execl(words[0], words[0], "again", NULL);
	return wait(NULL) < 0;
}
