#include "symbols/go_table.h"

#include "base/text.h"

/* Words of the runtime's moduledata, which begins with a pointer to the table's header. */
enum {
	MODULE_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_MOST_WORDS = 64
};

/* Places in a function's two arrays. */
enum {
	PC_DATA_INLINED_CALL = 2,
	DATA_INLINED_CALLS = 3
};

void go_table_deinit(struct go_table *table)
{
	vec_deinit(&table->relocated);
	*table = (struct go_table){ 0 };
}

static size_t word_size(const struct go_table *table)
{
	return elf_word_size(table->file);
}

/* Empty if the offset is outside the part. */
static struct cursor cursor_at(const struct go_table *table, struct bytes part, uint64_t offset)
{
	struct cursor c = cursor_over(part, elf_swaps(table->file));

	cursor_take(&c, offset);
	return c;
}

static const char *string_at(const struct go_table *table, struct bytes part, uint64_t offset)
{
	struct cursor c = cursor_at(table, part, offset);

	return cursor_terminated(&c);
}

/* Some linkers leave zeroes where a position-independent file has pointers. */
static struct pidx_error *list_relocated(struct go_table *table)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	GElf_Rela relocation;

	for (struct section section = { 0 }, symbols; elf_next_section(table->file, &section);) {
		if (section.header.sh_type != SHT_RELA || !(section.header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *targets = elf_section_at(table->file, section.header.sh_link, &symbols)
					    ? elf_getdata(symbols.handle, NULL)
					    : NULL;

		for (int i = 0; elf_relocation(&section, i, &relocation); i++) {
			GElf_Sym target = { 0 };

			if (GELF_R_SYM(relocation.r_info))
				gelf_getsym(targets, (int)GELF_R_SYM(relocation.r_info), &target);
			TRY(vec_push(
				&table->relocated,
				(struct keyed){ relocation.r_offset,
						target.st_value + (uint64_t)relocation.r_addend }));
		}
	}
	return sort_keyed(&table->relocated, &spare);
}

static uint64_t relocated_or(const struct go_table *table, uint64_t address, uint64_t stored)
{
	const vec_keyed *all = &table->relocated;
	size_t at = COUNT_BEFORE(all->at, all->count, item, item->key < address);

	return at < all->count && all->at[at].key == address ? all->at[at].value : stored;
}

static uint64_t word_at(const struct go_table *table, uint64_t base, uint64_t index)
{
	uint64_t address = base + index * word_size(table);
	struct cursor c = elf_at_address(table->file, address);

	return relocated_or(table, address, cursor_uint(&c, word_size(table)));
}

/* Of a byte of the table. */
static uint64_t address_of(const struct go_table *table, const uint8_t *byte)
{
	return table->address + (uint64_t)(byte - elf_at_address(table->file, table->address).next);
}

/* For a cursor that is within the table. */
static uint64_t take_pointer(const struct go_table *table, struct cursor *c)
{
	const uint8_t *place = c->next;
	uint64_t stored = cursor_uint(c, word_size(table));

	return stored || c->overrun ? stored : relocated_or(table, address_of(table, place), 0);
}

static enum go_format format_of(uint32_t magic)
{
	switch (magic) {
	case 0xfffffffa:
		return GO_1_16;
	case 0xfffffff0:
		return GO_1_18;
	case 0xfffffff1:
		return GO_1_20;
	default:
		return GO_NONE;
	}
}

static size_t entry_field_size(const struct go_table *table)
{
	return table->format == GO_1_16 ? word_size(table) : 4;
}

static bool read_header(struct go_table *table, uint64_t address)
{
	struct bytes *const parts[] = { &table->names, &table->unit_files, &table->file_names,
					&table->pc_values, &table->functions };
	struct cursor c = elf_at_address(table->file, address);
	const struct bytes whole = { c.next, c.left };
	uint64_t starts[COUNT_OF(parts) + 1];
	size_t word = word_size(table);

	table->address = address;
	table->format = format_of(cursor_u32(&c));
	if (cursor_u16(&c) || !(table->instruction_unit = cursor_u8(&c)) || cursor_u8(&c) != word)
		return false;
	uint64_t count = cursor_uint(&c, word);

	cursor_take_items(&c, table->format == GO_1_16 ? 1 : 2,
			  word); /* files; where code starts */
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		starts[i] = cursor_uint(&c, word);
	starts[COUNT_OF(parts)] = whole.size;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (!bytes_slice(whole, starts[i], starts[i + 1] - starts[i], parts[i]))
			return false;
	table->function_count = (uint32_t)count;
	return table->format && count < UINT32_MAX &&
	       count < table->functions.size / (2 * entry_field_size(table));
}

static bool is_module(const struct go_table *table, uint64_t address)
{
	return word_at(table, address, MODULE_NAMES) == address_of(table, table->names.data);
}

/* 0 if there is none. */
static uint64_t find_module(const struct go_table *table)
{
	size_t word = word_size(table);
	GElf_Phdr segment;

	vec_each(pointer, &table->relocated)
		if (pointer->value == table->address && is_module(table, pointer->key))
			return pointer->key;
	for (size_t next = 0; elf_next_segment(table->file, &next, &segment);) {
		uint64_t at = (segment.p_vaddr + word - 1) / word * word;

		for (struct cursor c = elf_at_address(table->file, at);
		     segment.p_flags & PF_W && c.left; at += word)
			if (cursor_uint(&c, word) == table->address && is_module(table, at))
				return at;
	}
	return 0;
}

/*
 * Releases add members to moduledata without changing the table's format. All have a slice of the
 * text sections, which can be told by its contents, and the base of the functions' data just before
 * it. Go 1.26 put one word between them, and stopped giving the start of the code in the header.
 */
static bool read_module(struct go_table *table)
{
	uint64_t module = find_module(table);
	bool header_has_text = word_at(table, table->address + 8, 2);

	table->text = module ? word_at(table, module, MODULE_TEXT) : 0;
	for (uint64_t i = MODULE_TEXT + 2; table->text && i < MODULE_MOST_WORDS; i++) {
		uint64_t sections = word_at(table, module, i),
			 count = word_at(table, module, i + 1);

		if (!count || count > UINT16_MAX || word_at(table, module, i + 2) != count ||
		    word_at(table, sections, 0) || word_at(table, sections, 2) != table->text)
			continue;
		struct cursor c = elf_at_address(table->file, sections);

		table->text_section_count = (uint32_t)count;
		table->text_sections = sections;
		table->function_data = word_at(table, module, i - (header_has_text ? 1 : 2));
		return cursor_take_items(&c, count, 3 * word_size(table));
	}
	return false;
}

static bool read_table(struct go_table *table, uint64_t address)
{
	return read_header(table, address) &&
	       (table->format == GO_1_16 ? find_module(table) != 0 : read_module(table));
}

/* An external linker merges the table's section into others. */
static bool search_segments(struct go_table *table)
{
	unsigned tries_left = 16; /* each may take a pass over the data */
	GElf_Phdr segment;

	for (size_t next = 0; elf_next_segment(table->file, &next, &segment);) {
		uint64_t at = (segment.p_vaddr + 3) / 4 * 4;

		for (struct cursor c = elf_at_address(table->file, at); c.left && tries_left;
		     at += 4) {
			if (!format_of(cursor_u32(&c)) || !read_header(table, at))
				continue;
			if (read_table(table, at))
				return true;
			tries_left--;
		}
	}
	return false;
}

/* For a file whose sections, or their names, a tool has dropped. Go's linker puts it first. */
static bool has_go_note(const struct elf_file *file)
{
	GElf_Phdr segment;
	struct bytes owner;

	for (int i = 0; i < UINT16_MAX && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE &&
		    bytes_slice(file->mapped.bytes, segment.p_offset + sizeof(GElf_Nhdr), 4,
				&owner) &&
		    memcmp(owner.data, "Go\0", 4) == 0)
			return true;
	return false;
}

bool go_is_program(const struct elf_file *file)
{
	for (struct section section = { 0 }; elf_next_section(file, &section);)
		if (ends_with(section.name, ".gopclntab") || starts_with(section.name, ".go.") ||
		    starts_with(section.name, ".note.go."))
			return file->header.e_type != ET_REL;
	return has_go_note(file);
}

struct pidx_error *go_table_open(const struct elf_file *file, struct go_table *table)
{
	struct section own;

	*table = (struct go_table){ .file = file };
	if (!go_is_program(file))
		return NULL;
	TRY(list_relocated(table));
	bool has_section = elf_find_section(file, ".gopclntab", &own) ||
			   elf_find_section(file, ".data.rel.ro.gopclntab", &own);

	if (!(has_section ? read_table(table, own.header.sh_addr) : search_segments(table)))
		go_table_deinit(table);
	return NULL;
}

/* Offsets leave out what an external linker puts between the text sections. */
static uint64_t text_address(const struct go_table *table, uint64_t offset, bool is_end)
{
	for (uint32_t i = 0; table->text_section_count > 1 && i < table->text_section_count; i++)
		if (offset < word_at(table, table->text_sections, 3 * i + 1) + is_end ||
		    i + 1 == table->text_section_count)
			return word_at(table, table->text_sections, 3 * i + 2) + offset -
			       word_at(table, table->text_sections, 3 * i);
	return table->text + offset;
}

static struct cursor entry_of(const struct go_table *table, uint32_t number)
{
	return cursor_at(table, table->functions, 2ULL * entry_field_size(table) * number);
}

/* One more entry follows the last function's, and gives its end. */
static uint64_t boundary(const struct go_table *table, uint32_t number, bool is_end)
{
	struct cursor c = entry_of(table, number + is_end);

	return table->format == GO_1_16 ? take_pointer(table, &c)
					: text_address(table, cursor_u32(&c), is_end);
}

/* Go 1.16 stores no flags. Its runtime knew these functions by name too. */
static uint8_t flags_by_name(const char *name)
{
	static const struct {
		const char *name;
		uint8_t flags;
	} special[] = {
		{ "runtime.goexit", GO_TOP_FRAME },	{ "runtime.mstart", GO_TOP_FRAME },
		{ "runtime.rt0_go", GO_TOP_FRAME },	{ "runtime.mcall", GO_WRITES_SP },
		{ "runtime.morestack", GO_WRITES_SP },	{ "runtime.systemstack", GO_WRITES_SP },
		{ "runtime.asmcgocall", GO_WRITES_SP }, { "runtime.cgocallback", GO_WRITES_SP },
		{ "runtime.gogo", GO_WRITES_SP },	{ "runtime.jmpdefer", GO_WRITES_SP },
		{ "runtime.clone", GO_WRITES_SP },	{ "runtime.nanotime1", GO_WRITES_SP },
		{ "runtime.walltime1", GO_WRITES_SP },
	};

	for (size_t i = 0; i < COUNT_OF(special); i++)
		if (strcmp(name, special[i].name) == 0)
			return special[i].flags;
	return 0;
}

bool go_function_numbered(const struct go_table *table, uint32_t number,
			  struct go_function *function)
{
	if (number >= table->function_count)
		return false;
	size_t field = entry_field_size(table);
	struct cursor c = entry_of(table, number);

	cursor_take(&c, field);
	c = cursor_at(table, table->functions, cursor_uint(&c, field));
	cursor_take(&c, field); /* its start once more */
	function->start = boundary(table, number, false);
	function->end = boundary(table, number, true);
	function->name = string_at(table, table->names, cursor_u32(&c));
	cursor_take(&c, 8); /* the size of its arguments; where deferred calls return */
	function->frame_sizes = cursor_u32(&c);
	function->files = cursor_u32(&c);
	function->lines = cursor_u32(&c);
	function->pc_data_count = cursor_u32(&c);
	function->first_file = cursor_u32(&c);
	cursor_take(&c, table->format == GO_1_20 ? 5 : 1); /* its first line; its kind */
	function->flags = cursor_u8(&c) & (GO_TOP_FRAME | GO_WRITES_SP);
	cursor_u8(&c);
	function->data_count = cursor_u8(&c);
	function->tail = c;
	if (c.overrun || !function->name || function->start > function->end)
		return false;
	if (table->format == GO_1_16 && !function->flags)
		function->flags = flags_by_name(function->name);
	return true;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint32_t low = 0, high = table->function_count;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		*(boundary(table, middle, false) <= address ? &low : &high) = middle;
	}
	return go_function_numbered(table, low, function) && function->start <= address &&
	       address < function->end;
}

