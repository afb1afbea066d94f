/* pidx build: its progress bar and its summary. */
#include "cli/guard.h"
#include "cli/open_index.h"
#include "cli/pidx.h"

#include <inttypes.h>
#include <pidx/build.h>
#include <time.h>
#include <unistd.h>

#define BAR "##############################"
#define ERASE_LINE "\r\033[K"

static const double quiet_seconds = 0.3, redraw_seconds = 0.05;

struct session {
	bool bar_shown;
	double started, next_draw;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void draw_bar(void *context, const char *stage, double done)
{
	struct session *session = context;
	int width = (int)strlen(BAR);

	if (now() < session->next_draw)
		return;
	session->next_draw = now() + redraw_seconds;
	session->bar_shown = true;
	fprintf(stderr, ERASE_LINE "%-9s [%-*.*s] %3.0f%%", stage, width, (int)(done * width), BAR,
		100 * done);
}

static void erase_bar(struct session *session)
{
	if (session->bar_shown)
		fputs(ERASE_LINE, stderr);
	session->bar_shown = false;
}

static void hint_at_index(const char *path)
{
	struct pidx_index *index;

	command_check(error_forgive(pidx_index_open(path, &index)));
	if (index)
		hint_at_waits(index);
	pidx_index_close(index);
}

static void show_warning(void *context, const char *line)
{
	erase_bar(context);
	command_say("warning: %s", line);
}

struct pidx_error *pidx_build_aloud(struct request *request)
{
	struct session session = { .started = now() };
	struct pidx_build_options *options = &request->build.values;
	struct pidx_build_result result;

	if (request->output && strcmp(request->output, "-") == 0)
		command_misused("an index cannot go to standard output; name a file with -o");
	options->recording = pidx_named_file(request, "build takes one recording");
	options->output = request->output;
	options->jobs = request->query.jobs;
	options->warn = show_warning;
	options->context = &session;
	options->progress = !request->quiet && isatty(STDERR_FILENO) ? draw_bar : NULL;
	session.next_draw = session.started + quiet_seconds;

#ifndef __SANITIZE_ADDRESS__
	options->ends_process = true;
#endif
	guard_mappings();
	struct pidx_error *error = pidx_build(options, &result);
	erase_bar(&session);
	TRY(error);
	if (!request->quiet)
		command_say("indexed %" PRIu64 " samples of %" PRIu64
			    " process%s in %.2f s: %s, %.1f MB",
			    result.samples, result.processes, result.processes == 1 ? "" : "es",
			    now() - session.started, result.output,
			    (double)result.index_bytes / 1e6);
	if (!request->quiet && !request->no_hints)
		hint_at_index(result.output);
	return NULL;
}

void pidx_build_command(struct request *request)
{
	command_check(pidx_build_aloud(request));
}
