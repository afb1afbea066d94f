#include "waits/sources.h"

#include "base/parse.h"
#include "waits/bpf.h"
#include "waits/summary.h"

struct pidx_error *waits_keep_off_cpu(struct pidx_index *index, const struct wait_summary *summary)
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

static bool lists_leaves(const struct pidx_query *query)
{
	return query->view == PIDX_VIEW_TABLE && !query->sort && !query->children && !query->show &&
	       !query->hide && !query->show_dso && !query->hide_dso;
}

/* The stacks of `perf record --off-cpu` are worth more than switches that have none. */
static struct pidx_error *open_waits(struct pidx_index *stored, const struct pidx_query *query,
				     bool off_cpu, struct pidx_index **out)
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
	if (summary.flags & WAITS_HAVE_STACKS && lists_leaves(query))
		TRY(arena_printf(
			&(*out)->arena, &(*out)->note, "%s%s%s", (*out)->note,
			*(*out)->note ? "; " : "",
			"waits stop in the scheduler: --show-dso PROGRAM charges them to its callers in the program"));
	return off_cpu ? waits_keep_off_cpu(*out, &summary) : NULL;
}

struct pidx_error *waits_open_wall(struct pidx_index *stored, const struct pidx_query *query,
				   struct jobs jobs, struct pidx_index **out)
{
	(void)jobs;
	return open_waits(stored, query, false, out);
}

struct pidx_error *waits_open_off_cpu(struct pidx_index *stored, const struct pidx_query *query,
				      struct jobs jobs, struct pidx_index **out)
{
	(void)jobs;
	return open_waits(stored, query, true, out);
}
