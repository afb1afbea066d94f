/* Recordings of every form, through the whole build. */
#include "harness.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_in_place(data, size, room, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	save("input", data, size);
	build_checked((struct pidx_build_options){ .recording = "input" });
	return 0;
}
