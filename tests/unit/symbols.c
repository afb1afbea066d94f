#include "unit.h"

#include "base/parse.h"
#include "symbols/elf_symbols.h"
#include "symbols/jit.h"
#include "writer/elf_image.h"

#include <inttypes.h>

enum {
	ENTRIES = 12,
	SAMPLES_PER_ENTRY = 20,
	ADDRESSES = 80
};

static const char *name_at(const struct symtab *symtab, uint64_t address)
{
	const struct symbol_range *range = symtab_find(symtab, address);

	return range ? symtab_name(symtab, &symtab->symbols.at[range->symbol]) : "";
}

static void end_line_as_people_do(struct text *text, uint64_t *random)
{
	static const char *const ends[] = {
		"\n", "\r\n", " \t\r\n", "\n\n", "\n# a comment\n", "\r\n\r\n  "
	};

	text_puts(text, ends[BELOW(COUNT_OF(ends))]);
}

PROPERTY(a_perf_map_gives_every_entry_at_an_address, 300)
{
	struct text names[ADDRESSES] = { 0 };
	SCOPED(perf_map_deinit) struct perf_map map = { 0 };
	SCOPED(vec_deinit) vec_u32 found = { 0 };
	SCOPED_TEXT text = { 0 };
	size_t bad_line;

	for (int entry = 0; entry < ENTRIES; entry++) {
		uint64_t start = BELOW(ADDRESSES - 20), size = BELOW(20);

		text_printf(&text,
			    BELOW(2) ? "%" PRIx64 " %" PRIx64 " f %d"
				     : "0x%" PRIX64 "\t0X%" PRIX64 "  f %d",
			    start, size, entry);
		end_line_as_people_do(&text, random);
		for (uint64_t at = start; at < start + size; at++)
			text_printf(&names[at], "f %d", entry);
	}
	ok(perf_map_parse(bytes_of(text_string(&text)), &map, &bad_line));
	assert_int_equal(bad_line, 0);
	for (uint64_t at = 0; at < ADDRESSES; text_deinit(&names[at++])) {
		SCOPED_TEXT all = { 0 };

		ok(perf_map_candidates(&map, at, BELOW(100), &found));
		vec_each(number, &found)
			text_append(&all, map.entries.at[*number].name.data,
				    map.entries.at[*number].name.size);
		assert_string_equal(text_string(&all), text_string(&names[at]));
	}
}

struct jit_sample {
	uint64_t address, time;
	uint32_t entry;
};

/* A runtime that frees whatever lies where it puts new code, and is sampled in between. */
static size_t simulate_jit(uint64_t *random, struct text *text, struct jit_sample *samples)
{
	uint32_t owners[ADDRESSES] = { 0 };
	size_t count = 0;

	for (uint32_t entry = 1; entry <= ENTRIES; entry++) {
		uint64_t start = BELOW(ADDRESSES - 20), end = start + 1 + BELOW(19);

		text_printf(text, "%" PRIx64 " %" PRIx64 " f%" PRIu32 "\n", start, end - start,
			    entry);
		for (uint64_t at = start; at < end; at++) {
			uint32_t freed = owners[at];

			for (size_t i = 0; freed && i < ADDRESSES; i++)
				owners[i] = owners[i] == freed ? 0 : owners[i];
			owners[at] = entry;
		}
		for (int i = 0; i < SAMPLES_PER_ENTRY; i++) {
			uint64_t address = BELOW(ADDRESSES);

			if (owners[address]) {
				samples[count] = (struct jit_sample){ address, count + 1,
								      owners[address] - 1 };
				count++;
			}
		}
	}
	return count;
}

PROPERTY(dating_a_perf_map_never_loses_the_function_that_ran, 300)
{
	struct jit_sample samples[ENTRIES * SAMPLES_PER_ENTRY];
	struct sampled_address sampled[ENTRIES * SAMPLES_PER_ENTRY];
	SCOPED(perf_map_deinit) struct perf_map map = { 0 };
	SCOPED(vec_deinit) vec_u32 found = { 0 };
	SCOPED_TEXT text = { 0 };
	size_t count = simulate_jit(random, &text, samples), bad_line, undated = 0, dated = 0;

	ok(perf_map_parse(bytes_of(text_string(&text)), &map, &bad_line));
	for (size_t i = 0; i < count; i++)
		sampled[i] = (struct sampled_address){ samples[i].address, samples[i].time,
						       samples[i].time };
	ok(perf_map_date(&map, sampled, count));
	for (size_t i = 0; i < count; i++) {
		bool listed = false;

		ok(perf_map_candidates(&map, samples[i].address, samples[i].time, &found));
		vec_each(number, &found)
			listed |= *number == samples[i].entry;
		assert_true(listed);
		dated += found.count;
		ok(perf_map_candidates(&map, samples[i].address, MAP_UNDATED, &found));
		undated += found.count;
	}
	assert_true(dated < undated);
}

