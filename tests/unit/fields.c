/* Queries over fields, against a model that looks at one sample at a time. */
#include "unit.h"

#include "base/text.h"
#include "base/vec.h"
#include "writer/container.h"

#include <inttypes.h>
#include <pidx/build.h>
#include <pidx/query.h>
#include <unistd.h>

enum {
	SAMPLES = 22000, /* more than a block, and enough for threads */
	CONDITIONS = 60
};

/* The first has all three fields of a tracepoint, the second one, and the third none. */
enum {
	EVENTS = 3
};

enum model_field {
	DELTA,
	SIZE,
	TID,
	CPU,
	PERIOD,
	NAME,
	EVENT,
	FIELDS
};

static const char *const field_names[FIELDS] = { "delta",  "trace.size", "tid",	 "cpu",
						 "period", "name",	 "event" };
static const char *const event_names[EVENTS] = { "a:all", "a:one", "cpu-clock" };
static const char *const names[] = { "", "a", "ab", "abc", "b a", "7" };
static const uint64_t edges[] = {
	0, 1, 2, 5, 255, INT64_MAX, 1ULL << 63, (uint64_t)-5, (uint64_t)-2, UINT64_MAX
};

/* A string is its place in its list. */
struct model_sample {
	uint64_t values[FIELDS];
};

struct model {
	struct model_sample samples[SAMPLES];
	struct pidx_index *index;
	char folder[32];
};

static bool has(const struct model_sample *sample, enum model_field field)
{
	if (field == SIZE || field == NAME)
		return sample->values[EVENT] == 0;
	return field != DELTA || sample->values[EVENT] < 2;
}

static bool is_string(enum model_field field)
{
	return field == NAME || field == EVENT;
}

static const char *string_of(enum model_field field, uint64_t value)
{
	return (field == NAME ? names : event_names)[value];
}

static void write_sample(struct container *container, const struct model_sample *sample,
			 size_t number)
{
	const uint64_t *values = sample->values;
	struct writer_sample out = { .stamp = { &container->events[values[EVENT]], 1,
						(uint32_t)values[TID], (uint32_t)values[CPU],
						number + 1 },
				     .mode = PERF_RECORD_MISC_USER,
				     .period = values[PERIOD] };
	struct buffer raw = { 0 };
	char name[8] = { 0 };

	memcpy(name, names[values[NAME]], strlen(names[values[NAME]]));
	encode_common_fields(&raw, &out.stamp);
	put_int(&raw, values[DELTA], 8);
	put_int(&raw, values[SIZE], 8);
	put_bytes(&raw, name, sizeof(name));
	out.payload = raw.data;
	out.payload_size = raw.size;
	encode_sample(&container->records, &out);
	buffer_deinit(&raw);
}

static struct model *model_create(uint64_t *random)
{
	const uint64_t fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	struct model *model = calloc(1, sizeof(*model));
	struct pidx_build_result built;
	struct container container;
	SCOPED_TEXT path = { 0 };

	assert_non_null(model);
	snprintf(model->folder, sizeof(model->folder), "/tmp/pidx-fields-XXXXXX");
	assert_non_null(mkdtemp(model->folder));
	container_open(&container, text_set(&path, "%s/perf.data", model->folder),
		       (struct container_form){ 0 });
	for (size_t i = 0; i < EVENTS; i++) {
		struct writer_event event = {
			.type = i < 2 ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE,
			.config = i < 2 ? i + 1 : 0,
			.period = 1,
			.flags = FLAG_SAMPLE_ID_ALL,
			.sample_type = fields | (i < 2 ? PERF_SAMPLE_RAW : 0)
		};

		snprintf(event.name, sizeof(event.name), "%s", event_names[i]);
		container_add_event(&container, event);
	}
	format_add_field(&container.formats[0], "s64 delta", 8, 8, true);
	format_add_field(&container.formats[0], "u64 size", 8, 8, false);
	format_add_field(&container.formats[0], "char name[8]", 8, 1, false);
	format_add_field(&container.formats[1], "s64 delta", 8, 8, true);
	for (size_t i = 0; i < SAMPLES; i++) {
		uint64_t *values = model->samples[i].values;

		values[DELTA] = BELOW(2) ? edges[BELOW(COUNT_OF(edges))] : BELOW(600) - 300;
		values[SIZE] = BELOW(2) ? edges[BELOW(COUNT_OF(edges))] : BELOW(5000);
		values[TID] = 1 + BELOW(5);
		values[CPU] = BELOW(3);
		values[PERIOD] = 1 + BELOW(6);
		values[NAME] = BELOW(COUNT_OF(names));
		values[EVENT] = BELOW(EVENTS);
		write_sample(&container, &model->samples[i], i);
	}
	container_close(&container);
	ok(pidx_build(
		&(struct pidx_build_options){ .recording = text_string(&path), .no_cache = true },
		&built));
	ok(pidx_index_open(built.output, &model->index));
	assert_int_equal(unlink(text_string(&path)) | unlink(built.output) | rmdir(model->folder),
			 0);
	return model;
}

