/* pidx build: its options, its progress bar and its summary. */
#include "cli/build_options.h"
#include "cli/guard.h"
#include "cli/pidx.h"

#include <inttypes.h>
#include <pidx/build.h>
#include <time.h>
#include <unistd.h>

#define BAR "##############################"
#define ERASE_LINE "\r\033[K"

static const double quiet_seconds = 0.3, redraw_seconds = 0.05;

struct session {
	struct build_options options;
	bool quiet, bar_shown;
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

static void show_warning(void *context, const char *line)
{
	erase_bar(context);
	command_say("warning: %s", line);
}

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "jobs", required_argument, NULL, 'j' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	BUILD_LONG_OPTIONS,
	{ 0 },
};

static void take_recording(struct pidx_build_options *options, const char *path)
{
	if (options->recording)
		command_misused("build takes one recording, and '%s' is a second", path);
	options->recording = path;
}

static void take_option(struct session *session, int option)
{
	struct pidx_build_options *options = &session->options.values;

	switch (option) {
	case 'i':
		take_recording(options, optarg);
		break;
	case 'o':
		if (strcmp(optarg, "-") == 0)
			command_misused(
				"an index cannot go to standard output; name a file with -o");
		options->output = optarg;
		break;
	case 'j':
		options->jobs = (unsigned)command_number("-j", optarg, 1, 4096);
		break;
	case 'q':
		session->quiet = true;
		break;
	default:
		if (!build_options_take(&session->options, option))
			command_print(pidx_help);
	}
}

void pidx_build_command(int argc, char **argv)
{
	struct session session = { .options.values = { .warn = show_warning, .context = &session },
				   .started = now() };
	struct pidx_build_options *options = &session.options.values;
	struct pidx_build_result result;

	for (int option;
	     (option = command_next_option(argc, argv, ":i:o:j:k:qh", long_options)) != -1;)
		take_option(&session, option);
	while (optind < argc)
		take_recording(options, argv[optind++]);
	options->progress = !session.quiet && isatty(STDERR_FILENO) ? draw_bar : NULL;
	session.next_draw = session.started + quiet_seconds;

#ifndef __SANITIZE_ADDRESS__
	options->ends_process = true;
#endif
	guard_mappings();
	struct pidx_error *error = pidx_build(options, &result);
	erase_bar(&session);
	command_check(error);
	if (!session.quiet)
		command_say("indexed %" PRIu64 " samples of %" PRIu64
			    " process%s in %.2f s: %s, %.1f MB",
			    result.samples, result.processes, result.processes == 1 ? "" : "es",
			    now() - session.started, result.output,
			    (double)result.index_bytes / 1e6);
	build_options_deinit(&session.options);
}
