#include "trace/trace_text.h"

#include "base/isolated.h"
#include "base/sort.h"
#include "trace/layout.h"

#include <inttypes.h>

enum {
	LONGEST_TEXT = 1 << 18,
	/* The library does not check offsets and sizes, of which each has 16 bits. */
	PADDED_PAYLOAD = 1 << 18
};

/* The payloads of one format, as a part of `order`. */
struct batch {
	const struct trace_format *format;
	size_t first, count;
};

typedef VEC(struct batch) batches;

struct printer {
	struct trace_library library;
	const struct tracing_data *data;
	struct kernel_names names;
	const struct bytes *payloads;
	const struct keyed *order;
	const struct batch *batches;
};

void trace_texts_deinit(struct trace_texts *texts)
{
	text_deinit(&texts->pool);
	vec_deinit(&texts->starts);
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

static struct bytes payload_of(const struct printer *printer, const struct batch *batch, size_t i)
{
	return printer->payloads[printer->order[batch->first + i].value];
}

static void print_as_pairs(void *context, size_t item, struct text *answer)
{
	const struct printer *printer = context;
	const struct batch *batch = &printer->batches[item];
	SCOPED(vec_deinit) trace_fields fields = { 0 };

	trace_fields_parse(&printer->library, printer->data, batch->format, &fields);
	for (size_t i = 0; i < batch->count; i++)
		print_pairs(&fields, payload_of(printer, batch, i),
			    tracing_data_swaps(printer->data), answer);
}

struct resolver {
	struct kernel_names names;
	struct text found;
};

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

/* It gives no answer if the library cannot print the format. */
static void print_by_library(void *context, size_t item, struct text *answer)
{
	const struct printer *printer = context;
	const struct trace_library *library = &printer->library;
	const struct batch *batch = &printer->batches[item];
	struct tep_event *event =
		trace_library_parse(library, printer->data, batch->format, FORMAT_WHOLE);
	SCOPED(release_memory) char *padded = calloc(1, PADDED_PAYLOAD);
	SCOPED(vec_deinit) trace_fields fields = { 0 };
	SCOPED_TEXT strings = { 0 };
	struct resolver resolver = { .names = printer->names };
	bool swap = tracing_data_swaps(printer->data);
	struct trace_seq line;

	if (!padded || !event || event->flags & TEP_EVENT_FL_FAILED ||
	    !trace_fields_parse(library, printer->data, batch->format, &fields))
		return;
	library->tep_set_function_resolver(event->tep, resolve, &resolver);
	library->tep_parse_printk_formats(
		event->tep,
		text_set(&strings, "%.*s", BYTES_ARGUMENTS(printer->data->printk_formats)));
	library->trace_seq_init(&line);
	for (size_t i = 0; i < batch->count; i++) {
		struct bytes payload = payload_of(printer, batch, i);
		struct tep_record record = { .size = (int)payload.size, .data = padded };

		if (!is_whole(&fields, payload, swap)) {
			print_pairs(&fields, payload, swap, answer);
			continue;
		}
		memcpy(padded, payload.data, payload.size);
		library->trace_seq_reset(&line);
		library->tep_print_event(event->tep, &line, &record, "%s", TEP_PRINT_INFO);
		memset(padded, 0, payload.size);
		/* Some faults show only when it prints. */
		if (event->flags & TEP_EVENT_FL_FAILED || line.len > LONGEST_TEXT) {
			answer->size = 0;
			break;
		}
		text_append(answer, line.buffer, strnlen(line.buffer, line.len));
		text_putc(answer, '\0');
	}
	text_deinit(&resolver.found);
}

/* Leaves the batches for which `task` gave no answer. */
static struct pidx_error *print_batches(struct printer printer, isolated_task *task, batches *left,
					struct trace_texts *out)
{
	SCOPED(isolated_answers_deinit) struct isolated_answers answers = { 0 };
	size_t kept = 0;

	printer.batches = left->at;
	TRY(isolated_run(left->count, task, &printer, &answers));
	for (size_t item = 0; item < left->count; item++) {
		struct batch batch = left->at[item];
		struct cursor c = cursor_over(isolated_answer_of(&answers, item), false);

		if (!c.left)
			left->at[kept++] = batch;
		for (size_t i = 0; i < batch.count && c.left; i++) {
			const char *text = cursor_terminated(&c);

			out->starts.at[printer.order[batch.first + i].value] = out->pool.size;
			text_puts(&out->pool, text ? text : "");
			text_putc(&out->pool, '\0');
		}
	}
	left->count = kept;
	return text_check(&out->pool);
}

struct pidx_error *trace_texts_make(const struct tracing_data *data, struct kernel_names names,
				    const struct bytes *payloads, size_t count,
				    struct trace_texts *out)
{
	struct printer printer = { .data = data, .names = names, .payloads = payloads };
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };
	SCOPED(vec_deinit) batches left = { 0 };

	text_putc(&out->pool, '\0');
	TRY(vec_resize(&out->starts, count));
	for (size_t i = 0; i < count; i++)
		TRY(vec_push(&order, (struct keyed){ payload_id(data, payloads[i]), i }));
	TRY(sort_keyed(&order, &spare));
	for (size_t first = 0, end; first < order.count; first = end) {
		const struct trace_format *format = tracing_data_find(data, order.at[first].key);

		for (end = first + 1;
		     end < order.count && order.at[end].key == order.at[first].key;)
			end++;
		if (format)
			TRY(vec_push(&left, (struct batch){ format, first, end - first }));
	}
	printer.order = order.at;
	TRY(error_in(trace_library_load(&printer.library), "the text of tracepoints"));
	TRY(print_batches(printer, print_by_library, &left, out));
	return print_batches(printer, print_as_pairs, &left, out);
}
