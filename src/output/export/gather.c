/* Threads copy batches of samples to their places. What needs one order is numbered afterwards. */
#include "output/export/gather.h"

#include "base/parallel.h"
#include "output/samples/listing.h"

enum {
	BATCH = 4096
};

/* The values of a sample's tagged fields. */
struct tag_list {
	XXH128_hash_t key;
	size_t first_word, words; /* for each value its column, and then the value */
	uint32_t first_sample;
	uint32_t last_tag; /* in the profile, once they are numbered */
};

struct batch {
	uint32_t first, count;
};

struct worker {
	_Alignas(64) struct pidx_reader *reader;
	VEC(struct batch) batches;
	VEC(struct profile_thread) threads; /* by the samples' numbers for them */
	size_t stacks;			    /* one more than the highest number */
	/* Until they are numbered, a sample's `tags` are one of these. */
	DICT(struct tag_list) lists;
	vec_u64 words;
};

struct gatherer {
	struct profile *profile;
	struct pidx_report *report;
	enum frame_grain grain;
	struct jobs jobs;
	uint64_t start; /* the shared time of the first sample */
	pthread_mutex_t taking;
	vec_u32 tagged; /* columns */
	vec_u32 thread_of_sample;
	vec_u32 own_thread_plus_one, node_of_stack;
	struct worker workers[PARALLEL_MAX];
};

static void gatherer_deinit(struct gatherer *gatherer)
{
	for (struct worker *own = gatherer->workers; own < gatherer->workers + gatherer->jobs.count;
	     own++) {
		pidx_reader_close(own->reader);
		vec_deinit(&own->batches);
		vec_deinit(&own->threads);
		dict_deinit(&own->lists);
		vec_deinit(&own->words);
	}
	vec_deinit(&gatherer->tagged);
	vec_deinit(&gatherer->thread_of_sample);
	vec_deinit(&gatherer->own_thread_plus_one);
	vec_deinit(&gatherer->node_of_stack);
}

/* Tracepoints do not declare units, but those of the kernel that count bytes say so in the name. */
static enum profile_unit unit_of(const struct pidx_report *report)
{
	if (report->table_count && report->tables->period_is_time)
		return UNIT_NANOSECONDS;
	return report->weight && strstr(report->weight, "bytes") ? UNIT_BYTES : UNIT_COUNT;
}

/* A string's address stands for it. */
static struct pidx_error *list_tags(const struct gatherer *gatherer, struct worker *own,
				    const struct pidx_sample *sample, uint32_t place, uint32_t *out)
{
	struct tag_list *list;
	size_t count = 0;

	TRY(vec_reserve(&own->words, 2 * gatherer->tagged.count));
	uint64_t *words = own->words.at + own->words.count;

	vec_each(column, &gatherer->tagged) {
		const struct pidx_value *value = &sample->values[*column];

		if (value->missing)
			continue;
		words[count] = *column;
		words[count + 1] = gatherer->report->columns[*column].type == PIDX_TYPE_STRING
					   ? (uintptr_t)value->string
					   : value->number;
		count += 2;
	}
	XXH128_hash_t key = XXH3_128bits(words, count * sizeof(*words));
	size_t known = own->lists.count;

	TRY(dict_get(&own->lists, &key, &list));
	if (own->lists.count > known) {
		*list = (struct tag_list){ key, own->words.count, count, place, 0 };
		own->words.count += count;
	}
	*out = (uint32_t)(list - own->lists.at);
	return NULL;
}

/* For now its `time` is the shared one, and its `node` is its stack. */
static struct pidx_error *copy_sample(struct gatherer *gatherer, struct worker *own,
				      const struct pidx_sample *sample, uint32_t place)
{
	struct profile *profile = gatherer->profile;
	uint32_t tags = 0;

	if (gatherer->tagged.count)
		TRY(list_tags(gatherer, own, sample, place, &tags));
	if (!place) {
		profile->wall_time = sample->wall_time;
		profile->host = sample->host;
	}
	if (sample->thread >= own->threads.count)
		TRY(vec_resize(&own->threads, (size_t)sample->thread + 1));
	struct profile_thread *thread = &own->threads.at[sample->thread];

	if (!thread->count++)
		*thread =
			(struct profile_thread){ sample->pid, sample->tid, sample->comm, place, 1 };
	own->stacks = sample->stack < own->stacks ? own->stacks : (size_t)sample->stack + 1;
	gatherer->thread_of_sample.at[place] = sample->thread;
	profile->samples.at[place] = (struct profile_sample){ pidx_reader_shared_time(own->reader),
							      sample->period, sample->stack, tags };
	return NULL;
}

