/* DWARF that is written here from a model, in each version, byte order and size. */
#include "unit.h"

#include "base/text.h"
#include "symbols/debug_ranges.h"
#include "symbols/line_table.h"
#include "symbols/split_unit.h"

#include <dwarf.h>

enum {
	FIRST_CODE = 0x1000,
	MOST_SPANS = 64,
	FILES = 3,
	LINE_BASE = -5,
	LINE_RANGE = 14,
	OPCODE_BASE = 13
};

struct span {
	uint64_t start, end, file, line;
};

struct model {
	struct buffer sections[DEBUG_SECTIONS];
	struct debug_encoding encoding;
	struct span spans[MOST_SPANS];
	size_t count;
	struct debug_file file;
	struct debug_unit unit;
};

static void model_deinit(struct model *model)
{
	for (size_t i = 0; i < DEBUG_SECTIONS; i++)
		buffer_deinit(&model->sections[i]);
	debug_unit_deinit(&model->unit);
}

static void put_leb128(struct buffer *out, int64_t value)
{
	for (; value > 63 || value < -64; value >>= 7)
		put_int(out, (uint64_t)(value & 0x7f) | 0x80, 1);
	put_int(out, (uint64_t)(value & 0x7f), 1);
}

#define PUT_BYTES(out, ...)                                                                        \
	put_bytes(out, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

/* Leaves room for a length, and returns where what it covers begins. */
static size_t begin_part(const struct model *model, struct buffer *out, bool initial)
{
	if (initial && model->encoding.offset_size == 8)
		put_int(out, UINT32_MAX, 4);
	put_int(out, 0, model->encoding.offset_size);
	return out->size;
}

static void end_part(const struct model *model, struct buffer *out, size_t start)
{
	patch_int(out, start - model->encoding.offset_size, out->size - start,
		  model->encoding.offset_size);
}

/* With an id, a split unit. It is named after that. */
static void put_unit(struct model *model, uint64_t id)
{
	struct buffer *out = &model->sections[DEBUG_INFO];
	struct debug_encoding encoding = model->encoding;
	size_t start = begin_part(model, out, true);
	char name[32];

	put_int(out, encoding.version, 2);
	if (encoding.version == 5)
		PUT_BYTES(out, id ? DW_UT_split_compile : DW_UT_compile, encoding.address_size);
	put_int(out, 0, encoding.offset_size);
	put_int(out, encoding.version == 5 ? id : encoding.address_size,
		encoding.version < 5 ? 1
		: id		     ? 8
				     : 0);
	put_int(out, 1, 1);
	snprintf(name, sizeof(name), "/%llx", (unsigned long long)id);
	put_string(out, name);
	put_int(out, id, 8);
	put_int(out, 0, encoding.offset_size);
	put_int(out, 0, encoding.offset_size);
	end_part(model, out, start);
}

static void model_init(struct model *model, uint64_t *random)
{
	bool big_endian = BELOW(2);
	struct buffer *abbreviations = &model->sections[DEBUG_ABBREV];

	model->encoding = (struct debug_encoding){ (uint16_t)(2 + BELOW(4)), BELOW(2) ? 4 : 8,
						   BELOW(2) ? 4 : 8 };
	model->file = (struct debug_file){ .swap = big_endian != HOST_BIG_ENDIAN,
					   .first_code = FIRST_CODE,
					   .end_of_code = INT32_MAX };
	for (size_t i = 0; i < DEBUG_SECTIONS; i++)
		model->sections[i].big_endian = big_endian;
	PUT_BYTES(abbreviations, 1, DW_TAG_compile_unit, 0, DW_AT_comp_dir, DW_FORM_string);
	put_leb128(abbreviations, DW_AT_GNU_dwo_id);
	PUT_BYTES(abbreviations, DW_FORM_data8, DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_ranges,
		  DW_FORM_sec_offset, 0, 0, 0);
}

static void model_finish(struct model *model)
{
	for (size_t i = 0; i < DEBUG_SECTIONS; i++)
		model->file.sections[i] = bytes_in(&model->sections[i]);
}

/* Kept code may overlap. The others are where linkers put what they discard. */
static uint64_t some_address(const struct model *model, uint64_t *random)
{
	const uint64_t discarded[] = {
		0, 1, (UINT64_MAX >> (64 - 8 * model->encoding.address_size)) - 1
	};

	return BELOW(3) ? FIRST_CODE + BELOW(0x100) : discarded[BELOW(3)];
}

static void add_span(struct model *model, uint64_t first, struct span span)
{
	if (first >= FIRST_CODE && first < INT32_MAX && span.start < span.end)
		model->spans[model->count++] = span;
}

static void put_file_lists(const struct model *model, struct buffer *out)
{
	bool described = model->encoding.version == 5;

	if (described)
		PUT_BYTES(out, 1, DW_LNCT_path, DW_FORM_string, 2, '/', '0', 0);
	put_string(out, "sub");
	if (described)
		PUT_BYTES(out, 2, DW_LNCT_path, DW_FORM_string, DW_LNCT_directory_index,
			  DW_FORM_udata, FILES + 1);
	else
		put_int(out, 0, 1);
	for (int file = !described; file <= FILES; file++) {
		PUT_BYTES(out, (uint8_t)('a' + file), 0, (uint8_t)(file % 2));
		put_bytes(out, NULL, described ? 0 : 2);
	}
	put_bytes(out, NULL, !described);
}

static void put_sequence(struct model *model, struct buffer *out, uint64_t *random)
{
	const uint64_t first = some_address(model, random);
	struct span row = { .start = first, .file = 1, .line = 1 };

	PUT_BYTES(out, 0, (uint8_t)(1 + model->encoding.address_size), DW_LNE_set_address);
	put_int(out, first, model->encoding.address_size);
	put_int(out, DW_LNS_copy, 1);
	for (uint64_t left = BELOW(10); left; left--) {
		bool special = BELOW(2);
		uint64_t step = BELOW(special ? 16 : 0x2000), lines = BELOW(special ? 8 : 500);

		row.end = row.start + step;
		add_span(model, first, row);
		row = (struct span){ row.end, 0, 1 + BELOW(FILES), row.line + lines };
		PUT_BYTES(out, DW_LNS_set_file, (uint8_t)row.file, DW_LNS_set_column, 7);
		if (special) {
			put_int(out, OPCODE_BASE + step * LINE_RANGE + lines - LINE_BASE, 1);
			continue;
		}
		put_int(out, DW_LNS_fixed_advance_pc, 1);
		put_int(out, step, 2);
		put_int(out, DW_LNS_advance_line, 1);
		put_leb128(out, (int64_t)lines);
		put_int(out, DW_LNS_copy, 1);
	}
	row.end = row.start + (255 - OPCODE_BASE) / LINE_RANGE + 3;
	add_span(model, first, row);
	PUT_BYTES(out, DW_LNS_const_add_pc, DW_LNS_advance_pc, 3, 0, 1, DW_LNE_end_sequence);
}

static void put_line_table(struct model *model, uint64_t *random)
{
	struct buffer *out = &model->sections[DEBUG_LINE];
	size_t table = begin_part(model, out, true);

	put_int(out, model->encoding.version, 2);
	if (model->encoding.version == 5)
		PUT_BYTES(out, model->encoding.address_size, 0);
	size_t header = begin_part(model, out, false);

	put_bytes(out, "\1\1\1", model->encoding.version >= 4 ? 3 : 2);
	PUT_BYTES(out, (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0,
		  1);
	put_file_lists(model, out);
	end_part(model, out, header);
	for (uint64_t left = BELOW(6); left; left--)
		put_sequence(model, out, random);
	end_part(model, out, table);
}

PROPERTY(a_line_table_gives_the_rows_of_each_kept_sequence, 400)
{
	static const char *const paths[FILES + 1] = { "", "/0/sub/b", "/0/c", "/0/sub/d" };
	SCOPED(model_deinit) struct model model = { 0 };
	SCOPED(line_table_deinit) struct line_table table = { 0 };
	SCOPED_ARENA arena = { 0 };
	const struct line_file *file;

	model_init(&model, random);
	put_unit(&model, 0);
	put_line_table(&model, random);
	model_finish(&model);
	assert_true(debug_unit_open(&model.file, 0, NULL, &model.unit));
	line_table_open(&model.unit, &table);
	for (const struct span *span = model.spans; span < model.spans + model.count; span++) {
		assert_true(line_table_next(&table));
		assert_memory_equal(span,
				    (&(struct span){ table.row.address, table.end, table.row.file,
						     table.row.line }),
				    sizeof(*span));
		ok(line_table_file(&table, table.row.file, &arena, &file));
		assert_string_equal(file ? file->path : "", paths[span->file]);
	}
	assert_false(line_table_next(&table));

	mutate(&model.sections[DEBUG_LINE], random);
	model_finish(&model);
	for (line_table_open(&model.unit, &table); line_table_next(&table);) {
		assert_true(table.row.address < table.end);
		ok(line_table_file(&table, table.row.file, &arena, &file));
	}
}

/* The rows that hold the address, as their lines and files. */
static void list_rows_at(struct model *model, uint64_t address, bool skipping, struct text *out)
{
	SCOPED(line_table_deinit) struct line_table table = { 0 };

	for (line_table_open(&model->unit, &table); line_table_next(&table);) {
		if (table.row.address <= address && address < table.end)
			text_printf(out, "%u in %u;", table.row.line, (unsigned)table.row.file);
		if (skipping)
			ok(line_table_skip(&table, table.end <= address ? address : UINT64_MAX));
	}
}

PROPERTY(skipping_rows_changes_none_that_is_asked_about, 600)
{
	SCOPED(model_deinit) struct model model = { 0 };

	model_init(&model, random);
	put_unit(&model, 0);
	put_line_table(&model, random);
	if (BELOW(2))
		mutate(&model.sections[DEBUG_LINE], random);
	model_finish(&model);
	assert_true(debug_unit_open(&model.file, 0, NULL, &model.unit));
	for (const struct span *span = model.spans; span < model.spans + model.count; span++) {
		uint64_t address = span->start + BELOW(span->end - span->start);
		SCOPED_TEXT all = { 0 }, few = { 0 };

		list_rows_at(&model, address, false, &all);
		list_rows_at(&model, address, true, &few);
		assert_string_equal(text_string(&all), text_string(&few));
	}
}

static void put_range(struct model *model, uint64_t *random)
{
	bool listed = model->encoding.version == 5;
	struct buffer *out = &model->sections[listed ? DEBUG_RNGLISTS : DEBUG_RANGES];
	size_t word = model->encoding.address_size;
	uint64_t base = some_address(model, random), skip = 0, size = BELOW(50);

	if (listed && BELOW(2)) {
		PUT_BYTES(out, DW_RLE_startx_length,
			  (uint8_t)(model->sections[DEBUG_ADDR].size / word), (uint8_t)size);
		put_int(&model->sections[DEBUG_ADDR], base, word);
	} else if (listed) {
		skip = BELOW(0x2000);
		put_int(out, DW_RLE_base_address, 1);
		put_int(out, base, word);
		put_int(out, DW_RLE_offset_pair, 1);
		put_leb128(out, (int64_t)skip);
		put_leb128(out, (int64_t)(skip + size));
	} else {
		skip = 1 + BELOW(base ? 0x2000 : 100);
		put_int(out, UINT64_MAX, word);
		put_int(out, base, word);
		put_int(out, skip, word);
		put_int(out, skip + size, word);
	}
	add_span(model, base, (struct span){ .start = base + skip, .end = base + skip + size });
}

PROPERTY(ranges_leave_out_discarded_code, 400)
{
	SCOPED(model_deinit) struct model model = { 0 };

	model_init(&model, random);
	put_unit(&model, 0);
	for (uint64_t left = BELOW(12); left; left--)
		put_range(&model, random);
	model_finish(&model);
	assert_true(debug_unit_open(&model.file, 0, NULL, &model.unit));
	struct debug_ranges ranges = debug_ranges_of(&model.unit.root);

	for (const struct span *span = model.spans; span < model.spans + model.count; span++) {
		assert_true(debug_ranges_next(&ranges));
		assert_int_equal(ranges.start, span->start);
		assert_int_equal(ranges.end, span->end);
	}
	assert_false(debug_ranges_next(&ranges));
}

enum {
	UNITS = 6,
	SLOTS = 8
};

static void put_package(struct model *model, const uint64_t *ids)
{
	struct buffer *index = &model->sections[DEBUG_CU_INDEX];
	uint64_t starts[UNITS + 1] = { 0 }, rows[SLOTS] = { 0 };

	for (size_t i = 0; i < UNITS; i++) {
		uint64_t slot = ids[i] % SLOTS;

		while (rows[slot])
			slot = (slot + (ids[i] >> 32 | 1)) % SLOTS;
		rows[slot] = i + 1;
		put_unit(model, ids[i]);
		starts[i + 1] = model->sections[DEBUG_INFO].size;
	}
	put_int(index, model->encoding.version == 5 ? 5 : 2, model->encoding.version == 5 ? 2 : 4);
	put_padding(index, 0, 4);
	put_int(index, 1, 4);
	put_int(index, UNITS, 4);
	put_int(index, SLOTS, 4);
	for (size_t i = 0; i < SLOTS; i++)
		put_int(index, rows[i] ? ids[rows[i] - 1] : 0, 8);
	for (size_t i = 0; i < SLOTS; i++)
		put_int(index, rows[i], 4);
	put_int(index, 1, 4); /* the one column is .debug_info */
	for (size_t i = 0; i < UNITS; i++)
		put_int(index, starts[i], 4);
	for (size_t i = 0; i < UNITS; i++)
		put_int(index, starts[i + 1] - starts[i], 4);
}

PROPERTY(a_package_gives_the_unit_with_the_skeletons_id_or_none, 300)
{
	SCOPED(model_deinit) struct model model = { 0 };
	SCOPED(split_unit_deinit) struct split_unit split = { 0 };
	SCOPED_TEXT name = { 0 };
	uint64_t ids[UNITS + 1];
	bool damaged = BELOW(2), found;

	model_init(&model, random);
	for (size_t i = 0; i <= UNITS; i++)
		ids[i] = random_next(random);
	put_package(&model, ids);
	if (damaged)
		mutate(&model.sections[BELOW(2) ? DEBUG_CU_INDEX : DEBUG_ABBREV], random);
	model_finish(&model);
	for (size_t i = 0; i <= UNITS; i++) {
		struct debug_unit skeleton = { .file = &model.file, .split_id = ids[i] };

		ok(split_unit_open(&model.file, &skeleton, &(struct symtab){ 0 }, &split, &found));
		assert_true(found == (i < UNITS) || (damaged && !found));
		if (found && !damaged)
			assert_string_equal(debug_string(&split.unit.root, AT_COMP_DIR),
					    text_set(&name, "/%llx", (unsigned long long)ids[i]));
	}
}
