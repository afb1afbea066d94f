#include "output/profile.h"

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
};

static void gatherer_deinit(struct gatherer *gatherer)
{
	vec_deinit(&gatherer->frame_of_label);
	vec_deinit(&gatherer->last_nodes);
	dict_deinit(&gatherer->forks);
}

void profile_deinit(struct profile *profile)
{
	dict_deinit(&profile->frames);
	vec_deinit(&profile->nodes);
	dict_deinit(&profile->threads);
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

static struct pidx_error *number_stack(struct gatherer *gatherer, const struct pidx_sample *sample,
				       uint32_t *leaf)
{
	struct profile *profile = gatherer->profile;
	vec_u32 *last = &gatherer->last_nodes;
	uint32_t node;

	*leaf = 0;
	for (size_t depth = 0; depth < sample->depth; *leaf = last->at[depth++]) {
		uint32_t label = sample->labels[sample->depth - 1 - depth];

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

static struct pidx_error *add_sample(struct gatherer *gatherer, const struct pidx_sample *sample)
{
	struct profile *profile = gatherer->profile;
	struct profile_thread *thread;
	uint32_t node;

	if (!profile->samples.count) {
		profile->wall_time = sample->wall_time;
		profile->host = sample->host;
	}
	profile->duration = sample->wall_time - profile->wall_time;
	TRY(number_stack(gatherer, sample, &node));
	TRY(dict_get(&profile->threads, &sample->thread, &thread));
	*thread = (struct profile_thread){ sample->thread, sample->pid, sample->tid,
					   sample->comm,   0,		thread->count + 1 };
	TRY(vec_push(&profile->order, (struct keyed){ (uint64_t)(thread - profile->threads.at),
						      profile->samples.count }));
	return vec_push(
		&profile->samples,
		(struct profile_sample){ profile->duration,
					 gatherer->report->weigh_samples ? 1 : sample->period,
					 sample->period, node });
}

struct pidx_error *profile_gather(struct profile *profile, struct pidx_report *report,
				  enum frame_grain grain)
{
	SCOPED(gatherer_deinit)
	struct gatherer gatherer = { .profile = profile, .report = report, .grain = grain };
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	const struct pidx_sample *sample;
	size_t first = 0;

	profile->host = "";
	profile->event = report->table_count ? report->tables->event : "samples";
	profile->period_is_time = report->table_count && report->tables->period_is_time;
	TRY(vec_resize(&gatherer.frame_of_label, report->label_count));
	for (;;) {
		TRY(pidx_report_next_sample(report, &sample));
		if (!sample)
			break;
		TRY(add_sample(&gatherer, sample));
	}
	vec_each(thread, &profile->threads) {
		thread->first = first;
		first += thread->count;
	}
	return sort_keyed(&profile->order, &spare);
}

struct pidx_error *profile_frames(const struct profile *profile, uint32_t node, vec_u32 *out)
{
	for (out->count = 0; node; node = profile->nodes.at[node - 1].parent)
		TRY(vec_push(out, profile->nodes.at[node - 1].frame));
	return NULL;
}
