#include "record/perf.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static struct pidx_error *start(const vec_string *words, const posix_spawn_file_actions_t *actions,
				const posix_spawnattr_t *attributes, pid_t *child)
{
	SCOPED(vec_deinit) vec_string all = { 0 };

	TRY(vec_push(&all, "perf"));
	TRY(vec_push(&all, "record"));
	TRY(vec_append(&all, words->at, words->count));
	TRY(vec_push(&all, NULL));
	errno = posix_spawnp(child, "perf", actions, attributes, (char *const *)all.at, environ);
	if (errno == ENOENT)
		return error_new("there is no perf on the PATH; install it (linux-perf on Debian)");
	return errno ? error_system("cannot run perf") : NULL;
}

struct pidx_error *perf_ask(const vec_string *words, struct text *said, bool *succeeded)
{
	posix_spawn_file_actions_t actions;
	int ends[2], status;
	pid_t child = 0;
	char piece[4096];

	if (pipe2(ends, O_CLOEXEC))
		return error_system("cannot make a pipe");
	SCOPED_FD from_perf = ends[0];

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	struct pidx_error *error = start(words, &actions, NULL, &child);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	TRY(error);
	for (ssize_t size; (size = read(from_perf, piece, sizeof(piece))) > 0;)
		text_append(said, piece, (size_t)size);
	if (waitpid(child, &status, 0) < 0)
		return error_system("cannot wait for perf");
	*succeeded = status == 0;
	return text_check(said);
}

static struct pidx_error *wait_and_relay(pid_t child, const sigset_t *awaited, int *status)
{
	for (pid_t ended; (ended = waitpid(child, status, WNOHANG)) != child;) {
		siginfo_t signal;

		if (ended < 0)
			return error_system("cannot wait for perf");
		/* What the terminal sends has reached perf too. */
		if (sigwaitinfo(awaited, &signal) > 0 && signal.si_signo != SIGCHLD &&
		    signal.si_code != SI_KERNEL)
			kill(child, signal.si_signo);
	}
	return NULL;
}

struct pidx_error *perf_record(const vec_string *words, int *status)
{
	static const int signals[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR2 };
	posix_spawnattr_t attributes;
	sigset_t awaited, before;
	pid_t child = 0;

	sigemptyset(&awaited);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaddset(&awaited, signals[i]);
	sigprocmask(SIG_BLOCK, &awaited, &before);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &before);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	struct pidx_error *error = start(words, NULL, &attributes, &child);

	posix_spawnattr_destroy(&attributes);
	if (!error)
		error = wait_and_relay(child, &awaited, status);
	/* A signal that came as perf ended was meant for it, and must not stop the build. */
	while (sigtimedwait(&awaited, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, &before, NULL);
	return error;
}
