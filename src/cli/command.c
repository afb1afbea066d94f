#include "cli/command.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
	SCOPED_TEXT raw = { 0 }, safe = { 0 };

	text_vprintf(&raw, format, arguments);
	text_escape(&safe, text_string(&raw), ESCAPE_TERMINAL);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name,
		safe.size ? text_string(&safe) : "out of memory");
}

void command_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void command_misused(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	_exit(EXIT_USAGE);
}

void command_fail(struct pidx_error *error)
{
	command_say("%s", pidx_error_message(error));
	_exit(pidx_error_kind(error) == PIDX_USAGE ? EXIT_USAGE : EXIT_FAILURE);
}

const char *command_find(const char *name, struct text *path)
{
	char self[PATH_MAX] = "";

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		strncpy(self, program_invocation_name, sizeof(self) - 1);
	text_set(path, "%.*s%s", (int)(path_base(self) - self), self, name);
	return access(text_string(path), X_OK) == 0 ? path->bytes : name;
}

void command_print(const char *text)
{
	if (fputs(text, stdout) < 0 || fflush(stdout))
		command_check(error_system("cannot write the output"));
	_exit(EXIT_SUCCESS);
}
