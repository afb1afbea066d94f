#include "record/abilities.h"

#include "record/perf.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* In KB. A CPU's buffer holds 4,000 copies of the stack, unless there are very many CPUs. */
enum {
	LARGEST_BUFFER = 64 << 10,
	ALL_BUFFERS = 512 << 10,
	PERFS_OWN_BUFFER = 512
};

static const char *const trials[ABILITIES][2] = {
	[CAN_KERNEL] = { "-e", "cpu-clock:k" },
	[CAN_BUILD_IDS] = { "--buildid-mmap" },
	[CAN_CLOCK] = { "-k", "monotonic" },
	[CAN_STACK_COPIES] = { "--call-graph", "dwarf" },
	[CAN_LARGE_BUFFERS] = { "-m" },
	[CAN_USER_BUFFERS] = { "-m" },
	[CAN_SWITCH_RECORDS] = { "--switch-events" },
	[CAN_SCHEDULER] = { "-e", "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new" },
	[CAN_SWITCH_SAMPLES] = { "-e", "context-switches:k" },
	[CAN_SYSCALLS] = { "-e", "raw_syscalls:sys_enter,raw_syscalls:sys_exit" },
};

/* Returns false if that is no more than perf takes by itself. */
static bool share_buffers(struct abilities *abilities, uint64_t all_kb)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t size = LARGEST_BUFFER;

	while (size * (uint64_t)(cpus > 0 ? cpus : 1) > all_kb)
		size /= 2;
	snprintf(abilities->buffer_size, sizeof(abilities->buffer_size), "%" PRIu64 "M",
		 size >> 10);
	return size > PERFS_OWN_BUFFER;
}

/*
 * Records `true` to nowhere, with the abilities from `first` to `last` that are wanted. Events are
 * tried alone, since newer perfs drop those that fail and go on with the rest.
 */
static struct pidx_error *try_out(const struct abilities *abilities, enum ability first,
				  enum ability last, bool *works)
{
	static const char *const always[] = { "-q", "-B", "-N", "-o", "-" };
	static const char *const any_event[] = { "-e", "cpu-clock:u" };
	SCOPED(vec_deinit) vec_string words = { 0 };
	SCOPED_TEXT said = { 0 };

	TRY(vec_append(&words, always, COUNT_OF(always)));
	if (first >= FIRST_OF_OPTIONS)
		TRY(vec_append(&words, any_event, COUNT_OF(any_event)));
	/* With them, perf can take a second to end. */
	if (abilities->skips_bpf_events)
		TRY(vec_push(&words, "--no-bpf-event"));
	if (!abilities->has[CAN_KERNEL])
		TRY(vec_push(&words, "--user-callchains"));
	for (enum ability ability = first; ability <= last; ability++) {
		if (!abilities->has[ability])
			continue;
		TRY(vec_append(&words, trials[ability], trials[ability][1] ? 2 : 1));
		if (ability == CAN_LARGE_BUFFERS || ability == CAN_USER_BUFFERS)
			TRY(vec_push(&words, abilities->buffer_size));
	}
	TRY(vec_push(&words, "true"));
	return perf_ask(&words, &said, works);
}

/* Where one fails, the next is wanted in its place, if it is the lesser kind of the same. */
static struct pidx_error *try_each(struct abilities *abilities, enum ability first,
				   enum ability end)
{
	bool *has = abilities->has;
	struct rlimit locked = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &locked);
	for (enum ability ability = first; ability < end; ability++) {
		if (!has[ability])
			continue;
		TRY(try_out(abilities, ability, ability, &has[ability]));
		if (ability == CAN_LARGE_BUFFERS && !has[ability])
			has[CAN_USER_BUFFERS] = share_buffers(abilities, locked.rlim_cur >> 10);
		if (ability == CAN_SCHEDULER && !has[ability])
			has[CAN_SWITCH_SAMPLES] = true;
	}
	return NULL;
}

struct pidx_error *abilities_find(struct abilities *abilities)
{
	bool works;

	abilities->has[CAN_LARGE_BUFFERS] &= share_buffers(abilities, ALL_BUFFERS);
	TRY(try_each(abilities, 0, FIRST_OF_OPTIONS));
	TRY(try_out(abilities, FIRST_OF_OPTIONS, ABILITIES - 1, &works));
	if (works)
		return NULL;
	TRY(try_out(abilities, ABILITIES, 0, &works));
	abilities->records_nothing = !works;
	return works ? try_each(abilities, FIRST_OF_OPTIONS, ABILITIES) : NULL;
}
