/* The same text as a perf map, as kallsyms and as map adjustments. The last two may be refused. */
#include "harness.h"
#include "symbols/jit.h"

#define PATH "root/tmp/perf-10.map"

static bool succeeds(struct pidx_error *error)
{
	pidx_error_free(error);
	return !error;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pidx_build_options options = { .recording = "untimed.data",
					      .map_adjustments = (const char *[]){ "@" PATH } };
	SCOPED(symtab_deinit) struct symtab kernel = { 0 };
	SCOPED(perf_map_deinit) struct perf_map map = { 0 };
	SCOPED(adjustments_deinit) struct adjustments adjustments = { 0 };
	SCOPED(kallsyms_deinit) struct kallsyms list = { 0 };
	size_t bad_line;

	save(PATH, data, size);
	expect_success(perf_map_parse((struct bytes){ data, size }, &map, &bad_line));
	if (succeeds(kallsyms_read(&(struct place){ .path = PATH }, NULL, NULL, &list))) {
		expect_success(kallsyms_table(&list, "", 0, &kernel));
		options.kallsyms = PATH;
	}
	options.map_adjustment_count =
		succeeds(adjustments_parse(&adjustments, options.map_adjustments, 1));
	/* The objects of adjustments are opened, and the fuzzer is to name none outside its folder.
	 */
	vec_each(adjustment, &adjustments.list)
		if (adjustment->object[0] == '/' || strstr(adjustment->object, ".."))
			options.map_adjustment_count = 0;
	if (goes_through_build(data, size))
		expect(build_checked(options) > 0);
	return 0;
}
