#include "base/file.h"
#include "cli/command.h"
#include "cli/open_index.h"
#include "view/server.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] =
	"pview shows a perf recording in the browser, live from its index, which it builds if need be.\n"
	"\n"
	"  pview [-i INDEX | -i perf.data] [OPTION]...\n"
	"\n"
	"  -i, --input FILE     a recording or an index (default perf.data)\n"
	"  --diff BASE          a recording or an index to compare with\n"
	"  --port N             on 127.0.0.1; any free one by default\n"
	"  --no-browser         only print the URL\n"
	"  --source-dir DIR     where sources have moved to; or OLD=NEW\n"
	"  -j, --jobs N\n"
	"\n" BUILD_OPTIONS_HELP "\n"
	"Ctrl-C ends it.\n"
	"\n"
	"Examples:\n"
	"  pview -i new.data --diff old.data\n"
	"  ssh -L 8080:127.0.0.1:8080 HOST pview --port 8080\n";

enum {
	DIFF = 256,
	PORT,
	NO_BROWSER,
	SOURCE_DIR,
	VERSION
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "jobs", required_argument, NULL, 'j' },
	{ "diff", required_argument, NULL, DIFF },
	{ "port", required_argument, NULL, PORT },
	{ "no-browser", no_argument, NULL, NO_BROWSER },
	{ "source-dir", required_argument, NULL, SOURCE_DIR },
	{ "version", no_argument, NULL, VERSION },
	{ "help", no_argument, NULL, 'h' },
	BUILD_LONG_OPTIONS,
	{ 0 },
};

struct settings {
	struct view_source source;
	struct build_options build;
	struct text source_dirs;
	uint16_t port;
	bool no_browser;
};

static void read_options(struct settings *settings, int argc, char **argv)
{
	struct view_source *source = &settings->source;

	for (int option;
	     (option = command_next_option(argc, argv, "+:i:j:k:h", long_options)) != -1;) {
		if (option == 'i' && source->path)
			command_misused("pview takes one -i; --diff compares it with another");
		else if (option == 'i' || option == DIFF)
			*(option == 'i' ? &source->path : &source->base_path) = optarg;
		else if (option == 'j')
			source->jobs = (unsigned)command_number("-j", optarg, 1, 4096);
		else if (option == PORT)
			settings->port = (uint16_t)command_number("--port", optarg, 0, UINT16_MAX);
		else if (option == SOURCE_DIR)
			text_printf(&settings->source_dirs, "%s%s",
				    settings->source_dirs.size ? "," : "", optarg);
		else if (option == NO_BROWSER)
			settings->no_browser = true;
		else if (!build_options_take(&settings->build, option))
			command_print(option == 'h' ? help : "pview " PIDX_VERSION "\n");
	}
	if (optind < argc)
		command_misused("'%s' is not an option; name a recording with -i", argv[optind]);
	command_check(text_check(&settings->source_dirs));
	source->source_dirs =
		settings->source_dirs.size ? text_string(&settings->source_dirs) : NULL;
	source->path = source->path ? source->path : "perf.data";
}

/* Every user can read a command line, so the browser gets the URL through a private file. */
static struct pidx_error *open_browser(const char *url, struct text *path)
{
	const char *folder = getenv("XDG_RUNTIME_DIR");
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	text_printf(path, "%s/pview-XXXXXX.html", folder && *folder ? folder : P_tmpdir);
	TRY(text_check(path));
	SCOPED_FD fd = mkostemps(path->bytes, strlen(".html"), O_CLOEXEC);

	if (fd < 0 || dprintf(fd, "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n", url) < 0)
		return error_system("cannot write %s", path->bytes);
	/* The browser outlives Ctrl-C, and keeps out of the output. */
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
	errno = posix_spawnp(NULL, "xdg-open", &actions, &attributes,
			     (char *[]){ "xdg-open", path->bytes, NULL }, environ);
	struct pidx_error *error = errno ? error_system("cannot run xdg-open") : NULL;

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void serve(const struct settings *settings)
{
	SCOPED(server_stop) struct server server = { 0 };
	SCOPED_TEXT opener = { 0 };
	sigset_t endings;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	command_check(server_start(&server, &settings->source, settings->port));
	if (puts(text_string(&server.url)) < 0 || fflush(stdout))
		command_check(error_system("cannot write the output"));
	if (!settings->no_browser &&
	    (getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") || getenv("BROWSER"))) {
		struct pidx_error *error = open_browser(text_string(&server.url), &opener);

		if (error)
			command_say("%s; open the URL yourself", pidx_error_message(error));
		pidx_error_free(error);
	}
	sigwait(&endings, &(int){ 0 });
	unlink(text_string(&opener));
}

int main(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct view_source *source = &settings.source;

	read_options(&settings, argc, argv);
	source->index = open_index(source->path, source->jobs, &settings.build, !source->base_path);
	struct pidx_index *base = source->base_path ? open_index(source->base_path, source->jobs,
								 &settings.build, false)
						    : NULL;

	if (base)
		command_check(pidx_index_join(&source->index, 1, base, &source->compared));
	serve(&settings);
	pidx_index_close(source->compared);
	pidx_index_close(base);
	pidx_index_close(source->index);
	text_deinit(&settings.source_dirs);
	build_options_deinit(&settings.build);
	return 0;
}
