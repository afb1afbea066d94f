#include "unit.h"

#include "base/text.h"
#include "symbols/jit_lines.h"

enum {
	START = 0x7f001000,
	ENTRIES = 8,
	STEP = 16
};

enum writer {
	PLAIN,
	V8_SOUND,
	V8_GARBLED,
	V8_LATE,
	WRITERS
};

/* The last has no unoptimised code to tell its positions. */
static const char *const scripts[] = { "/app/main.js", "/app/util.js", "/app/lib/long.js",
				       "/app/cold.js" };

struct model {
	struct jit_code code;
	struct buffer records[COUNT_OF(scripts)];
};

static void model_deinit(struct model *model)
{
	jit_code_deinit(&model->code);
	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		buffer_deinit(&model->records[i]);
}

/* Each script has one position, on a line of its own. */
static void put_entry(struct buffer *out, enum writer writer, uint64_t offset, size_t script,
		      size_t named)
{
	put_int(out, START + offset + (writer == PLAIN ? 0 : 64), 8);
	put_int(out, 10 + script, 4);
	put_int(out, 3, 4);
	put_string(out, scripts[named]);
	if (writer == V8_GARBLED)
		memcpy(out->data + out->size - 1 - strlen(scripts[named]),
		       "\xd3\x31\x03\x98\xb5\x7f\0", 8);
}

static void add_function(struct model *model, enum writer writer, const char *name,
			 uint64_t *random)
{
	struct buffer *record = &model->records[model->code.loads.count];
	struct jit_function function = { .swap = record->big_endian != HOST_BIG_ENDIAN,
					 .from_v8 = writer != PLAIN,
					 .first_address = START,
					 .code.size = (size_t)ENTRIES * STEP };

	put_bytes(record, NULL, BELOW(8));
	function.lines = bytes_in(record);
	ok(strings_add(&model->code.strings, name, &function.name));
	ok(vec_push(&model->code.functions, function));
	ok(vec_push(&model->code.loads, (struct code_load){ .pid = 7 }));
}

PROPERTY(a_jit_line_has_its_own_script_or_none, 400)
{
	const size_t cold = COUNT_OF(scripts) - 1;
	SCOPED(model_deinit) struct model model = { 0 };
	SCOPED_ARENA arena = { 0 };
	SCOPED(jit_lines_deinit) struct jit_lines lines = { .code = &model.code, .arena = &arena };
	SCOPED_TEXT name = { 0 };
	enum writer writer = BELOW(WRITERS);
	size_t truth[ENTRIES] = { 0 };
	struct source_place place;

	for (size_t script = 0; script < cold; script++) {
		put_entry(&model.records[script], writer, 0, script, script);
		add_function(&model, writer, text_set(&name, "JS:^f %s:1:1", scripts[script]),
			     random);
	}
	model.records[cold].big_endian = BELOW(2);
	for (size_t i = 0; i < ENTRIES; i++) {
		truth[i] = i ? BELOW(COUNT_OF(scripts)) : 0;
		put_entry(&model.records[cold], writer, i * STEP, truth[i],
			  truth[i - (i && writer == V8_LATE)]);
	}
	add_function(&model, writer, "JS:*f /app/main.js:1:1", random);
	for (size_t i = 0; i < ENTRIES; i++) {
		/* Of late names, the last entry's own is never written. */
		bool may_lack = writer != PLAIN &&
				(truth[i] == cold || (writer == V8_LATE && i == ENTRIES - 1));

		ok(jit_line_at(&lines, (uint32_t)cold, i * STEP + BELOW(STEP), &place));
		if (!place.file && may_lack)
			continue;
		assert_string_equal(place.file ? place.file : "", scripts[truth[i]]);
		assert_int_equal(place.line, 10 + truth[i]);
	}
	ok(jit_line_at(&lines, 0, 0, &place));
	assert_int_equal(place.line, writer == PLAIN ? 10 : 0);
}
