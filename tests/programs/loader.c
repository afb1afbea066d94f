/*
 * A private loader: loader LIBRARY OFFSET LIBRARY OFFSET. It copies both files into one anonymous
 * mapping, calls the function at each file offset, forks, and has the child call the first again.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	BASE = 0x70000000,
	ROOM = 0x10000
};

static void call(char *memory, const char *offset)
{
	char *address = memory + strtol(offset, NULL, 0);
	void (*function)(void);

	memcpy(&function, &address, sizeof(function));
	function();
}

int main(int argc, char **argv)
{
	char *memory =
		mmap((void *)0x70000000, 3 * (size_t)ROOM, PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	if (argc != 5 || memory == MAP_FAILED)
		errx(1, "cannot start");
	for (size_t i = 0; i < 2; i++) {
		if (read(open(argv[1 + 2 * i], O_RDONLY), memory + i * ROOM, ROOM) <= 0)
			err(1, "%s", argv[1 + 2 * i]);
		call(memory + i * ROOM, argv[2 + 2 * i]);
	}
	if (fork() == 0)
		call(memory, argv[2]);
	wait(NULL);
	return 0;
}
