#include "base/isolated.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	ANSWER_FD = 3,
	CPU_SECONDS = 2, /* for an item */
	PIECE = 1 << 16
};

void isolated_answers_deinit(struct isolated_answers *answers)
{
	vec_deinit(&answers->list);
	text_deinit(&answers->bytes);
}

/* It keeps no file but the pipe, dies at once of any fault, and leaves no core. */
static void seclude(int pipe)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF, SIGPIPE };
	sigset_t none;

	if (dup2(pipe, ANSWER_FD) < 0)
		_exit(EXIT_FAILURE);
	syscall(SYS_close_range, ANSWER_FD + 1, ~0U, 0);
	for (int fd = 0; fd < ANSWER_FD; fd++)
		close(fd);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		signal(faults[i], SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_DUMPABLE, 0);
}

static void send_all(const void *bytes, size_t size)
{
	for (ssize_t sent; size; size -= (size_t)sent, bytes = (const char *)bytes + sent)
		if ((sent = UNINTERRUPTED(write(ANSWER_FD, bytes, size))) <= 0)
			_exit(EXIT_FAILURE);
}

static _Noreturn void serve(size_t first, size_t count, isolated_task *task, void *context)
{
	struct text answer = { 0 };

	for (size_t item = first; item < count; item++) {
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = CPU_SECONDS }, NULL);
		answer.size = 0;
		task(context, item, &answer);
		if (answer.failed)
			_exit(EXIT_FAILURE);
		send_all(&(uint64_t){ answer.size }, sizeof(uint64_t));
		send_all(answer.bytes, answer.size);
	}
	/* At _exit, ThreadSanitizer would report the parent's threads as never joined. */
	syscall(SYS_exit_group, EXIT_SUCCESS);
	__builtin_unreachable();
}

static struct pidx_error *receive_all(int fd, struct text *out)
{
	for (ssize_t got = 1; got; out->size += (size_t)got) {
		if (!text_grow(out, PIECE))
			return error_no_memory();
		if ((got = UNINTERRUPTED(read(fd, out->bytes + out->size, PIECE))) < 0)
			return error_system("cannot read from a child process");
	}
	return NULL;
}

static struct pidx_error *run_child(size_t first, size_t count, isolated_task *task, void *context,
				    struct text *received)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_system("cannot make a pipe");
	pid_t child = fork();

	if (!child) {
		seclude(ends[1]);
		serve(first, count, task, context);
	}
	struct pidx_error *error = child < 0 ? error_system("cannot start a child process") : NULL;

	close(ends[1]);
	error = error ? error : receive_all(ends[0], received);
	close(ends[0]);
	if (child > 0)
		UNINTERRUPTED(waitpid(child, NULL, 0));
	return error;
}

struct pidx_error *isolated_run(size_t count, isolated_task *task, void *context,
				struct isolated_answers *out)
{
	while (out->list.count < count) {
		size_t before = out->bytes.size;

		TRY(run_child(out->list.count, count, task, context, &out->bytes));
		struct cursor c = cursor_over((struct bytes){ (uint8_t *)out->bytes.bytes + before,
							      out->bytes.size - before },
					      false);

		while (out->list.count < count && !c.overrun) {
			size_t size = cursor_bytes(&c, cursor_u64(&c)).size;

			TRY(vec_push(&out->list,
				     (struct isolated_answer){
					     !c.overrun, out->bytes.size - c.left - size, size }));
		}
	}
	return NULL;
}
