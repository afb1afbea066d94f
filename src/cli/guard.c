#include "cli/guard.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void leave_with(const char *message)
{
	const char *const parts[] = { program_invocation_short_name, message };

	for (size_t i = 0;
	     i < COUNT_OF(parts) && write(STDERR_FILENO, parts[i], strlen(parts[i])) >= 0;)
		i++;
	_exit(EXIT_FAILURE);
}

static void on_shrunk_file(int signal_number)
{
	(void)signal_number;
	leave_with(": a file shrank, or its disk failed, while it was read\n");
}

void guard_file_size(void)
{
	signal(SIGXFSZ, SIG_IGN);
}

void guard_mappings(void)
{
	signal(SIGBUS, on_shrunk_file);
	guard_file_size();
}

static void on_damaged_index(int signal_number)
{
	(void)signal_number;
	leave_with(": the index is damaged; build it again\n");
}

/* Values have checksums, but LMDB trusts its own pages, and damage to those can crash it. */
void guard_index(void)
{
	static const int signals[] = { SIGBUS, SIGSEGV, SIGFPE, SIGABRT };

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		signal(signals[i], on_damaged_index);
}