static void model_free(struct model **model)
{
	pidx_index_close((*model)->index);
	free(*model);
}

/* Wide enough for both signed and unsigned values. */
struct integer {
	bool negative;
	uint64_t bits;
};

static struct integer integer_of(enum model_field field, uint64_t bits)
{
	return (struct integer){ field == DELTA && bits > INT64_MAX, bits };
}

static int compare_integers(struct integer a, struct integer b)
{
	return a.negative != b.negative ? b.negative - a.negative : COMPARE(a.bits, b.bits);
}

/* Each of these appends a condition, and says for which samples it holds. */
static void compare_number(const struct model *model, enum model_field field, uint64_t *random,
			   struct text *text, bool *holds)
{
	static const char *const operators[] = { "==", "!=", "<", "<=", ">", ">=", "&" };
	uint64_t bits = edges[BELOW(COUNT_OF(edges))], op = BELOW(COUNT_OF(operators));
	struct integer constant = { bits > INT64_MAX && BELOW(2), bits };

	text_printf(text, BELOW(2) ? "%s %s %s%" PRIu64 : "%s%s%s0x%" PRIx64, field_names[field],
		    operators[op], constant.negative ? "-" : "", constant.negative ? -bits : bits);
	for (size_t i = 0; i < SAMPLES; i++) {
		uint64_t value = model->samples[i].values[field];
		int order = compare_integers(integer_of(field, value), constant);
		const bool verdicts[] = { order == 0, order != 0, order<0, order <= 0, order> 0,
					  order >= 0, value & bits };

		holds[i] = has(&model->samples[i], field) && verdicts[op];
	}
}

static void compare_string(const struct model *model, enum model_field field, uint64_t *random,
			   struct text *text, bool *holds)
{
	static const char *const forms[] = { "==", "!=", "~" };
	const char *wanted = string_of(field, BELOW(field == NAME ? COUNT_OF(names) : EVENTS));
	uint64_t form = BELOW(COUNT_OF(forms));

	text_printf(text, "%s %s \"%s%s\"", field_names[field], forms[form], wanted,
		    form == 2 ? "*" : "");
	for (size_t i = 0; i < SAMPLES; i++) {
		const char *value = string_of(field, model->samples[i].values[field]);

		holds[i] = has(&model->samples[i], field) &&
			   (form == 2 ? starts_with(value, wanted)
				      : (strcmp(value, wanted) == 0) == (form == 0));
	}
}

// NOLINTNEXTLINE(misc-no-recursion)
static void make_condition(const struct model *model, unsigned depth, uint64_t *random,
			   struct text *text, bool *holds)
{
	enum model_field field = (enum model_field)BELOW(FIELDS);
	bool is_negated = BELOW(4) == 0, needs_all = BELOW(2), other[SAMPLES];

	if (!depth) {
		(is_string(field) ? compare_string : compare_number)(model, field, random, text,
								     holds);
		return;
	}
	text_puts(text, is_negated ? "!(" : "(");
	make_condition(model, (unsigned)BELOW(depth), random, text, holds);
	for (uint64_t more = BELOW(3); more; more--) {
		text_puts(text, needs_all ? " && " : " || ");
		make_condition(model, (unsigned)BELOW(depth), random, text, other);
		for (size_t i = 0; i < SAMPLES; i++)
			holds[i] = needs_all ? holds[i] && other[i] : holds[i] || other[i];
	}
	text_putc(text, ')');
	for (size_t i = 0; is_negated && i < SAMPLES; i++)
		holds[i] = !holds[i];
}

