#include "output/samples/record_lines.h"

#include "base/parallel.h"
#include "base/units.h"
#include "output/samples/text_cache.h"

#include <time.h>

enum {
	SHORT_TEXT = 31
};

/* What a cell follows from. */
enum subject {
	OF_SAMPLE,
	OF_THREAD_AND_EVENT,
	OF_FUNCTION,
	OF_STACK
};

static const enum subject subject_of_part[PART_FIELD + 1] = {
	[PART_HOST] = OF_THREAD_AND_EVENT, [PART_EVENT] = OF_THREAD_AND_EVENT,
	[PART_COMM] = OF_THREAD_AND_EVENT, [PART_PID] = OF_THREAD_AND_EVENT,
	[PART_TID] = OF_THREAD_AND_EVENT,  [PART_DSO] = OF_FUNCTION,
	[PART_SYMBOL] = OF_FUNCTION,	   [PART_STACK] = OF_STACK,
};

/* Neighbouring columns with one subject. */
struct column_run {
	enum subject subject;
	uint32_t first, end;
};

/* It is copied whole, which is faster than by its size. */
struct short_text {
	char bytes[SHORT_TEXT];
	uint8_t size;
};

/* What a column of numbers has besides their digits. */
struct number_form {
	bool is_known; /* false for other types, and for long names */
	struct short_text before, after, missing;
};

/* One thread's. */
struct record {
	_Alignas(64) VEC(struct text_cache) caches; /* by run, so that the small ones stay hot */
	uint64_t minute;			    /* that `date` is for */
	char date[48 + NUMBER_ROOM];
	size_t minute_length;
};

struct lister {
	const struct records *records;
	const struct record_syntax *syntax;
	VEC(struct column_run) runs;
	VEC(struct number_form) forms; /* by column */
	bool needs_leaves;
	struct record workers[PARALLEL_MAX];
};

static void lister_deinit(struct lister *lister)
{
	vec_deinit(&lister->runs);
	vec_deinit(&lister->forms);
	for (struct record *own = lister->workers; own < lister->workers + PARALLEL_MAX; own++) {
		vec_each(cache, &own->caches)
			text_cache_deinit(cache);
		vec_deinit(&own->caches);
	}
}

/* As in ISO 8601, in UTC. */
static const char *spell_date(struct record *record, uint64_t nanoseconds)
{
	uint64_t minute = nanoseconds / (60ULL * NS_PER_SECOND),
		 rest = nanoseconds % (60ULL * NS_PER_SECOND);
	struct tm date;

	if ((minute != record->minute || !record->minute_length) &&
	    gmtime_r(&(time_t){ (time_t)(minute * 60) }, &date))
		record->minute_length = strftime(record->date, sizeof(record->date) - NUMBER_ROOM,
						 "%FT%H:%M:", &date);
	record->minute = minute;
	char *next = spell_padded(record->date + record->minute_length,
				  (uint32_t)(rest / NS_PER_SECOND), 2);

	*next = '.';
	memcpy(spell_padded(next + 1, (uint32_t)(rest % NS_PER_SECOND), 9), "Z", sizeof("Z"));
	return record->date;
}

/* Of a column that does not hold strings. False if the sample has no value. */
static inline bool number_of(const struct pidx_sample *sample, const struct record_column *column,
			     uint64_t *out)
{
	switch (column->part) {
	case PART_WALL_TIME_NS:
		*out = sample->wall_time;
		return sample->wall_time;
	case PART_TIME:
		*out = sample->time;
		return sample->time < PIDX_NO_TIME;
	case PART_PID:
		*out = (uint64_t)(int64_t)sample->pid;
		return true;
	case PART_TID:
		*out = (uint64_t)(int64_t)sample->tid;
		return true;
	case PART_CPU:
		*out = (uint64_t)(int64_t)sample->cpu;
		return true;
	case PART_PERIOD:
		*out = sample->period;
		return true;
	case PART_ADDRESS:
		*out = sample->address;
		return true;
	default:
		*out = sample->values[column->value].number;
		return !sample->values[column->value].missing;
	}
}

