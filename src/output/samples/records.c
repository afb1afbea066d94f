#include "output/samples/records.h"

#include "output/words.h"

#define USUAL_COLUMNS                                                                              \
	"host,wall_time,wall_time_ns,time_ns,event,comm,pid,tid,cpu,period,addr,dso,symbol,stack"

static const struct record_column parts[] = {
	{ "host", PART_HOST, PIDX_TYPE_STRING, 0 },
	{ "wall_time", PART_WALL_TIME, PIDX_TYPE_STRING, 0 },
	{ "wall_time_ns", PART_WALL_TIME_NS, PIDX_TYPE_UNSIGNED, 0 },
	{ "time_ns", PART_TIME, PIDX_TYPE_UNSIGNED, 0 },
	{ "time", PART_TIME, PIDX_TYPE_TIME, 0 },
	{ "event", PART_EVENT, PIDX_TYPE_STRING, 0 },
	{ "comm", PART_COMM, PIDX_TYPE_STRING, 0 },
	{ "pid", PART_PID, PIDX_TYPE_SIGNED, 0 },
	{ "tid", PART_TID, PIDX_TYPE_SIGNED, 0 },
	{ "cpu", PART_CPU, PIDX_TYPE_SIGNED, 0 },
	{ "period", PART_PERIOD, PIDX_TYPE_UNSIGNED, 0 },
	{ "addr", PART_ADDRESS, PIDX_TYPE_ADDRESS, 0 },
	{ "ip", PART_ADDRESS, PIDX_TYPE_ADDRESS, 0 },
	{ "dso", PART_DSO, PIDX_TYPE_STRING, 0 },
	{ "symbol", PART_SYMBOL, PIDX_TYPE_STRING, 0 },
	{ "sym", PART_SYMBOL, PIDX_TYPE_STRING, 0 },
	{ "stack", PART_STACK, PIDX_TYPE_STRING, 0 },
};

typedef VEC(struct word) words;

static const struct record_column *find_part(struct word word)
{
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (word_is(word, parts[i].name))
			return &parts[i];
	return NULL;
}

static bool same_name(struct word a, struct word b)
{
	return a.name.size == b.name.size && memcmp(a.name.data, b.name.data, a.name.size) == 0;
}

/* A name is in the list once, at the place where it was first named. */
static struct pidx_error *apply(struct bytes list, words *chosen)
{
	for (struct word word; word_take(&list, &word);) {
		size_t place = 0;

		while (place < chosen->count && !same_name(chosen->at[place], word))
			place++;
		if (word.sign == '-' && place == chosen->count)
			return error_usage("-F: there is no column '%.*s' to take away",
					   BYTES_ARGUMENTS(word.name));
		if (word.sign == '-')
			memmove(chosen->at + place, chosen->at + place + 1,
				(--chosen->count - place) * sizeof(word));
		else if (place == chosen->count)
			TRY(vec_push(chosen, word));
	}
	return NULL;
}

static struct pidx_error *choose(const char *fields, words *chosen)
{
	if (words_amend(fields))
		TRY(apply(bytes_of(USUAL_COLUMNS), chosen));
	TRY(apply(bytes_of(fields ? fields : ""), chosen));
	return chosen->count ? NULL : error_usage("-F leaves no column");
}

struct pidx_error *records_list_fields(const struct pidx_style *style, struct text *needed,
				       struct text *optional)
{
	SCOPED(vec_deinit) words chosen = { 0 };

	TRY(choose(style->fields, &chosen));
	vec_each(word, &chosen)
		if (!find_part(*word))
			words_add(word_is(*word, "*") ? optional : needed, word->name);
	return NULL;
}

static struct pidx_error *add_column(struct records *records, struct record_column column,
				     enum escape escape)
{
	SCOPED_TEXT name = { 0 };

	vec_each(other, &records->columns)
		if (column.part == PART_FIELD && other->part == PART_FIELD &&
		    other->value == column.value)
			return NULL;
	text_escape(&name, column.name, escape);
	TRY(text_check(&name));
	TRY(arena_printf(&records->arena, &column.name, "%s", text_string(&name)));
	return vec_push(&records->columns, column);
}

static struct record_column field_column(const struct pidx_report *report, size_t value)
{
	return (struct record_column){ report->columns[value].name, PART_FIELD,
				       report->columns[value].type, value };
}

struct pidx_error *records_init(struct records *records, const struct writer *writer,
				enum escape escape)
{
	const struct pidx_report *report = writer->report;
	SCOPED(vec_deinit) words chosen = { 0 };
	SCOPED_TEXT name = { 0 };

	TRY(choose(writer->style->fields ? writer->style->fields : "+*", &chosen));
	vec_each(word, &chosen) {
		const struct record_column *part = find_part(*word);
		size_t value =
			sample_column(report, text_set(&name, "%.*s", BYTES_ARGUMENTS(word->name)));

		if (part) {
			TRY(add_column(records, *part, escape));
		} else if (word_is(*word, "*")) {
			for (size_t i = 0; i < report->column_count; i++)
				TRY(add_column(records, field_column(report, i), escape));
		} else if (value != SIZE_MAX) {
			TRY(add_column(records, field_column(report, value), escape));
		} else {
			return error_usage("the query was not asked for the field '%.*s'",
					   BYTES_ARGUMENTS(word->name));
		}
	}
	return records->columns.count
		       ? NULL
		       : error_new("-F: these samples have no fields for *; see --list-fields");
}

void records_deinit(struct records *records)
{
	vec_deinit(&records->columns);
	arena_deinit(&records->arena);
}