static bool is_value_of(const struct model_sample *sample, enum model_field field,
			struct pidx_value value)
{
	if (value.missing || !has(sample, field))
		return value.missing == !has(sample, field);
	return is_string(field) ? strcmp(value.string, string_of(field, sample->values[field])) == 0
				: value.number == sample->values[field];
}

PROPERTY(a_condition_selects_the_samples_for_which_it_holds, 3)
{
	SCOPED(model_free) struct model *model = model_create(random);
	bool holds[SAMPLES];

	for (unsigned round = 0; round < CONDITIONS; round++) {
		enum model_field shown = (enum model_field)BELOW(FIELDS);
		const struct pidx_sample *sample;
		struct pidx_report *report;
		SCOPED_TEXT text = { 0 };

		make_condition(model, (unsigned)BELOW(4), random, &text, holds);
		struct pidx_error *error = pidx_query_run(
			model->index,
			&(struct pidx_query){ .view = PIDX_VIEW_SAMPLES,
					      .where = text_string(&text),
					      .optional_fields = field_names[shown] },
			&report);

		if (!memchr(holds, true, SAMPLES)) {
			assert_true(error && pidx_error_kind(error) == PIDX_NO_MATCH);
			pidx_error_free(error);
			continue;
		}
		ok(error);
		for (size_t i = 0; i < SAMPLES; i++) {
			if (!holds[i])
				continue;
			ok(pidx_report_next_sample(report, &sample));
			if (!sample || sample->time != i + 1 ||
			    !is_value_of(&model->samples[i], shown,
					 report->column_count
						 ? sample->values[0]
						 : (struct pidx_value){ .missing = true }))
				fail_msg("sample %zu of %s", i, text_string(&text));
		}
		ok(pidx_report_next_sample(report, &sample));
		assert_null(sample);
		pidx_report_free(report);
	}
}

static struct pidx_value cell(const struct pidx_report *report, const struct pidx_table *table,
			      size_t row, const char *object, const char *name)
{
	size_t found = 0;

	for (; found < report->column_count; found++) {
		const struct pidx_column *column = &report->columns[found];

		if (strcmp(column->name, name) == 0 &&
		    strcmp(column->object ? column->object : "", object) == 0)
			break;
	}
	assert_true(found < report->column_count);
	return pidx_table_cell(report, table, row, found);
}

