/* The format json, with its samples and folded stacks. */
#include "output/flame/flame_writers.h"
#include "output/flame/folded.h"
#include "output/json/json_table.h"
#include "output/json/json_values.h"
#include "output/samples/record_lines.h"

static void begin_record(struct writer *own, bool is_first_record)
{
	struct json json = { &own->sink.text, !is_first_record };

	json_line(&json, 1);
	json_object(&json, NULL);
}

static void put_record_value(struct writer *own, const struct record_column *column, bool is_first,
			     struct pidx_value value)
{
	json_typed(&(struct json){ &own->sink.text, !is_first }, column->name, column->type, value);
}

static const char *begin_number(struct writer *own, const struct record_column *column,
				bool is_first)
{
	bool is_string = column->type == PIDX_TYPE_ADDRESS;

	text_puts(json_value(&(struct json){ &own->sink.text, !is_first }, column->name),
		  is_string ? "\"0x" : "");
	return is_string ? "\"" : "";
}

static void put_record_stack(struct writer *own, const struct record_column *column, bool is_first,
			     struct pidx_stack stack)
{
	struct json json = { &own->sink.text, !is_first };

	json_array(&json, column->name);
	for (size_t i = 0; i < stack.depth; i++)
		json_escaped(&json, NULL, record_frame(own, stack.labels[i]));
	json_end_array(&json);
}

static void end_record(struct writer *own)
{
	json_end_object(&(struct json){ .out = &own->sink.text });
}

static struct pidx_error *write_samples(struct writer *writer)
{
	static const struct record_syntax syntax = { begin_record, put_record_value, begin_number,
						     put_record_stack, end_record };
	SCOPED(records_deinit) struct records records = { 0 };
	struct json json = { .out = &writer->sink.text };

	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_JSON));
	TRY(records_init(&records, writer, ESCAPE_JSON));
	json_object(&json, NULL);
	json_array(&json, "samples");
	TRY(record_lines_write(writer, &records, &syntax));
	json_end_array(&json);
	json_finish(&json);
	return NULL;
}

static void put_folded_line(struct writer *writer, const struct folded_line *line)
{
	struct json json = { &writer->sink.text, !line->is_first };

	json_line(&json, 1);
	json_object(&json, NULL);
	json_array(&json, "stack");
	json_escaped(&json, NULL, line->stack);
	json_end_array(&json);
	if (writer->report->compares)
		json_number(&json, "base", line->base);
	json_number(&json, "weight", line->weight);
	json_end_object(&json);
}

static struct pidx_error *write_folded(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	struct json json = { .out = &writer->sink.text };

	TRY(names_init(&writer->names, report, NAME_PLAIN, ESCAPE_JSON));
	json_object(&json, NULL);
	json_string(&json, "event", report->table_count ? report->tables->event : "");
	if (report->weight)
		json_string(&json, "weighed_by", report->weight);
	json_array(&json, "stacks");
	TRY(folded_walk(writer, JSON_BETWEEN_STRINGS, put_folded_line));
	json_end_array(&json);
	json_finish(&json);
	return NULL;
}

const struct format format_json = { .write = { [SHAPE_TABLES] = write_json_tables,
					       [SHAPE_SAMPLES] = write_samples,
					       [SHAPE_FOLDED] = write_folded,
					       [SHAPE_FLAMEGRAPH] = write_flame_json },
				    .list_fields = records_list_fields };
