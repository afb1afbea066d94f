#include "perfdata/sideband.h"

#include <sys/mman.h>

void sideband_deinit(struct sideband *sideband)
{
	vec_deinit(&sideband->changes);
	vec_deinit(&sideband->interruptions);
	dict_deinit(&sideband->files);
	dict_deinit(&sideband->cgroups);
	vec_deinit(&sideband->switches.records);
	strings_deinit(&sideband->names);
}

/* Returns what comes before it. */
static inline struct bytes read_trailer(const struct events *events, const struct record *record,
					struct trailer *trailer)
{
	const struct event *event = events_of_sideband(events, record);
	struct cursor whole = cursor_over(record->body, events->swap);

	*trailer = (struct trailer){ .pid = -1, .tid = -1, .cpu = -1 };
	if (!event || !attr_has(&event->attr, ATTR_SAMPLE_ID_ALL))
		return record->body;

	uint64_t type = event->attr.sample_type &
			(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
	size_t size = 8 * (size_t)__builtin_popcountll(type);
	struct bytes front = cursor_bytes(&whole, whole.left - size);

	if (type & PERF_SAMPLE_TID) {
		trailer->pid = (int32_t)cursor_u32(&whole);
		trailer->tid = (int32_t)cursor_u32(&whole);
	}
	if (type & PERF_SAMPLE_TIME)
		trailer->time = cursor_u64(&whole);
	if (type & PERF_SAMPLE_CPU) {
		cursor_take(&whole, 8 * (size_t)__builtin_popcountll(
						type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
		trailer->cpu = (int32_t)cursor_u32(&whole);
	}
	if (trailer->time == UINT64_MAX) /* what some writers put for "no time" */
		trailer->time = 0;
	return front;
}

struct cursor sideband_split(const struct events *events, const struct record *record,
			     struct trailer *trailer)
{
	return cursor_over(read_trailer(events, record, trailer), events->swap);
}

static struct pidx_error *take_file(struct sideband *sideband, struct cursor *c,
				    struct mapped_file *file, struct change *change)
{
	struct file_entry *entry;

	TRY(strings_add_bytes(&sideband->names, cursor_string(c, c->left), &file->name));
	TRY(dict_get(&sideband->files, file, &entry));
	change->subject = (uint32_t)(entry - sideband->files.at);
	return NULL;
}

static void take_identity(struct cursor *c, uint16_t misc, struct mapped_file *file)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(c);

		cursor_take(c, 3);
		struct bytes id = cursor_bytes(c, BUILD_ID_MAX);
		if (size < id.size)
			id.size = size;
		file->build_id = build_id_from(id);
		return;
	}
	file->major = cursor_u32(c);
	file->minor = cursor_u32(c);
	file->inode = cursor_u64(c);
	file->generation = cursor_u64(c);
}

static struct pidx_error *take_mapping(struct sideband *sideband, struct cursor *c,
				       const struct record *record, struct change *change)
{
	struct mapped_file file = { .in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
						 PERF_RECORD_MISC_KERNEL };

	sideband->map_timeouts += (record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT) != 0;
	change->kind = CHANGE_MAP;
	change->pid = (int32_t)cursor_u32(c);
	change->tid = (int32_t)cursor_u32(c);
	change->start = cursor_u64(c);
	change->length = cursor_u64(c);
	change->file_offset = cursor_u64(c);
	change->executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (record->type == PERF_RECORD_MMAP2) {
		take_identity(c, record->misc, &file);
		uint32_t protection = cursor_u32(c);
		cursor_u32(c);
		/* Some writers leave the protection out. */
		if (protection)
			change->executable = protection & PROT_EXEC;
	}
	return take_file(sideband, c, &file, change);
}

static struct pidx_error *take_kernel_symbol(struct sideband *sideband, struct cursor *c,
					     struct change *change)
{
	struct mapped_file file = { .in_kernel = true };

	change->start = cursor_u64(c);
	change->length = cursor_u32(c);
	change->executable = true;
	cursor_u16(c);
	change->kind = cursor_u16(c) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER
			       ? CHANGE_KERNEL_SYMBOL_GONE
			       : CHANGE_KERNEL_SYMBOL;
	return take_file(sideband, c, &file, change);
}

static struct pidx_error *take_cgroup(struct sideband *sideband, struct cursor *c)
{
	struct cgroup_entry *entry;

