#include "build/frames.h"

enum {
	BATCH_PLACES = 256
};

static struct pidx_error *number_unmapped(struct frame_maker *maker, uint64_t address,
					  uint32_t flags, uint32_t *frame)
{
	return shared_set_number(&maker->shared->frames,
				 (struct shared_key){ address, BINARY_UNKNOWN, flags }, frame);
}

struct pidx_error *frame_maker_init(struct frame_maker *maker, const struct timeline *timeline,
				    struct resolved *shared, struct run *run)
{
	maker->timeline = timeline;
	maker->shared = shared;
	maker->run = run;
	TRY(number_unmapped(maker, 0, FRAME_ASIDE, &maker->aside_frame));
	return number_unmapped(maker, 0, FRAME_ASIDE | FRAME_REPEAT, &maker->repeat_frame);
}

void frame_maker_deinit(struct frame_maker *maker)
{
	vec_deinit(&maker->samples);
	vec_deinit(&maker->places);
	vec_deinit(&maker->missed);
	vec_deinit(&maker->steps);
}

void task_deinit(struct task *task)
{
	vec_deinit(&task->last_sites);
	vec_deinit(&task->prefixes);
	vec_deinit(&task->owners);
	vec_deinit(&task->aside);
}

static inline struct cached_frame *slot_of(struct frame_maker *maker,
					   const struct cached_frame *place)
{
	return &maker->cache[frame_hash(place->address, place->tag, FRAME_CACHE_BITS)];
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

struct pidx_error *frames_add(struct frame_maker *maker, struct task *task, sites *chain,
			      size_t first_row)
{
	size_t count = chain->count, shared = count_shared(chain, &task->last_sites);
	const uint32_t user = task->user.version, kernel = task->kernel.version;

	if (count > DEEPEST_STACK)
		return error_new("a stack has more than %d frames", DEEPEST_STACK);
	TRY(vec_reserve(&maker->places, count));
	struct cached_frame *place = maker->places.at + maker->places.count;

	for (const struct site *site = chain->at + count - shared; site > chain->at; place++) {
		site--;
		place->address = site->address;
		place->tag = frame_tag(user, kernel, site);
		place->frame = (uint32_t)maker->samples.count;
		__builtin_prefetch(slot_of(maker, place));
	}
	maker->places.count += count - shared;
	TRY(vec_push(&maker->samples,
		     (struct waiting_sample){ task, task->user, task->kernel, (uint32_t)shared,
					      (uint32_t)count, (uint32_t)first_row,
					      (uint32_t)maker->run->rows.count }));
	sites spare = task->last_sites;

	task->last_sites = *chain;
	*chain = spare;
	return maker->places.count >= BATCH_PLACES ? frames_flush(maker) : NULL;
}

/* Until then, a place has the number of its sample for a frame. */
static struct pidx_error *take_cached(struct frame_maker *maker)
{
	size_t missed = 0;

	maker->missed.count = 0;
	TRY(vec_reserve(&maker->missed, maker->places.count + 1));
	for (uint32_t i = 0; i < maker->places.count; i++) {
		struct cached_frame *place = &maker->places.at[i], *cached = slot_of(maker, place);

		maker->missed.at[missed].place = i;
		maker->missed.at[missed].sample = place->frame;
		missed += ((cached->address ^ place->address) | (cached->tag ^ place->tag)) != 0;
		place->frame = cached->frame;
		place->mapping = cached->mapping;
	}
	maker->missed.count = missed;
	return NULL;
}

/* Sets the place's mapping, and returns the key of its frame: of BINARY_UNKNOWN if it has none. */
static inline struct shared_key find_key(const struct timeline *timeline,
					 const struct waiting_sample *sample,
					 struct cached_frame *place)
{
	enum site_space kind = (place->tag & ((1 << TAG_VERSION_SHIFT) - 1)) >> TAG_SPACE_SHIFT;
	const struct address_space *space = kind == SPACE_KERNEL ? &sample->kernel : &sample->user;
	bool is_return = place->tag & 1;
	uint64_t inside = place->address - is_return;
	uint32_t flags = is_return ? FRAME_RETURN : 0;

	place->frame = place->mapping = 0;
	if (kind == SPACE_GUEST_KERNEL || kind == SPACE_GUEST_USER)
		return (struct shared_key){ place->address,
					    kind == SPACE_GUEST_KERNEL ? BINARY_GUEST_KERNEL
								       : BINARY_GUEST_USER,
					    flags };
	uint32_t number = kind == SPACE_NONE ? 0 : timeline_mapping(space->mappings, inside);
	const struct mapping *mapping = &timeline->mappings.at[number];

	/* Nothing returns into data. Old recordings have a kernel that starts at address 0. */
	if (!number || (is_return && (!mapping->executable || !place->address)))
		return (struct shared_key){ .first = BINARY_UNKNOWN };
	if (space->code && timeline->binaries.list.at[mapping->binary].kind == BINARY_ANONYMOUS)
		flags |= timeline_mapping(space->code, inside) << FRAME_FLAG_BITS;
	place->mapping = number;
	return (struct shared_key){ place->address - mapping->start + mapping->offset,
				    mapping->binary, flags };
}

struct pidx_error *frames_find(struct frame_maker *maker, const struct task *task, struct site site,
			       uint32_t *frame)
{
	const struct waiting_sample sample = { .user = task->user, .kernel = task->kernel };
	struct cached_frame place = { .address = site.address,
				      .tag = site.space << TAG_SPACE_SHIFT | site.is_return };
	struct shared_key key = find_key(maker->timeline, &sample, &place);

	TRY(objects_expect(maker->objects, key.first));
	return key.first == BINARY_UNKNOWN ? number_unmapped(maker, site.address, 0, frame)
					   : shared_set_number(&maker->shared->frames, key, frame);
}

static struct pidx_error *look_up_missed(struct frame_maker *maker)
{
	struct shared_set *frames = &maker->shared->frames;

	vec_each(missed, &maker->missed) {
		missed->key = find_key(maker->timeline, &maker->samples.at[missed->sample],
				       &maker->places.at[missed->place]);
		shared_set_fetch_bucket(frames, missed->key);
		TRY(objects_expect(maker->objects, missed->key.first));
	}
	vec_each(missed, &maker->missed)
		shared_set_fetch_item(frames, missed->key);
	vec_each(missed, &maker->missed) {
		struct cached_frame *place = &maker->places.at[missed->place];

		if (missed->key.first != BINARY_UNKNOWN)
			TRY(shared_set_number(frames, missed->key, &place->frame));
		*slot_of(maker, place) = *place;
	}
	return NULL;
}

/* Unmapped callers are mostly junk, and differ in every process. In the stacks they are all one. */
static struct pidx_error *name_unmapped(struct frame_maker *maker, struct task *task,
					bool after_unmapped, bool is_leaf,
					struct cached_frame *place)
{
	bool repeats = after_unmapped && task->aside.at[task->aside.count - 1] == place->address;

	if (is_leaf)
		return number_unmapped(maker, place->address, repeats ? FRAME_REPEAT : 0,
				       &place->frame);
	place->frame = repeats ? maker->repeat_frame : maker->aside_frame;
	return repeats ? NULL : vec_push(&task->aside, place->address);
}

/* Sets the sample's steps, and all of its rows but their stack. */
static inline struct pidx_error *make_steps(struct frame_maker *maker,
					    const struct waiting_sample *sample,
					    struct cached_frame *place, struct stack_step *step)
{
	struct task *task = sample->task;
	vec_u64 *aside = &maker->run->aside;

	TRY(vec_reserve(&task->prefixes, sample->count));
	struct task_prefix *prefix = task->prefixes.at + sample->shared,
			   *end = task->prefixes.at + sample->count;
	uint32_t hash = sample->shared ? prefix[-1].hash : 0;
	bool unmapped = sample->shared && prefix[-1].ends_unmapped;

	task->aside.count = sample->shared ? prefix[-1].aside_count : 0;
	for (; prefix < end; prefix++, place++, step++) {
		bool after_unmapped = unmapped;

		unmapped = !place->frame;
		if (unmapped)
			TRY(name_unmapped(maker, task, after_unmapped, prefix + 1 == end, place));
		*step = stack_tree_step(&maker->shared->stacks, hash, place->frame);
		prefix->hash = hash = step->hash;
		prefix->aside_count = (uint16_t)task->aside.count;
		prefix->ends_unmapped = unmapped;
	}
	for (uint32_t i = sample->first_row; i < sample->end_row; i++) {
		struct row *row = &maker->run->rows.at[i];
		row->frame = place[-1].frame;
		row->mapping = place[-1].mapping;
		row->aside = (uint32_t)aside->count;
		row->aside_count = (uint16_t)task->aside.count;
	}
	TRY(vec_reserve(aside, task->aside.count));
	vec_each(address, &task->aside)
		aside->at[aside->count++] = *address;
	return NULL;
}

static struct pidx_error *find_stacks(struct frame_maker *maker)
{
	struct stack_tree *tree = &maker->shared->stacks;
	const struct stack_step *steps = maker->steps.at;

	for (size_t i = 0; i < maker->places.count; i++)
		stack_tree_fetch(tree, steps[i]);
	vec_each(sample, &maker->samples) {
		TRY(vec_reserve(&sample->task->owners, sample->count));
		TRY(stack_tree_add(tree, &maker->room, steps, sample->shared, sample->count,
				   sample->task->owners.at));
		uint32_t stack = sample->task->owners.at[sample->count - 1]->number;
		const struct cached_frame *first = &maker->places.at[steps - maker->steps.at];

		if (sample->count == 1)
			maker->lone[frame_hash(first->address, first->tag, LONE_CACHE_BITS)] =
				(struct lone_frame){ *first, stack + 1 };
		for (uint32_t row = sample->first_row; row < sample->end_row; row++)
			maker->run->rows.at[row].stack = stack;
		steps += sample->count - sample->shared;
	}
	return NULL;
}

struct pidx_error *frames_flush(struct frame_maker *maker)
{
	size_t first = 0;

	TRY(take_cached(maker));
	TRY(look_up_missed(maker));
	TRY(vec_reserve(&maker->steps, maker->places.count));
	vec_each(sample, &maker->samples) {
		TRY(make_steps(maker, sample, maker->places.at + first, maker->steps.at + first));
		first += sample->count - sample->shared;
	}
	TRY(find_stacks(maker));
	maker->samples.count = maker->places.count = 0;
	return NULL;
}
