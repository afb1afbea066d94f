#include "tui/paint.h"

#include "base/shorten.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <utf8proc.h>
#include <wchar.h>

enum {
	DEFAULT = -1
};

static const struct look {
	short text, ground;
	short fine_ground; /* with 256 colours */
	attr_t plain;	   /* without any */
} looks[TONES] = {
	[TONE_PLAIN] = { DEFAULT, DEFAULT, DEFAULT, A_NORMAL },
	[TONE_QUIET] = { DEFAULT, DEFAULT, DEFAULT, A_DIM },
	[TONE_HOT] = { COLOR_RED, DEFAULT, DEFAULT, A_BOLD },
	[TONE_WARM] = { COLOR_GREEN, DEFAULT, DEFAULT, A_NORMAL },
	[TONE_WAITING] = { COLOR_CYAN, DEFAULT, DEFAULT, A_NORMAL },
	[TONE_DELAYED] = { COLOR_YELLOW, DEFAULT, DEFAULT, A_NORMAL },
	[TONE_MATCH] = { COLOR_MAGENTA, DEFAULT, DEFAULT, A_BOLD },
	[TONE_OF_KERNEL] = { COLOR_BLACK, COLOR_CYAN, 110, A_NORMAL },
	[TONE_OF_UNNAMED] = { COLOR_BLACK, COLOR_WHITE, 250, A_NORMAL },
	[TONE_OF_GROWN] = { COLOR_BLACK, COLOR_RED, 210, A_BOLD },
	[TONE_OF_SHRUNK] = { COLOR_BLACK, COLOR_GREEN, 114, A_DIM },
	[TONE_OF_MATCH] = { COLOR_BLACK, COLOR_MAGENTA, 213, A_BOLD | A_UNDERLINE },
	[TONE_OF_BINARY] = { COLOR_BLACK, COLOR_YELLOW, 215, A_NORMAL },
	{ COLOR_BLACK, COLOR_GREEN, 186, A_NORMAL },
	{ COLOR_BLACK, COLOR_YELLOW, 222, A_NORMAL },
	{ COLOR_BLACK, COLOR_GREEN, 150, A_NORMAL },
	{ COLOR_BLACK, COLOR_YELLOW, 180, A_NORMAL },
};

void paint_start_colours(void)
{
	start_color();
	use_default_colors();
	for (int tone = TONE_HOT; tone < TONES; tone++)
		init_pair((short)tone, looks[tone].text,
			  (short)(COLORS >= 256 ? looks[tone].fine_ground : looks[tone].ground));
}

void paint_begin(int *height, int *width)
{
	erase();
	getmaxyx(stdscr, *height, *width);
}

void paint_show(void)
{
	refresh();
}

static void set_style(unsigned style)
{
	unsigned tone = style & (MARK_BOLD - 1);
	bool is_coloured = COLORS > 0 && tone >= TONE_HOT;

	attr_set((is_coloured ? A_NORMAL : looks[tone].plain) | (style & MARK_BOLD ? A_BOLD : 0) |
			 (style & MARK_REVERSE ? A_REVERSE : 0) |
			 (style & MARK_UNDERLINE ? A_UNDERLINE : 0),
		 (short)(is_coloured ? tone : 0), NULL);
}

/* The result may lie in `room`. */
static const char *showable(const struct pen *pen, const char *text, struct text *room)
{
	if (pen->has_utf8)
		return text;
	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
		if (*byte < 0x80)
			text_putc(room, (char)*byte);
		else
			text_printf(room, "\\x%02x", *byte);
	return text_string(room);
}

void pen_text(struct pen *pen, unsigned style, const char *text)
{
	SCOPED_TEXT room = { 0 };
	const uint8_t *next = (const uint8_t *)showable(pen, text, &room);

	/* A cursor's bar is of one colour. */
	set_style(pen->marks & MARK_REVERSE ? pen->marks : style | pen->marks);
	for (bool follows = false; *next && move(pen->y, pen->x) == OK; follows = true) {
		utf8proc_int32_t point;
		utf8proc_ssize_t length =
			utf8proc_iterate(next, (long)strnlen((const char *)next, 4), &point);
		int columns = length > 0 ? wcwidth((wchar_t)point) : -1;

		/* What has no width would join the character before, which may be another text's.
		 */
		if (columns < 0 || (!columns && !follows)) {
			point = '?';
			columns = 1;
		}
		if (columns > pen_room(pen))
			break;
		addnwstr(&(wchar_t){ (wchar_t)point }, 1);
		pen->x += columns;
		next += length > 0 ? length : 1;
	}
}

void pen_printf(struct pen *pen, unsigned style, const char *format, ...)
{
	SCOPED_TEXT text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&text, format, arguments);
	va_end(arguments);
	pen_text(pen, style, text_string(&text));
}

static void pen_shortened(struct pen *pen, unsigned style, const char *text, int columns,
			  void (*shorten)(const char *, size_t, struct text *))
{
	SCOPED_TEXT room = { 0 }, shortened = { 0 };

	columns = columns < pen_room(pen) ? columns : pen_room(pen);
	if (columns <= 0)
		return;
	shorten(showable(pen, text, &room), (size_t)columns, &shortened);
	pen_text(pen, style, text_string(&shortened));
}

void pen_name(struct pen *pen, unsigned style, const char *function, int columns)
{
	pen_shortened(pen, style, function, columns, shorten_name);
}

void pen_fitted(struct pen *pen, unsigned style, const char *text, int columns)
{
	pen_shortened(pen, style, text, columns, shorten_text);
}

void pen_fill(struct pen *pen, unsigned style, int x)
{
	if (x > pen->x)
		pen_printf(pen, style, "%*s", x - pen->x, "");
}

void pen_right(struct pen *pen, unsigned style, const char *text, int columns)
{
	pen_fill(pen, style, pen->x + columns - (int)text_columns(text));
	pen_text(pen, style, text);
}
