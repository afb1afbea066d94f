#include "trace/trace_text.h"

#include "base/sort.h"
#include "trace/layout.h"

#include <inttypes.h>

enum {
	LONGEST_TEXT = 1 << 18,
	/* The library does not check offsets and sizes, of which each has 16 bits. */
	PADDED_PAYLOAD = 1 << 18
};

/* A request is one of these as a byte, and then payloads of one format, each after its size. */
enum print_way {
	BY_LIBRARY,
	AS_PAIRS
};

struct resolver {
	struct kernel_names names;
	struct text found;
};

struct parsed_format {
	bool is_parsed;
	trace_fields fields;
	struct tep_event *event; /* NULL if the library cannot print it */
};

/* What the child keeps from one request to the next. */
struct parsed_formats {
	struct resolver resolver;
	struct trace_seq line;
	char padded[PADDED_PAYLOAD];
	struct parsed_format at[]; /* by their places in the tracing data */
};

void trace_printer_deinit(struct trace_printer *printer)
{
	isolated_stop(&printer->child);
}

void trace_texts_deinit(struct trace_texts *texts)
{
	text_deinit(&texts->pool);
	vec_deinit(&texts->starts);
	texts->had_fault = false;
}

static void print_value(const struct trace_field *field, struct bytes bytes, bool swap,
			struct text *out)
{
	if (field->type == TRACE_STRING) {
		text_append(out, bytes.data, bytes.size);
		return;
	}
	text_puts(out, field->is_array ? "{" : "");
	for (size_t i = 0; i < bytes.size / field->element_size; i++) {
		uint64_t number = trace_field_number(field, bytes, i, swap);

		text_puts(out, i ? "," : "");
		if (field->type == TRACE_SIGNED)
			text_printf(out, "%" PRId64, (int64_t)number);
		else if (field->type == TRACE_ADDRESS)
			text_printf(out, "0x%" PRIx64, number);
		else
			text_printf(out, "%" PRIu64, number);
	}
	text_puts(out, field->is_array ? "}" : "");
}

static void print_pairs(const trace_fields *fields, struct bytes payload, bool swap,
			struct text *out)
{
	size_t start = out->size;
	struct bytes bytes;

	vec_each(field, fields) {
		if (field->is_common || !trace_field_bytes(field, payload, swap, &bytes))
			continue;
		text_printf(out, "%s%s=", out->size > start ? " " : "", field->name);
		print_value(field, bytes, swap, out);
	}
	text_putc(out, '\0');
}

static char *resolve(void *context, unsigned long long *address, char **module)
{
	struct resolver *resolver = context;
	uint64_t start = *address;
	struct bytes name = resolver->names.find(resolver->names.context, &start);

	if (!name.size)
		return NULL;
	*address = start;
	*module = NULL;
	return (char *)text_set(&resolver->found, "%.*s", BYTES_ARGUMENTS(name));
}

static bool is_whole(const trace_fields *fields, struct bytes payload, bool swap)
{
	vec_each(field, fields)
		if (!trace_field_bytes(field, payload, swap, &(struct bytes){ 0 }))
			return false;
	return payload.size < PADDED_PAYLOAD;
}

static void parse_printing(const struct trace_printer *printer, const struct trace_format *format,
			   struct parsed_format *parsed)
{
	const struct trace_library *library = &printer->library;
	struct tep_event *event = trace_library_parse(library, printer->data, format, FORMAT_WHOLE);
	SCOPED_TEXT strings = { 0 };

	if (!event || event->flags & TEP_EVENT_FL_FAILED)
		return;
	library->tep_set_function_resolver(event->tep, resolve, &printer->parsed->resolver);
	library->tep_parse_printk_formats(
		event->tep,
		text_set(&strings, "%.*s", BYTES_ARGUMENTS(printer->data->printk_formats)));
	parsed->event = event;
}

/* False for a fault that shows only when it prints. */
static bool print_by_library(const struct trace_printer *printer, struct tep_event *event,
			     struct bytes payload, struct text *answer)
{
	struct parsed_formats *parsed = printer->parsed;
	struct tep_record record = { .size = (int)payload.size, .data = parsed->padded };

	memcpy(parsed->padded, payload.data, payload.size);
	printer->library.trace_seq_reset(&parsed->line);
	printer->library.tep_print_event(event->tep, &parsed->line, &record, "%s", TEP_PRINT_INFO);
	memset(parsed->padded, 0, payload.size);
	if (event->flags & TEP_EVENT_FL_FAILED || parsed->line.len > LONGEST_TEXT)
		return false;
	text_append(answer, parsed->line.buffer, strnlen(parsed->line.buffer, parsed->line.len));
	text_putc(answer, '\0');
	return true;
}

