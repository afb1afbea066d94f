/* Jitdump files, with a recording on their clock and with one on another. */
#include "harness.h"
#include "symbols/jit_lines.h"

static void read_lines(const struct jit_code *code)
{
	SCOPED_ARENA arena = { 0 };
	SCOPED(jit_lines_deinit) struct jit_lines lines = { .code = code, .arena = &arena };
	struct source_place place;

	for (uint32_t load = 0; load < code->loads.count; load++) {
		expect_success(jit_line_at(&lines, load, 0x50, &place));
		expect(!place.file || strlen(place.file) > 0);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(jit_code_deinit) struct jit_code code = { 0 };
	bool timed = size % 2;

	pidx_error_free(
		jitdump_parse((struct bytes){ data, size }, &(struct change){ 0 }, timed, &code));
	expect(code.functions.count == code.loads.count);
	read_lines(&code);
	if (goes_through_build(data, size)) {
		save("root/jit-10.dump", data, size);
		expect(build_checked((struct pidx_build_options){
			       .recording = timed ? "perf.data" : "untimed.data",
			       .no_lines = true }) > 0);
	}
	return 0;
}
