/* Go's table in each format, byte order and word size, written from a model. */
#include "unit.h"

#include "base/text.h"
#include "symbols/go_lines.h"

enum {
	FUNCTIONS = 5,
	/* Addresses, which are also offsets in the file. */
	TABLE = 0x200,
	NAMES = 0x280,
	UNIT_FILES = 0x300,
	FILE_NAMES = 0x310,
	PC_VALUES = 0x320,
	ENTRIES = 0x500,
	RECORDS = 0x580,
	RECORD_ROOM = 0x80,
	CALLS = 0x880,
	MODULE = 0xa00,
	TEXT_SECTIONS = 0xc00,
	END = 0xd00,
	TEXT = 0x10000
};

/* From `middle` on, a function has a frame and is an inlined call. */
struct function {
	uint64_t start, middle, end;
	uint32_t frame_size, line;
	uint8_t flags;
};

struct model {
	struct buffer file;
	enum go_format format;
	bool is_1_26;
	size_t word, unit, pc_values;
	struct function functions[FUNCTIONS];
};

static void model_deinit(struct model *model)
{
	buffer_deinit(&model->file);
}

static void put_at(struct model *model, size_t *at, uint64_t value, size_t size)
{
	patch_int(&model->file, *at, value, size);
	*at += size;
}

/* One writable segment of all, and a section that says only that it is Go. */
static void put_elf_headers(struct model *model)
{
	const size_t word = model->word, sections = 0xc0, section_size = 16 + 6 * word;
	size_t at = EI_NIDENT;

	memcpy(model->file.data, ELFMAG, SELFMAG);
	model->file.data[EI_CLASS] = word == 8 ? ELFCLASS64 : ELFCLASS32;
	model->file.data[EI_DATA] = model->file.big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	model->file.data[EI_VERSION] = EV_CURRENT;
	put_at(model, &at, ET_EXEC, 2);
	at += 6 + word;
	put_at(model, &at, 0x40, word);
	put_at(model, &at, sections, word);
	at += 6;
	const uint64_t counts[] = { 8 + 6 * word, 1, section_size, 2, 1 };

	for (size_t i = 0; i < COUNT_OF(counts); i++)
		put_at(model, &at, counts[i], 2);
	patch_int(&model->file, 0x40, PT_LOAD, 4);
	patch_int(&model->file, 0x40 + (word == 8 ? 4 : 24), PF_W, 4);
	patch_int(&model->file, 0x40 + 4 * word, END, word);
	memcpy(model->file.data + 0x80, ".go.buildinfo", 14);
	patch_int(&model->file, sections + section_size + 4, SHT_STRTAB, 4);
	patch_int(&model->file, sections + section_size + 8 + 2 * word, 0x80, word);
	patch_int(&model->file, sections + section_size + 8 + 3 * word, 14, word);
}

static void put_header_and_module(struct model *model)
{
	static const uint32_t magics[] = { 0, 0xfffffffa, 0xfffffff0, 0xfffffff1 };
	static const uint64_t parts[] = { NAMES, UNIT_FILES, FILE_NAMES, PC_VALUES, ENTRIES };
	const size_t word = model->word;
	size_t at = TABLE;

	put_at(model, &at, magics[model->format], 4);
	at += 2;
	put_at(model, &at, model->unit, 1);
	put_at(model, &at, word, 1);
	put_at(model, &at, FUNCTIONS, word);
	put_at(model, &at, 1, word);
	if (model->format != GO_1_16)
		put_at(model, &at, model->is_1_26 ? 0 : TEXT, word);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		put_at(model, &at, parts[i] - TABLE, word);

	at = MODULE;
	put_at(model, &at, TABLE, word);
	put_at(model, &at, NAMES, word);
	patch_int(&model->file, MODULE + 22 * word, TEXT, word);
	at = MODULE + (model->format == GO_1_20 ? 40 : 38) * word;
	put_at(model, &at, CALLS, word);
	at += model->is_1_26 ? word : 0;
	put_at(model, &at, TEXT_SECTIONS, word);
	put_at(model, &at, 1, word);
	put_at(model, &at, 1, word);
	patch_int(&model->file, TEXT_SECTIONS + 2 * word, TEXT, word);
}

static void put_varint(struct model *model, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		put_at(model, &model->pc_values, value | 0x80, 1);
	put_at(model, &model->pc_values, value, 1);
}

/* A list with one value before the middle, and a greater or the same one from there. */
static uint64_t put_values(struct model *model, const struct function *function, int64_t first,
			   int64_t second)
{
	size_t start = model->pc_values;

	put_varint(model, 2 * (uint64_t)(first + 1));
	if (second != first) {
		put_varint(model, (function->middle - function->start) / model->unit);
		put_varint(model, 2 * (uint64_t)(second - first));
	}
	put_varint(model, (function->end - (second != first ? function->middle : function->start)) /
				  model->unit);
	put_varint(model, 0);
	return start - PC_VALUES;
}

