#include "timeline/timeline.h"

#include "base/sort.h"

/* What a process has, during the replay. */
struct space {
	uint32_t layout, exec;
};

struct address_space timeline_space(const struct timeline *timeline, int32_t pid,
				    struct moment moment, struct period *valid)
{
	const struct history_entry *entry = histories_at(&timeline->spaces, pid, moment, valid);
	const struct layout *layouts = timeline->layouts.list.at;

	if (!entry)
		return (struct address_space){ 0 };
	return (struct address_space){ layouts[entry->value].mappings, layouts[entry->value].code,
				       layouts[timeline->before_exec.at[entry->detail]].mappings,
				       entry->value, entry->detail };
}

uint32_t timeline_comm(const struct timeline *timeline, int32_t tid, struct moment moment,
		       struct period *valid)
{
	const struct history_entry *entry = histories_at(&timeline->names, tid, moment, valid);

	return entry ? entry->value : TIMELINE_UNNAMED;
}

static struct space space_now(struct timeline *timeline, int32_t pid)
{
	const struct history_entry *entry = histories_latest(&timeline->spaces, pid);

	return entry ? (struct space){ entry->value, entry->detail } : (struct space){ 0 };
}

static struct pidx_error *set_space(struct timeline *timeline, int32_t pid, struct moment from,
				    struct space space)
{
	return histories_add(&timeline->spaces, pid,
			     (struct history_entry){ from, space.layout, space.exec });
}

static struct history_entry name_now(struct timeline *timeline, int32_t tid)
{
	const struct history_entry *entry = histories_latest(&timeline->names, tid);

	return entry ? *entry : (struct history_entry){ .value = TIMELINE_UNNAMED };
}

static struct pidx_error *set_name(struct timeline *timeline, int32_t tid, struct moment from,
				   uint32_t comm)
{
	return histories_add(&timeline->names, tid, (struct history_entry){ from, .value = comm });
}

static struct pidx_error *rename_thread(struct timeline *timeline, const struct change *change)
{
	struct history_entry now = name_now(timeline, change->tid);

	/* A thread's first name is also the best one for what it did before. */
	return set_name(timeline, change->tid,
			now.value == TIMELINE_UNNAMED ? now.from : change->moment, change->subject);
}

static struct pidx_error *add_mapping(struct timeline *timeline, struct space *space,
				      struct mapping mapping)
{
	TRY(layouts_map(&timeline->layouts, &space->layout, (uint32_t)timeline->mappings.count));
	return vec_push(&timeline->mappings, mapping);
}

/* Lays the adjustments that were given for `whose` over a mapping, or a part of one. */
static struct pidx_error *adjust(struct timeline *timeline, struct space *space,
				 struct mapping under, int32_t whose)
{
	for (struct adjustment *one =
		     adjustments_first(timeline->adjustments, whose, under.start, under.end);
	     one; one = adjustments_next(timeline->adjustments, one, under.end)) {
		struct mapping piece = under;

		if (!one->binary)
			TRY(binaries_of_object(&timeline->binaries, one->object, &one->binary));
		piece.start = one->start > under.start ? one->start : under.start;
		piece.end = one->end < under.end ? one->end : under.end;
		piece.offset = one->file_offset + (piece.start - one->start);
		piece.binary = one->binary;
		piece.executable = true;
		TRY(add_mapping(timeline, space, piece));
	}
	return NULL;
}

static struct pidx_error *adjust_inherited(struct timeline *timeline, struct space *space,
					   const struct change *fork)
{
	const struct range *inherited;

	if (!adjustments_first(timeline->adjustments, fork->pid, 0, UINT64_MAX))
		return NULL;
	TRY(layouts_make(&timeline->layouts, space->layout, &inherited));
	for (const struct range *range = ranges_from(inherited, 0); range;
	     range = ranges_from(inherited, range->end)) {
		struct mapping part = { range->start, range->end, fork->moment.time,
					.pid = fork->pid };

		TRY(adjust(timeline, space, part, fork->pid));
	}
	return NULL;
}

