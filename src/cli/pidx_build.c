/* pidx build: its options, its progress bar and its summary. */
#include "base/vec.h"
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
	struct pidx_build_options options;
	VEC(const char *) symbol_paths, adjustments;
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

enum {
	SYMFS = 256,
	KALLSYMS,
	BUILDID_DIR,
	SYMBOL_PATH,
	MAP_ADJUST,
	NO_CACHE,
	DEBUGINFOD,
	NO_LINES,
	UNWINDER
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "jobs", required_argument, NULL, 'j' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{ "symfs", required_argument, NULL, SYMFS },
	{ "kallsyms", required_argument, NULL, KALLSYMS },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "buildid-dir", required_argument, NULL, BUILDID_DIR },
	{ "symbol-path", required_argument, NULL, SYMBOL_PATH },
	{ "map-adjust", required_argument, NULL, MAP_ADJUST },
	{ "map-adjustment", required_argument, NULL, MAP_ADJUST },
	{ "no-cache", no_argument, NULL, NO_CACHE },
	{ "debuginfod", no_argument, NULL, DEBUGINFOD },
	{ "no-lines", no_argument, NULL, NO_LINES },
	{ "unwinder", required_argument, NULL, UNWINDER },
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
	struct pidx_build_options *options = &session->options;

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
	case 'k':
		options->vmlinux = optarg;
		break;
	case SYMFS:
		options->symfs = optarg;
		break;
	case KALLSYMS:
		options->kallsyms = optarg;
		break;
	case BUILDID_DIR:
		options->buildid_dir = optarg;
		break;
	case SYMBOL_PATH:
		command_check(vec_push(&session->symbol_paths, optarg));
		break;
	case MAP_ADJUST:
		command_check(vec_push(&session->adjustments, optarg));
		break;
	case NO_CACHE:
		options->no_cache = true;
		break;
	case NO_LINES:
		options->no_lines = true;
		break;
	case UNWINDER:
		options->unwinder = command_choice("--unwinder", optarg, "rules libunwind");
		break;
	case DEBUGINFOD:
		options->debuginfod = true;
		break;
	default:
		command_print(pidx_help);
	}
}

void pidx_build_command(int argc, char **argv)
{
	struct session session = { .options = { .warn = show_warning, .context = &session },
				   .started = now() };
	struct pidx_build_options *options = &session.options;
	struct pidx_build_result result;

	for (int option;
	     (option = command_next_option(argc, argv, ":i:o:j:k:qh", long_options)) != -1;)
		take_option(&session, option);
	while (optind < argc)
		take_recording(options, argv[optind++]);
	options->symbol_paths = session.symbol_paths.at;
	options->symbol_path_count = session.symbol_paths.count;
	options->map_adjustments = session.adjustments.at;
	options->map_adjustment_count = session.adjustments.count;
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
	vec_deinit(&session.symbol_paths);
	vec_deinit(&session.adjustments);
}