static int compare_signed(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Returns how many samples the row has. */
static size_t check_row(const struct model *model, const struct pidx_report *report,
			const struct pidx_table *table, size_t row, const enum model_field *keys)
{
	struct pidx_value first = cell(report, table, row, "", field_names[keys[0]]),
			  second = cell(report, table, row, "", field_names[keys[1]]);
	SCOPED_VEC(int64_t) deltas = { 0 };
	uint64_t weight = 0, period = 0;
	int64_t sum = 0;

	for (const struct model_sample *sample = model->samples; sample < model->samples + SAMPLES;
	     sample++) {
		int64_t delta = (int64_t)sample->values[DELTA];

		if (strcmp(event_names[sample->values[EVENT]], table->event) != 0 || delta < -300 ||
		    delta > 300 || !is_value_of(sample, keys[0], first) ||
		    !is_value_of(sample, keys[1], second))
			continue;
		ok(vec_push(&deltas, delta));
		sum += delta;
		weight += sample->values[TID];
		period += sample->values[PERIOD];
	}
	vec_sort(&deltas, compare_signed);
	assert_int_equal(cell(report, table, row, "", "samples").number, deltas.count);
	assert_int_equal(cell(report, table, row, "", "sum").number, weight);
	assert_int_equal(cell(report, table, row, "",
			      keys[0] == PERIOD || keys[1] == PERIOD ? "row_period" : "period")
				 .number,
			 period);
	assert_int_equal(cell(report, table, row, "stats", "sum").integer, sum);
	for (size_t i = 0; i < deltas.count; i++) {
		if (100 * i < 90 * deltas.count && 100 * (i + 1) >= 90 * deltas.count)
			assert_int_equal(cell(report, table, row, "stats", "p90").integer,
					 deltas.at[i]);
		if (!i)
			assert_int_equal(cell(report, table, row, "stats", "min").integer,
					 deltas.at[i]);
	}
	return deltas.count;
}

PROPERTY(rows_by_any_keys_have_the_sums_of_their_samples, 8)
{
	static const enum model_field few_values[] = { TID, CPU, PERIOD, NAME, EVENT };
	SCOPED(model_free) struct model *model = model_create(random);
	const enum model_field keys[] = { few_values[BELOW(COUNT_OF(few_values))],
					  few_values[BELOW(COUNT_OF(few_values))] };
	struct pidx_report *report;
	SCOPED_TEXT sort = { 0 };
	size_t left = 0;

	for (const struct model_sample *sample = model->samples; sample < model->samples + SAMPLES;
	     sample++)
		left += has(sample, DELTA) && sample->values[DELTA] + 300 <= 600;
	ok(pidx_query_run(
		model->index,
		&(struct pidx_query){ .sort = text_set(&sort, "%s,%s", field_names[keys[0]],
						       field_names[keys[1]]),
				      .where = "delta >= -300 && delta <= 300",
				      .weight = "tid",
				      .stats = "delta" },
		&report));
	for (const struct pidx_table *table = report->tables;
	     table < report->tables + report->table_count; table++)
		for (size_t row = 0; row < table->row_count; row++)
			left -= check_row(model, report, table, row, keys);
	assert_int_equal(left, 0);
	pidx_report_free(report);
}

static void check_ranges(const struct model *model, const struct pidx_report *report,
			 enum model_field field, const bool *holds)
{
	const struct pidx_table *table = report->tables;
	struct pidx_value from[200], to[COUNT_OF(from)];
	size_t count = pidx_table_column(report, table, 0, 0, COUNT_OF(from), from), left = 0;

	assert_int_equal(count, table->row_count);
	assert_int_equal(pidx_table_column(report, table, 1, 0, 1, to), 1);
	assert_int_equal(pidx_table_column(report, table, 1, 1, COUNT_OF(to) - 1, to + 1),
			 count - 1);
	for (size_t i = 0; i < SAMPLES; i++)
		left += holds[i];
	for (size_t row = 0; row < count; row++) {
		size_t within = 0;

		for (size_t i = 0; i < SAMPLES; i++) {
			struct integer value = integer_of(field, model->samples[i].values[field]);

			within +=
				holds[i] &&
				compare_integers(value, integer_of(field, from[row].number)) >= 0 &&
				compare_integers(value, integer_of(field, to[row].number)) <= 0;
		}
		assert_true(!row || from[row].number == to[row - 1].number + 1);
		assert_int_equal(table->rows[row].weight.samples, within);
		left -= within;
	}
	assert_int_equal(left, 0);
}

PROPERTY(the_ranges_of_a_histogram_share_out_the_samples, 2)
{
	SCOPED(model_free) struct model *model = model_create(random);
	bool holds[SAMPLES];

	for (unsigned round = 0; round < CONDITIONS; round++) {
		enum model_field field = BELOW(2) ? DELTA : SIZE;
		struct pidx_query query = { .view = PIDX_VIEW_HISTOGRAM,
					    .filters[PIDX_FILTER_EVENT] = event_names[0],
					    .histogram = field_names[field],
					    .buckets = BELOW(2) ? 0 : 1 + BELOW(20) };
		struct pidx_report *report;
		SCOPED_TEXT text = { 0 };

		compare_number(model, field, random, &text, holds);
		for (size_t i = 0; i < SAMPLES; i++)
			holds[i] &= model->samples[i].values[EVENT] == 0;
		if (!memchr(holds, true, SAMPLES))
			continue;
		query.where = text_string(&text);
		ok(pidx_query_run(model->index, &query, &report));
		assert_true(!query.buckets || report->tables->row_count <= query.buckets);
		check_ranges(model, report, field, holds);
		pidx_report_free(report);
	}
}