static struct pidx_error *take_batch(struct gatherer *gatherer, struct worker *own,
				     struct batch *out)
{
	struct profile *profile = gatherer->profile;
	size_t count;
	SCOPED_LOCK(&gatherer->taking);

	TRY(pidx_reader_take(own->reader, BATCH, &count));
	if (count > samples_selected(gatherer->report) - profile->samples.count)
		return error_new("the index is damaged: it has more samples than its totals say");
	*out = (struct batch){ (uint32_t)profile->samples.count, (uint32_t)count };
	profile->samples.count += count;
	return vec_push(&own->batches, *out);
}

static struct pidx_error *copy_samples(void *context, unsigned worker, size_t number)
{
	struct gatherer *gatherer = context;
	struct worker *own = &gatherer->workers[number];
	const struct pidx_sample *sample;
	struct batch batch;

	(void)worker;
	TRY(pidx_reader_open(gatherer->report, &own->reader));
	do {
		TRY(take_batch(gatherer, own, &batch));
		for (uint32_t i = 0; i < batch.count; i++) {
			TRY(pidx_reader_outline(own->reader, i, &sample));
			TRY(copy_sample(gatherer, own, sample, batch.first + i));
		}
	} while (batch.count);
	return NULL;
}

static struct pidx_error *number_list(const struct gatherer *gatherer, const uint64_t *words,
				      struct tag_list *list)
{
	struct profile *profile = gatherer->profile;
	struct profile_tag *tag;

	for (size_t i = list->first_word; i < list->first_word + list->words; i += 2) {
		struct profile_tag_key key = { list->last_tag, (uint32_t)words[i], words[i + 1] };

		TRY(dict_get(&profile->tags, &key, &tag));
		if (gatherer->report->columns[key.column].type == PIDX_TYPE_STRING)
			// NOLINTNEXTLINE(performance-no-int-to-ptr)
			tag->string = (const char *)(uintptr_t)key.value;
		list->last_tag = (uint32_t)(tag - profile->tags.at) + 1;
	}
	return NULL;
}

/* In the order of the samples, whichever worker had those. */
static struct pidx_error *number_tags(struct gatherer *gatherer)
{
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };

	for (uint64_t worker = 0; worker < gatherer->jobs.count; worker++)
		for (size_t i = 0; i < gatherer->workers[worker].lists.count; i++)
			TRY(vec_push(
				&order,
				(struct keyed){ gatherer->workers[worker].lists.at[i].first_sample,
						worker << 32 | i }));
	TRY(sort_keyed(&order, &spare));
	vec_each(item, &order) {
		struct worker *own = &gatherer->workers[item->value >> 32];

		TRY(number_list(gatherer, own->words.at, &own->lists.at[(uint32_t)item->value]));
	}
	return NULL;
}

/* Until then, a worker's thread has the place of its first sample as `first`. */
static struct pidx_error *number_threads(struct gatherer *gatherer)
{
	struct profile *profile = gatherer->profile;
	vec_u32 *numbers = &gatherer->own_thread_plus_one;
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };
	size_t end = 0;

	for (uint64_t worker = 0; worker < gatherer->jobs.count; worker++) {
		const struct worker *own = &gatherer->workers[worker];

		if (own->threads.count > numbers->count)
			TRY(vec_resize(numbers, own->threads.count));
		for (size_t i = 0; i < own->threads.count; i++)
			if (own->threads.at[i].count)
				TRY(vec_push(&order, (struct keyed){ own->threads.at[i].first,
								     worker << 32 | i }));
	}
	TRY(sort_keyed(&order, &spare));
	vec_each(item, &order) {
		const struct profile_thread *thread =
			&gatherer->workers[item->value >> 32].threads.at[(uint32_t)item->value];
		uint32_t *number = &numbers->at[(uint32_t)item->value];

		if (*number) {
			profile->threads.at[*number - 1].count += thread->count;
			continue;
		}
		TRY(vec_push(&profile->threads, *thread));
		*number = (uint32_t)profile->threads.count;
	}
	vec_each(thread, &profile->threads)
		thread->first = end += thread->count;
	return NULL;
}

