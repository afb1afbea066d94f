/* Tracepoints, from a recording to the stored fields, against a model that keeps what was written.
 */
#include "unit.h"

#include "base/isolated.h"
#include "base/parse.h"
#include "index/fields.h"
#include "writer/container.h"

#include <inttypes.h>
#include <pidx/build.h>
#include <signal.h>
#include <unistd.h>

enum {
	EVENTS = 3,
	FIELDS = 6,
	ELEMENTS = 3,
	SAMPLES = 60,
	FIXED_TEXT = 8
};

enum shape {
	SHAPE_NUMBER,
	SHAPE_ARRAY,
	SHAPE_CHARS,
	SHAPE_DATA_LOC,
	SHAPE_REL_LOC,
	SHAPES
};

struct model_field {
	enum shape shape;
	size_t size, offset;
	bool is_signed;
};

struct model_sample {
	size_t event;
	uint64_t numbers[FIELDS][ELEMENTS];
	char strings[FIELDS][FIXED_TEXT + 1];
};

struct model {
	struct model_field fields[EVENTS][FIELDS];
	bool printable[EVENTS];
	struct model_sample samples[SAMPLES]; /* by their time less one */
};

static bool is_text(const struct model_field *field)
{
	return field->shape != SHAPE_NUMBER && field->shape != SHAPE_ARRAY;
}

static void invent_field(struct model_field *field, size_t number, struct writer_format *format,
			 uint64_t *random)
{
	SCOPED_TEXT declared = { 0 };

	*field =
		(struct model_field){ BELOW(SHAPES), (size_t)1 << BELOW(4), .is_signed = BELOW(2) };
	size_t size = field->shape == SHAPE_CHARS   ? FIXED_TEXT
		      : is_text(field)		    ? 4
		      : field->shape == SHAPE_ARRAY ? ELEMENTS * field->size
						    : field->size;

	if (field->shape == SHAPE_CHARS)
		text_set(&declared, "char f%zu[%d]", number, FIXED_TEXT);
	else if (is_text(field))
		text_set(&declared, "__%s_loc char[] f%zu",
			 field->shape == SHAPE_REL_LOC ? "rel" : "data", number);
	else
		text_set(&declared, "%c%zu f%zu%s", field->is_signed ? 's' : 'u', 8 * field->size,
			 number, field->shape == SHAPE_ARRAY ? "[3]" : "");
	field->offset = format_add_field(format, text_string(&declared), size,
					 is_text(field) ? 4 : field->size, field->is_signed);
}

static void invent_value(const struct model_field *field, uint64_t *numbers, char *string,
			 struct buffer *raw, uint64_t *random)
{
	size_t length = BELOW(FIXED_TEXT + (field->shape == SHAPE_CHARS));

	for (size_t i = 0; i < length; i++)
		string[i] = "ab"[BELOW(2)];
	if (field->shape == SHAPE_CHARS) {
		memcpy(raw->data + field->offset, string, length);
	} else if (is_text(field)) {
		size_t from = field->shape == SHAPE_REL_LOC ? field->offset + 4 : 0;

		patch_int(raw, field->offset, (length + 1) << 16 | (raw->size - from), 4);
		put_string(raw, string);
	}
	for (size_t i = 0; !is_text(field) && i < (field->shape == SHAPE_ARRAY ? ELEMENTS : 1);
	     i++) {
		unsigned unused = 64 - 8 * (unsigned)field->size;
		uint64_t bits = (BELOW(2) ? random_next(random) : BELOW(5) - 2) << unused;

		numbers[i] =
			field->is_signed ? (uint64_t)((int64_t)bits >> unused) : bits >> unused;
		patch_int(raw, field->offset + i * field->size, numbers[i], field->size);
	}
}

static void write_recording(struct model *model, uint64_t *random)
{
	struct container container;

	container_open(&container, "perf.data",
		       (struct container_form){ BELOW(2), BELOW(2), .pipe = BELOW(2) });
	for (size_t i = 0; i < EVENTS; i++) {
		struct writer_event event = { .type = PERF_TYPE_TRACEPOINT,
					      .config = 300 - i,
					      .period = 1,
					      .sample_type = PERF_SAMPLE_IDENTIFIER |
							     PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
							     PERF_SAMPLE_RAW };

		snprintf(event.name, sizeof(event.name), "model:e%zu", i);
		container_add_event(&container, event);
		for (size_t field = 0; field < FIELDS; field++)
			invent_field(&model->fields[i][field], field, &container.formats[i],
				     random);
		model->printable[i] = BELOW(2);
		format_set_printing(&container.formats[i],
				    model->printable[i] ? "\"pid %d\", REC->common_pid"
							: "\"%d\", unheard_of(REC->common_pid)");
	}
	for (size_t i = 0; i < SAMPLES; i++) {
		SCOPED(buffer_deinit)
		struct buffer raw = { .big_endian = container.form.big_endian };
		struct model_sample *sample = &model->samples[i];

		sample->event = BELOW(EVENTS);
		struct stamp stamp = { &container.events[sample->event], 1 + (uint32_t)BELOW(3),
				       100 + (uint32_t)i, 0, i + 1 };

		encode_common_fields(&raw, &stamp);
		put_bytes(&raw, NULL, container.formats[sample->event].end - raw.size);
		for (size_t field = 0; field < FIELDS; field++)
			invent_value(&model->fields[sample->event][field], sample->numbers[field],
				     sample->strings[field], &raw, random);
		put_padding(&raw, 0, 8);
		encode_sample(&container.records,
			      &(struct writer_sample){ .stamp = stamp,
						       .payload = raw.data,
						       .payload_size = raw.size });
	}
	container_close(&container);
}

