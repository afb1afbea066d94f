/* Recordings of every form, through the whole build. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	save("input", data, size);
	build_checked((struct pidx_build_options){ .recording = "input" });
	return 0;
}