/* Each thread's `first` starts at its end, and moves back as its samples are placed. */
static struct pidx_error *order_by_thread(void *context)
{
	struct gatherer *gatherer = context;
	struct profile *profile = gatherer->profile;

	TRY(number_tags(gatherer));
	TRY(number_threads(gatherer));
	TRY(vec_reserve(&profile->order, profile->samples.count));
	profile->order.count = profile->samples.count;
	for (size_t i = profile->samples.count; i--;) {
		uint32_t thread =
			gatherer->own_thread_plus_one.at[gatherer->thread_of_sample.at[i]] - 1;

		profile->order.at[--profile->threads.at[thread].first] = (uint32_t)i;
	}
	return NULL;
}

static struct pidx_error *number_stacks(void *context)
{
	struct gatherer *gatherer = context;
	struct profile *profile = gatherer->profile;
	vec_u32 *nodes = &gatherer->node_of_stack;

	for (size_t i = 0; i < gatherer->jobs.count; i++)
		if (gatherer->workers[i].stacks > nodes->count)
			TRY(vec_resize(nodes, gatherer->workers[i].stacks));
	vec_each(sample, &profile->samples)
		nodes->at[sample->node] = true;
	return profile_add_stacks(profile, gatherer->report, gatherer->grain, nodes);
}

/* The formats need a time for each sample. Those without come last, with the last that has one. */
static void find_duration(struct gatherer *gatherer)
{
	struct profile *profile = gatherer->profile;
	size_t timed = COUNT_BEFORE(profile->samples.at, profile->samples.count, sample,
				    sample->time < PIDX_NO_TIME);

	if (!timed)
		return;
	gatherer->start = profile->samples.at->time;
	profile->duration = profile->samples.at[timed - 1].time - gatherer->start;
}

static struct pidx_error *finish_samples(void *context, unsigned worker, size_t number)
{
	const struct gatherer *gatherer = context;
	const struct profile *profile = gatherer->profile;
	const struct worker *own = &gatherer->workers[number];

	(void)worker;
	vec_each(batch, &own->batches) {
		for (size_t i = batch->first; i < (size_t)batch->first + batch->count; i++) {
			struct profile_sample *sample = &profile->samples.at[i];

			sample->time = sample->time < PIDX_NO_TIME ? sample->time - gatherer->start
								   : profile->duration;
			sample->node = gatherer->node_of_stack.at[sample->node];
			sample->tags = own->lists.count ? own->lists.at[sample->tags].last_tag : 0;
		}
	}
	return NULL;
}

struct pidx_error *profile_gather(struct profile *profile, struct pidx_report *report,
				  enum frame_grain grain)
{
	uint64_t count = samples_selected(report);
	SCOPED(gatherer_deinit)
	struct gatherer gatherer = { profile, report, grain, .jobs = samples_jobs(report),
				     .taking = PTHREAD_MUTEX_INITIALIZER };

	profile->host = "";
	profile->event = report->table_count ? report->tables->event : "samples";
	profile->unit = unit_of(report);
	profile->weighs_samples = report->weigh_samples;
	if (count >= UINT32_MAX)
		return error_new("there are too many samples for one profile; select some");
	for (uint32_t i = 0; profile->is_tagged && i < report->column_count; i++)
		if (profile->is_tagged[i])
			TRY(vec_push(&gatherer.tagged, i));
	TRY(vec_reserve(&profile->samples, (size_t)count));
	TRY(vec_reserve(&gatherer.thread_of_sample, (size_t)count));
	TRY(parallel_for(gatherer.jobs, gatherer.jobs.count, copy_samples, &gatherer));
	TRY(parallel_beside(gatherer.jobs, number_stacks, order_by_thread, &gatherer));
	find_duration(&gatherer);
	return parallel_for(gatherer.jobs, gatherer.jobs.count, finish_samples, &gatherer);
}
