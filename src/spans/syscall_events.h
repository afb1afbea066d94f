/* Which events of a recording are the entries and exits of system calls. */
#pragma once

#include "spans/marks.h"

/* Zeroes make none. */
struct syscall_events {
	VEC(struct event_role) roles; /* empty unless there are both entries and exits */
	/* They are raw_syscalls:*, with numbers. Otherwise a role's call is the entry's event. */
	bool are_raw;
	const char *flawed, *flaw; /* NULL, or an event that cannot be paired, and why */
};

bool is_syscall_event(const char *name);
MUST struct pidx_error *syscall_events_find(struct syscall_events *events,
					    const struct pidx_index *index);
/* "read", of syscalls:sys_enter_read. */
struct bytes syscall_of_event(const char *name);

static inline void syscall_events_deinit(struct syscall_events *events)
{
	vec_deinit(&events->roles);
}
