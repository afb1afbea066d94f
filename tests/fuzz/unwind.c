/* Unwinding through an ELF file: CFI, ARM's tables, the code itself, and signal frames. */
#include "sampled.h"
#include "unwind/arm32.h"
#include "unwind/cfi.h"
#include "unwind/cfi_rule.h"
#include "unwind/code_rule.h"

static void follow(struct walker *walker, const struct code *code, uint64_t address,
		   unsigned variant)
{
	uint64_t start = code_address(code, 0);
	struct code_site site = { .code = { code->arch, elf_code_at(code->file, start), start },
				  .address = address,
				  .is_return = variant & 1,
				  .entered_at_start = variant & 2 };

	if (site.entered_at_start)
		site.function = (struct address_range){ start, address + 256 };
	code_rule(walker, &site, &(union rule_draft){ 0 });
}

static void read_rules(const struct code *code)
{
	const struct object object = { .files.runtime = code->file };
	SCOPED(cfi_close) struct cfi cfi = { 0 };
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct walker *walker = NULL;
	struct address_range row;
	struct fde fde;

	expect_success(cfi_open(&object, true, &cfi));
	expect_success(walker_prepare(&walker, code->arch, &lock));
	for (unsigned i = 0; i < SAMPLES; i++) {
		uint64_t address = code_address(code, i);
		const struct cfi_section *section = cfi_find(&cfi, address, &fde);

		if (section)
			cfi_rule(code->arch, section, &fde, address, &(union rule_draft){ 0 }.rule,
				 &row);
		follow(walker, code, address, i);
		if (!code->arch->thumb_bit)
			continue;
		exidx_rule(code->file, address, &(union rule_draft){ 0 }.rule);
		thumb_rule(code->file, address & ~1ULL, &(union rule_draft){ 0 }.rule);
	}
	walker_destroy(walker);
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
