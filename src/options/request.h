/* What a command, or a request to pview, has been asked. The entries of table.c fill it in. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <pidx/build.h>
#include <pidx/output.h>

/* Who reads the options. Each is a bit, since an entry names all that take it. */
enum option_user {
	FOR_PQUERY = 1 << 0,
	FOR_HTTP = 1 << 1, /* pview's requests. Never for what names a file, runs or builds */
	FOR_PVIEW = 1 << 2,
	FOR_PIDX = 1 << 3, /* without a subcommand */
	FOR_BUILD = 1 << 4,
	FOR_INFO = 1 << 5,
	FOR_HEALTH = 1 << 6,
	FOR_VERIFY = 1 << 7,
	FOR_CACHE = 1 << 8,
	FOR_RECORD = 1 << 9
};

/* What a command does in place of its work. */
enum request_errand {
	ERRAND_NONE,
	ERRAND_HELP,
	ERRAND_VERSION,
	ERRAND_LIST_OPTIONS
};

enum request_colouring {
	COLOUR_AUTO,
	COLOUR_ALWAYS,
	COLOUR_NEVER
};

typedef VEC(const char *) vec_string;

/* Those of a build that say where names come from. Zeroes make none. */
struct build_options {
	struct pidx_build_options values;
	vec_string symbol_paths, adjustments;
	bool given; /* any that bears on the answers */
};

/* Those of `pidx record` that it does not merely pass on. */
struct record_options {
	const char *pids;
	bool wall, syscalls;
};

struct option_given {
	const struct option_entry *entry;
	const char *value; /* or NULL */
};

/* Zeroes but for `user`. It borrows the values of its options. */
struct request {
	enum option_user user;
	enum request_errand errand;
	struct arena arena;
	vec_string inputs, words;	/* of -i; those that are no options */
	VEC(struct option_given) given; /* on the command line */
	const char *base, *output;
	struct build_options build;
	struct record_options record;
	struct pidx_query query;
	struct pidx_style style;
	const struct option_entry *view; /* that chose query.view; set by request_finish at last */
	const struct option_entry *rows; /* that chose query.rows, or NULL */
	enum request_colouring colouring;
	double fail_above;
	unsigned port;
	bool has_limit, has_percent_limit, has_format, has_fail_above;
	bool no_pager, no_browser, tui, no_hints, quiet;
	bool keeps_old_index;	  /* even if it predates a field that is asked for */
	bool compares, estimates; /* over HTTP */
};
