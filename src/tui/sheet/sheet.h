/*
 * An answer as the terminal shows it: lines with their figures as text. It refers to no index, so
 * it can be drawn while another thread runs the next query.
 */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"
#include "tui/paint.h"

/* Text is escaped for a terminal, but for what is said to be raw. */
struct sheet_line {
	uint64_t id;		/* the same for the same thing in another sheet */
	const char *name;	/* or the text of a line of source */
	const char *brief_name; /* of a frame: little but the own name of the function */
	const char *binary;	/* or NULL */
	const char *dso;	/* raw: as --dso takes it, or NULL */
	const char **cells;	/* one for each column, or NULL for a heading */
	const char **values;	/* raw: one for each key, NULL where it is missing */
	const char *function;	/* raw: as an option takes it, or NULL */
	const char *zoom_step;	/* raw: what stands for a frame in --zoom */
	const char *command;	/* raw: a shell command that stands in place of the name */
	const uint64_t *series;
	uint64_t start, breadth; /* of a frame; and the weight of a line of source */
	uint32_t depth;		 /* lines are in the order of a depth-first walk */
	enum tone tone;
	bool is_inlined, has_children;
};

struct sheet_column {
	const char *name; /* as --order-by takes it */
	const char *title;
	int width;
	bool is_dispensable;
};

enum sheet_state {
	SHEET_AWAITED,
	SHEET_READY,
	SHEET_EMPTY, /* from here on, `note` says why there are no lines */
	SHEET_FAILED,
	SHEET_CANCELLED
};

/* Zeroes make an awaited one. */
struct sheet {
	enum sheet_state state;
	const char *command;	    /* raw: that gives the same figures */
	const char *summary, *note; /* or NULL */
	VEC(struct sheet_column) columns;
	VEC(const char *) keys; /* their names */
	VEC(struct sheet_line) lines;
	size_t lines_cut;
	bool of_functions;

	/* Of a timeline. */
	const uint64_t *series, *matched_series;
	uint64_t first_ns, step_ns;
	size_t steps;

	struct text scratch;
	struct arena arena;
};

void sheet_deinit(struct sheet *sheet);

/* These copy text into the sheet. If memory runs out they give "", and sheet_check fails. */
const char *sheet_keep(struct sheet *sheet, const char *text);
const char *sheet_escape(struct sheet *sheet, const char *raw);
/* Empties `scratch`, and gives what it held. */
const char *sheet_take(struct sheet *sheet);
MUST struct pidx_error *sheet_check(const struct sheet *sheet);

MUST struct pidx_error *sheet_add_column(struct sheet *sheet, const char *name, const char *title);
/* Widens the columns for its cells. */
MUST struct pidx_error *sheet_add_line(struct sheet *sheet, struct sheet_line line);
/* Room for a line's cells, which are all empty. */
MUST struct pidx_error *sheet_new_cells(struct sheet *sheet, struct sheet_line *line);

/* NULL if the sheet has no such key, or the line no value. */
const char *sheet_value(const struct sheet *sheet, const struct sheet_line *line, const char *key);
/* Or NULL. */
const struct sheet_line *sheet_find(const struct sheet *sheet, uint64_t id);
/* Of a thing with that name within another. */
uint64_t sheet_id(uint64_t outer, const char *name);
