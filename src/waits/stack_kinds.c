#include "waits/stack_kinds.h"

#include "base/text.h"

struct telling_name {
	const char *part;
	enum stack_kind kind;
};

/* The one nearest to the leaf decides. Names begin with these, and may have a compiler's suffix. */
static const struct telling_name in_kernel[] = {
	{ "get_signal", STACK_OTHER }, /* a stop, on the way back to user space */
	{ "preempt_schedule", STACK_PREEMPTED },
	{ "__cond_resched", STACK_PREEMPTED },
	{ "_cond_resched", STACK_PREEMPTED },
	{ "do_sched_yield", STACK_PREEMPTED },
	{ "exit_to_user", STACK_PREEMPTED },
	{ "prepare_exit_to_user", STACK_PREEMPTED },
	{ "syscall_exit_to_user", STACK_PREEMPTED },
	{ "irqentry_exit", STACK_PREEMPTED },
	{ "interrupt_exit_user", STACK_PREEMPTED },
	{ "do_notify_resume", STACK_PREEMPTED },
	{ "do_work_pending", STACK_PREEMPTED },
	{ "retint_careful", STACK_PREEMPTED },
	{ "io_schedule", STACK_IO },
	{ "futex_wait", STACK_FUTEX },
	{ "do_futex", STACK_FUTEX },
	{ "do_wait_", STACK_UNNAMED }, /* a helper of other waits, so its callers decide */
	{ "do_wait", STACK_CHILD },
	{ "kernel_wait", STACK_CHILD },
	{ "kernel_clone", STACK_VFORK },
	{ "_do_fork", STACK_VFORK },
	{ "pipe_read", STACK_PIPE },
	{ "pipe_write", STACK_PIPE },
	{ "anon_pipe_", STACK_PIPE },
	{ "do_select", STACK_POLL },
	{ "core_sys_select", STACK_POLL },
	{ "do_sys_poll", STACK_POLL },
	{ "ep_poll", STACK_POLL },
	{ "do_epoll_wait", STACK_POLL },
	{ "sigsuspend", STACK_POLL },
	{ "do_sigtimedwait", STACK_POLL },
};

/* Names end with these. The C library gives its functions many prefixes. */
static const struct telling_name in_user_space[] = {
	{ "pthread_join", STACK_JOIN },
	{ "pthread_clockjoin_ex", STACK_JOIN },
	{ "pthread_timedjoin_ex", STACK_JOIN },
	{ "wait4", STACK_CHILD },
	{ "waitpid", STACK_CHILD },
	{ "waitid", STACK_CHILD },
	{ "vfork", STACK_VFORK },
	{ "posix_spawn", STACK_VFORK },
	{ "nanosleep", STACK_OTHER },
};

struct reading {
	enum stack_kind kernel, user;
	bool has_kernel_names, in_backlog;
};

static void read_kernel_name(struct reading *reading, const char *name)
{
	reading->has_kernel_names = true;
	reading->in_backlog |= starts_with(name, "process_backlog");
	if (reading->in_backlog && starts_with(name, "__dev_queue_xmit"))
		reading->kernel = STACK_LOOPBACK;
	for (size_t i = 0; !reading->kernel && i < COUNT_OF(in_kernel); i++)
		if (starts_with(name, in_kernel[i].part)) {
			reading->kernel = in_kernel[i].kind;
			return;
		}
}

static void read_frame(const struct pidx_index *index, uint32_t number, struct reading *reading)
{
	const struct index_frame *frame = &index->tables.frames[number];
	const struct index_function *function = &index->tables.functions[frame->function];
	const char *name = index_string(index, function->names[PIDX_DEMANGLE_NONE]);

	if (function->unknown)
		return;
	if (index->tables.binaries[frame->binary].flags & BINARY_IN_KERNEL) {
		read_kernel_name(reading, name);
		return;
	}
	for (size_t i = 0; !reading->user && i < COUNT_OF(in_user_space); i++)
		if (ends_with(name, in_user_space[i].part))
			reading->user = in_user_space[i].kind;
}

struct pidx_error *stack_kind_find(struct pidx_index *index, uint32_t stack, enum stack_kind *out)
{
	struct reading reading = { 0 };
	struct index_path path;
	uint32_t number;

	TRY(index_stack(index, stack, STACK_PATH, &number));
	TRY(index_path(index, number, &path));
	uint32_t length = path.length;

	for (uint32_t depth = length; depth--;) {
		while (depth < path.shared)
			TRY(index_path(index, path.parent, &path));
		read_frame(index, path_frame(&path, depth), &reading);
	}
	if (length == 1) /* recorded without -g: it is only the scheduler */
		*out = STACK_UNNAMED;
	else if (!reading.has_kernel_names ||
		 (reading.kernel == STACK_FUTEX && reading.user == STACK_JOIN))
		*out = reading.user;
	else
		*out = reading.kernel ? reading.kernel : STACK_OTHER;
	return NULL;
}
