/* What a program says of itself, from the option table. */
#pragma once

#include "base/text.h"
#include "options/table.h"

struct program;

struct subcommand {
	const char *name, *arguments, *help;
	enum option_user user;
	void (*run)(struct request *request);
	/* In place of `run`, for one that reads its command line itself. Returns the exit status.
	 */
	int (*main)(struct request *request, const struct program *program, int argc, char **argv);
};

struct program {
	const char *name;
	enum option_user user;
	const char *opening, *closing; /* of the help, around the options */
	const struct subcommand *subcommands;
	size_t subcommand_count;
};

void help_write(const struct program *program, struct text *out);
/*
 * A line for each option of the help, with tabs between its subcommand, section, names, value,
 * completion, help and form of value. An empty one is "-". The manual pages and completion are made
 * from these.
 */
void help_write_table(const struct program *program, struct text *out);