static const char *or_unknown(const char *string)
{
	return string ? string : "[unknown]";
}

/* NULL if the sample has no value. It is valid until the next call. */
static inline const char *string_of(struct record *record, const struct pidx_report *report,
				    const struct pidx_sample *sample,
				    const struct record_column *column)
{
	switch (column->part) {
	case PART_HOST:
		return or_unknown(sample->host);
	case PART_WALL_TIME:
		return sample->wall_time ? spell_date(record, sample->wall_time) : NULL;
	case PART_EVENT:
		return or_unknown(sample->event);
	case PART_COMM:
		return or_unknown(sample->comm);
	case PART_DSO:
		return or_unknown(pidx_report_label(report, sample->function).binary);
	case PART_SYMBOL:
		return or_unknown(pidx_report_label(report, sample->function).name);
	default:
		return sample->values[column->value].missing ? NULL
							     : sample->values[column->value].string;
	}
}

static inline char *spell_short(char *to, const struct short_text *text)
{
	return (char *)memcpy(to, text, sizeof(*text)) + text->size;
}

static inline void put_in_form(struct text *out, const struct number_form *form,
			       enum pidx_type type, bool is_missing, uint64_t number)
{
	char *next = text_room(out, 2 * sizeof(struct short_text) + NUMBER_ROOM);

	if (!next)
		return;
	if (!is_missing) {
		next = spell_short(next, &form->before);
		next = type == PIDX_TYPE_ADDRESS  ? spell_address(next, number, '0')
		       : type == PIDX_TYPE_SIGNED ? spell_signed(next, (int64_t)number)
						  : spell_number(next, number);
	}
	text_end_at(out, spell_short(next, is_missing ? &form->missing : &form->after));
}

static struct pidx_error *put_cells(struct lister *lister, struct writer *own,
				    const struct listed_sample *listed, struct column_run run)
{
	struct record *record = &lister->workers[listed->worker];
	struct pidx_stack stack;

	for (size_t i = run.first; i < run.end; i++) {
		const struct record_column *column = &lister->records->columns.at[i];
		const struct number_form *form = &lister->forms.at[i];
		const char *string = NULL;
		uint64_t number = 0;

		if (column->part == PART_STACK) {
			TRY(pidx_reader_stack(listed->reader, listed->sample->stack, &stack));
			lister->syntax->put_stack(own, column, !i, stack);
			continue;
		}
		bool has = column->type == PIDX_TYPE_STRING
				   ? !!(string = string_of(record, own->report, listed->sample,
							   column))
				   : number_of(listed->sample, column, &number);

		if (form->is_known && !string)
			put_in_form(&own->sink.text, form, column->type, !has, number);
		else
			lister->syntax->put_value(
				own, column, !i,
				string ? (struct pidx_value){ .string = string }
				       : (struct pidx_value){ .number = number, .missing = !has });
	}
	return NULL;
}

/* The names of the events lie in one array of less than 4 GB. */
static inline uint64_t key_of(const struct pidx_sample *sample, enum subject subject)
{
	if (subject == OF_THREAD_AND_EVENT)
		return (uint64_t)(uintptr_t)sample->event << 32 | sample->thread;
	return subject == OF_STACK ? sample->stack : sample->function;
}

static inline struct pidx_error *put_shared_cells(struct lister *lister, struct writer *own,
						  const struct listed_sample *listed, size_t number)
{
	struct column_run run = lister->runs.at[number];
	struct text_cache *cache = &lister->workers[listed->worker].caches.at[number];
	uint64_t key = key_of(listed->sample, run.subject);
	struct text *out = &own->sink.text;
	size_t start = out->size;

	if (run.subject == OF_STACK)
		text_cache_fetch(cache, listed->soon, listed->later);
	if (text_cache_put(cache, key, out))
		return NULL;
	TRY(put_cells(lister, own, listed, run));
	text_cache_keep(cache, key, out, start);
	return NULL;
}

