#include "trace/layout.h"

#include "base/isolated.h"

static bool is_word_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool mentions(struct bytes text, const char *part)
{
	return memmem(text.data, text.size, part, strlen(part));
}

/* The library takes any array of bytes for a string, network addresses too. */
static bool holds_text(const struct tep_format_field *field)
{
	return field->flags & TEP_FIELD_IS_STRING && !(field->flags & TEP_FIELD_IS_POINTER) &&
	       strstr(field->type, "char") && !strstr(field->type, "unsigned");
}

/* The kernel often keeps an address in an unsigned long, and casts it for printing. */
static bool holds_address(const struct tep_format_field *field, struct bytes printing)
{
	SCOPED_TEXT cast = { 0 };
	const uint8_t *end = printing.data + printing.size, *at = printing.data;

	if (field->flags & TEP_FIELD_IS_POINTER || starts_with(field->name, "__probe_"))
		return true;
	text_set(&cast, "(void *)REC->%s", field->name);
	while (!cast.failed && (at = memmem(at, (size_t)(end - at), cast.bytes, cast.size)))
		if ((at += cast.size) == end || strchr(",) \n", *at))
			return true;
	return false;
}

static bool describe(const struct tep_format_field *field, struct bytes printing,
		     struct trace_field *out)
{
	bool is_array = field->flags & TEP_FIELD_IS_ARRAY;

	if (strlen(field->name) >= sizeof(out->name) || field->offset < 0 || field->size < 0)
		return false;
	memcpy(out->name, field->name, strlen(field->name));
	out->offset = (uint32_t)field->offset;
	out->size = (uint32_t)field->size;
	out->place = field->flags & TEP_FIELD_IS_RELATIVE  ? PLACE_REL_LOC
		     : field->flags & TEP_FIELD_IS_DYNAMIC ? PLACE_DATA_LOC
		     : field->size			   ? PLACE_FIXED
							   : PLACE_TAIL;
	if (field->flags & (TEP_FIELD_IS_DYNAMIC | TEP_FIELD_IS_RELATIVE) && field->size != 4)
		return false;
	out->element_size = is_array ? field->elementsize : out->size;
	/* Old kernels write a string at the end as one char of no size. */
	if (holds_text(field) || (!field->size && strcmp(field->type, "char") == 0)) {
		out->type = TRACE_STRING;
		out->element_size = 1;
	} else if (!is_word_size(out->element_size) || (!is_array && out->place != PLACE_FIXED)) {
		out->is_array = true; /* a structure, as its bytes */
		out->element_size = 1;
	} else {
		out->is_array = is_array;
		out->type = holds_address(field, printing)	 ? TRACE_ADDRESS
			    : field->flags & TEP_FIELD_IS_SIGNED ? TRACE_SIGNED
								 : TRACE_UNSIGNED;
	}
	return true;
}

static bool add_fields(const struct tep_format_field *field, bool is_common, struct bytes printing,
		       trace_fields *out)
{
	for (; field; field = field->next) {
		struct trace_field own = { .is_common = is_common };

		if (!describe(field, printing, &own) || vec_push(out, own))
			return false;
	}
	return true;
}

bool trace_fields_parse(const struct trace_library *library, const struct tracing_data *data,
			const struct trace_format *format, trace_fields *out)
{
	const struct tep_event *event = trace_library_parse(library, data, format, FORMAT_FIELDS);
	struct bytes printing = trace_format_printing(format);

	return event && !(event->flags & TEP_EVENT_FL_FAILED) &&
	       add_fields(event->format.common_fields, true, printing, out) &&
	       add_fields(event->format.fields, false, printing, out);
}

struct reading {
	struct trace_library library;
	const struct tracing_data *data;
	const struct trace_layout *layouts;
};

static void send_fields(void *context, size_t item, struct text *answer)
{
	const struct reading *reading = context;
	SCOPED(vec_deinit) trace_fields fields = { 0 };

	if (trace_fields_parse(&reading->library, reading->data, reading->layouts[item].format,
			       &fields) &&
	    fields.count)
		text_append(answer, fields.at, fields.count * sizeof(*fields.at));
}

/* A format may have led the library to overwrite anything in the child. */
static bool is_sound(const struct trace_field *field)
{
	return memchr(field->name, 0, sizeof(field->name)) && is_word_size(field->element_size) &&
	       (unsigned)field->type < TRACE_TYPES &&
	       (field->place == PLACE_FIXED || field->place == PLACE_TAIL || field->size == 4);
}

struct pidx_error *trace_layouts_read(const struct tracing_data *data, struct trace_layout *layouts,
				      size_t count)
{
	static const char *const symbolic[] = { "%pS", "%ps", "%pF", "%pf" };
	SCOPED(isolated_answers_deinit) struct isolated_answers answers = { 0 };
	struct reading reading = { .data = data, .layouts = layouts };

	TRY(count ? trace_library_load(&reading.library) : NULL);
	TRY(isolated_run(count, send_fields, &reading, &answers));
	for (size_t i = 0; i < count; i++) {
		struct bytes fields = isolated_answer_of(&answers, i);

		TRY(vec_append(&layouts[i].fields, fields.data,
			       fields.size / sizeof(struct trace_field)));
		vec_each(field, &layouts[i].fields)
			if (!is_sound(field))
				return error_new("libtraceevent went astray in the tracing data");
		for (size_t kind = 0; kind < COUNT_OF(symbolic); kind++)
			layouts[i].prints_symbols |=
				mentions(trace_format_printing(layouts[i].format), symbolic[kind]);
	}
	return NULL;
}
