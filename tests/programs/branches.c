/* A call graph with forks, recursion, a thread, a child and system calls. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local volatile unsigned long sink;

static void leaf(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		sink += (unsigned long)i;
}

static void mid(int rounds)
{
	leaf(rounds);
	for (int i = 0; i < rounds; i++)
		sink++;
}

static void other(int rounds)
{
	leaf(rounds);
	mid(rounds / 2);
}

static void recurse(int depth) // NOLINT(misc-no-recursion)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf(20000);
}

static void *work(void *name)
{
	if (name)
		prctl(PR_SET_NAME, name);
	for (int i = 0; i < 400; i++) {
		mid(100000);
		other(50000);
		recurse(2 + i % 2);
		for (int calls = 0; calls < 20; calls++)
			close(open("/dev/null", O_RDONLY));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 1 && fork() == 0)
		execl(argv[0], argv[0], "child", NULL);
	pthread_create(&thread, NULL, work, "a worker");
	work(NULL);
	pthread_join(thread, NULL);
	wait(NULL);
	return 0;
}