	TRY(dict_get(&sideband->cgroups, &(uint64_t){ cursor_u64(c) }, &entry));
	return strings_add_bytes(&sideband->names, cursor_string(c, c->left), &entry->path);
}

static void take_task(struct cursor *c, const struct record *record, struct change *change)
{
	change->kind = record->type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT;
	change->already_running = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	change->pid = (int32_t)cursor_u32(c);
	change->parent_pid = (int32_t)cursor_u32(c);
	change->tid = (int32_t)cursor_u32(c);
	change->parent_tid = (int32_t)cursor_u32(c);
}

static enum switch_kind kind_of_switch(uint16_t misc)
{
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
		return SWITCH_IN;
	return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_OUT_PREEMPTED : SWITCH_OUT;
}

static inline struct pidx_error *take_switch(struct sideband *sideband,
					     const struct trailer *trailer, enum switch_kind kind)
{
	return switches_add(&sideband->switches, (struct switch_record){ .time = trailer->time,
									 .pid = trailer->pid,
									 .tid = trailer->tid,
									 .cpu = trailer->cpu,
									 .kind = (uint8_t)kind });
}

static struct pidx_error *take_other(struct sideband *sideband, const struct events *events,
				     const struct record *record, bool *malformed)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct trailer trailer;
	struct cursor c = sideband_split(events, record, &trailer);
	struct change change = { .moment = { trailer.time, record->offset }, .cpu = trailer.cpu };

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		TRY(take_mapping(sideband, &c, record, &change));
		break;
	case PERF_RECORD_COMM:
		change.kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_COMM;
		change.pid = (int32_t)cursor_u32(&c);
		change.tid = (int32_t)cursor_u32(&c);
		TRY(strings_add_bytes(&sideband->names, cursor_string(&c, c.left),
				      &change.subject));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_task(&c, record, &change);
		break;
	case PERF_RECORD_KSYMBOL:
		TRY(take_kernel_symbol(sideband, &c, &change));
		break;
	case PERF_RECORD_CGROUP:
		return take_cgroup(sideband, &c);
	case PERF_RECORD_LOST:
		cursor_u64(&c);
		sideband->lost_records += cursor_u64(&c);
		TRY(vec_push(
			&sideband->interruptions,
			(struct interruption){ trailer.time, trailer.cpu, INTERRUPTION_LOSS }));
		return take_switch(sideband, &trailer, SWITCH_LOST);
	case PERF_RECORD_LOST_SAMPLES:
		sideband->lost_samples += record->misc & MISC_LOST_TO_FILTER ? 0 : cursor_u64(&c);
		return NULL;
	default:
		sideband->throttles += record->type == PERF_RECORD_THROTTLE;
		return NULL;
	}
	*malformed = c.overrun;
	/* A guest's addresses and pids mean nothing on the host. */
	if (c.overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (change.kind == CHANGE_EXEC || change.kind == CHANGE_FORK)
		TRY(vec_push(&sideband->interruptions,
			     (struct interruption){ trailer.time, change.tid,
						    change.kind == CHANGE_EXEC
							    ? INTERRUPTION_EXEC
							    : INTERRUPTION_FORK }));
	return vec_push(&sideband->changes, change);
}

/* Switch records may be as many as the samples, so they take a short way. */
struct pidx_error *sideband_add(struct sideband *sideband, const struct events *events,
				const struct record *record, bool *malformed)
{
	struct trailer trailer;

	if (record->type == RECORD_FINISHED_ROUND)
		return switches_add(&sideband->switches,
				    (struct switch_record){ .kind = SWITCH_ROUND });
	if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE)
		return take_other(sideband, events, record, malformed);
	read_trailer(events, record, &trailer);
	sideband->switches.is_cpu_wide |= record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	return take_switch(sideband, &trailer, kind_of_switch(record->misc));
}

/* Sets, at each offset of a name in `more`, its offset in `names`. */
static struct pidx_error *append_names(struct strings *names, const struct strings *more,
				       vec_u32 *offsets)
{
	TRY(vec_resize(offsets, more->pool.count + 1));
	for (size_t at = 1; at < more->pool.count; at += strlen(more->pool.at + at) + 1)
		TRY(strings_add(names, more->pool.at + at, &offsets->at[at]));
	return NULL;
}

struct pidx_error *sideband_append(struct sideband *sideband, const struct sideband *more)
{
	SCOPED(vec_deinit) vec_u32 names = { 0 }, files = { 0 };

	TRY(append_names(&sideband->names, &more->names, &names));
	TRY(vec_resize(&files, more->files.count));
	vec_each(file, &more->files) {
		struct file_entry wanted = *file, *entry;

		wanted.key.name = names.at[file->key.name];
		TRY(dict_get(&sideband->files, &wanted.key, &entry));
		files.at[file - more->files.at] = (uint32_t)(entry - sideband->files.at);
	}
	vec_each(cgroup, &more->cgroups) {
		struct cgroup_entry *entry;

		TRY(dict_get(&sideband->cgroups, &cgroup->key, &entry));
		entry->path = names.at[cgroup->path];
	}
	TRY(vec_reserve(&sideband->changes, more->changes.count));
	vec_each(change, &more->changes) {
		struct change *added = &sideband->changes.at[sideband->changes.count++];

		*added = *change;
		added->subject = (change->kind >= CHANGE_MAP ? files : names).at[change->subject];
	}
	sideband->lost_records += more->lost_records;
	sideband->lost_samples += more->lost_samples;
	sideband->throttles += more->throttles;
	sideband->map_timeouts += more->map_timeouts;
	TRY(vec_append(&sideband->interruptions, more->interruptions.at,
		       more->interruptions.count));
	return switches_append(&sideband->switches, &more->switches);
}
