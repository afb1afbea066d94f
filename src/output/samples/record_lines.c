#include "output/samples/record_lines.h"

#include "base/dict.h"
#include "base/parallel.h"
#include "base/units.h"

#include <time.h>

enum {
	LONGEST_KEPT = 1 << 10, /* bytes; deep stacks seldom recur */
	MOST_KEPT = 8 << 20,	/* in one cache, which then forgets all */
	CACHE_LINE = 64
};

/* What a cell follows from. */
enum subject {
	OF_SAMPLE,
	OF_THREAD_AND_EVENT,
	OF_FUNCTION,
	OF_STACK,
	SUBJECTS
};

static const enum subject subject_of_part[PART_FIELD + 1] = {
	[PART_EVENT] = OF_THREAD_AND_EVENT,
	[PART_COMM] = OF_THREAD_AND_EVENT,
	[PART_PID] = OF_THREAD_AND_EVENT,
	[PART_TID] = OF_THREAD_AND_EVENT,
	[PART_DSO] = OF_FUNCTION,
	[PART_SYMBOL] = OF_FUNCTION,
	[PART_STACK] = OF_STACK,
};

/* Neighbouring columns with one subject. */
struct column_run {
	enum subject subject;
	uint32_t first, end;
};

struct kept_cells {
	struct kept_key {
		uint64_t event; /* the address of its name */
		uint32_t first_column, number;
	} key;
	uint32_t offset, size;
};

struct cell_cache {
	DICT(struct kept_cells) kept;
	struct text text;
};

/* One thread's. */
struct record {
	_Alignas(
		64) struct cell_cache caches[SUBJECTS]; /* apart, so that the small ones stay hot */
	VEC(struct pidx_value) values;			/* by column */
	VEC(struct kept_cells) coming;
	uint64_t minute; /* that `date` is for */
	char date[48];
	size_t minute_length;
};

struct lister {
	const struct records *records;
	const struct record_syntax *syntax;
	VEC(struct column_run) runs;
	struct record workers[PARALLEL_MAX];
};

static void lister_deinit(struct lister *lister)
{
	vec_deinit(&lister->runs);
	for (struct record *own = lister->workers; own < lister->workers + PARALLEL_MAX; own++) {
		for (size_t i = 0; i < SUBJECTS; i++) {
			dict_deinit(&own->caches[i].kept);
			text_deinit(&own->caches[i].text);
		}
		vec_deinit(&own->values);
		vec_deinit(&own->coming);
	}
}

/* As in ISO 8601, in UTC. */
static const char *spell_date(struct record *record, uint64_t nanoseconds)
{
	static const char seconds[] = "00.000000000Z";
	const size_t decimals = 9;
	uint64_t minute = nanoseconds / (60ULL * NS_PER_SECOND),
		 rest = nanoseconds % (60ULL * NS_PER_SECOND);
	struct tm date;

	if ((minute != record->minute || !record->minute_length) &&
	    gmtime_r(&(time_t){ (time_t)(minute * 60) }, &date))
		record->minute_length = strftime(
			record->date, sizeof(record->date) - sizeof(seconds), "%FT%H:%M:", &date);
	record->minute = minute;
	char *digits = memcpy(record->date + record->minute_length, seconds, sizeof(seconds));

	spell_digits(digits, spell_digits(digits + strlen("00."), rest, decimals), 2);
	return record->date;
}

static struct pidx_value string_value(const char *string)
{
	return (struct pidx_value){ .string = string ? string : "[unknown]" };
}

/* A string is valid until the next call for its column. */
static inline struct pidx_value value_of(struct record *record, const struct pidx_report *report,
					 const struct pidx_sample *sample,
					 const struct record_column *column)
{
	const struct pidx_value missing = { .missing = true };

	switch (column->part) {
	case PART_HOST:
		return string_value(sample->host);
	case PART_WALL_TIME:
		return sample->wall_time ? string_value(spell_date(record, sample->wall_time))
					 : missing;
	case PART_WALL_TIME_NS:
		return sample->wall_time ? (struct pidx_value){ .number = sample->wall_time }
					 : missing;
	case PART_TIME:
		return sample->time < PIDX_NO_TIME ? (struct pidx_value){ .number = sample->time }
						   : missing;
	case PART_EVENT:
		return string_value(sample->event);
	case PART_COMM:
		return string_value(sample->comm);
	case PART_PID:
		return (struct pidx_value){ .integer = sample->pid };
	case PART_TID:
		return (struct pidx_value){ .integer = sample->tid };
	case PART_CPU:
		return (struct pidx_value){ .integer = sample->cpu };
	case PART_PERIOD:
		return (struct pidx_value){ .number = sample->period };
	case PART_ADDRESS:
		return (struct pidx_value){ .number = sample->address };
	case PART_DSO:
		return string_value(pidx_report_label(report, sample->function).binary);
	case PART_SYMBOL:
		return string_value(pidx_report_label(report, sample->function).name);
	case PART_FIELD:
		return sample->values[column->value];
	case PART_STACK:
		break;
	}
	return missing;
}

