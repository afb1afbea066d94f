/* What `llvm-profgen --unsymbolized-profile` reads: a list of straight runs, and one of branches.
 */
#include "output/writer.h"

#include <inttypes.h>

enum {
	PAGE_SIZE_OF_READER = 4096, /* on every architecture */
	OUTSIDE_ADDRESS = 1
};

/* It counts from the page on which the code begins, modulo 2^64. */
static uint64_t offset_of(const struct pidx_code_profile *profile, uint64_t address)
{
	return (address == PIDX_OUTSIDE ? OUTSIDE_ADDRESS : address) -
	       profile->text_address / PAGE_SIZE_OF_READER * PAGE_SIZE_OF_READER;
}

static struct pidx_error *write_profile(struct writer *writer)
{
	const struct pidx_code_profile *profile = writer->report->code_profile;
	struct text *out = &writer->sink.text;

	text_printf(out, "%zu\n", profile->run_count);
	for (size_t i = 0; i < profile->run_count && sink_drain(&writer->sink); i++)
		text_printf(out, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n",
			    offset_of(profile, profile->runs[i].first),
			    offset_of(profile, profile->runs[i].last), profile->runs[i].count);
	text_printf(out, "%zu\n", profile->jump_count);
	for (size_t i = 0; i < profile->jump_count && sink_drain(&writer->sink); i++)
		text_printf(out, "%" PRIx64 "->%" PRIx64 ":%" PRIu64 "\n",
			    offset_of(profile, profile->jumps[i].from),
			    offset_of(profile, profile->jumps[i].to), profile->jumps[i].count);
	return NULL;
}

const struct format format_llvm_profgen = { .write[SHAPE_LLVM_PROFILE] = write_profile };
