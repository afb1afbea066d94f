/* ELF files: symbols, stubs, demangling, compressed and relocated debug sections, and lines. */
#include "sampled.h"
#include "symbols/demangle.h"
#include "symbols/elf_symbols.h"
#include "symbols/lines.h"

static void read_names(const struct elf_file *file, struct symtab *symtab)
{
	SCOPED(ada_units_deinit) struct ada_units ada = { 0 };
	SCOPED_TEXT name = { 0 };

	pidx_error_free(elf_symbols_read(file->has_code ? file : NULL,
					 file->has_symtab ? file : NULL, ONE_JOB, symtab));
	expect_success(ada_units_read(file, &ada));
	vec_each(symbol, &symtab->symbols)
		demangle(symtab_name(symtab, symbol), &ada, DEMANGLE_FULL, &name);
}

/* The file stands in for its own .dwo or .dwp file. */
static void read_split_unit(const struct elf_file *file, const struct line_source *source)
{
	SCOPED(debug_unit_deinit) struct debug_unit skeleton = { 0 };
	SCOPED(split_unit_deinit) struct split_unit split = { 0 };
	struct debug_file sections;
	bool found;

	debug_file_init(&sections, file, true);
	if (debug_unit_open(&source->main, 0, NULL, &skeleton))
		expect_success(
			split_unit_open(&sections, &skeleton, source->symtab, &split, &found));
}

static void read_frame_size(const struct go_table *table, uint64_t address)
{
	struct go_function function;
	uint32_t size;

	if (go_function_at(table, address, &function))
		go_frame_size(table, &function, address, &size);
}

static void read_lines(const struct code *code, struct object *object)
{
	SCOPED(line_source_close)
	struct line_source source = { .symtab = &object->symtab, .has_dwarf = true };
	SCOPED_ARENA arena = { 0 };
	SCOPED_TEXT names = { 0 };
	struct line_query queries[SAMPLES];
	struct keyed units[SAMPLES];
	SCOPED(vec_deinit) covered_ranges coverage = { 0 };

	expect_success(line_source_open(object, ONE_JOB, &object->log, &source));
	expect_success(lines_find_coverage(&source, &coverage));
	read_split_unit(code->file, &source);
	for (unsigned i = 0; i < SAMPLES; i++)
		units[i] = (struct keyed){ code_address(code, i), code_address(code, i) };
	expect_success(lines_find_units(&source, &(vec_keyed){ units, SAMPLES, SAMPLES }));
	for (unsigned i = 0; i < SAMPLES; i++)
		queries[i] = (struct line_query){ .address = units[i].value, .unit = units[i].key };
	for (size_t first = 0, end = 0; first < SAMPLES; first = end) {
		while (end < SAMPLES && queries[end].unit == queries[first].unit)
			end++;
		if (queries[first].unit)
			expect_success(lines_answer(&source, &arena, queries + first, end - first));
	}
	for (const struct line_query *query = queries; query < queries + SAMPLES; query++) {
		read_frame_size(&source.go, query->address);
		text_puts(&names, query->place.file ? query->place.file : "");
		for (const struct inlined_call *call = query->inlined; call; call = call->within)
			text_puts(&names, call->function ? call->function : "");
	}
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_in_place(data, size, room, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(code_close) struct code code = code_open(data, size);

	if (!code.file)
		return 0;
	struct object object = { .files = { .runtime = code.file, .dwarf = code.file } };

	read_names(code.file, &object.symtab);
	read_lines(&code, &object);
	object.files = (struct located){ 0 };
	object_deinit(&object);
	if (goes_through_build(data, size)) {
		code_record(&code, false);
		expect(build_checked((struct pidx_build_options){ .recording = "sampled.data" }) ==
		       SAMPLES);
	}
	return 0;
}
