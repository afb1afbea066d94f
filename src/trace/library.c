#include "trace/library.h"

#include "base/text.h"

#define PRINTING_LABEL "\nprint fmt:"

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
	else if (data->long_size == 4)
		narrow_longs(printing, &text);
	else
		text_append(&text, printing.data, printing.size);
	if (!handle || text.failed)
		return NULL;
	library->tep_set_file_bigendian(handle,
					data->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	library->tep_set_local_bigendian(handle,
					 HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	library->tep_set_long_size(handle, (int)data->long_size);
	library->tep_parse_format(handle, &event, text.bytes, text.size, format->system);
	return event && event->tep ? event : NULL;
}
