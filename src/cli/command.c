#include "cli/command.h"

#include "base/parse.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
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
