#include "writer/tracing.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	COMMON_SIZE = 8,
	PAGE = 4096
};

__attribute__((format(printf, 2, 3))) static void put_text(struct buffer *out, const char *format,
							   ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int size = vasprintf(&text, format, arguments);

	va_end(arguments);
	if (size < 0)
		err(1, "a format");
	put_bytes(out, text, (size_t)size);
	free(text);
}

static void put_field(struct buffer *out, const char *declaration, size_t offset, size_t size,
		      bool is_signed)
{
	put_text(out, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", declaration, offset,
		 size, is_signed);
}

void format_deinit(struct writer_format *format)
{
	buffer_deinit(&format->fields);
	buffer_deinit(&format->printing);
}

size_t format_add_field(struct writer_format *format, const char *declaration, size_t size,
			size_t alignment, bool is_signed)
{
	size_t after = format->end ? format->end : COMMON_SIZE,
	       offset = (after + alignment - 1) / alignment * alignment;

	put_field(&format->fields, declaration, offset, size, is_signed);
	format->end = offset + size;
	return offset;
}

void format_set_printing(struct writer_format *format, const char *printing)
{
	format->printing.size = 0;
	put_text(&format->printing, "%s", printing);
}

void encode_common_fields(struct buffer *out, const struct stamp *stamp)
{
	put_int(out, stamp->event->config, 2);
	put_int(out, 0, 2);
	put_int(out, stamp->tid, 4);
}

/* Frees the text. */
static void put_file(struct buffer *out, struct buffer *text)
{
	put_int(out, text->size, 8);
	put_bytes(out, text->data, text->size);
	buffer_deinit(text);
}

static void put_system(struct buffer *out, const struct writer_event *event,
		       const struct writer_format *format)
{
	const char *colon = strchr(event->name, ':');
	struct buffer text = { 0 };

	put_bytes(out, event->name, (size_t)(colon - event->name));
	put_int(out, 0, 1);
	put_int(out, 1, 4);
	put_text(&text, "name: %s\nID: %u\nformat:\n", colon + 1, (unsigned)event->config);
	put_field(&text, "unsigned short common_type", 0, 2, false);
	put_field(&text, "unsigned char common_flags", 2, 1, false);
	put_field(&text, "unsigned char common_preempt_count", 3, 1, false);
	put_field(&text, "int common_pid", 4, 4, true);
	put_text(&text, "\n");
	put_bytes(&text, format->fields.data, format->fields.size);
	put_text(&text, "\nprint fmt: %s", format->printing.size ? "" : "\"\"");
	put_bytes(&text, format->printing.data, format->printing.size);
	put_text(&text, "\n");
	put_file(out, &text);
}

static bool has_format(const struct writer_event *event)
{
	return event->type == PERF_TYPE_TRACEPOINT && strchr(event->name, ':');
}

void encode_tracing_data(struct buffer *out, const struct writer_event *events,
			 const struct writer_format *formats, size_t count, bool narrow)
{
	size_t long_size = narrow ? 4 : 8, systems = 0, start = out->size;
	struct buffer text = { 0 };

	for (size_t i = 0; i < count; i++)
		systems += has_format(&events[i]);
	if (!systems)
		return;
	put_string(out, "\027\010\104tracing0.6");
	put_int(out, out->big_endian, 1);
	put_int(out, long_size, 1);
	put_int(out, PAGE, 4);
	put_string(out, "header_page");
	put_field(&text, " u64 timestamp", 0, 8, false);
	put_field(&text, " local_t commit", 8, long_size, true);
	put_field(&text, " int overwrite", 8, 1, true);
	put_field(&text, " char data", 8 + long_size, PAGE - 8 - long_size, true);
	put_file(out, &text);
	put_string(out, "header_event");
	put_file(out, &text);
	put_int(out, 0, 4); /* ftrace's own formats */
	put_int(out, systems, 4);
	for (size_t i = 0; i < count; i++)
		if (has_format(&events[i]))
			put_system(out, &events[i], &formats[i]);
	put_bytes(out, NULL, 4 + 4 + 8); /* the sizes of kallsyms, printk's formats and the comms */
	put_padding(out, start, 8);
}
