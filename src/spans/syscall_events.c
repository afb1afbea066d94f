#include "spans/syscall_events.h"

#include "base/parse.h"
#include "base/text.h"
#include "spans/span_rows.h"

struct family {
	const char *entry, *exit; /* how their names begin */
};

/* The first is preferred, since it has every call. */
static const struct family raw = { "raw_syscalls:sys_enter", "raw_syscalls:sys_exit" },
			   named = { "syscalls:sys_enter_", "syscalls:sys_exit_" };

bool is_syscall_event(const char *name)
{
	return starts_with(name, raw.entry) || starts_with(name, named.entry);
}

/* Modifiers and terms may follow it. */
static struct bytes call_after(const char *name, const char *prefix)
{
	name += strlen(prefix);
	return (struct bytes){ (const uint8_t *)name, strcspn(name, ":/") };
}

struct bytes syscall_of_event(const char *name)
{
	return call_after(name, named.entry);
}

/* The first that has samples, or else the first; -1 if there is none. */
static int32_t find_event(const struct pidx_index *index, const char *prefix, struct bytes call)
{
	int32_t found = -1;

	for (size_t i = index_count(index, ARRAY_EVENTS); i--;) {
		const struct index_event *event = &index->tables.events[i];
		const char *name = index_string(index, event->name);

		if (starts_with(name, prefix) && bytes_same(call_after(name, prefix), call) &&
		    (event->total.samples || found < 0))
			found = (int32_t)i;
	}
	return found;
}

static void give_role(struct syscall_events *events, const struct pidx_index *index, int32_t event,
		      struct event_role role)
{
	const char *flaw = span_event_flaw(&index->tables.events[event]);

	events->roles.at[event] = role;
	if (flaw) {
		events->flawed = index_string(index, index->tables.events[event].name);
		events->flaw = flaw;
	}
}

static bool find_family(struct syscall_events *events, const struct pidx_index *index,
			const struct family *family)
{
	bool found = false;

	for (size_t i = 0; i < events->roles.count; i++) {
		const char *name = index_string(index, index->tables.events[i].name);

		if (!starts_with(name, family->entry))
			continue;
		struct bytes call = call_after(name, family->entry);
		int32_t entry = find_event(index, family->entry, call),
			exit = find_event(index, family->exit, call);

		if (exit < 0)
			continue;
		give_role(events, index, entry, (struct event_role){ MARK_ENTRY, entry });
		give_role(events, index, exit, (struct event_role){ MARK_EXIT, entry });
		found = true;
	}
	return found;
}

struct pidx_error *syscall_events_find(struct syscall_events *events,
				       const struct pidx_index *index)
{
	TRY(vec_resize(&events->roles, index_count(index, ARRAY_EVENTS)));
	events->are_raw = find_family(events, index, &raw);
	if (!events->are_raw && !find_family(events, index, &named))
		events->roles.count = 0;
	return NULL;
}
