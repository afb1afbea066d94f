/* What `perf2bolt --pa` reads, in the kinds of lines that old and new versions both know. */
#include "output/writer.h"

#include <inttypes.h>

/* No function lies at 0. */
static uint64_t address_of(uint64_t address)
{
	return address == PIDX_OUTSIDE ? 0 : address;
}

static struct pidx_error *write_profile(struct writer *writer)
{
	const struct pidx_code_profile *profile = writer->report->code_profile;
	struct text *out = &writer->sink.text;

	for (size_t i = 0; i < profile->jump_count && sink_drain(&writer->sink); i++)
		text_printf(out, "B %" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIu64 "\n",
			    address_of(profile->jumps[i].from), address_of(profile->jumps[i].to),
			    profile->jumps[i].count, profile->jumps[i].mispredicted);
	/* After a return, BOLT also counts the step from the call to the block that follows it. */
	for (size_t i = 0; i < profile->run_count && sink_drain(&writer->sink); i++)
		text_printf(out, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n",
			    profile->runs[i].is_entry ? 'f' : 'F', profile->runs[i].first,
			    profile->runs[i].last, profile->runs[i].count);
	return NULL;
}

const struct format format_bolt = { .write[SHAPE_BOLT_PROFILE] = write_profile };
