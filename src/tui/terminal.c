#include "tui/terminal.h"

#include "tui/paint.h"

#include <curses.h>
#include <langinfo.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
	ESCAPE_MILLISECONDS = 25 /* that the rest of a key's sequence may take */
};

/*
 * The state of ncurses is global, and so is its lock. The main thread holds it unless it waits, so
 * that a thread which has faulted can restore the terminal without being drawn over.
 */
static pthread_mutex_t curses_lock = PTHREAD_MUTEX_INITIALIZER;

struct pidx_error *terminal_check(void)
{
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)
		       ? NULL
		       : error_usage("--tui needs a terminal; over ssh, use ssh -t");
}

static struct pidx_error *take_signals(struct terminal *terminal)
{
	static const int signals[] = { SIGWINCH, SIGINT,  SIGTERM, SIGHUP,
				       SIGQUIT,	 SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaddset(&set, signals[i]);
	terminal->signals = signalfd(-1, &set, SFD_CLOEXEC);
	if (terminal->signals < 0)
		return error_system("cannot wait for signals");
	pthread_sigmask(SIG_BLOCK, &set, &terminal->mask_before);
	return NULL;
}

struct pidx_error *terminal_open(struct terminal *terminal)
{
	const char *no_colour = getenv("NO_COLOR"), *name = getenv("TERM");

	pthread_mutex_lock(&curses_lock);
	TRY(take_signals(terminal));
	/* For this thread alone: the patterns of queries must match as they do in pquery. */
	terminal->locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	if (terminal->locale)
		uselocale(terminal->locale);
	terminal->has_utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	terminal->screen = newterm(NULL, stdout, stdin);
	if (!terminal->screen || !tigetstr("cup"))
		return error_new("TERM=%s is not a terminal that can be drawn on; try TERM=xterm",
				 name ? name : "");
	cbreak();
	noecho();
	curs_set(0);
	terminal->keys = newpad(1, 1);
	if (!terminal->keys)
		return error_no_memory();
	keypad(terminal->keys, true);
	nodelay(terminal->keys, true);
	set_escdelay(ESCAPE_MILLISECONDS);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	terminal->has_colour = has_colors() && !(no_colour && *no_colour);
	if (terminal->has_colour)
		paint_start_colours();
	return NULL;
}

void terminal_close(struct terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	if (terminal->locale) {
		uselocale(LC_GLOBAL_LOCALE);
		freelocale(terminal->locale);
	}
	if (terminal->signals > 0) {
		close(terminal->signals);
		pthread_sigmask(SIG_SETMASK, &terminal->mask_before, NULL);
	}
	*terminal = (struct terminal){ .ending = terminal->ending };
	pthread_mutex_unlock(&curses_lock);
}

void terminal_rescue(void)
{
	if (gettid() != getpid())
		pthread_mutex_lock(&curses_lock);
	endwin();
}

/* One KEY_MOUSE stands for all events that were waiting, and getmouse gives the latest first. */
static struct input read_mouse(struct terminal *terminal)
{
	MEVENT event;

	while (terminal->click_count < COUNT_OF(terminal->clicks) && getmouse(&event) == OK)
		terminal->clicks[terminal->click_count++] =
			(struct input){ event.bstate & BUTTON1_PRESSED	  ? PRESS_BUTTON
					: event.bstate & BUTTON1_RELEASED ? RELEASE_BUTTON
					: event.bstate & BUTTON4_PRESSED  ? PRESS_UP
					: event.bstate & BUTTON5_PRESSED  ? PRESS_DOWN
									  : 0,
					event.y, event.x };
	return terminal->click_count ? terminal->clicks[--terminal->click_count]
				     : (struct input){ 0 };
}

static struct input translate(struct terminal *terminal, int key)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB }, { KEY_BACKSPACE, PRESS_BACKSPACE },
		{ 0x7f, PRESS_BACKSPACE },    { '\b', PRESS_BACKSPACE },
		{ KEY_ENTER, PRESS_ENTER },   { KEY_F(1), '?' },
	};

	if (key == KEY_MOUSE)
		return read_mouse(terminal);
	if (key == CONTROL('L'))
		clearok(curscr, true);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i][0] == key)
			return (struct input){ .key = keys[i][1] };
	return (struct input){ .key = key < PRESS_UP ? key : 0 };
}

static void take_signal(struct terminal *terminal)
{
	struct signalfd_siginfo signal;
	struct winsize size;

	if (read(terminal->signals, &signal, sizeof(signal)) != sizeof(signal))
		return;
	if (signal.ssi_signo != SIGWINCH)
		terminal->ending = (int)signal.ssi_signo;
	else if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
}

struct input terminal_wait(struct terminal *terminal, int also, int milliseconds)
{
	struct pollfd watched[] = { { STDIN_FILENO, POLLIN, 0 },
				    { terminal->signals, POLLIN, 0 },
				    { also, POLLIN, 0 } };

	if (terminal->click_count)
		return terminal->clicks[--terminal->click_count];
	int key = wgetch(terminal->keys);

	if (key != ERR)
		return translate(terminal, key);
	pthread_mutex_unlock(&curses_lock);
	poll(watched, COUNT_OF(watched), milliseconds);
	pthread_mutex_lock(&curses_lock);
	if (watched[1].revents)
		take_signal(terminal);
	else if (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL))
		terminal->ending = SIGHUP;
	else if (watched[0].revents && (key = wgetch(terminal->keys)) != ERR)
		return translate(terminal, key);
	return (struct input){ 0 };
}
