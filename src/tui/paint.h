/* Drawing on the terminal. All text is escaped for one, and nothing shows before paint_show. */
#pragma once

#include "base/text.h"

/* A style is one tone and any of the marks. Without colour, a tone may become bold or reverse. */
enum tone {
	TONE_PLAIN,
	TONE_QUIET,
	TONE_HOT,  /* also what has grown, and errors */
	TONE_WARM, /* also what has shrunk, and running */
	TONE_WAITING,
	TONE_DELAYED,
	TONE_MATCH,
	TONE_OF_KERNEL, /* from here on, backgrounds of a flame graph */
	TONE_OF_UNNAMED,
	TONE_OF_GROWN,
	TONE_OF_SHRUNK,
	TONE_OF_MATCH,
	TONE_OF_BINARY, /* and the next few */
	TONES = TONE_OF_BINARY + 5,

	MARK_BOLD = 1 << 8,
	MARK_REVERSE = 1 << 9,
	MARK_UNDERLINE = 1 << 10
};

/* A part of a row of the screen, which is filled from the left. */
struct pen {
	int y, x, end;
	unsigned marks; /* that all of it has */
	bool has_utf8;	/* without it, other characters than ASCII are shown as \xNN */
};

void paint_start_colours(void);
/* Blanks the screen, and gives its size. */
void paint_begin(int *height, int *width);
void paint_show(void);

/* Each draws as much as there is room for. */
void pen_text(struct pen *pen, unsigned style, const char *text);
PRINTF(3) void pen_printf(struct pen *pen, unsigned style, const char *format, ...);
/* These two leave out what says least, to take at most `columns`. */
void pen_name(struct pen *pen, unsigned style, const char *function, int columns);
void pen_fitted(struct pen *pen, unsigned style, const char *text, int columns);
/* Spaces, up to that column. */
void pen_fill(struct pen *pen, unsigned style, int x);
/* At the right of so many columns. */
void pen_right(struct pen *pen, unsigned style, const char *text, int columns);

static inline int pen_room(const struct pen *pen)
{
	return pen->end > pen->x ? pen->end - pen->x : 0;
}