/* A list of steps: a change of the value in zigzag code, and the length of code that it holds for.
 */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t list, uint64_t address)
{
	struct cursor c = cursor_at(table, table->pc_values, list);
	uint32_t value = UINT32_MAX;

	for (uint64_t end = function->start; list && address >= function->start;) {
		uint32_t change = (uint32_t)cursor_uleb128(&c);
		uint32_t length = (uint32_t)cursor_uleb128(&c);

		if (c.overrun || (!change && (end != function->start || !length)))
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)length * table->instruction_unit;
		if (address < end)
			return (int32_t)value;
	}
	return -1;
}

bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, uint32_t *size_bytes)
{
	int32_t size = value_at(table, function, function->frame_sizes, address);

	*size_bytes = (uint32_t)size;
	return size >= 0;
}

/* The address of the function's array of inlined calls, or 0. */
static uint64_t inlined_calls(const struct go_table *table, const struct go_function *function)
{
	struct cursor c = function->tail;

	if (function->data_count <= DATA_INLINED_CALLS ||
	    !cursor_take_items(&c, function->pc_data_count, 4))
		return 0;
	if (table->format == GO_1_16) {
		cursor_take(&c, address_of(table, c.next) % word_size(table));
		cursor_take_items(&c, DATA_INLINED_CALLS, word_size(table));
		return take_pointer(table, &c);
	}
	cursor_take_items(&c, DATA_INLINED_CALLS, 4);
	uint32_t offset = cursor_u32(&c);

	return c.overrun || offset == UINT32_MAX ? 0 : table->function_data + offset;
}

