#include "build/frames.h"

static struct pidx_error *number_frame(struct frame_maker *maker, uint64_t offset, uint32_t binary,
				       uint32_t flags, uint32_t *frame)
{
	return shared_set_number(&maker->shared->frames,
				 (struct shared_key){ offset, binary, flags }, frame);
}

struct pidx_error *frame_maker_init(struct frame_maker *maker, const struct timeline *timeline,
				    struct resolved *shared)
{
	maker->timeline = timeline;
	maker->shared = shared;
	TRY(number_frame(maker, 0, BINARY_UNKNOWN, FRAME_ASIDE, &maker->aside_frame));
	return number_frame(maker, 0, BINARY_UNKNOWN, FRAME_ASIDE | FRAME_REPEAT,
			    &maker->repeat_frame);
}

void task_deinit(struct task *task)
{
	vec_deinit(&task->last_sites);
	vec_deinit(&task->last_steps);
}

/* Leaves the frame 0 where nothing is mapped. */
static struct pidx_error *look_up(struct frame_maker *maker, const struct address_space *space,
				  struct site site, struct cached_frame *found)
{
	const struct timeline *timeline = maker->timeline;
	uint64_t inside = site.address - site.is_return;
	uint32_t flags = site.is_return ? FRAME_RETURN : 0;

	found->frame = found->mapping = 0;
	if (site.space == SPACE_GUEST_KERNEL || site.space == SPACE_GUEST_USER)
		return number_frame(maker, site.address,
				    site.space == SPACE_GUEST_KERNEL ? BINARY_GUEST_KERNEL
								     : BINARY_GUEST_USER,
				    flags, &found->frame);
	uint32_t number = site.space == SPACE_NONE ? 0 : timeline_mapping(space->mappings, inside);
	const struct mapping *mapping = &timeline->mappings.at[number];

	/* Nothing returns into data. Old recordings have a kernel that starts at address 0. */
	if (!number || (site.is_return && (!mapping->executable || !site.address)))
		return NULL;
	if (space->code && timeline->binaries.list.at[mapping->binary].kind == BINARY_ANONYMOUS)
		flags |= timeline_mapping(space->code, inside) << FRAME_FLAG_BITS;
	found->mapping = number;
	return number_frame(maker, site.address - mapping->start + mapping->offset, mapping->binary,
			    flags, &found->frame);
}

static inline const struct address_space *space_of(const struct task *task, struct site site)
{
	return site.space == SPACE_KERNEL ? &task->kernel : &task->user;
}

static inline struct cached_frame *
cached_frame_of(struct frame_maker *maker, const struct task *task, struct site site, uint64_t *tag)
{
	*tag = (uint64_t)space_of(task, site)->version << 4 | site.space << 1 | site.is_return;
	return &maker->cache[((site.address + *tag) * 0x9e3779b97f4a7c15) >>
			     (64 - FRAME_CACHE_BITS)];
}

static inline struct pidx_error *find_frame(struct frame_maker *maker, const struct task *task,
					    struct site site, const struct cached_frame **out)
{
	uint64_t tag;
	struct cached_frame *cached = cached_frame_of(maker, task, site, &tag);

	*out = cached;
	if (cached->address == site.address && cached->tag == tag)
		return NULL;
	cached->address = site.address;
	cached->tag = tag;
	return look_up(maker, space_of(task, site), site, cached);
}

/* How many callers, from the root, the chain shares with the last. A leaf is never shared. */
static size_t count_shared(const sites *chain, const sites *last)
{
	size_t most = chain->count < last->count ? chain->count : last->count, shared = 0;

	while (shared + 1 < most &&
	       memcmp(&chain->at[chain->count - 1 - shared], &last->at[last->count - 1 - shared],
		      sizeof(struct site)) == 0)
		shared++;
	return shared;
}

/* Unmapped callers are mostly junk, and differ in every process. In the tree they are all one. */
static struct pidx_error *unmapped_frame(struct frame_maker *maker, const sites *chain,
					 size_t depth, struct stack_step *steps)
{
	const struct site *site = &chain->at[chain->count - 1 - depth];
	bool repeats = depth && site[1].address == site->address &&
		       (steps[depth - 1].frame == maker->aside_frame ||
			steps[depth - 1].frame == maker->repeat_frame);

	if (site == chain->at)
		return number_frame(maker, site->address, BINARY_UNKNOWN,
				    repeats ? FRAME_REPEAT : 0, &steps[depth].frame);
	steps[depth].frame = repeats ? maker->repeat_frame : maker->aside_frame;
	return NULL;
}

static struct pidx_error *set_aside(const struct frame_maker *maker, const sites *chain,
				    const struct stack_step *steps, vec_u64 *aside, struct row *row)
{
	row->aside = 0;
	for (size_t depth = 0; depth + 1 < chain->count; depth++) {
		if (steps[depth].frame != maker->aside_frame)
			continue;
		if (!row->aside) {
			TRY(vec_push(aside, 0));
			row->aside = (uint32_t)aside->count;
		}
		aside->at[row->aside - 1]++;
		TRY(vec_push(aside, chain->at[chain->count - 1 - depth].address));
	}
	return NULL;
}

struct pidx_error *frames_intern(struct frame_maker *maker, struct task *task, sites *chain,
				 vec_u64 *aside, struct row *row)
{
	size_t count = chain->count, shared = count_shared(chain, &task->last_sites);
	uint64_t tag;

	if (count > DEEPEST_STACK)
		return error_new("a stack has more than %d frames", DEEPEST_STACK);
	TRY(vec_reserve(&task->last_steps, count));
	struct stack_step *steps = task->last_steps.at;

	for (size_t depth = shared; depth < count; depth++)
		__builtin_prefetch(
			cached_frame_of(maker, task, chain->at[count - 1 - depth], &tag));

	for (size_t depth = shared; depth < count; depth++) {
		const struct cached_frame *found;

		TRY(find_frame(maker, task, chain->at[count - 1 - depth], &found));
		steps[depth].frame = found->frame;
		row->mapping = found->mapping;
		if (!found->frame)
			TRY(unmapped_frame(maker, chain, depth, steps));
	}
	TRY(stack_tree_add(&maker->shared->stacks, &maker->room, steps, count, shared));
	row->stack = steps[count - 1].owner->number;
	row->frame = steps[count - 1].frame;
	TRY(set_aside(maker, chain, steps, aside, row));

	sites spare = task->last_sites;
	task->last_sites = *chain;
	*chain = spare;
	return NULL;
}