static struct parsed_format *parse(struct trace_printer *printer, struct bytes payload,
				   enum print_way way)
{
	const struct tracing_data *data = printer->data;
	const struct trace_format *format = tracing_data_find(data, payload_id(data, payload));

	if (!printer->parsed) {
		printer->parsed =
			calloc(1, sizeof(*printer->parsed) +
					  data->formats.count * sizeof(*printer->parsed->at));
		if (!printer->parsed)
			return NULL;
		printer->parsed->resolver.names = printer->names;
		printer->library.trace_seq_init(&printer->parsed->line);
	}
	struct parsed_format *parsed = &printer->parsed->at[format - data->formats.at];

	if (!parsed->is_parsed &&
	    trace_fields_parse(&printer->library, data, format, &parsed->fields) &&
	    way == BY_LIBRARY)
		parse_printing(printer, format, parsed);
	parsed->is_parsed = true;
	return parsed;
}

/* In the child. After a fault the answer is empty. */
static void print_request(void *context, struct bytes request, struct text *answer)
{
	struct trace_printer *printer = context;
	struct cursor c = cursor_over(request, false);
	enum print_way way = cursor_u8(&c);
	bool swap = tracing_data_swaps(printer->data), is_sound = true;

	while (c.left && is_sound) {
		struct bytes payload = cursor_bytes(&c, cursor_u64(&c));
		const struct parsed_format *parsed = parse(printer, payload, way);

		if (!parsed)
			is_sound = false;
		else if (parsed->event && is_whole(&parsed->fields, payload, swap))
			is_sound = print_by_library(printer, parsed->event, payload, answer);
		else
			print_pairs(&parsed->fields, payload, swap, answer);
	}
	answer->size = is_sound ? answer->size : 0;
}

/* `order` has the places of some payloads of one format. A child that has seen a fault is ended. */
static struct pidx_error *print_batch(struct trace_printer *printer, const struct bytes *payloads,
				      const struct keyed *order, size_t count,
				      struct trace_texts *out)
{
	SCOPED_TEXT request = { 0 }, answer = { 0 };
	bool given;

	text_putc(&request, BY_LIBRARY);
	for (size_t i = 0; i < count; i++) {
		text_append(&request, &(uint64_t){ payloads[order[i].value].size },
			    sizeof(uint64_t));
		text_append(&request, payloads[order[i].value].data, payloads[order[i].value].size);
	}
	TRY(text_check(&request));
	const struct bytes asked = { (uint8_t *)request.bytes, request.size };

	TRY(isolated_ask(&printer->child, print_request, printer, asked, &answer, &given));
	if (!answer.size) {
		out->had_fault = true;
		*request.bytes = AS_PAIRS;
		isolated_stop(&printer->child);
		TRY(isolated_ask(&printer->child, print_request, printer, asked, &answer, &given));
		isolated_stop(&printer->child);
	}
	struct cursor c =
		cursor_over((struct bytes){ (uint8_t *)answer.bytes, answer.size }, false);

	for (size_t i = 0; i < count && c.left; i++) {
		const char *text = cursor_terminated(&c);

		out->starts.at[order[i].value] = out->pool.size;
		text_puts(&out->pool, text ? text : "");
		text_putc(&out->pool, '\0');
	}
	return NULL;
}

struct pidx_error *trace_texts_make(struct trace_printer *printer, const struct bytes *payloads,
				    size_t count, struct trace_texts *out)
{
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };

	text_putc(&out->pool, '\0');
	TRY(vec_resize(&out->starts, count));
	for (size_t i = 0; i < count; i++)
		TRY(vec_push(&order, (struct keyed){ payload_id(printer->data, payloads[i]), i }));
	TRY(sort_keyed(&order, &spare));
	if (!printer->child.pid)
		TRY(error_in(trace_library_load(&printer->library), "the text of tracepoints"));
	for (size_t first = 0, end; first < order.count; first = end) {
		for (end = first + 1;
		     end < order.count && order.at[end].key == order.at[first].key;)
			end++;
		if (tracing_data_find(printer->data, order.at[first].key))
			TRY(print_batch(printer, payloads, order.at + first, end - first, out));
	}
	return text_check(&out->pool);
}
