/*
 * Every option of every command is one entry in table.c. Command lines, pview's requests, --help,
 * the manual pages and completion are all made from those entries.
 */
#pragma once

#include "options/request.h"

/* How a value reaches its member of the request. */
enum option_action {
	ACTION_NONE,
	ACTION_SET,	/* an integer, a bool or an enum becomes `constant` */
	ACTION_TEXT,	/* the last one given */
	ACTION_JOIN,	/* all that are given, with `separator` between them */
	ACTION_CONJOIN, /* the same for expressions: (A) && (B) */
	ACTION_APPEND,	/* to a vec_string */
	ACTION_NUMBER,	/* from `least` to `most` */
	ACTION_PERCENT, /* a double from 0 to `most` */
	ACTION_CHOICE,	/* the constant of that name among `choices` */
	ACTION_CALL
};

enum option_value {
	VALUE_REQUIRED,
	VALUE_ATTACHED,	 /* optional: --name=VALUE */
	VALUE_MAY_FOLLOW /* optional, and as in perf it may be the next word */
};

/* What the commands must know of a view. */
enum view_trait {
	IS_VIEW = 1 << 0,
	VIEW_TAKES_GRAPH = 1 << 1, /* -g says how it draws its trees */
	VIEW_HAS_ROWS = 1 << 2,	   /* --limit cuts it, and so does a terminal's height */
	VIEW_IS_FLAT = 1 << 3,	   /* a row is one line */
	VIEW_IS_JUDGED = 1 << 4,   /* by --fail-above */
	VIEW_MAKES_FILE = 1 << 5   /* which is not for a terminal */
};

struct option_choice {
	const char *name;
	unsigned constant;
};

/* Of struct request. A size of 0 is none. */
struct option_member {
	size_t offset, size;
};

struct option_entry {
	const char *names; /* "-c --comm --comms". Later long ones are other spellings, not shown */
	const char *value; /* what the help calls it; NULL for a flag, or where there are choices */
	unsigned long users; /* of enum option_user */
	const char *help;    /* NULL hides it */

	enum option_action action;
	enum option_value form;
	struct option_member member;
	struct option_member mark; /* a bool that is set if the option is given */
	const char *implied;	   /* the value of a flag, or of an optional one that is left out */
	const char *separator;
	const struct option_choice *choices; /* up to one without a name */
	struct pidx_error *(*call)(struct request *request, const char *value);
	unsigned constant, least, most;

	enum pidx_rows rows; /* that it chooses, unless those are the samples */
	enum pidx_view view;
	unsigned traits;	/* of enum view_trait; 0 unless it chooses a view */
	const char *completion; /* where candidates come from: see tools/install/complete */
};

struct option_section {
	const char *title;
	const struct option_entry *entries;
	size_t count;
};

/* Zeroes but for `user`. */
struct option_walk {
	enum option_user user;
	const struct option_section *section; /* of the entry last returned */
	size_t next;
};

/* The entries of a user in the order of the help, and then NULL. */
const struct option_entry *option_next(struct option_walk *walk);