PROPERTY(kallsyms_names_an_address_by_the_last_symbol_before_it, 200)
{
	SCOPED(kallsyms_deinit) struct kallsyms list = { 0 };
	SCOPED(symtab_deinit) struct symtab symtab = { 0 };
	char starts[ADDRESSES] = { 0 }, name[2] = "";
	uint64_t base = 0xffffffff81000000, shift = BELOW(100) << 21;

	for (int entry = 0; entry < ENTRIES; entry++) {
		uint64_t at = BELOW(ADDRESSES);
		bool module = BELOW(4) == 0, data = !starts[at] && BELOW(4) == 0;

		text_printf(&list.read, BELOW(2) ? "%" PRIx64 " %c %c%s" : "%" PRIX64 "  %c %c%s",
			    base + at, data ? 'D' : "tTwW"[BELOW(4)], 'a' + entry,
			    module ? "\t[other]" : "");
		end_line_as_people_do(&list.read, random);
		if (!module)
			starts[at] = (char)(data ? '-' : 'a' + entry);
	}
	ok(kallsyms_parse(bytes_of(text_string(&list.read)), &list));
	ok(kallsyms_table(&list, "", shift, &symtab));
	for (uint64_t at = 0; at < ADDRESSES; at++) {
		if (starts[at])
			name[0] = (char)(starts[at] == '-' ? 0 : starts[at]);
		assert_string_equal(name_at(&symtab, base + shift + at), name);
	}
}

PROPERTY(an_excerpt_of_kallsyms_agrees_with_its_table, 300)
{
	SCOPED(kallsyms_deinit) struct kallsyms list = { 0 };
	SCOPED(symtab_deinit) struct symtab whole = { 0 }, excerpt = { 0 };
	SCOPED(vec_deinit) vec_u64 wanted = { 0 };
	uint64_t base = 0xffffffff81000000, shift = BELOW(100) << 21, at = base;

	text_printf(&list.read, "%" PRIx64 " T first\n", at);
	for (int entry = 0; entry < ENTRIES; entry++)
		text_printf(&list.read, "%" PRIx64 " %c %s%c%s\n", at += BELOW(3) * BELOW(6),
			    "tTD"[BELOW(3)], BELOW(8) ? "" : "$", 'a' + entry,
			    BELOW(8) ? "" : "\t[other]");
	for (at = base + shift - 2; at < base + shift + 2ULL * ADDRESSES; at += BELOW(30))
		ok(vec_push(&wanted, at));
	ok(vec_push(&wanted, at + BELOW(20000)));
	ok(kallsyms_parse(bytes_of(text_string(&list.read)), &list));
	assert_true(kallsyms_can_excerpt(&list, shift));
	ok(kallsyms_table(&list, "", shift, &whole));
	ok(kallsyms_excerpt(&list, shift, &wanted, &excerpt));
	for (size_t i = 0; i < 2 * wanted.count; i++) {
		uint64_t address = wanted.at[i / 2] - i % 2;
		const struct symbol_range *a = symtab_find(&whole, address),
					  *b = symtab_find(&excerpt, address);

		assert_string_equal(name_at(&excerpt, address), name_at(&whole, address));
		assert_true(!a || (b && a->start == b->start && a->end == b->end &&
				   whole.symbols.at[a->symbol].alias_count ==
					   excerpt.symbols.at[b->symbol].alias_count));
	}
}

