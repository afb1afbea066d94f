/* The terminal: taking it, giving it back, and what comes from it. ncurses is only here and in
 * paint.c. */
#pragma once

#include "base/error.h"

#include <locale.h>
#include <signal.h>

/* Below these, a key is a byte. */
enum {
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACKSPACE,
	PRESS_BACK_TAB,
	PRESS_BUTTON,
	RELEASE_BUTTON,
};

#define CONTROL(letter) ((letter) - 'A' + 1)

struct input {
	int key;  /* 0 if there is none, but the screen may need drawing */
	int y, x; /* of the mouse */
};

/* Zeroes make a closed one. */
struct terminal {
	struct screen *screen;
	void *keys; /* a pad to read through, since reading a window would show it half drawn */
	locale_t locale;
	sigset_t mask_before;
	struct input clicks[8]; /* that came together, the first one last */
	size_t click_count;
	int signals;
	int ending; /* the signal that asks the program to end, or 0 */
	bool has_utf8, has_colour;
};

/* Fails unless standard input and output are a terminal. */
MUST struct pidx_error *terminal_check(void);
/* For the main thread, which closes it also after an error. Later threads do not take its signals.
 */
MUST struct pidx_error *terminal_open(struct terminal *terminal);
void terminal_close(struct terminal *terminal);
/* For the handler of a fault, after which the program ends. */
void terminal_rescue(void);
/*
 * Waits until there is input or a signal, `also` can be read, or so many milliseconds have passed;
 * -1 is no limit.
 */
struct input terminal_wait(struct terminal *terminal, int also, int milliseconds);
