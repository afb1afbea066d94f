#include "timeline/timeline.h"

enum {
	SLICE = 1 << 14 /* changes */
};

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
	case CHANGE_EXEC:
		return exec_image(timeline, change);
	case CHANGE_FORK:
		return fork_task(timeline, change);
	case CHANGE_MAP:
		return map(timeline, change);
	case CHANGE_KERNEL_SYMBOL:
	case CHANGE_KERNEL_SYMBOL_GONE:
		return change_kernel_symbol(timeline, change);
	case CHANGE_COMM:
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

struct replay {
	struct timeline *timeline;
	const struct recording *recording;
	struct ordered_changes changes;
	const struct code_load *loads;
	vec_keyed load_order;
	uint32_t idle;
};

static void replay_deinit(struct replay *replay)
{
	vec_deinit(&replay->load_order);
	vec_deinit(&replay->timeline->order);
}

static struct pidx_error *list_slice(void *context, unsigned worker, size_t slice)
{
	const struct replay *replay = context;
	const vec_keyed *order = &replay->timeline->order;

	(void)worker;
	for (size_t i = slice * SLICE; i < order->count && i < (slice + 1) * SLICE; i++)
		order->at[i] =
			(struct keyed){ replay->recording->sideband.changes.at[i].moment.time, i };
	return NULL;
}

struct pidx_error *timeline_sort(struct timeline *timeline, const struct recording *recording)
{
	size_t count = recording->sideband.changes.count;
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	TRY(vec_reserve(&timeline->order, count));
	timeline->order.count = count;
	TRY(parallel_for(recording->jobs, count / SLICE + 1, list_slice,
			 &(struct replay){ timeline, .recording = recording }));
	return sort_keyed_with(recording->jobs, &timeline->order, &spare);
}

static struct pidx_error *make_layouts(void *context)
{
	const struct replay *replay = context;

	return layouts_make_all(&replay->timeline->layouts, replay->recording->jobs);
}

static struct pidx_error *end_spaces(void *context)
{
	struct timeline *timeline = ((struct replay *)context)->timeline;

	binaries_identify_objects(&timeline->binaries);
	return histories_end(&timeline->spaces);
}

/* A change goes before a load of the same time. */
static struct pidx_error *replay_spaces(void *context)
{
	const struct replay *replay = context;
	struct timeline *timeline = replay->timeline;
	const vec_keyed *changes = &timeline->order, *loads = &replay->load_order;
	struct moment now = { 0 };

	for (size_t change = 0, load = 0; change < changes->count || load < loads->count;) {
		if (load == loads->count ||
		    (change < changes->count && changes->at[change].key <= loads->at[load].key)) {
			const struct change *next = change_in_order(replay->changes, change++);

			now = next->moment;
			TRY(apply(timeline, next));
		} else {
			size_t number = (size_t)loads->at[load++].value;

			TRY(load_code(timeline, &replay->loads[number], (uint32_t)number + 1, now));
		}
	}
	return parallel_beside(jobs_if(changes->count >= SLICE, replay->recording->jobs),
			       end_spaces, make_layouts, context);
}

static struct pidx_error *replay_names(void *context)
{
	const struct replay *replay = context;

	return names_replay(&replay->timeline->names, replay->changes, replay->idle);
}

struct pidx_error *timeline_replay(struct timeline *timeline, struct recording *recording,
				   struct adjustments *adjustments, const struct code_load *loads,
				   size_t load_count)
{
	SCOPED(replay_deinit)
	struct replay replay = { timeline,
				 recording,
				 { recording->sideband.changes.at, &timeline->order },
				 .loads = loads };
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	size_t count = timeline->order.count;

	timeline->adjustments = adjustments;
	TRY(binaries_init(&timeline->binaries, recording));
	TRY(vec_resize(&timeline->mappings, 1));
	TRY(vec_reserve(&timeline->mappings, count));
	TRY(vec_resize(&timeline->before_exec, 1));
	TRY(layouts_init(&timeline->layouts, &timeline->mappings));
	TRY(vec_reserve(&timeline->layouts.list, count + load_count));
	TRY(histories_expect(&timeline->spaces, count + load_count));
	TRY(strings_add(&recording->sideband.names, "swapper", &replay.idle));
	for (size_t i = 0; i < load_count; i++)
		TRY(vec_push(&replay.load_order, (struct keyed){ loads[i].time, i }));
	TRY(sort_keyed_with(recording->jobs, &replay.load_order, &spare));
	return parallel_beside(jobs_if(count >= SLICE, recording->jobs), replay_spaces,
			       replay_names, &replay);
}

void timeline_deinit(struct timeline *timeline)
{
	histories_deinit(&timeline->spaces);
	histories_deinit(&timeline->names);
	vec_deinit(&timeline->order);
	vec_deinit(&timeline->before_exec);
	vec_deinit(&timeline->mappings);
	binaries_deinit(&timeline->binaries);
	layouts_deinit(&timeline->layouts);
}