static struct pidx_error *fork_task(struct timeline *timeline, const struct change *change)
{
	TRY(set_name(timeline, change->tid, change->moment,
		     name_now(timeline, change->parent_tid).value));
	if (change->pid != change->tid || change->pid == change->parent_pid)
		return NULL;

	struct space space = { .layout = change->already_running
						 ? LAYOUT_EMPTY
						 : space_now(timeline, change->parent_pid).layout };

	TRY(adjust_inherited(timeline, &space, change));
	return set_space(timeline, change->pid, change->moment, space);
}

static struct pidx_error *exec_image(struct timeline *timeline, const struct change *change)
{
	struct space space = { LAYOUT_EMPTY, (uint32_t)timeline->before_exec.count };

	TRY(vec_push(&timeline->before_exec, space_now(timeline, change->pid).layout));
	TRY(rename_thread(timeline, change));
	return set_space(timeline, change->pid, change->moment, space);
}

static struct mapping mapping_of(const struct change *change)
{
	return (struct mapping){
		.start = change->start,
		.end = add_saturating(change->start, change->length),
		.time = change->moment.time,
		.offset = change->start,
		.pid = change->pid,
		.executable = change->executable,
	};
}

static struct pidx_error *map_kernel(struct timeline *timeline, const struct change *change,
				     uint32_t number)
{
	const struct binary *binary = &timeline->binaries.list.at[number];
	struct space space = space_now(timeline, TIMELINE_KERNEL);
	struct mapping mapping = mapping_of(change);

	mapping.pid = TIMELINE_KERNEL;
	mapping.binary = number;
	mapping.executable = true;
	/* A recorder that may not see kernel addresses writes zeroes. */
	if (binary->kind == BINARY_KERNEL && !mapping.end)
		mapping.end = UINT64_MAX;
	/* An entry trampoline: a second view of some of the kernel's text. */
	if (binary->kind == BINARY_KERNEL && change->start != binary->start)
		mapping.offset = change->file_offset;
	TRY(add_mapping(timeline, &space, mapping));
	return set_space(timeline, TIMELINE_KERNEL, change->moment, space);
}

static struct pidx_error *map(struct timeline *timeline, const struct change *change)
{
	struct mapping mapping = mapping_of(change);

	TRY(binaries_of_mapping(&timeline->binaries, change, &mapping.binary));
	const struct binary *binary = &timeline->binaries.list.at[mapping.binary];

	if (mapping.binary == BINARY_UNKNOWN)
		return NULL;
	if (binary->file.in_kernel)
		return map_kernel(timeline, change, mapping.binary);
	if (binary->kind == BINARY_FILE)
		mapping.offset = change->file_offset;
	else if (binary->kind == BINARY_VDSO)
		mapping.offset = 0;

	struct space space = space_now(timeline, change->pid);
	TRY(add_mapping(timeline, &space, mapping));
	TRY(adjust(timeline, &space, mapping, ADJUST_EVERY_PROCESS));
	if (change->pid != ADJUST_EVERY_PROCESS)
		TRY(adjust(timeline, &space, mapping, change->pid));
	return set_space(timeline, change->pid, change->moment, space);
}

static struct pidx_error *change_kernel_symbol(struct timeline *timeline,
					       const struct change *change)
{
	struct space space = space_now(timeline, TIMELINE_KERNEL);
	const struct range *mappings;
	uint32_t binary;

	TRY(layouts_make(&timeline->layouts, space.layout, &mappings));
	uint32_t inside = timeline->mappings.at[timeline_mapping(mappings, change->start)].binary;

	if (change->kind == CHANGE_KERNEL_SYMBOL) {
		TRY(binaries_of_kernel_symbol(&timeline->binaries, change, inside, &binary));
		return map_kernel(timeline, change, binary);
	}
	if (timeline->binaries.list.at[inside].kind != BINARY_KERNEL_SYMBOL)
		return NULL;
	TRY(layouts_put(&timeline->layouts, &space.layout, false, change->start,
			mapping_of(change).end, TIMELINE_GONE));
	return set_space(timeline, TIMELINE_KERNEL, change->moment, space);
}

