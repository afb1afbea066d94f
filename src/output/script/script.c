#include "output/script/script.h"

#include "base/dict.h"
#include "base/parallel.h"
#include "base/units.h"
#include "output/samples/text_cache.h"
#include "output/script/data.h"
#include "output/script/frames.h"
#include "output/script/header.h"

#include <linux/perf_event.h>
#include <time.h>

/* How the samples of one event are printed. */
struct event_form {
	const char *key; /* its name, as the samples have it */
	struct frame_form frames;
	size_t cache; /* events whose frames look alike share one */
	bool names_address;
	struct bytes name; /* padded and escaped */
};

/* Where the text of a stack has the address of an unmapped caller, which each sample has anew. */
struct gap {
	uint16_t offset, number;
};

/* Zeroes make it. */
struct script {
	DICT(struct event_form) events;
	VEC(struct frame_form) frame_forms; /* by cache */
	struct script_data data;
	struct kernel_image kernel;
	bool shows_source, hides_stacks;
	struct arena arena;
	struct worker {
		_Alignas(64) const struct event_form *last;
		VEC(struct names) caches; /* of frames */
		struct text_cache threads, stacks;
		VEC(struct gap) gaps;
	} workers[PARALLEL_MAX];
};

static void script_deinit(struct script *script)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		vec_each(cache, &script->workers[i].caches)
			names_deinit(cache);
		vec_deinit(&script->workers[i].caches);
		text_cache_deinit(&script->workers[i].threads);
		text_cache_deinit(&script->workers[i].stacks);
		vec_deinit(&script->workers[i].gaps);
	}
	dict_deinit(&script->events);
	vec_deinit(&script->frame_forms);
	arena_deinit(&script->arena);
}

struct pidx_error *script_list_fields(const struct pidx_style *style, struct text *needed,
				      struct text *optional)
{
	struct script_choice choice;
	unsigned fields = 0;

	(void)needed;
	TRY(script_choose(style->fields, &choice));
	for (size_t type = 0; type < SCRIPT_TYPES; type++)
		fields |= choice.of_type[type].fields;
	script_data_list(fields, optional);
	return NULL;
}

static void put_padded(struct text *out, const char *raw, size_t width)
{
	size_t length = strlen(raw);

	if (width > length)
		text_spaces(out, width - length);
	text_escape(out, raw, ESCAPE_TERMINAL);
}