static struct pidx_error *put_cells(struct lister *lister, struct writer *own,
				    const struct listed_sample *listed, struct column_run run)
{
	struct record *record = &lister->workers[listed->worker];
	const struct record_column *columns = lister->records->columns.at;
	struct pidx_stack stack;

	/* A value that is passed on as soon as it is made would stall the processor. */
	for (size_t i = run.first; i < run.end; i++)
		record->values.at[i] = value_of(record, own->report, listed->sample, &columns[i]);
	for (size_t i = run.first; i < run.end; i++) {
		if (columns[i].part == PART_STACK) {
			TRY(pidx_reader_stack(listed->reader, listed->sample->stack, &stack));
			lister->syntax->put_stack(own, &columns[i], !i, stack);
		} else {
			lister->syntax->put_value(own, &columns[i], !i, record->values.at[i]);
		}
	}
	return NULL;
}

static struct kept_key key_of(const struct pidx_sample *sample, struct column_run run)
{
	if (run.subject == OF_THREAD_AND_EVENT)
		return (struct kept_key){ (uintptr_t)sample->event, run.first, sample->thread };
	return (struct kept_key){ 0, run.first,
				  run.subject == OF_STACK ? sample->stack : sample->function };
}

static struct pidx_error *keep(struct cell_cache *cache, struct kept_key key, const char *text,
			       size_t size)
{
	struct kept_cells *kept;

	if (cache->text.size + cache->kept.count * sizeof(*kept) > MOST_KEPT) {
		dict_clear(&cache->kept);
		cache->text.size = 0;
	}
	TRY(dict_get(&cache->kept, &key, &kept));
	kept->offset = (uint32_t)cache->text.size;
	kept->size = (uint32_t)size;
	text_append(&cache->text, text, size);
	return text_check(&cache->text);
}

static struct pidx_error *put_shared_cells(struct lister *lister, struct writer *own,
					   const struct listed_sample *listed,
					   struct column_run run)
{
	struct cell_cache *cache = &lister->workers[listed->worker].caches[run.subject];
	struct kept_key key = key_of(listed->sample, run);
	const struct kept_cells *kept = dict_find(&cache->kept, &key);
	struct text *out = &own->sink.text;
	size_t start = out->size;

	if (kept) {
		text_append(out, cache->text.bytes + kept->offset, kept->size);
		return NULL;
	}
	TRY(put_cells(lister, own, listed, run));
	TRY(text_check(out));
	return out->size - start <= LONGEST_KEPT
		       ? keep(cache, key, out->bytes + start, out->size - start)
		       : NULL;
}

/* Stacks lie all over memory, and fetched together they are waited for only once. */
static struct pidx_error *fetch_stacks(struct record *record, struct column_run run,
				       struct pidx_reader *reader, size_t count)
{
	const struct cell_cache *cache = &record->caches[OF_STACK];
	const struct pidx_sample *sample;

	TRY(vec_resize(&record->coming, count));
	for (size_t i = 0; i < record->coming.count; i++) {
		TRY(pidx_reader_outline(reader, i, &sample));
		record->coming.at[i].key = key_of(sample, run);
	}
	dict_fetch(&cache->kept, record->coming.at, record->coming.count);
	vec_each(coming, &record->coming) {
		const struct kept_cells *kept = dict_find(&cache->kept, &coming->key);

		for (size_t at = 0; kept && at < kept->size; at += CACHE_LINE)
			__builtin_prefetch(cache->text.bytes + kept->offset + at);
	}
	return NULL;
}

static struct pidx_error *begin_batch(void *context, unsigned worker, struct pidx_reader *reader,
				      size_t count)
{
	struct lister *lister = context;
	struct record *record = &lister->workers[worker];

	vec_each(run, &lister->runs)
		if (run->subject == OF_STACK)
			TRY(fetch_stacks(record, *run, reader, count));
	return vec_resize(&record->values, lister->records->columns.count);
}

static struct pidx_error *put_record(void *context, struct writer *own, struct listed_sample listed)
{
	struct lister *lister = context;

	if (lister->syntax->begin)
		lister->syntax->begin(own, listed.is_first);
	vec_each(run, &lister->runs)
		TRY(run->subject == OF_SAMPLE ? put_cells(lister, own, &listed, *run)
					      : put_shared_cells(lister, own, &listed, *run));
	lister->syntax->end(own);
	return text_check(&own->cell);
}

struct pidx_error *record_lines_write(struct writer *writer, const struct records *records,
				      const struct record_syntax *syntax)
{
	SCOPED(lister_deinit) struct lister lister = { .records = records, .syntax = syntax };

	for (uint32_t i = 0; i < records->columns.count; i++) {
		enum subject subject = subject_of_part[records->columns.at[i].part];

		if (!i || lister.runs.at[lister.runs.count - 1].subject != subject)
			TRY(vec_push(&lister.runs, (struct column_run){ subject, i, i }));
		lister.runs.at[lister.runs.count - 1].end++;
	}
	return samples_list_leaves(writer, begin_batch, put_record, &lister);
}