static struct pidx_error *make_caches(const struct lister *lister, const struct pidx_report *report,
				      struct record *record)
{
	TRY(vec_resize(&record->caches, lister->runs.count));
	for (size_t i = 0; i < lister->runs.count; i++)
		if (lister->runs.at[i].subject != OF_SAMPLE)
			TRY(text_cache_init(&record->caches.at[i],
					    lister->runs.at[i].subject == OF_STACK ? CACHE_LARGE
										   : CACHE_SMALL,
					    samples_selected(report)));
	return NULL;
}

static struct pidx_error *put_record(void *context, struct writer *own,
				     const struct listed_sample *listed)
{
	struct lister *lister = context;
	const struct pidx_sample *sample;

	if (!lister->workers[listed->worker].caches.count)
		TRY(make_caches(lister, own->report, &lister->workers[listed->worker]));
	if (lister->needs_leaves)
		TRY(pidx_reader_leaf(listed->reader, listed->number, &sample));
	if (lister->syntax->begin)
		lister->syntax->begin(own, listed->is_first);
	for (size_t i = 0; i < lister->runs.count; i++)
		TRY(lister->runs.at[i].subject == OF_SAMPLE
			    ? put_cells(lister, own, listed, lister->runs.at[i])
			    : put_shared_cells(lister, own, listed, i));
	lister->syntax->end(own);
	return own->cell.failed ? error_no_memory() : NULL;
}

/* Empties the text. False if it is too long. */
static bool shorten(struct text *text, struct short_text *out)
{
	bool fits = text->size <= SHORT_TEXT && !text->failed;

	out->size = fits ? (uint8_t)text->size : 0;
	memcpy(out->bytes, text_string(text), out->size);
	text->size = 0;
	return fits;
}

static struct number_form form_of(const struct writer *writer, const struct record_syntax *syntax,
				  const struct record_column *column, bool is_first)
{
	const unsigned types = 1 << PIDX_TYPE_UNSIGNED | 1 << PIDX_TYPE_SIGNED |
			       1 << PIDX_TYPE_ADDRESS | 1 << PIDX_TYPE_DURATION |
			       1 << PIDX_TYPE_STRING;
	struct writer probe = { .report = writer->report,
				.style = writer->style,
				.format = writer->format };
	struct number_form form = { .is_known = types >> column->type & 1 };
	const char *after = syntax->begin_number(&probe, column, is_first);

	form.is_known &= shorten(&probe.sink.text, &form.before);
	text_puts(&probe.sink.text, after);
	form.is_known &= shorten(&probe.sink.text, &form.after);
	syntax->put_value(&probe, column, is_first, (struct pidx_value){ .missing = true });
	form.is_known &= shorten(&probe.sink.text, &form.missing);
	sink_deinit(&probe.sink);
	return form;
}

struct pidx_error *record_lines_write(struct writer *writer, const struct records *records,
				      const struct record_syntax *syntax)
{
	SCOPED(lister_deinit) struct lister lister = { .records = records, .syntax = syntax };

	for (uint32_t i = 0; i < records->columns.count; i++) {
		const struct record_column *column = &records->columns.at[i];
		enum subject subject = subject_of_part[column->part];

		if (!i || lister.runs.at[lister.runs.count - 1].subject != subject)
			TRY(vec_push(&lister.runs, (struct column_run){ subject, i, i }));
		lister.runs.at[lister.runs.count - 1].end++;
		lister.needs_leaves |= subject == OF_FUNCTION || column->part == PART_ADDRESS;
		TRY(vec_push(&lister.forms, form_of(writer, syntax, column, !i)));
	}
	return samples_list(writer, put_record, &lister);
}
