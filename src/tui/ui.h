/*
 * The explorer's state, and what its parts share. The screen is drawn anew from it after every key:
 * a panel asks for its sheets, and shows what has come.
 */
#pragma once

#include "tui/asker.h"
#include "tui/place.h"
#include "tui/terminal.h"

/* A row of a list on the screen. */
struct list_row {
	uint64_t id;
	const struct sheet *sheet;     /* that its figures come from, or NULL */
	const struct sheet_line *line; /* without one, the row is `text` */
	const char *text;
	unsigned style; /* of the text */
	int indent;
	char opener;	 /* '+', '-' or ' ' before the name; 0 for no room */
	bool has_titles; /* those of the sheet's columns come before the text */
};

struct prompt {
	const char *title;  /* NULL while there is none */
	const char *member; /* of the state, that takes the text; NULL for an option of pquery */
	struct text text;
};

enum overlay {
	OVERLAY_NONE,
	OVERLAY_HELP,
	OVERLAY_COMMAND,
	OVERLAY_VALUES, /* of the field `subject` */
	OVERLAY_FIELDS,
	OVERLAY_WEIGHTS,
	OVERLAY_MENU /* for the member `subject` */
};

struct ui {
	const struct explore_source *source;
	struct terminal terminal;
	struct asker asker;
	struct arena strings; /* of places */
	struct place place;
	VEC(struct place) history;
	vec_u64 opened; /* the ids of rows */
	struct prompt prompt;
	struct {
		enum overlay kind;
		const char *subject, *find;
		struct list_cursor cursor;
		struct sheet menu;
	} overlay;
	struct {
		size_t step, anchor;
		bool is_anchored, is_dragged;
		const struct sheet *lanes, *states; /* of the last drawing */
	} timeline;
	size_t sideways;	  /* bytes by which the source is scrolled */
	const char *remark;	  /* in answer to the last key, or NULL */
	struct pidx_error *error; /* that ends it */
	bool is_large;		  /* so that a quick answer is worth showing first */
	bool quits;

	/* What the last drawing has left. */
	struct arena drawn;
	int height, width;
	int top, bottom; /* the panel's rows of the screen, without `bottom` */
	int list_top;
	VEC(struct list_row) rows;
	const struct sheet *sheet;	  /* the panel's main one, or NULL */
	const struct sheet *offered[2];	  /* whose commands are offered; either may be NULL */
	const struct sheet_line *pointed; /* under the cursor, or NULL */
};

/* A tab, or what lies over the tabs. */
struct panel_kind {
	const char *title, *hints;
	void (*draw)(struct ui *ui);
	bool (*take)(struct ui *ui, struct input input); /* false if it has no use for the key */
};

/* Keeps the first error, and frees later ones. Returns whether there was none. */
bool ui_check(struct ui *ui, struct pidx_error *error);
/* These give "" if memory runs out. The first lasts, and the second until the next drawing. */
PRINTF(2) const char *ui_keep(struct ui *ui, const char *format, ...);
PRINTF(2) const char *ui_brief(struct ui *ui, const char *format, ...);
const char *ui_escaped(struct ui *ui, const char *raw);

/* Call this before a change that the user may want to undo. */
struct explore_state *ui_step(struct ui *ui);
/* False at the first place. */
bool ui_go_back(struct ui *ui);
/* Makes a step that sets a member, and lets go of what depends on it. NULL and "" clear it. */
void ui_set(struct ui *ui, const char *member, const char *value);
/* The same for a value of any field. */
void ui_select(struct ui *ui, const char *field, const char *value);

/* Takes an option of pquery into a place. If that fails, it remarks why and returns false. */
bool ui_take_option(struct ui *ui, struct place *place, const char *name, const char *value);

/* A change to a panel's question: the parameter is set, or with `drops` left out. */
struct amendment {
	const char *name, *value;
	bool drops;
};

/* The amendments, which may be NULL, end with one without a name. NULL if there is no question. */
const struct sheet *ui_ask(struct ui *ui, const struct explore_state *state, enum panel panel,
			   const struct amendment *amendments);
/* On a large recording, `quick` stands in until `exact` has come. */
const struct sheet *ui_ask_twice(struct ui *ui, enum panel panel, const struct amendment *quick,
				 const struct amendment *exact);
/* Makes it the main sheet. If it has no lines, this says why and returns false. */
bool ui_show(struct ui *ui, const struct sheet *sheet);
/* Why a sheet has no lines. */
const char *ui_excuse(const struct sheet *sheet);
/* In place of a panel's contents. */
void ui_say(struct ui *ui, unsigned style, const char *text);
struct pen ui_pen(const struct ui *ui, int y);
/* Takes the first line of so many columns from `*text`, ending it at a space if it can. */
const char *ui_take_line(struct ui *ui, const char **text, int columns);
