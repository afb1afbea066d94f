#include "cli/pview.h"
#include "base/file.h"
#include "cli/arguments.h"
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

static const struct program pview = {
	"pview",
	FOR_PVIEW,
	"pview shows a perf recording in the browser or the terminal, live from its index.\n"
	"\n"
	"  pview [-i INDEX | -i perf.data] [OPTION]...\n"
	"\n"
	"Ctrl-C ends it.\n",
	.closing = "Examples:\n"
		   "  pview -i new.data --diff old.data\n"
		   "  pview --tui\n"
		   "  ssh -L 8080:127.0.0.1:8080 HOST pview --port 8080\n",
};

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

static void serve(const struct request *request, const struct explore_source *source)
{
	SCOPED(server_stop) struct server server = { 0 };
	SCOPED_TEXT opener = { 0 };
	sigset_t endings;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	command_check(server_start(&server, source, (uint16_t)request->port));
	if (puts(text_string(&server.url)) < 0 || fflush(stdout))
		command_check(error_system("cannot write the output"));
	if (!request->no_browser &&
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
	/* pquery --tui runs this program under its own name. */
	bool is_pquery = strcmp(program_invocation_short_name, "pquery") == 0;
	SCOPED(request_deinit)
	struct request request = { .user = is_pquery ? FOR_PQUERY : FOR_PVIEW };
	struct place first = { 0 };

	arguments_read(&request, &pview, argc, argv);
	arguments_settle_inputs(&request);
	if (request.inputs.count > 1)
		command_misused("%s takes one -i; --diff compares it with another",
				is_pquery ? "--tui" : "pview");
	if (request.tui)
		tui_prepare(&request, &first);
	struct explore_source source = { .path = request.inputs.at[0],
					 .base_path = request.base,
					 .source_dirs = request.query.source_dirs,
					 .jobs = request.query.jobs };

	source.index = open_index(source.path, source.jobs, &request.build, !request.base);
	if (request.base) {
		source.base = open_index(request.base, source.jobs, &request.build, false);
		command_check(pidx_index_join(&source.index, 1, source.base, &source.compared));
	}
	if (request.tui)
		tui_show(&source, &first);
	else
		serve(&request, &source);
	pidx_index_close(source.compared);
	pidx_index_close(source.base);
	pidx_index_close(source.index);
	return 0;
}
