#include "base/isolated.h"

#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PARENT_FD = 3,
	CPU_SECONDS = 2, /* for a request */
	PIECE = 1 << 16
};

void isolated_answers_deinit(struct isolated_answers *answers)
{
	vec_deinit(&answers->list);
	text_deinit(&answers->bytes);
}

/* It keeps no file but the socket, dies at once of any fault, and leaves no core. */
static void seclude(int socket)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF, SIGPIPE };
	sigset_t none;

	if (dup2(socket, PARENT_FD) < 0)
		_exit(EXIT_FAILURE);
	syscall(SYS_close_range, PARENT_FD + 1, ~0U, 0);
	for (int fd = 0; fd < PARENT_FD; fd++)
		close(fd);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		signal(faults[i], SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_DUMPABLE, 0);
}

/* False if the other end is gone. */
static bool send_all(int socket, const void *bytes, size_t size)
{
	for (ssize_t sent; size; size -= (size_t)sent, bytes = (const char *)bytes + sent)
		if ((sent = UNINTERRUPTED(send(socket, bytes, size, MSG_NOSIGNAL))) <= 0)
			return false;
	return true;
}

static bool send_message(int socket, const void *bytes, size_t size)
{
	return send_all(socket, &(uint64_t){ size }, sizeof(uint64_t)) &&
	       send_all(socket, bytes, size);
}

/* Appends it. The text grows with what arrives, and not with what is promised. */
static bool receive_message(int socket, struct text *out)
{
	uint64_t left;

	if (UNINTERRUPTED(recv(socket, &left, sizeof(left), MSG_WAITALL)) != sizeof(left))
		return false;
	for (ssize_t got; left; left -= (size_t)got, out->size += (size_t)got) {
		size_t most = left < PIECE ? (size_t)left : PIECE;

		if (!text_grow(out, most) ||
		    (got = UNINTERRUPTED(recv(socket, out->bytes + out->size, most, 0))) <= 0)
			return false;
	}
	return true;
}

static _Noreturn void serve(isolated_server *server, void *context)
{
	struct text request = { 0 }, answer = { 0 };

	for (; receive_message(PARENT_FD, &request); request.size = answer.size = 0) {
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = CPU_SECONDS }, NULL);
		server(context, (struct bytes){ (uint8_t *)request.bytes, request.size }, &answer);
		if (answer.failed || !send_message(PARENT_FD, answer.bytes, answer.size))
			break;
	}
	/* At _exit, ThreadSanitizer would report the parent's threads as never joined. */
	syscall(SYS_exit_group, EXIT_SUCCESS);
	__builtin_unreachable();
}

static struct pidx_error *start(struct isolated_child *child, isolated_server *server,
				void *context)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system("cannot make a pair of sockets");
	pid_t pid = fork();

	if (!pid) {
		close(ends[0]);
		seclude(ends[1]);
		serve(server, context);
	}
	struct pidx_error *error = pid < 0 ? error_system("cannot start a child process") : NULL;

	close(ends[1]);
	if (error)
		close(ends[0]);
	else
		*child = (struct isolated_child){ pid, ends[0] };
	return error;
}

void isolated_stop(struct isolated_child *child)
{
	if (!child->pid)
		return;
	/* Unlike closing, this reaches the child even if another process has inherited the socket.
	 */
	shutdown(child->socket, SHUT_RDWR);
	close(child->socket);
	UNINTERRUPTED(waitpid(child->pid, NULL, 0));
	child->pid = 0;
}

struct pidx_error *isolated_ask(struct isolated_child *child, isolated_server *server,
				void *context, struct bytes request, struct text *answer,
				bool *given)
{
	size_t before = answer->size;

	if (!child->pid)
		TRY(start(child, server, context));
	*given = send_message(child->socket, request.data, request.size) &&
		 receive_message(child->socket, answer);
	if (!*given) {
		answer->size = before;
		isolated_stop(child);
	}
	return text_check(answer);
}

struct item_server {
	isolated_task *task;
	void *context;
};

static void serve_item(void *context, struct bytes request, struct text *answer)
{
	const struct item_server *server = context;
	struct cursor item = cursor_over(request, false);

	server->task(server->context, (size_t)cursor_u64(&item), answer);
}

struct pidx_error *isolated_run(size_t count, isolated_task *task, void *context,
				struct isolated_answers *out)
{
	SCOPED(isolated_stop) struct isolated_child child = { 0 };
	struct item_server server = { task, context };

	for (uint64_t item = out->list.count; item < count; item++) {
		struct isolated_answer answer = { .start = out->bytes.size };

		TRY(isolated_ask(&child, serve_item, &server,
				 (struct bytes){ (const uint8_t *)&item, sizeof(item) },
				 &out->bytes, &answer.given));
		answer.size = out->bytes.size - answer.start;
		TRY(vec_push(&out->list, answer));
	}
	return NULL;
}