static struct pidx_error *apply(struct timeline *timeline, const struct change *change)
{
	switch ((enum change_kind)change->kind) {
	case CHANGE_COMM:
		return rename_thread(timeline, change);
	case CHANGE_EXEC:
		return exec_image(timeline, change);
	case CHANGE_FORK:
		return fork_task(timeline, change);
	case CHANGE_MAP:
		return map(timeline, change);
	case CHANGE_KERNEL_SYMBOL:
	case CHANGE_KERNEL_SYMBOL_GONE:
		return change_kernel_symbol(timeline, change);
	case CHANGE_EXIT: /* A task is still sampled on its way out. Only a fork ends its history.
			   */
		break;
	}
	return NULL;
}

/* mremap leaves no record, so only the compiler's word shows that there is code. */
static struct pidx_error *map_moved_code(struct timeline *timeline, struct space *space,
					 const struct code_load *load)
{
	for (uint64_t at = load->start, end; at < load->end; at = end) {
		const struct range *mappings;

		TRY(layouts_make(&timeline->layouts, space->layout, &mappings));
		const struct range *next = ranges_from(mappings, at);
		bool inside = next && next->start <= at;
		struct mapping moved = { at, .time = load->time, .offset = at, .pid = load->pid,
					 .executable = true };

		end = !next ? load->end : inside ? next->end : next->start;
		moved.end = end < load->end ? end : load->end;
		if (inside && timeline->mappings.at[next->value].executable)
			continue;
		TRY(binaries_of_moved_code(&timeline->binaries, load->pid, &moved.binary));
		TRY(add_mapping(timeline, space, moved));
	}
	return NULL;
}

static struct pidx_error *load_code(struct timeline *timeline, const struct code_load *load,
				    uint32_t number, struct moment after)
{
	struct space space = space_now(timeline, load->pid);
	struct moment moment = { load->time, 0 };

	TRY(map_moved_code(timeline, &space, load));
	TRY(layouts_put(&timeline->layouts, &space.layout, true, load->start, load->end, number));
	return set_space(timeline, load->pid, moment_before(moment, after) ? after : moment, space);
}

struct pidx_error *timeline_replay(struct timeline *timeline, struct recording *recording,
				   struct adjustments *adjustments, const struct code_load *loads,
				   size_t load_count)
{
	const struct change *changes = recording->sideband.changes.at;
	size_t change_count = recording->sideband.changes.count;
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };
	struct moment now = { 0 };
	uint32_t idle;

	timeline->adjustments = adjustments;
	TRY(binaries_init(&timeline->binaries, recording));
	TRY(vec_resize(&timeline->mappings, 1));
	TRY(vec_resize(&timeline->before_exec, 1));
	TRY(layouts_init(&timeline->layouts, &timeline->mappings));
	TRY(strings_add(&recording->sideband.names, "swapper", &idle));
	TRY(set_name(timeline, 0, now, idle));

	for (size_t i = 0; i < change_count + load_count; i++) {
		uint64_t time =
			i < change_count ? changes[i].moment.time : loads[i - change_count].time;

		TRY(vec_push(&order, (struct keyed){ time, i }));
	}
	TRY(sort_keyed(&order, &spare));
	vec_each(next, &order) {
		if (next->value < change_count) {
			now = changes[next->value].moment;
			TRY(apply(timeline, &changes[next->value]));
		} else {
			size_t load = next->value - change_count;

			TRY(load_code(timeline, &loads[load], (uint32_t)load + 1, now));
		}
	}
	binaries_identify_objects(&timeline->binaries);
	TRY(histories_end(&timeline->spaces));
	TRY(histories_end(&timeline->names));
	return layouts_make_all(&timeline->layouts, recording->jobs);
}

void timeline_deinit(struct timeline *timeline)
{
	histories_deinit(&timeline->spaces);
	histories_deinit(&timeline->names);
	vec_deinit(&timeline->before_exec);
	vec_deinit(&timeline->mappings);
	binaries_deinit(&timeline->binaries);
	layouts_deinit(&timeline->layouts);
}
