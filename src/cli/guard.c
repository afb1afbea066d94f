#include "cli/guard.h"

#include "index/values.h"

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

/* A fault that no file explains is a bug, and ends the program as it would without a handler. */
void guard_on_fault(int signal_number, siginfo_t *fault, void *context)
{
	(void)context;
	if (values_are_being_read())
		leave_with(": the index is damaged; build it again\n");
	if (signal_number == SIGBUS && fault->si_code == BUS_ADRERR)
		leave_with(": a file shrank, or its disk failed, while it was read\n");
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static void catch_fault(int signal_number, fault_handler *handler)
{
	sigaction(signal_number,
		  &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO }, NULL);
}

void guard_file_size(void)
{
	signal(SIGXFSZ, SIG_IGN);
}

void guard_mappings(void)
{
	catch_fault(SIGBUS, guard_on_fault);
	guard_file_size();
}

/* Values have checksums, but LMDB trusts its own pages, and damage to those can crash it. */
void guard_index_with(fault_handler *handler)
{
	static const int signals[] = { SIGBUS, SIGSEGV, SIGFPE, SIGABRT };

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		catch_fault(signals[i], handler);
}

void guard_index(void)
{
	guard_index_with(guard_on_fault);
}
