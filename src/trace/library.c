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

static bool takes(struct cursor *c, const char *letters)
{
	return c->left && *c->next && strchr(letters, *c->next) && cursor_take(c, 1);
}

/*
 * Copies what follows a % up to its conversion, with the size that it had at the origin. The
 * library would print %ld with this host's long, where a 32-bit kernel's -9 is 4294967287. On a
 * 32-bit host it widens %ld, but not %zd and %p.
 */
static void resize_conversion(struct cursor *c, unsigned long_size, struct text *out)
{
	const uint8_t *start = c->next;

	if (takes(c, "%")) {
		text_putc(out, '%');
		return;
	}
	while (takes(c, "0123456789#+-.* "))
		;
	struct bytes flags = { start, (size_t)(c->next - start) };
	struct cursor number = *c, pointer = *c;
	const char *before = "", *after = "";

	if (takes(&number, "lzZ") && !takes(&number, "l")) {
		after = long_size == 8 ? "ll" : "";
		*c = number;
	} else if (long_size > sizeof(void *) && takes(&pointer, "p") &&
		   !takes(&pointer, "FfSsMmIiUh")) {
		before = "#";
		after = "llx";
		*c = pointer;
	}
	text_printf(out, "%s%.*s%s", before, BYTES_ARGUMENTS(flags), after);
}

static void resize_conversions(struct bytes printing, unsigned long_size, struct text *out)
{
	bool quoted = false;

	for (struct cursor c = cursor_over(printing, false); c.left;) {
		char letter = (char)cursor_u8(&c);

		text_putc(out, letter);
		quoted ^= letter == '"';
		if (quoted && letter == '\\' && c.left)
			text_putc(out, (char)cursor_u8(&c));
		if (quoted && letter == '%')
			resize_conversion(&c, long_size, out);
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
	SCOPED_TEXT resized = { 0 };

	resize_conversions(printing, long_size, &resized);
	replace_dynamic_arrays(bytes_of(text_string(&resized)), out);
	out->failed |= resized.failed;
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
