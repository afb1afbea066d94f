/* Unwinding through an ELF file: CFI, ARM's tables, Thumb code, prologues and signal frames. */
#include "sampled.h"
#include "unwind/arm32.h"
#include "unwind/cfi.h"

static void read_rules(const struct code *code)
{
	const struct object object = { .files.runtime = code->file };
	SCOPED(cfi_files_close) struct cfi_files files = { 0 };
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(cfi_close) struct cfi cfi = { 0 };
	uint64_t end;

	expect_success(cfi_files_open(&object, &files));
	for (unsigned i = 0; i < SAMPLES; i++) {
		uint64_t address = code_address(code, i);

		cfi_rule(&cfi, &arena, &files, code->arch, address, &(union rule_draft){ 0 }.rule,
			 &end);
		if (!code->arch->thumb_bit)
			continue;
		exidx_rule(code->file, address, &(union rule_draft){ 0 }.rule);
		thumb_rule(code->file, address & ~1ULL, &(union rule_draft){ 0 }.rule);
	}
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_in_place(data, size, room, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pidx_build_options options = { .recording = "sampled.data", .no_lines = true };
	SCOPED(code_close) struct code code = code_open(data, size);

	if (!code.file)
		return 0;
	read_rules(&code);
	if (goes_through_build(data, size)) {
		code_record(&code, true);
		expect(build_checked(options) == SAMPLES);
		/* This one refuses other architectures than the host's. */
		options.unwinder = PIDX_UNWINDER_LIBUNWIND;
		build_checked(options);
	}
	return 0;
}