PROPERTY(a_table_made_in_pieces_equals_one_made_whole, 3)
{
	const size_t count = 40000;
	SCOPED(symtab_deinit) struct symtab whole = { 0 }, pieces = { 0 };
	SCOPED(vec_deinit) raw_symbols raw = { 0 };
	SCOPED_TEXT name = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct raw_symbol one = { .start = BELOW(8 * count),
					  .size = BELOW(2) * BELOW(BELOW(200) ? 20 : 2000),
					  .limit = UINT64_MAX,
					  .weak = BELOW(2) };

		text_set(&name, "f%u", (unsigned)BELOW(9));
		ok(symtab_add_name(&whole, bytes_of(name.bytes), "", &one.name));
		ok(symtab_add_name(&pieces, bytes_of(name.bytes), "", &one.name));
		ok(vec_push(&raw, one));
	}
	ok(symtab_finish(&whole, &raw, SYMTAB_BEST_ALIAS, ONE_JOB));
	ok(symtab_finish(&pieces, &raw, SYMTAB_BEST_ALIAS, jobs_for(4)));
	assert_int_equal(pieces.symbols.count, whole.symbols.count);
	assert_int_equal(pieces.ranges.count, whole.ranges.count);
	assert_memory_equal(pieces.symbols.at, whole.symbols.at,
			    whole.symbols.count * sizeof(struct symbol));
	assert_memory_equal(pieces.ranges.at, whole.ranges.at,
			    whole.ranges.count * sizeof(struct symbol_range));
}

PROPERTY(the_innermost_sized_symbol_names_an_address_in_any_elf, 120)
{
	static const char *const names[] = { "a", "b", "c", "d", "e", "f" };
	struct image_symbol symbols[COUNT_OF(names)];
	struct elf_image image = {
		BELOW(2),	    BELOW(2),		.base = BELOW(2) << 28,
		.text_size = 0x200, .symbols = symbols, .symbol_count = COUNT_OF(names)
	};
	uint64_t text = image.base + ELF_IMAGE_TEXT, start = text;
	SCOPED(symtab_deinit) struct symtab symtab = { 0 };
	SCOPED_ELF *file = NULL;

	image.machine = elf_image_machine(image.big_endian, image.narrow);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		symbols[i] = (struct image_symbol){ names[i], start += 1 + BELOW(9), 1 + BELOW(25),
						    STT_FUNC, STB_GLOBAL };
	elf_image_save(&image, "image");
	elf_version(EV_CURRENT);
	ok(elf_file_open(&(struct place){ .path = "image" }, &file));
	ok(elf_symbols_read(file, file, ONE_JOB, &symtab));
	for (uint64_t at = text; at < text + ADDRESSES; at++) {
		const char *want = "";

		for (size_t i = 0; i < COUNT_OF(names); i++)
			want = at - symbols[i].address < symbols[i].size ? names[i] : want;
		assert_string_equal(name_at(&symtab, at), want);
	}
}

PROPERTY(a_jitdump_of_either_order_gives_its_whole_records, 200)
{
	SCOPED(buffer_deinit) struct buffer file = { .big_endian = BELOW(2) };
	SCOPED(jit_code_deinit) struct jit_code code = { 0 };
	const uint32_t header[] = { 0x4A695444, 1, 40, 62, 0, 7, 0, 0, 0, 0 };
	enum {
		RECORD = 60,
		RECORDS = 5
	};

	for (size_t i = 0; i < COUNT_OF(header); i++)
		put_int(&file, header[i], 4);
	for (uint64_t i = 0; i < RECORDS; i++) {
		const uint64_t words[] = { 100 + i, 0, 0, 0x1000 * i, 0x10, i };

		put_int(&file, 0, 4);
		put_int(&file, RECORD, 4);
		for (size_t word = 0; word < COUNT_OF(words); word++)
			put_int(&file, words[word], 8);
		put_string(&file, (char[]){ 'f', 'n', (char)('0' + i), 0 });
	}
	file.size -= BELOW((uint64_t)RECORD * RECORDS);
	ok(jitdump_parse(bytes_in(&file), &(struct change){ .pid = 9 }, true, &code));
	assert_int_equal(code.loads.count, (file.size - sizeof(header)) / RECORD);
	for (size_t i = 0; i < code.loads.count; i++) {
		assert_true(code.loads.at[i].pid == 9 && code.loads.at[i].time == 100 + i &&
			    code.loads.at[i].end == 0x1000 * i + 0x10);
		assert_int_equal(strings_at(&code.strings, code.functions.at[i].name)[2], '0' + i);
	}
}
