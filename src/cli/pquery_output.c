/* Standard output, a pager, or a file that appears only when it is whole. */
#include "cli/guard.h"
#include "cli/pquery.h"
#include "lookup/source.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	USUAL_LINES = 24,
	USUAL_COLUMNS = 80,
	BESIDE_TIMELINE = 44,
	FEWEST_BUCKETS = 20
};

static void refuse_to_overwrite_data(const char *path)
{
	enum file_kind kind;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	command_check(source_kind(path, &kind));
	if (kind != FILE_OTHER && kind != FILE_EMPTY && kind != FILE_MISSING)
		command_check(
			error_new("%s is a recording or an index, so it is not overwritten", path));
}

void destination_prepare(struct request *request)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	struct pidx_style *style = &request->style;
	struct winsize screen;

	if (request->output &&
	    (strcmp(request->output, "-") == 0 || strcmp(request->output, "/dev/stdout") == 0))
		request->output = NULL;
	if (request->output)
		refuse_to_overwrite_data(request->output);
	style->colour = request->colouring == COLOUR_ALWAYS && style->format == PIDX_FORMAT_TEXT;
	if (request->output || ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen))
		return;
	if (request->view->traits & VIEW_MAKES_FILE)
		command_misused("%.*s makes a file; name it with -o",
				BYTES_ARGUMENTS(option_name(request->view)));
	if (style->format != PIDX_FORMAT_TEXT)
		return;
	if (request->colouring == COLOUR_AUTO)
		style->colour =
			!(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
	style->screen_columns = screen.ws_col ? screen.ws_col : USUAL_COLUMNS;
	/* No more rows fit than that, so no trees are grown for others. */
	if (!request->has_limit && request->view->traits & VIEW_HAS_ROWS)
		request->query.limit = style->screen_lines =
			screen.ws_row ? screen.ws_row : USUAL_LINES;
	if (!request->query.buckets && request->query.view == PIDX_VIEW_TIMELINE)
		request->query.buckets = style->screen_columns > BESIDE_TIMELINE + FEWEST_BUCKETS
						 ? style->screen_columns - BESIDE_TIMELINE
						 : FEWEST_BUCKETS;
}

static void open_pager(struct destination *destination)
{
	const char *pager = getenv("PAGER");

	if (!pager)
		pager = "if command -v less >/dev/null; then exec less; else exec cat; fi";
	if (!*pager)
		return;
	/* Leave at once if it all fits, pass colours, and do not fold the lines of deep trees. */
	setenv("LESS", "FRSX", false);
	FILE *pipe =
		popen(pager, "we"); // NOLINT(cert-env33-c): $PAGER is a shell command by convention

	if (!pipe)
		return;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	destination->stream = pipe;
	destination->is_pager = true;
}

static void open_file(struct destination *destination, const char *path, unsigned mode)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	mode = (mode | S_IRUSR | S_IWUSR) & 0666;
	guard_file_size();
	bool is_special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);

	if (is_special && stat(path, &status) == 0 && S_ISREG(status.st_mode))
		destination->linked = realpath(path, NULL);
	if (is_special && !destination->linked) {
		int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

		destination->stream = fd < 0 ? NULL : fdopen(fd, "w");
	} else {
		command_check(staged_open(&destination->file,
					  destination->linked ? destination->linked : path));
		fchmod(destination->file.fd, mode & ~mask);
		destination->stream = fdopen(dup(destination->file.fd), "w");
	}
	if (!destination->stream)
		destination_close(destination, error_system("cannot write %s", path));
}

void destination_open(struct destination *destination, const struct request *request, unsigned mode)
{
	/* A plain table that has been cut to the screen needs no pager. */
	bool fits = request->style.screen_lines && request->view->traits & VIEW_IS_FLAT;

	destination->stream = stdout;
	if (request->output)
		open_file(destination, request->output, mode);
	else if (!request->no_pager && !fits && isatty(STDOUT_FILENO))
		open_pager(destination);
}

void destination_close(struct destination *destination, struct pidx_error *error)
{
	if (destination->is_pager)
		pclose(destination->stream);
	else if (destination->stream && destination->stream != stdout &&
		 fclose(destination->stream) && !error)
		error = error_system("cannot write the output");
	if (!error && destination->file.open)
		error = staged_commit(&destination->file);
	staged_close(&destination->file);
	free(destination->linked);
	command_check(error);
}
