#include "output/export/profile.h"

#include <pidx/reader.h>

enum {
	BATCH = 1024,
	RECENT = 1 << 13
};

/* A child that does not come right after its parent. Most do, and need no entry. */
struct fork {
	struct profile_node key;
	uint32_t node;
};

struct gatherer {
	struct profile *profile;
	DICT(struct fork) forks;
	const struct pidx_report *report;
	enum frame_grain grain;
	vec_u32 frame_of_label; /* plus one */
	vec_u32 last_nodes;	/* of the last stack, root first */
	struct pidx_reader *reader;
	/* A stack that recurs soon is listed once. A sample's `node` is at first its place here. */
	vec_keyed by_stack;
	struct recent_stack {
		uint32_t stack_plus_one, place;
	} recent[RECENT];
	vec_u32 thread_of_sample;
	uint64_t start; /* the shared time of the first sample */
};

static void gatherer_deinit(struct gatherer *gatherer)
{
	vec_deinit(&gatherer->frame_of_label);
	vec_deinit(&gatherer->last_nodes);
	dict_deinit(&gatherer->forks);
	pidx_reader_close(gatherer->reader);
	vec_deinit(&gatherer->by_stack);
	vec_deinit(&gatherer->thread_of_sample);
}

void profile_deinit(struct profile *profile)
{
	dict_deinit(&profile->frames);
	vec_deinit(&profile->nodes);
	dict_deinit(&profile->threads);
	dict_deinit(&profile->tags);
	vec_deinit(&profile->samples);
	vec_deinit(&profile->order);
}

static struct pidx_error *number_frame(struct gatherer *gatherer, uint32_t number)
{
	struct pidx_label label = pidx_report_label(gatherer->report, number);
	uint32_t detail = gatherer->grain == FRAME_PER_ADDRESS ? number
			  : gatherer->grain == FRAME_PER_LINE  ? label.line
							       : 0;
	struct profile_frame wanted = { .key = { label.function, detail } }, *frame;

	TRY(dict_get(&gatherer->profile->frames, &wanted.key, &frame));
	if (!frame->label || number < frame->label)
		frame->label = number;
	gatherer->frame_of_label.at[number] = (uint32_t)(frame - gatherer->profile->frames.at) + 1;
	return NULL;
}

static struct pidx_error *number_node(struct gatherer *gatherer, struct profile_node wanted,
				      uint32_t *node)
{
	struct profile *profile = gatherer->profile;
	struct fork *fork;

	*node = wanted.parent + 1;
	if (wanted.parent == profile->nodes.count)
		return vec_push(&profile->nodes, wanted);
	if (memcmp(&profile->nodes.at[wanted.parent], &wanted, sizeof(wanted)) == 0)
		return NULL;
	TRY(dict_get(&gatherer->forks, &wanted, &fork));
	if (!fork->node) {
		TRY(vec_push(&profile->nodes, wanted));
		fork->node = (uint32_t)profile->nodes.count;
	}
	*node = fork->node;
	return NULL;
}

static struct pidx_error *number_stack(struct gatherer *gatherer, uint32_t stack, uint32_t *leaf)
{
	struct profile *profile = gatherer->profile;
	vec_u32 *last = &gatherer->last_nodes;
	struct pidx_stack spelling;
	uint32_t node;

	TRY(pidx_reader_stack(gatherer->reader, stack, &spelling));
	profile->deepest = spelling.depth > profile->deepest ? spelling.depth : profile->deepest;
	*leaf = spelling.kept ? last->at[spelling.kept - 1] : 0;
	for (size_t depth = spelling.kept; depth < spelling.depth; *leaf = last->at[depth++]) {
		uint32_t label = spelling.labels[depth];

		if (!gatherer->frame_of_label.at[label])
			TRY(number_frame(gatherer, label));
		struct profile_node wanted = { *leaf, gatherer->frame_of_label.at[label] - 1 };
		if (depth < last->count &&
		    profile->nodes.at[last->at[depth] - 1].frame == wanted.frame)
			continue;
		last->count = depth;
		TRY(number_node(gatherer, wanted, &node));
		TRY(vec_push(last, node));
	}
	return NULL;
}

static struct pidx_error *number_tags(struct gatherer *gatherer, const struct pidx_sample *sample,
				      uint32_t *last)
{
	const struct pidx_report *report = gatherer->report;
	struct profile *profile = gatherer->profile;
	struct profile_tag *tag;

	for (uint32_t i = 0; i < report->column_count; i++) {
		struct pidx_value value = sample->values[i];
		bool is_string = report->columns[i].type == PIDX_TYPE_STRING;

		if (!profile->is_tagged[i] || value.missing)
			continue;
		struct profile_tag_key key = { *last, i,
					       is_string ? (uintptr_t)value.string : value.number };

		TRY(dict_get(&profile->tags, &key, &tag));
		tag->string = is_string ? value.string : NULL;
		*last = (uint32_t)(tag - profile->tags.at) + 1;
	}
	return NULL;
}

/* Tracepoints do not declare units, but those of the kernel that count bytes say so in the name. */
static enum profile_unit unit_of(const struct pidx_report *report)
{
	if (report->table_count && report->tables->period_is_time)
		return UNIT_NANOSECONDS;
	return report->weight && strstr(report->weight, "bytes") ? UNIT_BYTES : UNIT_COUNT;
}

