#include "trace/tracing_data.h"

#include "base/parse.h"

void tracing_data_deinit(struct tracing_data *data)
{
	vec_deinit(&data->formats);
}

/* A format begins with the lines "name: NAME" and "ID: NUMBER". */
static bool identify(struct trace_format *format)
{
	struct lines lines = { .rest = format->text };
	struct bytes id_line;

	return lines_next(&lines, &format->name) &&
	       bytes_equal(parse_word(&format->name), "name:") && lines_next(&lines, &id_line) &&
	       bytes_equal(parse_word(&id_line), "ID:") && parse_decimal(id_line, &format->id);
}

static struct pidx_error *read_system(struct cursor *c, const char *system,
				      struct tracing_data *data)
{
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		struct trace_format format = { .system = system,
					       .text = cursor_bytes(c, cursor_u64(c)) };

		if (identify(&format))
			TRY(vec_push(&data->formats, format));
	}
	return NULL;
}

/* Of two with one id, the earlier counts. */
static int by_id(const void *a, const void *b)
{
	const struct trace_format *x = a, *y = b;

	return x->id != y->id ? COMPARE(x->id, y->id) : COMPARE(x->text.data, y->text.data);
}

struct pidx_error *tracing_data_read(struct bytes bytes, struct tracing_data *out)
{
	struct cursor c = cursor_over(bytes, false);

	if (!bytes_start_with(bytes, "\027\010\104tracing"))
		return NULL;
	cursor_terminated(&c); /* the magic and the version */
	out->big_endian = cursor_u8(&c);
	out->long_size = cursor_u8(&c) == 4 ? 4 : 8;
	c.swap = tracing_data_swaps(out);
	cursor_u32(&c); /* the size of a page */
	for (int header = 0; header < 2; header++) {
		cursor_terminated(&c);
		cursor_take(&c, cursor_u64(&c));
	}
	TRY(read_system(&c, "ftrace", out));
	for (uint32_t left = cursor_u32(&c); left && !c.overrun; left--)
		TRY(read_system(&c, cursor_terminated(&c), out));
	cursor_take(&c, cursor_u32(&c)); /* kallsyms, in old recordings */
	out->printk_formats = cursor_bytes(&c, cursor_u32(&c));
	vec_sort(&out->formats, by_id);
	return NULL;
}

const struct trace_format *tracing_data_find(const struct tracing_data *data, uint64_t id)
{
	size_t i = COUNT_BEFORE(data->formats.at, data->formats.count, format, format->id < id);

	return i < data->formats.count && data->formats.at[i].id == id ? &data->formats.at[i]
								       : NULL;
}