static void find_call(const struct go_table *table, const struct go_function *function,
		      uint64_t address, struct go_position *position)
{
	const size_t size = table->format == GO_1_20 ? 16 : 20,
		     name_at = table->format == GO_1_20 ? 4 : 12;
	uint64_t calls = inlined_calls(table, function);
	struct cursor c = function->tail;

	if (!calls || function->pc_data_count <= PC_DATA_INLINED_CALL)
		return;
	cursor_take_items(&c, PC_DATA_INLINED_CALL, 4);
	int32_t number = value_at(table, function, cursor_u32(&c), address);

	if (number < 0)
		return;
	c = elf_at_address(table->file, calls + (uint64_t)number * size + name_at);
	position->callee = string_at(table, table->names, cursor_u32(&c));
	position->call_site = function->start + cursor_u32(&c);
	position->call = c.overrun ? -1 : number;
}

struct go_position go_position_at(const struct go_table *table, const struct go_function *function,
				  uint64_t address)
{
	int32_t file = value_at(table, function, function->files, address),
		line = value_at(table, function, function->lines, address);
	struct go_position position = { .call = -1 };

	if (file >= 0 && line >= 0) {
		struct cursor c = cursor_at(table, table->unit_files,
					    4 * ((uint64_t)function->first_file + (uint32_t)file));
		uint32_t name = cursor_u32(&c);

		position.file = c.overrun ? NULL : string_at(table, table->file_names, name);
		position.line = (uint32_t)line;
	}
	find_call(table, function, address, &position);
	return position;
}
