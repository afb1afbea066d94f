/* Taking the command line of `pidx record` apart: its own options, perf's, and the command. */
#pragma once

#include "options/request.h"

struct perf_option {
	const char *name; /* the long one, or else the letter; without dashes */
	char letter;	  /* or 0 */
	int has_value;	  /* as has_arg of getopt_long */
};

struct given_option {
	struct perf_option option; /* without a name if perf's help does not list it */
	const char *value;	   /* or NULL. Of one without a name, the word as it was typed */
	bool by_letter;
};

/* Zeroes make an empty one. It borrows the words. */
struct record_line {
	struct arena arena;
	VEC(struct perf_option) known; /* those of the installed perf */
	VEC(struct given_option) given;
	vec_string own, command;
};

void record_line_deinit(struct record_line *line);
/* From what `perf record -h` prints. */
MUST struct pidx_error *record_line_learn(struct record_line *line, const char *help);
MUST struct pidx_error *record_line_split(struct record_line *line, int argc, char **argv);

bool record_line_knows(const struct record_line *line, const char *name);
/* The last option of perf with that name, or NULL. */
const struct given_option *record_line_find(const struct record_line *line, const char *name);
MUST struct pidx_error *given_option_spell(const struct given_option *given, struct arena *arena,
					   vec_string *out);
