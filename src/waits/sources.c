#include "waits/sources.h"

#include "base/parse.h"
#include "waits/bpf.h"
#include "waits/summary.h"

/* The stored rows are those of --wall, and their first blocks are those of --off-cpu. */
static struct pidx_error *keep_off_cpu(struct pidx_index *index, const struct wait_summary *summary)
{
	static const char name[] = "off-cpu";
	struct index_event *event = index_copy_array(index, ARRAY_EVENTS, 0);

	if (!event)
		return error_no_memory();
	if (summary->off_cpu_blocks > index_count(index, ARRAY_BLOCKS) ||
	    index_count(index, ARRAY_EVENTS) != 1)
		return index_damaged(index, "the timelines are malformed");
	index->summary.counts[ARRAY_BLOCKS] = summary->off_cpu_blocks;
	index->summary.samples = summary->off_cpu.samples;
	event->total = summary->off_cpu;
	return index_append_strings(index, (struct bytes){ (const uint8_t *)name, sizeof(name) },
				    &event->name);
}

/* The stacks of `perf record --off-cpu` are worth more than switches that have none. */
static struct pidx_error *open_waits(struct pidx_index *stored, bool off_cpu,
				     struct pidx_index **out)
{
	struct wait_summary summary;
	bool found;

	*out = NULL;
	TRY(wait_summary_read(stored, &found, &summary));
	if (!found || (off_cpu && !(summary.flags & WAITS_HAVE_STACKS)))
		TRY(bpf_waits_open(stored, off_cpu, out));
	if (*out)
		return NULL;
	TRY(index_derive_stored(stored, ROW_SET_WAITS, off_cpu ? "--off-cpu" : "--wall", out));
	if (!*out)
		return NULL;
	TRY(wait_summary_note(&summary, off_cpu, &(*out)->arena, &(*out)->note));
	return off_cpu ? keep_off_cpu(*out, &summary) : NULL;
}

struct pidx_error *waits_open_wall(struct pidx_index *stored, const struct pidx_query *query,
				   struct pidx_index **out)
{
	(void)query;
	return open_waits(stored, false, out);
}

struct pidx_error *waits_open_off_cpu(struct pidx_index *stored, const struct pidx_query *query,
				      struct pidx_index **out)
{
	(void)query;
	return open_waits(stored, true, out);
}