static void spell_number(uint64_t number, bool is_signed, struct text *out)
{
	if (is_signed)
		text_printf(out, "%" PRId64, (int64_t)number);
	else
		text_printf(out, "%" PRIu64, number);
}

static const char *expected_text(const struct model *model, size_t number, struct text *out)
{
	const struct model_sample *sample = &model->samples[number];

	if (model->printable[sample->event])
		return text_set(out, "pid %zu", 100 + number);
	out->size = 0;
	for (size_t i = 0; i < FIELDS; i++) {
		const struct model_field *field = &model->fields[sample->event][i];
		bool is_array = field->shape == SHAPE_ARRAY;

		text_printf(out, "%sf%zu=%s", i ? " " : "", i,
			    is_text(field) ? sample->strings[i] : "");
		for (size_t element = 0; !is_text(field) && element < (is_array ? ELEMENTS : 1);
		     element++) {
			text_puts(out, element ? "," : is_array ? "{" : "");
			spell_number(sample->numbers[i][element], field->is_signed, out);
		}
		text_puts(out, is_array ? "}" : "");
	}
	return text_string(out);
}

/* A line for each sample, by time: the value as text, or a dash. `event` chooses the type. */
static void read_field(struct pidx_index *index, const char *name, size_t event, struct text *out)
{
	SCOPED(release_memory) struct stored_values *values = malloc(sizeof(*values));
	SCOPED(release_memory) struct block *block = malloc(sizeof(*block));
	const struct stored_field *field;
	bool events[EVENTS] = { 0 };

	events[event] = true;
	ok(stored_field_find(index, name, events, &field));
	for (uint32_t number = 0; number < index_count(index, ARRAY_BLOCKS); number++) {
		ok(index_block(index, number, false, block));
		if (field)
			ok(stored_field_read(index, field, number, values));
		for (size_t row = 0; row < block->rows; row++) {
			struct text *value = &out[block_at(block, COLUMN_TIME, row) - 1];

			value->size = 0;
			if (!field || !values->has[row])
				text_puts(value, "-");
			else if (field->type == STORED_STRING)
				text_puts(value, stored_string(index, values->at[row]));
			else
				spell_number(values->at[row], field->type == STORED_SIGNED, value);
		}
	}
}

/* `element` is ELEMENTS for the name without one. */
static void check_field(struct pidx_index *index, const struct model *model, size_t event,
			size_t number, size_t element, struct text *got)
{
	const struct model_field *field = &model->fields[event][number];
	SCOPED_TEXT name = { 0 }, want = { 0 };

	text_set(&name, "trace.f%zu", number);
	if (element < ELEMENTS)
		text_printf(&name, "[%zu]", element);
	read_field(index, text_string(&name), event, got);
	for (size_t i = 0; i < SAMPLES; i++) {
		const struct model_sample *sample = &model->samples[i];

		if (sample->event != event)
			continue;
		want.size = 0;
		if ((field->shape == SHAPE_ARRAY) != (element < ELEMENTS))
			text_puts(&want, "-");
		else if (is_text(field))
			text_puts(&want, sample->strings[number]);
		else
			spell_number(sample->numbers[number][element % ELEMENTS], field->is_signed,
				     &want);
		assert_string_equal(text_string(&got[i]), text_string(&want));
	}
}

static void check_index(struct pidx_index *index, const struct model *model)
{
	struct text got[SAMPLES] = { 0 };
	SCOPED_TEXT want = { 0 };

	ok(index_load(index, INDEX_NEEDS(BLOCKS)));
	for (size_t event = 0; event < EVENTS; event++)
		for (size_t field = 0; field < FIELDS; field++)
			for (size_t element = 0; element <= ELEMENTS; element++)
				check_field(index, model, event, field, element, got);
	read_field(index, "trace", 0, got);
	for (size_t i = 0; i < SAMPLES; i++) {
		assert_string_equal(text_string(&got[i]), expected_text(model, i, &want));
		text_deinit(&got[i]);
	}
}

static struct pidx_index *build_and_open(void)
{
	struct pidx_build_result result;
	struct pidx_index *index;

	unlink("perf.data.pidx");
	ok(pidx_build(&(struct pidx_build_options){ .no_cache = true, .jobs = 1 }, &result));
	assert_int_equal(result.samples, SAMPLES);
	ok(pidx_index_open("perf.data.pidx", &index));
	ok(pidx_index_verify(index));
	return index;
}

PROPERTY(stored_trace_fields_are_those_that_were_written, 30)
{
	struct model model = { 0 };
	struct pidx_index *joined;

	write_recording(&model, random);
	struct pidx_index *index = build_and_open();

	check_index(index, &model);
	ok(pidx_index_join(&index, 1, index, &joined));
	check_index(joined, &model);
	pidx_index_close(joined);
	pidx_index_close(index);
}

static void answer_or_die(void *context, size_t item, struct text *answer)
{
	if (*(uint64_t *)context >> item & 1)
		raise(SIGFPE);
	text_spaces(answer, item * item * 1000);
}

PROPERTY(an_isolated_task_that_dies_costs_only_its_answer, 8)
{
	SCOPED(isolated_answers_deinit) struct isolated_answers answers = { 0 };
	uint64_t dying = random_next(random);
	size_t count = BELOW(16);

	ok(isolated_run(count, answer_or_die, &dying, &answers));
	assert_int_equal(answers.list.count, count);
	for (size_t i = 0; i < count; i++) {
		struct bytes answer = isolated_answer_of(&answers, i);

		assert_int_equal(answers.list.at[i].given, !(dying >> i & 1));
		assert_int_equal(answer.size, dying >> i & 1 ? 0 : i * i * 1000);
		assert_int_equal(bytes_trim(answer).size, 0);
	}
}