static void put_function(struct model *model, size_t number)
{
	const struct function *function = &model->functions[number];
	const bool old = model->format == GO_1_16;
	const size_t field = old ? model->word : 4, calls = 32 * number;
	size_t at = ENTRIES + 2 * field * number;

	put_at(model, &at, function->start - (old ? 0 : TEXT), field);
	put_at(model, &at, RECORDS + RECORD_ROOM * number - ENTRIES, field);
	put_at(model, &at, function->end - (old ? 0 : TEXT), field);
	model->file.data[NAMES + 2 * number] = (uint8_t)('a' + number);
	at = RECORDS + RECORD_ROOM * number + field;
	put_at(model, &at, 2 * number, 4);
	at += 8;
	put_at(model, &at, put_values(model, function, 0, function->frame_size), 4);
	put_at(model, &at, put_values(model, function, 0, 0), 4);
	put_at(model, &at, put_values(model, function, 7, function->line), 4);
	put_at(model, &at, 3, 4);
	at += model->format == GO_1_20 ? 9 : 5;
	put_at(model, &at, function->flags, 1);
	at++;
	put_at(model, &at, 4, 1);
	at += 8;
	put_at(model, &at, put_values(model, function, -1, 0), 4);
	at += at % field + 3 * field;
	put_at(model, &at, calls + (old ? CALLS : 0), field);
	/* Each inlines the first function, at its own start. */
	patch_int(&model->file, CALLS + calls, 0xffff, 2);
}

static void model_init(struct model *model, uint64_t *random)
{
	uint64_t at = TEXT;

	*model = (struct model){ .file.big_endian = BELOW(2),
				 .format = GO_1_16 + BELOW(3),
				 .word = BELOW(2) ? 4 : 8,
				 .unit = (size_t)1 << BELOW(3),
				 .pc_values = PC_VALUES + 1 };
	model->is_1_26 = model->format == GO_1_20 && BELOW(2);
	put_bytes(&model->file, NULL, END);
	memcpy(model->file.data + FILE_NAMES, "a.go", 5);
	put_elf_headers(model);
	put_header_and_module(model);
	for (size_t i = 0; i < FUNCTIONS; at = model->functions[i++].end) {
		uint64_t middle = at + (1 + BELOW(300)) * model->unit;

		model->functions[i] = (struct function){ at,
							 middle,
							 middle + (1 + BELOW(300)) * model->unit,
							 (uint32_t)BELOW(5000),
							 8 + (uint32_t)BELOW(5000),
							 (uint8_t)BELOW(4) };
		put_function(model, i);
	}
}

PROPERTY(go_table_gives_names_frames_lines_and_calls, 300)
{
	SCOPED(model_deinit) struct model model;
	SCOPED_ELF *file = NULL;
	SCOPED(go_table_deinit) struct go_table table = { 0 };
	SCOPED_ARENA arena = { 0 };
	struct go_function found;
	uint32_t size;

	model_init(&model, random);
	ok(elf_file_copy(bytes_in(&model.file), "app", &file));
	ok(go_table_open(file, &table));
	assert_false(go_function_at(&table, TEXT - 1, &found));
	assert_false(go_function_at(&table, model.functions[FUNCTIONS - 1].end, &found));
	for (size_t i = 0; i < FUNCTIONS; i++) {
		const struct function *function = &model.functions[i];
		const uint64_t edges[] = { function->start, function->middle - 1, function->middle,
					   function->end - 1 };
		struct line_query query = { .address = edges[BELOW(4)] };
		bool late = query.address >= function->middle;

		assert_true(go_function_at(&table, query.address, &found));
		assert_string_equal(found.name, ((char[]){ (char)('a' + i), 0 }));
		assert_int_equal(found.flags, function->flags);
		assert_true(go_frame_size(&table, &found, query.address, &size));
		assert_int_equal(size, late ? function->frame_size : 0);
		ok(go_lines_answer(&table, &arena, &query, 1));
		assert_string_equal(query.place.file, "a.go");
		assert_int_equal(query.place.line, late ? function->line : 7);
		assert_string_equal(query.inlined ? query.inlined->function : "", late ? "a" : "");
		assert_true(!query.inlined ||
			    (query.inlined->call_site.line == 7 && !query.inlined->within));
	}
}

PROPERTY(a_damaged_go_table_gives_only_functions_around_the_address, 2000)
{
	SCOPED(model_deinit) struct model model;
	SCOPED_ELF *file = NULL;
	SCOPED(go_table_deinit) struct go_table table = { 0 };
	SCOPED_ARENA arena = { 0 };
	struct go_function found;

	model_init(&model, random);
	for (int i = 0; i < 8; i++)
		mutate(&(struct buffer){ .data = model.file.data + TABLE, .size = END - TABLE },
		       random);
	ok(elf_file_copy(bytes_in(&model.file), "app", &file));
	ok(go_table_open(file, &table));
	for (size_t i = 0; i < FUNCTIONS; i++) {
		struct line_query query = { .address = model.functions[i].middle };

		if (go_function_at(&table, query.address, &found))
			assert_in_range(query.address, found.start, found.end - 1);
		ok(go_lines_answer(&table, &arena, &query, 1));
	}
}