static struct pidx_error *add_sample(struct gatherer *gatherer, const struct pidx_sample *sample)
{
	struct profile *profile = gatherer->profile;
	uint64_t now = pidx_reader_shared_time(gatherer->reader);
	struct profile_thread *thread;
	struct recent_stack *recent = &gatherer->recent[sample->stack % RECENT];
	uint32_t tags = 0;

	if (profile->samples.count == UINT32_MAX)
		return error_new("there are too many samples for one profile; select some");
	if (profile->is_tagged)
		TRY(number_tags(gatherer, sample, &tags));
	if (!profile->samples.count) {
		profile->wall_time = sample->wall_time;
		profile->host = sample->host;
		gatherer->start = now;
	}
	/* The formats need a time for each sample, so one without comes with the last that has one.
	 */
	if (now < PIDX_NO_TIME)
		profile->duration = now - gatherer->start;
	if (recent->stack_plus_one != sample->stack + 1) {
		*recent = (struct recent_stack){ sample->stack + 1,
						 (uint32_t)gatherer->by_stack.count };
		TRY(vec_push(&gatherer->by_stack, (struct keyed){ sample->stack, recent->place }));
	}
	TRY(dict_get(&profile->threads, &sample->thread, &thread));
	*thread = (struct profile_thread){ sample->thread, sample->pid, sample->tid,
					   sample->comm,   0,		thread->count + 1 };
	TRY(vec_push(&gatherer->thread_of_sample, (uint32_t)(thread - profile->threads.at)));
	return vec_push(
		&profile->samples,
		(struct profile_sample){ profile->duration,
					 gatherer->report->weigh_samples ? 1 : sample->period,
					 sample->period, recent->place, tags });
}

/* By label, since the order in which stacks are stored depends on the build's threads. */
static struct pidx_error *sort_frames(struct profile *profile)
{
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };
	SCOPED_VEC(struct profile_frame) before = { 0 };
	SCOPED(vec_deinit) vec_u32 numbers = { 0 };

	TRY(vec_append(&before, profile->frames.at, profile->frames.count));
	TRY(vec_resize(&numbers, before.count));
	vec_each(frame, &before)
		TRY(vec_push(&order, (struct keyed){ frame->label, order.count }));
	TRY(sort_keyed(&order, &spare));
	for (uint32_t i = 0; i < before.count; i++) {
		profile->frames.at[i] = before.at[order.at[i].value];
		numbers.at[order.at[i].value] = i;
	}
	vec_each(node, &profile->nodes)
		node->frame = numbers.at[node->frame];
	return NULL;
}

static struct pidx_error *number_stacks(struct gatherer *gatherer)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	SCOPED(vec_deinit) vec_u32 nodes = { 0 };
	uint32_t node = 0;

	TRY(sort_keyed(&gatherer->by_stack, &spare));
	vec_deinit(&spare);
	TRY(vec_resize(&nodes, gatherer->by_stack.count));
	if (!nodes.count)
		return NULL;
	vec_each(item, &gatherer->by_stack) {
		if (item == gatherer->by_stack.at || item->key != item[-1].key)
			TRY(number_stack(gatherer, (uint32_t)item->key, &node));
		nodes.at[item->value] = node;
	}
	vec_each(sample, &gatherer->profile->samples)
		sample->node = nodes.at[sample->node];
	return NULL;
}

/* Each thread's `first` starts at its end, and moves back as its samples are placed. */
static struct pidx_error *order_by_thread(struct profile *profile, const vec_u32 *thread_of_sample)
{
	size_t end = 0;

	vec_each(thread, &profile->threads)
		thread->first = end += thread->count;
	TRY(vec_resize(&profile->order, thread_of_sample->count));
	for (size_t i = thread_of_sample->count; i--;)
		profile->order.at[--profile->threads.at[thread_of_sample->at[i]].first] =
			(uint32_t)i;
	return NULL;
}

struct pidx_error *profile_gather(struct profile *profile, struct pidx_report *report,
				  enum frame_grain grain)
{
	SCOPED(gatherer_deinit)
	struct gatherer gatherer = { .profile = profile, .report = report, .grain = grain };
	size_t taken;

	profile->host = "";
	profile->event = report->table_count ? report->tables->event : "samples";
	profile->unit = unit_of(report);
	TRY(vec_resize(&gatherer.frame_of_label, report->label_count));
	TRY(pidx_reader_open(report, &gatherer.reader));
	do {
		TRY(pidx_reader_take(gatherer.reader, BATCH, &taken));
		for (size_t i = 0; i < taken; i++) {
			const struct pidx_sample *sample;

			TRY(pidx_reader_outline(gatherer.reader, i, &sample));
			TRY(add_sample(&gatherer, sample));
		}
	} while (taken);
	TRY(number_stacks(&gatherer));
	TRY(sort_frames(profile));
	return order_by_thread(profile, &gatherer.thread_of_sample);
}

struct pidx_error *profile_frames(const struct profile *profile, uint32_t node, vec_u32 *out)
{
	out->count = 0;
	TRY(vec_reserve(out, profile->deepest));
	const struct profile_node *nodes = profile->nodes.at;
	uint32_t *next = out->at;

	/* Most parents come just before their child. A guess at that need not wait for the load. */
	while (node) {
		for (; nodes[node - 1].parent == node - 1 && node > 1; node--)
			*next++ = nodes[node - 1].frame;
		*next++ = nodes[node - 1].frame;
		node = nodes[node - 1].parent;
	}
	out->count = (size_t)(next - out->at);
	return NULL;
}
