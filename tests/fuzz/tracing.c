/* Tracing data: its container, the fields of its formats, and their text for any raw data. */
#include "harness.h"
#include "trace/layout.h"
#include "trace/trace_text.h"

enum {
	MOST_FORMATS = 3,
	PAYLOAD = 96
};

static struct bytes name_anything(const void *context, uint64_t *address)
{
	*address &= ~0xffULL;
	return (struct bytes){ context, 4 };
}

static void read_fields(const struct trace_layout *layout, struct bytes payload, bool swap)
{
	struct bytes bytes;

	vec_each(field, &layout->fields) {
		expect(strlen(field->name) < sizeof(field->name));
		if (!trace_field_bytes(field, payload, swap, &bytes))
			continue;
		expect(bytes.data >= payload.data &&
		       bytes.data + bytes.size <= payload.data + payload.size);
		for (size_t i = 0; i < bytes.size / field->element_size; i++) {
			uint64_t number = trace_field_number(field, bytes, i, swap);

			expect(field->type == TRACE_SIGNED || field->element_size == 8 ||
			       !(number >> 8 * field->element_size));
		}
	}
}

/* The input's last bytes also serve as raw data. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(tracing_data_deinit) struct tracing_data tracing = { 0 };
	SCOPED(trace_texts_deinit) struct trace_texts texts = { 0 };
	struct trace_layout layouts[MOST_FORMATS] = { 0 };
	uint8_t raw[MOST_FORMATS][PAYLOAD];
	struct bytes payloads[MOST_FORMATS];

	expect_success(tracing_data_read((struct bytes){ data, size }, &tracing));
	size_t count = tracing.formats.count < MOST_FORMATS ? tracing.formats.count : MOST_FORMATS;
	size_t length = size < PAYLOAD ? size : PAYLOAD;

	for (size_t i = 0; i < count; i++) {
		layouts[i].format = &tracing.formats.at[i];
		memcpy(raw[i], data + size - length, length);
		raw[i][tracing.big_endian] = (uint8_t)layouts[i].format->id;
		raw[i][!tracing.big_endian] = (uint8_t)(layouts[i].format->id >> 8);
		payloads[i] = (struct bytes){ raw[i], length };
	}
	expect_success(trace_layouts_read(&tracing, layouts, count));
	for (size_t i = 0; i < count; i++) {
		read_fields(&layouts[i], payloads[i], tracing_data_swaps(&tracing));
		vec_deinit(&layouts[i].fields);
	}
	SCOPED(trace_printer_deinit)
	struct trace_printer printer = { &tracing, .names = { name_anything, "name" } };

	expect_success(trace_texts_make(&printer, payloads, count, &texts));
	for (size_t i = 0; i < count; i++)
		expect(texts.starts.at[i] + strlen(texts.pool.bytes + texts.starts.at[i]) <
		       texts.pool.size);
	return 0;
}
