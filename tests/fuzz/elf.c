/* ELF files: symbols, stubs, demangling, compressed and relocated debug sections, and lines. */
#include "sampled.h"
#include "symbols/demangle.h"
#include "symbols/elf_symbols.h"
#include "symbols/lines.h"

static void read_names(const struct elf_file *file)
{
	SCOPED(symtab_deinit) struct symtab symtab = { 0 };
	SCOPED_TEXT name = { 0 };

	pidx_error_free(elf_symbols_read(file->has_code ? file : NULL,
					 file->has_symtab ? file : NULL, &symtab));
	vec_each(symbol, &symtab.symbols)
		demangle(symtab_name(&symtab, symbol), DEMANGLE_FULL, &name);
}

static void read_lines(const struct code *code)
{
	SCOPED(line_source_close) struct line_source source = { 0 };
	SCOPED(line_reader_close) struct line_reader reader = { 0 };
	SCOPED_TEXT names = { 0 };
	struct line_query queries[SAMPLES];
	struct pidx_error *error = debug_image_make(code->file, DEBUG_FOR_LINES, &source.owned[0]);

	pidx_error_free(error);
	if (error)
		return;
	source.image = source.owned[0] ? source.owned[0] : code->file;
	expect_success(line_reader_open(&source, &reader));
	for (unsigned i = 0; i < SAMPLES; i++)
		queries[i] = (struct line_query){ .address = code_address(code, i) };
	expect_success(lines_find_units(&reader, queries, SAMPLES));
	for (size_t first = 0, end = 0; first < SAMPLES; first = end) {
		while (end < SAMPLES && queries[end].unit == queries[first].unit)
			end++;
		if (queries[first].unit)
			expect_success(lines_answer(&reader, queries + first, end - first));
	}
	for (const struct line_query *query = queries; query < queries + SAMPLES; query++) {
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
	read_names(code.file);
	read_lines(&code);
	if (goes_through_build(data, size)) {
		code_record(&code, false);
		expect(build_checked((struct pidx_build_options){ .recording = "sampled.data" }) ==
		       SAMPLES);
	}
	return 0;
}
