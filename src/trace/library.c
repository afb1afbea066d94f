#include "trace/library.h"

#include "base/parse.h"
#include "base/text.h"

#define PRINTING_LABEL "\nprint fmt:"
#define PRINT_BYTES "pidx_print_bytes"

struct pidx_error *trace_library_load(struct trace_library *library)
{
	return on_demand_load("libtraceevent.so.1", TRACE_FUNCTIONS(ON_DEMAND_NAME), library);
}

struct bytes trace_format_printing(const struct trace_format *format)
{
	const uint8_t *end = format->text.data + format->text.size,
		      *start = memmem(format->text.data, format->text.size, PRINTING_LABEL,
				      strlen(PRINTING_LABEL));

	return start ? (struct bytes){ start, (size_t)(end - start) } : (struct bytes){ end, 0 };
}

/* The library prints %ld with the host's long, where a 32-bit kernel's -9 is 4294967287. */
static void narrow_longs(struct bytes printing, struct text *out)
{
	bool quoted = false, converting = false;

	for (size_t i = 0; i < printing.size; i++) {
		char c = (char)printing.data[i],
		     next = (char)(i + 1 < printing.size ? printing.data[i + 1] : 0);

		if (converting && (c == 'l' || c == 'z' || c == 'Z') && next != 'l') {
			converting = false;
			continue;
		}
		text_putc(out, c);
		if (quoted && c == '\\' && next)
			text_putc(out, (char)printing.data[++i]);
		quoted ^= c == '"';
		converting = converting ? c && strchr("0123456789#+-.* ", c) : quoted && c == '%';
	}
}

/* The library gives such a function no context, and has been loaded already. */
static unsigned long long print_bytes(struct trace_seq *line, unsigned long long *arguments)
{
	const uint8_t *bytes = (const uint8_t *)(uintptr_t)arguments[0]; // NOLINT(*-int-to-ptr)
	struct trace_library library;
	SCOPED_TEXT text = { 0 };

	text_putc(&text, '{');
	for (size_t i = 0; i < (size_t)arguments[1]; i++)
		text_printf(&text, "%s0x%x", i ? "," : "", bytes[i]);
	text_putc(&text, '}');
	if (!trace_library_load(&library))
		library.trace_seq_puts(line, text_string(&text));
	return 0;
}

/* New kernels print the data of write() with a function that libtraceevent 1.7 lacks. */
static void replace_dynamic_arrays(struct bytes printing, struct text *out)
{
	static const char call[] = "__print_dynamic_array(", of_bytes[] = ", 1)";
	struct cursor c = cursor_over(printing, false);

	for (const uint8_t *found; (found = memmem(c.next, c.left, call, strlen(call)));) {
		text_append(out, c.next, (size_t)(found - c.next));
		cursor_take(&c, (size_t)(found - c.next));
		const uint8_t *comma = memchr(c.next, ',', c.left);

		if (!comma ||
		    !bytes_start_with((struct bytes){ comma, c.left - (size_t)(comma - c.next) },
				      of_bytes))
			break;
		cursor_take(&c, strlen(call));
		struct bytes name = cursor_bytes(&c, (size_t)(comma - c.next));

		cursor_take(&c, strlen(of_bytes));
		text_printf(out,
			    PRINT_BYTES
			    "(__get_dynamic_array(%.*s), __get_dynamic_array_len(%.*s))",
			    BYTES_ARGUMENTS(name), BYTES_ARGUMENTS(name));
	}
	text_append(out, c.next, c.left);
}

static void adapt_printing(struct bytes printing, unsigned long_size, struct text *out)
{
	SCOPED_TEXT narrowed = { 0 };

	if (long_size == 4) {
		narrow_longs(printing, &narrowed);
		printing = bytes_of(text_string(&narrowed));
	}
	replace_dynamic_arrays(printing, out);
	out->failed |= narrowed.failed;
}

struct tep_event *trace_library_parse(const struct trace_library *library,
				      const struct tracing_data *data,
				      const struct trace_format *format, enum format_part part)
{
	struct tep_handle *handle = library->tep_alloc();
	struct bytes printing = trace_format_printing(format);
	struct tep_event *event = NULL;
	SCOPED_TEXT text = { 0 };

	text_append(&text, format->text.data, format->text.size - printing.size);
	if (part == FORMAT_FIELDS)
		text_puts(&text, PRINTING_LABEL " \"\"\n");
	else
		adapt_printing(printing, data->long_size, &text);
	if (!handle || text.failed)
		return NULL;
	library->tep_set_file_bigendian(handle,
					data->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	library->tep_set_local_bigendian(handle,
					 HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	library->tep_set_long_size(handle, (int)data->long_size);
	library->tep_register_print_function(handle, print_bytes, TEP_FUNC_ARG_VOID, PRINT_BYTES,
					     TEP_FUNC_ARG_PTR, TEP_FUNC_ARG_INT, TEP_FUNC_ARG_VOID);
	library->tep_parse_format(handle, &event, text.bytes, text.size, format->system);
	return event && event->tep ? event : NULL;
}
