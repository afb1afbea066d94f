#include "output/export/profile.h"

#include <pidx/reader.h>

/* A child that does not come right after its parent. Most do, and need no entry. */
struct fork {
	struct profile_node key;
	uint32_t node;
};

struct tree_maker {
	struct profile *profile;
	DICT(struct fork) forks;
	const struct pidx_report *report;
	enum frame_grain grain;
	vec_u32 frame_of_label; /* plus one */
	vec_u32 last_nodes;	/* of the last stack, root first */
	struct pidx_reader *reader;
};

static void tree_maker_deinit(struct tree_maker *maker)
{
	vec_deinit(&maker->frame_of_label);
	vec_deinit(&maker->last_nodes);
	dict_deinit(&maker->forks);
	pidx_reader_close(maker->reader);
}

void profile_deinit(struct profile *profile)
{
	dict_deinit(&profile->frames);
	vec_deinit(&profile->nodes);
	vec_deinit(&profile->threads);
	dict_deinit(&profile->tags);
	vec_deinit(&profile->samples);
	vec_deinit(&profile->order);
}

static struct pidx_error *number_frame(struct tree_maker *maker, uint32_t number)
{
	struct pidx_label label = pidx_report_label(maker->report, number);
	uint32_t detail = maker->grain == FRAME_PER_ADDRESS ? number
			  : maker->grain == FRAME_PER_LINE  ? label.line
							    : 0;
	struct profile_frame wanted = { .key = { label.function, detail } }, *frame;

	TRY(dict_get(&maker->profile->frames, &wanted.key, &frame));
	if (!frame->label || number < frame->label)
		frame->label = number;
	maker->frame_of_label.at[number] = (uint32_t)(frame - maker->profile->frames.at) + 1;
	return NULL;
}

static struct pidx_error *number_node(struct tree_maker *maker, struct profile_node wanted,
				      uint32_t *node)
{
	struct profile *profile = maker->profile;
	struct fork *fork;

	*node = wanted.parent + 1;
	if (wanted.parent == profile->nodes.count)
		return vec_push(&profile->nodes, wanted);
	if (memcmp(&profile->nodes.at[wanted.parent], &wanted, sizeof(wanted)) == 0)
		return NULL;
	TRY(dict_get(&maker->forks, &wanted, &fork));
	if (!fork->node) {
		TRY(vec_push(&profile->nodes, wanted));
		fork->node = (uint32_t)profile->nodes.count;
	}
	*node = fork->node;
	return NULL;
}

static struct pidx_error *number_stack(struct tree_maker *maker, uint32_t stack, uint32_t *leaf)
{
	struct profile *profile = maker->profile;
	vec_u32 *last = &maker->last_nodes;
	struct pidx_stack spelling;
	uint32_t node;

	TRY(pidx_reader_stack(maker->reader, stack, &spelling));
	profile->deepest = spelling.depth > profile->deepest ? spelling.depth : profile->deepest;
	*leaf = spelling.kept ? last->at[spelling.kept - 1] : 0;
	for (size_t depth = spelling.kept; depth < spelling.depth; *leaf = last->at[depth++]) {
		uint32_t label = spelling.labels[depth];

		if (!maker->frame_of_label.at[label])
			TRY(number_frame(maker, label));
		struct profile_node wanted = { *leaf, maker->frame_of_label.at[label] - 1 };
		if (depth < last->count &&
		    profile->nodes.at[last->at[depth] - 1].frame == wanted.frame)
			continue;
		last->count = depth;
		TRY(number_node(maker, wanted, &node));
		TRY(vec_push(last, node));
	}
	return NULL;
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

struct pidx_error *profile_add_stacks(struct profile *profile, struct pidx_report *report,
				      enum frame_grain grain, const vec_u32 *nodes)
{
	SCOPED(tree_maker_deinit)
	struct tree_maker maker = { .profile = profile, .report = report, .grain = grain };

	TRY(vec_resize(&maker.frame_of_label, report->label_count));
	TRY(pidx_reader_open(report, &maker.reader));
	for (uint32_t stack = 0; stack < nodes->count; stack++)
		if (nodes->at[stack])
			TRY(number_stack(&maker, stack, &nodes->at[stack]));
	return sort_frames(profile);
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
