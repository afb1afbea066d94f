#include "timeline/timeline.h"

#include "base/sort.h"

static const struct history_entry no_space = { .space = { 0 } };
static const struct history_entry no_name = { .comm = TIMELINE_UNNAMED };

static const struct history_entry *entry_at(const histories *all, int32_t key, struct moment moment,
					    struct period *valid)
{
	const struct history *history = dict_find(all, &key);

	if (!history)
		return NULL;
	/* A history begins at the dawn of time, so one entry always holds. */
	size_t after = COUNT_BEFORE(history->entries.at, history->entries.count, entry,
				    !moment_before(moment, entry->from));
	const struct history_entry *entry = &history->entries.at[after - 1];

	if (moment_before(valid->from, entry->from))
		valid->from = entry->from;
	if (after < history->entries.count && moment_before(entry[1].from, valid->until))
		valid->until = entry[1].from;
	return entry;
}

struct address_space timeline_space(const struct timeline *timeline, int32_t pid,
				    struct moment moment, struct period *valid)
{
	const struct history_entry *entry = entry_at(&timeline->spaces, pid, moment, valid);

	return entry ? entry->space : no_space.space;
}

uint32_t timeline_comm(const struct timeline *timeline, int32_t tid, struct moment moment,
		       struct period *valid)
{
	const struct history_entry *entry = entry_at(&timeline->names, tid, moment, valid);

	return entry ? entry->comm : TIMELINE_UNNAMED;
}

/* The state now, during the replay. */
static struct history_entry latest(const histories *all, int32_t key,
				   const struct history_entry *first)
{
	const struct history *history = dict_find(all, &key);

	return history ? history->entries.at[history->entries.count - 1] : *first;
}

/* An entry for the same moment as the last one replaces it. */
static struct pidx_error *record(histories *all, int32_t key, const struct history_entry *first,
				 struct history_entry entry)
{
	struct history *history;

	TRY(dict_get(all, &key, &history));
	if (!history->entries.count)
		TRY(vec_push(&history->entries, *first));
	if (!moment_before(history->entries.at[history->entries.count - 1].from, entry.from))
		history->entries.count--;
	return vec_push(&history->entries, entry);
}

static struct address_space space_now(const struct timeline *timeline, int32_t pid)
{
	return latest(&timeline->spaces, pid, &no_space).space;
}

static struct pidx_error *set_space(struct timeline *timeline, int32_t pid, struct moment from,
				    struct address_space space)
{
	space.version = ++timeline->versions;
	return record(&timeline->spaces, pid, &no_space,
		      (struct history_entry){ .from = from, .space = space });
}

static struct pidx_error *set_name(struct timeline *timeline, int32_t tid, struct moment from,
				   uint32_t comm)
{
	return record(&timeline->names, tid, &no_name,
		      (struct history_entry){ .from = from, .comm = comm });
}

static struct pidx_error *rename_thread(struct timeline *timeline, const struct change *change)
{
	struct history_entry now = latest(&timeline->names, change->tid, &no_name);

	/* A thread's first name is also the best one for what it did before. */
	return set_name(timeline, change->tid,
			now.comm == TIMELINE_UNNAMED ? now.from : change->moment, change->subject);
}

static struct pidx_error *add_mapping(struct timeline *timeline, struct address_space *space,
				      struct mapping mapping)
{
	TRY(ranges_put(&timeline->arena, &space->mappings, mapping.start, mapping.end,
		       (uint32_t)timeline->mappings.count));
	return vec_push(&timeline->mappings, mapping);
}

/* Lays the adjustments that were given for `whose` over a mapping, or a part of one. */
static struct pidx_error *adjust(struct timeline *timeline, struct address_space *space,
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

static struct pidx_error *adjust_inherited(struct timeline *timeline, struct address_space *space,
					   const struct change *fork)
{
	const struct range *inherited = space->mappings;

	if (!adjustments_first(timeline->adjustments, fork->pid, 0, UINT64_MAX))
		return NULL;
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
		     latest(&timeline->names, change->parent_tid, &no_name).comm));
	if (change->pid != change->tid || change->pid == change->parent_pid)
		return NULL;

	struct address_space parent = space_now(timeline, change->parent_pid);
	struct address_space space = { .mappings = parent.mappings, .code = parent.code };
	if (change->already_running)
		space = no_space.space;
	TRY(adjust_inherited(timeline, &space, change));
	return set_space(timeline, change->pid, change->moment, space);
}

static struct pidx_error *exec_image(struct timeline *timeline, const struct change *change)
{
	struct address_space space = { .before_exec = space_now(timeline, change->pid).mappings,
				       .exec = ++timeline->execs };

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
	struct address_space space = space_now(timeline, TIMELINE_KERNEL);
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

	struct address_space space = space_now(timeline, change->pid);
	TRY(add_mapping(timeline, &space, mapping));
	TRY(adjust(timeline, &space, mapping, ADJUST_EVERY_PROCESS));
	if (change->pid != ADJUST_EVERY_PROCESS)
		TRY(adjust(timeline, &space, mapping, change->pid));
	return set_space(timeline, change->pid, change->moment, space);
}

static struct pidx_error *change_kernel_symbol(struct timeline *timeline,
					       const struct change *change)
{
	struct address_space space = space_now(timeline, TIMELINE_KERNEL);
	uint32_t inside =
		timeline->mappings.at[timeline_mapping(space.mappings, change->start)].binary;
	uint32_t binary;

	if (change->kind == CHANGE_KERNEL_SYMBOL) {
		TRY(binaries_of_kernel_symbol(&timeline->binaries, change, inside, &binary));
		return map_kernel(timeline, change, binary);
	}
	if (timeline->binaries.list.at[inside].kind != BINARY_KERNEL_SYMBOL)
		return NULL;
	TRY(ranges_put(&timeline->arena, &space.mappings, change->start, mapping_of(change).end,
		       TIMELINE_GONE));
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
static struct pidx_error *map_moved_code(struct timeline *timeline, struct address_space *space,
					 const struct code_load *load)
{
	for (uint64_t at = load->start, end; at < load->end; at = end) {
		const struct range *next = ranges_from(space->mappings, at);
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
	struct address_space space = space_now(timeline, load->pid);
	struct moment moment = { load->time, 0 };

	TRY(map_moved_code(timeline, &space, load));
	TRY(ranges_put(&timeline->arena, &space.code, load->start, load->end, number));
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
	return NULL;
}

void timeline_deinit(struct timeline *timeline)
{
	vec_each(history, &timeline->spaces)
		vec_deinit(&history->entries);
	vec_each(history, &timeline->names)
		vec_deinit(&history->entries);
	dict_deinit(&timeline->spaces);
	dict_deinit(&timeline->names);
	vec_deinit(&timeline->mappings);
	binaries_deinit(&timeline->binaries);
	arena_deinit(&timeline->arena);
}
