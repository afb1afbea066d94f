#include "waits/summary.h"

#include "base/text.h"
#include "index/values.h"

#include <inttypes.h>

enum {
	NOTABLE_PERCENT = 1
};

struct reason {
	const char *why, *remedy;
};

static const struct reason other_cpus = {
	"only some CPUs were recorded, and threads that seem to wait may have run on the others",
	"record without -C"
};

static const struct reason doubts[DOUBTS] = {
	[DOUBT_LOST] = { "records of switches are missing",
			 "record with a larger buffer (-m); --sample-cpu confines a loss to its CPU" },
	[DOUBT_NO_RETURN] = { "the recording shows when threads stopped, but not when they ran again",
			      "record with --switch-events" },
	[DOUBT_NO_STOP] = { "threads were off the CPU after a switch that came before the recording, or was lost",
			    "record from the start of the program" },
	[DOUBT_NO_STATE] = { "threads were off the CPU, and the recording does not say whether they slept or were preempted",
			     "record with -e sched:sched_switch, or give --kallsyms" },
};

struct pidx_error *wait_summary_read(struct pidx_index *index, bool *found,
				     struct wait_summary *out)
{
	struct bytes value;

	TRY(values_get_if_there(
		index_file(index), DB_ROWS,
		index_key_in_set(ROW_SET_WAITS, DB_META, index_key_of_name(WAIT_SUMMARY_KEY)),
		&value));
	*found = value.data;
	*out = (struct wait_summary){ 0 };
	if (value.data)
		memcpy(out, value.data, value.size < sizeof(*out) ? value.size : sizeof(*out));
	return NULL;
}

bool pidx_index_has_switches(struct pidx_index *index)
{
	struct wait_summary summary;
	bool found = true;

	for (size_t i = 0; found && i < index->part_count; i++) {
		struct pidx_error *error =
			wait_summary_read(index->parts[i].index, &found, &summary);

		found &= !error;
		pidx_error_free(error);
	}
	return found;
}

static double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

struct pidx_error *wait_summary_explain(const struct wait_summary *summary, struct arena *arena,
					wait_findings *out)
{
	struct pidx_finding finding = { .kind = "unknown-time", .subject = "" };

	for (size_t i = DOUBT_NONE + 1; i < DOUBTS; i++) {
		if (!summary->doubt_ns[i])
			continue;
		const struct reason *reason =
			i == DOUBT_NO_RETURN && summary->flags & WAITS_MISS_CPUS ? &other_cpus
										 : &doubts[i];

		finding.remedy = reason->remedy;
		TRY(arena_printf(arena, &finding.detail,
				 "the state is unknown for %.3f ms of --wall (%.1f%%): %s",
				 (double)summary->doubt_ns[i] / 1e6,
				 percent_of(summary->doubt_ns[i], summary->wall_ns), reason->why));
		TRY(vec_push(out, finding));
	}
	if (!summary->estimated_returns)
		return NULL;
	finding.kind = "estimated-time";
	finding.remedy = doubts[DOUBT_NO_RETURN].remedy;
	TRY(arena_printf(
		arena, &finding.detail,
		"%" PRIu64
		" waits end at the thread's next sample, and may be off by a sampling period each: %s",
		summary->estimated_returns, doubts[DOUBT_NO_RETURN].why));
	return vec_push(out, finding);
}

static void add_clause(struct text *note, const char *clause)
{
	text_printf(note, "%s%s", note->size ? "; " : "", clause);
}

struct pidx_error *wait_summary_note(const struct wait_summary *summary, bool off_cpu,
				     struct arena *arena, const char **out)
{
	double unknown =
		percent_of(summary->doubt_ns[DOUBT_LOST] + summary->doubt_ns[DOUBT_NO_RETURN],
			   summary->wall_ns);
	SCOPED_TEXT note = { 0 };

	if (unknown >= NOTABLE_PERCENT)
		text_printf(&note, "%.0f%% of the threads' time is unknown%s (see pidx health)",
			    unknown, off_cpu ? ", and only --wall shows it" : "");
	if (summary->estimated_returns)
		add_clause(&note, "the ends of waits are estimated from samples (see pidx health)");
	if (!(summary->flags & WAITS_HAVE_STACKS))
		add_clause(&note,
			   "waits have no stacks without perf record -g -e sched:sched_switch");
	if (!off_cpu && !(summary->flags & WAITS_HAVE_SAMPLES))
		add_clause(&note, "running time has no stacks without perf record -g -e cpu-clock");
	TRY(text_check(&note));
	return arena_printf(arena, out, "%s", text_string(&note));
}
