#include "cli/command.h"

#include "base/parse.h"
#include "base/text.h"
#include "cli/guard.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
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

void command_check(struct pidx_error *error)
{
	if (!error)
		return;
	command_say("%s", pidx_error_message(error));
	_exit(pidx_error_kind(error) == PIDX_USAGE ? EXIT_USAGE : EXIT_FAILURE);
}

void command_print(const char *text)
{
	if (fputs(text, stdout) < 0 || fflush(stdout))
		command_check(error_system("cannot write the output"));
	_exit(EXIT_SUCCESS);
}

int command_next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int option = getopt_long(argc, argv, letters, options, NULL);

	if (option == ':')
		command_misused("%s needs a value", argv[optind - 1]);
	if (option != '?')
		return option;
	if (optopt > 0 && optopt <= CHAR_MAX && !starts_with(argv[optind - 1], "--"))
		command_misused("no option -%c; see --help", optopt);
	command_misused(optopt ? "%s: that option takes no value" : "no option %s; see --help",
			argv[optind - 1]);
}

uint64_t command_number(const char *option, const char *text, uint64_t least, uint64_t most)
{
	uint64_t number;

	if (!parse_decimal(bytes_of(text), &number) || number < least || number > most)
		command_misused("%s: '%s' is not a number from %" PRIu64 " to %" PRIu64, option,
				text, least, most);
	return number;
}

unsigned command_choice(const char *option, const char *text, const char *choices)
{
	struct bytes rest = bytes_of(choices);

	for (unsigned position = 0; rest.size; position++)
		if (bytes_equal(parse_word(&rest), text))
			return position;
	command_misused("%s: '%s' is not one of: %s", option, text, choices);
}

/* The pidx that was built or installed with this program, or else the one on the path. */
static const char *find_pidx(struct text *path)
{
	char self[PATH_MAX] = "";

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		strncpy(self, program_invocation_name, sizeof(self) - 1);
	text_set(path, "%.*spidx", (int)(path_base(self) - self), self);
	return access(text_string(path), X_OK) == 0 ? path->bytes : "pidx";
}

static void run_build(const char *recording, unsigned jobs)
{
	SCOPED_TEXT program = { 0 }, option = { 0 };
	const char *with_jobs[] = { "pidx", "build",   text_set(&option, "-j%u", jobs),
				    "--",   recording, NULL };
	const char *without[] = { "pidx", "build", "--", recording, NULL };
	pid_t child;
	int status = 0;

	errno = posix_spawnp(&child, find_pidx(&program), NULL, NULL,
			     (char **)(jobs ? with_jobs : without), environ);
	if (errno || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		command_check(error_system("cannot run pidx to index %s", recording));
	if (WIFSIGNALED(status))
		command_check(error_new("pidx build was killed: %s", strsignal(WTERMSIG(status))));
	if (WEXITSTATUS(status)) /* it has said why */
		_exit(EXIT_FAILURE);
}

struct pidx_index *command_open_index(const char *path, unsigned jobs)
{
	struct pidx_index *index;

	if (strcmp(path, "-") == 0)
		command_misused(
			"standard input is indexed with `pidx build -`; then name perf.data.pidx");
	guard_index();
	command_check(pidx_index_for(path, &index));
	if (index)
		return index;
	run_build(path, jobs);
	command_check(pidx_index_for(path, &index));
	if (!index)
		command_check(error_new(
			"%s is still being written; let the recorder finish, or name its index",
			path));
	return index;
}
