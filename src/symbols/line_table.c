#include "symbols/line_table.h"

#include "base/text.h"
#include "symbols/v8.h"

#include <dwarf.h>

/* What an opcode does if its operand, if any, is one byte. */
struct short_instruction {
	uint32_t mask, expected; /* of its first four bytes, lowest first, if that is so */
	uint16_t address_step;
	int16_t line_step;
	uint8_t size;
	bool adds_row, advances_address, advances_line, sets_file;
};

static void start_sequence(struct line_table *table)
{
	table->state = (struct line_row){ .file = 1, .line = 1 };
	table->in_sequence = false;
}

void line_table_open(const struct debug_unit *unit, struct line_table *table)
{
	struct debug_encoding *encoding = &table->encoding;
	struct cursor all = debug_cursor(unit->file, DEBUG_LINE,
					 debug_number(&unit->root, AT_STMT_LIST, UINT64_MAX));

	*encoding = unit->encoding;
	struct cursor c = debug_take_part(&all, &encoding->offset_size);

	encoding->version = cursor_u16(&c);
	cursor_take(&c, encoding->version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
	struct cursor header =
		cursor_over(cursor_bytes(&c, cursor_uint(&c, encoding->offset_size)), c.swap);

	table->instruction_size = cursor_u8(&header);
	cursor_take(&header, encoding->version >= 4 ? 2 : 1); /* operations in a word; is_stmt */
	table->line_base = (int8_t)cursor_u8(&header);
	table->line_range = cursor_u8(&header);
	table->opcode_base = cursor_u8(&header);
	table->operand_counts = cursor_take(&header, table->opcode_base - 1ULL);
	if (header.overrun || !table->line_range || encoding->version < 2 || encoding->version > 5)
		c = header = (struct cursor){ 0 };
	table->unit = unit;
	table->lists = header;
	table->program = c;
	table->folders.count = table->files.count = table->opcodes.count = 0;
	start_sequence(table);
}

void line_table_deinit(struct line_table *table)
{
	vec_deinit(&table->folders);
	vec_deinit(&table->files);
	vec_deinit(&table->opcodes);
}

/* Before DWARF 5. An empty name ends the list. */
static struct line_file take_plain_file(struct cursor *c)
{
	struct line_file file = { .name = cursor_terminated(c) };

	if (!file.name || !*file.name)
		return (struct line_file){ 0 };
	file.folder = cursor_uleb128(c);
	cursor_uleb128(c); /* its time and size, which compilers leave as 0 */
	cursor_uleb128(c);
	return file;
}

/* Both count from 1, and folder 0 is the unit's. */
static struct pidx_error *read_plain_lists(struct line_table *table, struct cursor c)
{
	TRY(vec_resize(&table->folders, 1));
	TRY(vec_resize(&table->files, 1));
	for (const char *folder; (folder = cursor_terminated(&c)) && *folder;)
		TRY(vec_push(&table->folders, folder));
	for (struct line_file file; (file = take_plain_file(&c)).name;)
		TRY(vec_push(&table->files, file));
	return NULL;
}

/* In DWARF 5, a list begins with the kind and form of each member of its items. */
static struct pidx_error *read_described_list(struct line_table *table, struct cursor *c,
					      bool of_folders)
{
	uint8_t member_count = cursor_u8(c);
	const struct cursor members = *c;

	for (unsigned i = 0; i < 2U * member_count; i++)
		cursor_uleb128(c);
	uint64_t count = cursor_uleb128(c);

	for (count = count <= c->left ? count : 0; count; count--) {
		struct line_file item = { 0 };
		struct cursor member = members;

		for (unsigned i = 0; i < member_count; i++) {
			uint64_t kind = cursor_uleb128(&member);
			struct debug_value value =
				debug_take_value(c, table->encoding, cursor_uleb128(&member));

			if (kind == DW_LNCT_path)
				item.name = debug_value_string(table->unit, value);
			else if (kind == DW_LNCT_directory_index)
				item.folder = value.number;
			else if (kind == DW_LNCT_MD5 && value.form == DW_FORM_data16)
				item.md5 = value.bytes;
		}
		TRY(of_folders ? vec_push(&table->folders, item.name)
			       : vec_push(&table->files, item));
	}
	return NULL;
}

static struct pidx_error *read_lists(struct line_table *table)
{
	struct cursor c = table->lists;

	if (!c.left)
		return NULL;
	table->lists.left = 0;
	if (table->encoding.version < 5)
		return read_plain_lists(table, c);
	TRY(read_described_list(table, &c, true));
	return read_described_list(table, &c, false);
}

/* `perf inject` names its files within the program. */
static struct pidx_error *define_file(struct line_table *table, struct cursor operands)
{
	struct line_file file = take_plain_file(&operands);

	TRY(read_lists(table));
	/* It copies a jitdump's mark for "the same file again" as a name. */
	if (file.name && strcmp(file.name, "\xff") == 0 && table->files.count)
		file = table->files.at[table->files.count - 1];
	if (file.name && table->unit->file->line_shift && v8_is_garbled(file.name))
		file.name = NULL;
	return vec_push(&table->files, file);
}

enum effect {
	NO_ROW,
	ROW,
	END_OF_SEQUENCE
};

static enum effect run_extended(struct line_table *table)
{
	struct cursor *c = &table->program,
		      operands = cursor_over(cursor_bytes(c, cursor_uleb128(c)), c->swap);
	uint8_t opcode = cursor_u8(&operands);

	if (opcode == DW_LNE_set_address)
		table->state.address =
			cursor_uint(&operands, operands.left) - table->unit->file->line_shift;
	if (opcode == DW_LNE_define_file) {
		struct pidx_error *error = define_file(table, operands);

		table->lacked_memory |= error != NULL;
		pidx_error_free(error);
	}
	return opcode == DW_LNE_end_sequence ? END_OF_SEQUENCE : NO_ROW;
}

static enum effect run_instruction(struct line_table *table)
{
	struct cursor *c = &table->program;
	struct line_row *state = &table->state;
	unsigned opcode = cursor_u8(c);

	if (opcode >= table->opcode_base) {
		opcode -= table->opcode_base;
		state->address += (uint64_t)(opcode / table->line_range) * table->instruction_size;
		state->line += (uint32_t)(table->line_base + (int)(opcode % table->line_range));
		return ROW;
	}
	switch (opcode) {
	case 0:
		return run_extended(table);
	case DW_LNS_copy:
		return ROW;
	case DW_LNS_advance_pc:
		state->address += cursor_uleb128(c) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		state->line += (uint32_t)cursor_sleb128(c);
		break;
	case DW_LNS_set_file:
		state->file = cursor_uleb128(c);
		break;
	case DW_LNS_const_add_pc:
		state->address += (uint64_t)((255U - table->opcode_base) / table->line_range) *
				  table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		state->address += cursor_u16(c);
		break;
	default:
		for (unsigned left = table->operand_counts[opcode - 1]; left; left--)
			cursor_uleb128(c);
	}
	return NO_ROW;
}

bool line_table_next(struct line_table *table)
{
	while (table->program.left) {
		enum effect effect = run_instruction(table);

		if (effect == NO_ROW)
			continue;
		if (!table->in_sequence)
			table->first = table->pending = table->state;
		table->in_sequence = true;
		table->row = table->pending;
		table->end = table->state.address;
		table->pending = table->state;
		/* Some releases of V8 write each file name one row late. */
		if (table->unit->file->line_shift && table->row.file != table->state.file)
			table->row.file = UINT64_MAX;
		if (effect == END_OF_SEQUENCE)
			start_sequence(table);
		if (table->row.address < table->end &&
		    debug_is_code(table->unit->file, table->first.address))
			return true;
	}
	return false;
}

static struct short_instruction describe_opcode(const struct line_table *table, unsigned opcode)
{
	struct short_instruction plain = { .size = 1 },
				 with_operand = { .mask = 0x8000, .size = 2 },
				 never = { .expected = 1 };
	unsigned special = (opcode >= table->opcode_base ? opcode : 255) - table->opcode_base;
	uint16_t address_step = (uint16_t)(special / table->line_range * table->instruction_size);

	if (opcode >= table->opcode_base)
		return (struct short_instruction){
			.address_step = address_step,
			.line_step =
				(int16_t)(table->line_base + (int)(special % table->line_range)),
			.size = 1,
			.adds_row = true
		};
	switch (opcode) {
	case 0:
		return (struct short_instruction){ .mask = 0xffffff,
						   .expected =
							   DW_LNE_set_discriminator << 16 | 2 << 8,
						   .size = 4 };
	case DW_LNS_copy:
		plain.adds_row = true;
		return plain;
	case DW_LNS_const_add_pc:
		plain.address_step = address_step;
		return plain;
	case DW_LNS_advance_pc:
	case DW_LNS_advance_line:
	case DW_LNS_set_file:
		with_operand.advances_address = opcode == DW_LNS_advance_pc;
		with_operand.advances_line = opcode == DW_LNS_advance_line;
		with_operand.sets_file = opcode == DW_LNS_set_file;
		return with_operand;
	case DW_LNS_fixed_advance_pc:
		return never;
	default:
		return table->operand_counts[opcode - 1] > 1 ? never
		       : table->operand_counts[opcode - 1]   ? with_operand
							     : plain;
	}
}

static inline uint64_t choose(bool first, uint64_t a, uint64_t b)
{
	return b ^ ((a ^ b) & -(uint64_t)first);
}

/* Few rows are asked about, and the order of opcodes cannot be predicted. So this has no branch for
 * each. */
struct pidx_error *line_table_skip(struct line_table *table, uint64_t address)
{
	struct line_row state = table->state, pending = table->pending;

	if (!table->in_sequence || address < state.address)
		return NULL;
	for (unsigned opcode = (unsigned)table->opcodes.count; opcode <= UINT8_MAX; opcode++) {
		TRY(vec_push(&table->opcodes, describe_opcode(table, opcode)));
		table->sizes[opcode] = table->opcodes.at[opcode].size;
	}
	const uint8_t *next = table->program.next, *end = next + table->program.left;
	while (end - next >= 4) {
		const struct short_instruction *one = &table->opcodes.at[*next];
		uint64_t operand = next[1],
			 step = one->address_step +
				operand * one->advances_address * table->instruction_size;

		if ((load_u32(next, HOST_BIG_ENDIAN) & one->mask) != one->expected ||
		    step > address - state.address)
			break;
		next += table->sizes[*next];
		state.address += step;
		state.line += (uint32_t)(one->line_step +
					 (((int)operand ^ 0x40) - 0x40) * one->advances_line);
		state.file = choose(one->sets_file, operand, state.file);
		pending.address = choose(one->adds_row, state.address, pending.address);
		pending.line = (uint32_t)choose(one->adds_row, state.line, pending.line);
		pending.file = choose(one->adds_row, state.file, pending.file);
	}
	cursor_take(&table->program, (size_t)(next - table->program.next));
	table->state = state;
	table->pending = pending;
	return NULL;
}

static struct pidx_error *complete_file(const struct line_table *table, struct arena *arena,
					struct line_file *file)
{
	const char *own =
		file->folder < table->folders.count ? table->folders.at[file->folder] : NULL;
	const char *base = debug_string(&table->unit->root, AT_COMP_DIR);
	/* A prefix map makes the unit's folder relative, and those below it start as it does. */
	bool repeats = own && base && starts_with(own, base) && strchr("/", own[strlen(base)]);
	const char *const parts[] = { repeats ? NULL : base, own, file->name };
	SCOPED_TEXT text = { 0 };

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (!parts[i] || !*parts[i])
			continue;
		text.size = parts[i][0] == '/' ? 0 : text.size;
		text_printf(&text, "%s%s", text.size ? "/" : "", parts[i]);
	}
	TRY(arena_printf(arena, &file->path, "%s", text_string(&text)));
	if (file->md5) {
		text.size = 0;
		text_hex(&text, file->md5, 16);
		TRY(arena_printf(arena, &file->md5_text, "%s", text_string(&text)));
	}
	return text_check(&text);
}

struct pidx_error *line_table_file(struct line_table *table, uint64_t number, struct arena *arena,
				   const struct line_file **out)
{
	*out = NULL;
	TRY(table->lacked_memory ? error_no_memory() : read_lists(table));
	if (number >= table->files.count || !table->files.at[number].name)
		return NULL;
	*out = &table->files.at[number];
	return (*out)->path ? NULL : complete_file(table, arena, &table->files.at[number]);
}