static bool is_page_fault(const struct pidx_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct pidx_error *choose_fields(const struct script *script,
					const struct script_choice *choice, const char *event,
					const struct pidx_attr *attr, unsigned *fields)
{
	enum script_type type = script_type_of(attr);
	struct type_choice own = choice->of_type[type];

	/* Without its text, a tracepoint is shown as any other event is. */
	if (type == SCRIPT_TRACEPOINT && !own.is_changed && script->data.lacking & FIELD(TRACE))
		own.fields |= FIELD(PERIOD) | PLACE;
	if (type == SCRIPT_TRACEPOINT && !own.is_changed && !script->hides_stacks &&
	    attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		own.fields |= PLACE;
	TRY(script_fit(event, attr, own.named, &own.fields));
	if (own.named & script->data.lacking)
		return error_new("the index does not hold the field '%s' of %s",
				 script_field_name(__builtin_ctz(own.named & script->data.lacking)),
				 event);
	*fields = own.fields & ~script->data.lacking;
	return NULL;
}

static struct pidx_error *find_cache(struct script *script, struct frame_form form, size_t *cache)
{
	form.fields &= PLACE | FIELD(SRCLINE);
	for (*cache = 0; *cache < script->frame_forms.count; ++*cache)
		if (script->frame_forms.at[*cache].fields == form.fields &&
		    script->frame_forms.at[*cache].is_unwound == form.is_unwound)
			return NULL;
	return vec_push(&script->frame_forms, form);
}

static struct pidx_error *add_event(struct script *script, const struct script_choice *choice,
				    const char *name, const struct pidx_attr *attr, size_t width)
{
	SCOPED_TEXT padded = { 0 };
	struct event_form *form;

	TRY(dict_get(&script->events, &name, &form));
	TRY(choose_fields(script, choice, name, attr, &form->frames.fields));
	form->frames.is_unwound = attr->is_unwound && !script->hides_stacks;
	form->frames.kernel = &script->kernel;
	script->shows_source |= form->frames.fields & FIELD(DATA_SRC);
	form->names_address = is_page_fault(attr);
	put_padded(&padded, name, width);
	text_puts(&padded, ": ");
	TRY(text_check(&padded));
	form->name = (struct bytes){ arena_copy(&script->arena, padded.bytes, padded.size),
				     padded.size };
	return form->name.data ? find_cache(script, form->frames, &form->cache) : error_no_memory();
}

static bool is_selected(const struct pidx_report *report, const char *event)
{
	for (size_t i = 0; i < report->table_count; i++)
		if (report->tables[i].event == event && report->tables[i].selected.samples)
			return true;
	return false;
}

/* perf pads the names of events to the longest of the recording. */
static struct pidx_error *add_events(struct script *script, const struct writer *writer)
{
	const struct pidx_index *index = pidx_report_index(writer->report);
	size_t count = pidx_index_info(index).event_count, width = 0;
	SCOPED_VEC(struct pidx_attr) attrs = { 0 };
	struct script_choice choice;

	TRY(script_choose(writer->style->fields, &choice));
	TRY(vec_resize(&attrs, count));
	pidx_index_attrs(index, attrs.at);
	for (size_t i = 0; i < count; i++)
		if (strlen(pidx_index_event(index, i).name) > width)
			width = strlen(pidx_index_event(index, i).name);
	for (size_t i = 0; i < count; i++) {
		struct pidx_event event = pidx_index_event(index, i);

		if (event.total.samples && is_selected(writer->report, event.name))
			TRY(add_event(script, &choice, event.name, &attrs.at[i], width));
	}
	return NULL;
}

static void put_ids(const struct pidx_sample *sample, unsigned fields, struct text *out)
{
	if (!(fields & (FIELD(PID) | FIELD(TID))))
		return;
	put_signed(out, fields & FIELD(PID) ? sample->pid : sample->tid, 5);
	if (fields & FIELD(PID) && fields & FIELD(TID)) {
		size_t end = out->size + strlen("/") + 5;

		text_putc(out, '/');
		put_signed(out, sample->tid, 0);
		text_spaces(out, end > out->size ? end - out->size : 0);
	}
	text_putc(out, ' ');
}

static struct pidx_error *put_time_of_day(uint64_t time, unsigned decimals, struct text *out)
{
	struct tm parts;
	char date[64];

	if (!time || !localtime_r(&(time_t){ (time_t)(time / NS_PER_SECOND) }, &parts))
		return error_new(
			"the recording has no time of day; it takes perf record -k CLOCK_MONOTONIC");
	strftime(date, sizeof(date), "%F %T", &parts);
	text_printf(out, "%s.%0*u ", date, (int)decimals,
		    (unsigned)(time % NS_PER_SECOND / (decimals == 9 ? 1 : 1000)));
	return NULL;
}

static void put_thread(struct text_cache *cache, const struct pidx_sample *sample, unsigned fields,
		       bool with_stack, struct text *out)
{
	uint64_t key = (uint64_t)sample->thread << 32 | !!(fields & FIELD(COMM)) << 3 |
		       !!(fields & FIELD(PID)) << 2 | !!(fields & FIELD(TID)) << 1 | with_stack;
	size_t start = out->size;

	if (text_cache_put(cache, key, out))
		return;
	if (fields & FIELD(COMM)) {
		put_padded(out, sample->comm, with_stack ? 0 : 16);
		text_putc(out, ' ');
	}
	put_ids(sample, fields, out);
	text_cache_keep(cache, key, out, start);
}

static void put_cpu(uint32_t cpu, struct text *out)
{
	char *next = text_room(out, NUMBER_ROOM);

	if (!next)
		return;
	*next++ = '[';
	next = cpu < 1000 ? spell_padded(next, cpu, 3) : spell_number(next, cpu);
	text_end_at(out, mempcpy(next, "] ", 2));
}

static struct pidx_error *put_start(const struct event_form *event,
				    const struct pidx_sample *sample, unsigned decimals,
				    struct text *out)
{
	unsigned fields = event->frames.fields;

	if (fields & FIELD(CPU) && sample->cpu >= 0)
		put_cpu((uint32_t)sample->cpu, out);
	if (fields & FIELD(TOD))
		TRY(put_time_of_day(sample->wall_time, decimals, out));
	if (fields & FIELD(TIME)) {
		put_seconds(out, sample->time, decimals, decimals + 6);
		text_puts(out, ": ");
	}
	if (fields & FIELD(PERIOD)) {
		put_number(out, sample->period, 10);
		text_putc(out, ' ');
	}
	if (fields & FIELD(EVENT))
		text_append(out, event->name.data, event->name.size);
	return NULL;
}

static struct pidx_error *put_frames(struct worker *worker, const struct pidx_report *report,
				     const struct pidx_sample *sample, struct text *out)
{
	const struct event_form *event = worker->last;
	size_t first = out->size;

	if (worker->caches.count <= event->cache)
		TRY(vec_resize(&worker->caches, event->cache + 1));
	struct names *cache = &worker->caches.at[event->cache];

	if (!cache->known)
		TRY(names_init(cache, report, NAME_PLAIN, ESCAPE_TERMINAL));
	/* The names lie all over memory, and fetched together they are waited for only once. */
	for (size_t i = 0; i < sample->depth; i++) {
		if (sample->labels[i] < report->label_count)
			__builtin_prefetch(cache->known[sample->labels[i]].data);
		else if (sample->labels[i] - report->label_count >= sample->unmapped_count)
			return error_new("the index is damaged: a sample lacks addresses");
	}
	for (size_t i = sample->depth; i--;) {
		uint32_t label = sample->labels[i];
		size_t start = out->size;

		if (label < report->label_count && cache->known[label].data) {
			text_append(out, cache->known[label].data, cache->known[label].size);
			continue;
		}
		text_puts(out, "\n\t");
		if (label >= report->label_count)
			TRY(vec_push(&worker->gaps,
				     (struct gap){ (uint16_t)(out->size - first),
						   (uint16_t)(label - report->label_count) }));
		put_script_frame(sample_label(report, sample, i), event->frames, out);
		TRY(text_check(out));
		if (label < report->label_count)
			names_keep(
				cache, label,
				(struct bytes){ (uint8_t *)out->bytes + start, out->size - start });
		TRY(names_check(cache));
	}
	text_putc(out, '\n');
	return NULL;
}

/* False if the sample lacks an address for a gap. */
static inline bool put_cached_stack(struct bytes cached, const struct pidx_sample *sample,
				    struct text *out)
{
	size_t gaps = cached.data[cached.size - 1],
	       size = cached.size - 1 - gaps * sizeof(struct gap);
	char *start = text_room(out, size);
	struct gap gap;

	if (!start)
		return false;
	memcpy(start, cached.data, size);
	for (size_t i = 0; i < gaps; i++) {
		memcpy(&gap, cached.data + size + i * sizeof(gap), sizeof(gap));
		if (gap.number >= sample->unmapped_count)
			return false;
		spell_address(start + gap.offset, sample->unmapped[gap.number], ' ');
	}
	out->size += size;
	return true;
}

/* The frames, or what follows the address. In the cache come the gaps and their count after it. */
static struct pidx_error *put_stack(struct worker *worker, const struct pidx_report *report,
				    const struct listed_sample *listed, bool with_stack,
				    struct text *out)
{
	uint64_t form = (uint64_t)(worker->last->cache << 1 | with_stack) << 32;
	const struct pidx_sample *sample = listed->sample;
	struct bytes cached = text_cache_find(&worker->stacks, form | sample->stack);
	size_t start = out->size;

	text_cache_fetch(&worker->stacks, form | listed->soon, form | listed->later);
	if (cached.size && put_cached_stack(cached, sample, out))
		return NULL;
	worker->gaps.count = 0;
	if (with_stack) {
		struct pidx_sample whole = *sample;
		struct pidx_stack stack;

		TRY(pidx_reader_stack(listed->reader, sample->stack, &stack));
		whole.labels = stack.labels;
		whole.depth = stack.depth;
		TRY(put_frames(worker, report, &whole, out));
	} else {
		TRY(pidx_reader_sample(listed->reader, listed->number, &sample));
		put_script_place(report, sample, worker->last->frames, out);
	}
	size_t end = out->size;

	if (worker->gaps.count)
		text_append(out, worker->gaps.at, worker->gaps.count * sizeof(struct gap));
	text_putc(out, (char)worker->gaps.count);
	text_cache_keep(&worker->stacks, form | sample->stack, out, start);
	out->size = end;
	return NULL;
}

_Static_assert(LONGEST_CACHED / 16 <= UINT8_MAX, "a byte counts the gaps of a text that is kept");

static struct pidx_error *make_caches(struct worker *worker, uint64_t samples)
{
	TRY(text_cache_init(&worker->threads, CACHE_SMALL, samples));
	return text_cache_init(&worker->stacks, CACHE_LARGE, samples);
}

static struct pidx_error *put_sample(void *context, struct writer *own,
				     const struct listed_sample *listed)
{
	struct script *script = context;
	struct worker *worker = &script->workers[listed->worker];
	const struct pidx_sample *sample = listed->sample;
	struct text *out = &own->sink.text;

	if (!worker->last)
		TRY(make_caches(worker, samples_selected(own->report)));
	if (!worker->last || worker->last->key != sample->event)
		worker->last = dict_find(&script->events, &sample->event);
	if (!worker->last)
		return error_new("the index is damaged: %s has samples but no total",
				 sample->event);
	unsigned fields = worker->last->frames.fields;
	bool with_stack = fields & FIELD(IP) && sample->has_stack && !script->hides_stacks;

	if (!fields)
		return NULL;
	put_thread(&worker->threads, sample, fields, with_stack, out);
	TRY(put_start(worker->last, sample, own->style->nanoseconds ? 9 : 6, out));
	put_script_data(&script->data, sample, fields, worker->last->names_address, out);
	if (fields & FIELD(IP) && !with_stack) {
		TRY(pidx_reader_leaf(listed->reader, listed->number, &sample));
		text_putc(out, ' ');
		put_hex(out, sample->address, 16, ' ');
	}
	if (fields & FIELD(IP))
		TRY(put_stack(worker, own->report, listed, with_stack, out));
	put_script_tail(&script->data, sample, fields, out);
	text_putc(out, '\n');
	return NULL;
}

struct pidx_error *write_script(struct writer *writer)
{
	SCOPED(script_deinit)
	struct script script = { .data = script_data_of(writer->report),
				 .hides_stacks = writer->style->no_stacks };

	TRY(kernel_image_find(pidx_report_index(writer->report), &script.arena, &script.kernel));
	TRY(add_events(&script, writer));
	if (writer->style->header)
		put_script_header(writer->report, &writer->sink.text);
	return (script.shows_source ? samples_list_in_turn : samples_list)(writer, put_sample,
									   &script);
}
