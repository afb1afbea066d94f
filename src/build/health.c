/* What the index lacks, why, and what would mend it. */
#include "build/findings.h"
#include "unwind/machine.h"

#include <inttypes.h>

enum {
	MATERIAL_UNNAMED_PERCENT = 5,
	MATERIAL_LOST_PERCENT = 1,
	MATERIAL_CUT_PERCENT = 10,
	NOTABLE_BROKEN_PERCENT = 10,
	MATERIAL_BROKEN_PERCENT = 50,
	FEWEST_BROKEN_CHAINS = 5
};
enum {
	USUAL_STACK_COPY = 8192
};

/* Adds the last finding to the build's line of warning. */
static void count_as_material(struct health *health)
{
	text_printf(&health->incomplete, "%s%s", health->incomplete.size ? "; " : "",
		    text_string(&health->detail));
}

static struct pidx_error *check_file(struct health *health)
{
	const struct shortfall *lack = &health->profile->inputs->recording.shortfall;
	const char *again = "copy the recording again, or let perf record finish";

	if (lack->missing_bytes)
		TRY(finding_add(health, "cut-short", "", 0, again,
				"the recording is cut short: %" PRIu64
				" bytes of records are missing",
				lack->missing_bytes + lack->trailing_bytes));
	else if (lack->unfinished)
		TRY(finding_add(
			health, "cut-short", "", 0,
			"end perf record with Ctrl-C or SIGTERM, not SIGKILL",
			"the recorder did not finish: its last buffers and the build-ids are missing, and %" PRIu64
			" bytes follow the last whole record",
			lack->trailing_bytes));
	else if (lack->unpacks_short)
		TRY(finding_add(
			health, "cut-short", "", 0, "record again, or without -z",
			"the recording is cut short: perf left the end of its compressed data unwritten"));
	else if (lack->trailing_bytes)
		TRY(finding_add(health, "cut-short", "", 0, again,
				"the recording is cut short or ends in junk: its last %" PRIu64
				" bytes are not a whole record",
				lack->trailing_bytes));
	else if (lack->features_cut)
		TRY(finding_add(health, "cut-short", "", 0, again,
				"the recording is cut short: parts of its header are missing"));
	else
		return NULL;
	count_as_material(health);
	return NULL;
}

static struct pidx_error *check_records(struct health *health)
{
	const struct resolved *resolved = health->profile->resolved;
	const struct sideband *sideband = &health->profile->inputs->recording.sideband;
	const struct shortfall *lack = &health->profile->inputs->recording.shortfall;
	uint64_t lost = sideband->lost_records > sideband->lost_samples ? sideband->lost_records
									: sideband->lost_samples;
	uint64_t unusable =
		lack->malformed_records + resolved->malformed + resolved->of_unknown_event;

	if (lost)
		TRY(finding_add(health, "lost", "", lost,
				"record with a larger buffer (-m) or a lower frequency (-F)",
				"%" PRIu64 " samples or other records were lost while recording",
				lost));
	if (lost && lost >= resolved->samples * MATERIAL_LOST_PERCENT / 100)
		count_as_material(health);
	if (unusable) {
		TRY(finding_add(health, "malformed", "", unusable, "copy the recording again",
				"%" PRIu64 " records are malformed or belong to no event",
				unusable));
		count_as_material(health);
	}
	if (sideband->map_timeouts)
		TRY(finding_add(health, "maps-cut", "", 0,
				"record with a larger --proc-map-timeout",
				"perf ran out of time listing the mappings of %" PRIu64
				" running processes",
				sideband->map_timeouts));
	if (sideband->throttles)
		TRY(finding_add(
			health, "throttled", "", 0,
			"lower the frequency (-F), or raise kernel.perf_event_max_sample_rate",
			"the kernel throttled sampling %" PRIu64 " times", sideband->throttles));

	if (lack->unknown_records || lack->unknown_features)
		TRY(finding_add(health, "unknown", "", 0,
				"none is needed, unless a newer pidx reads them",
				"%" PRIu64 " records and %" PRIu64
				" header features of unknown types were skipped",
				lack->unknown_records, lack->unknown_features));
	return NULL;
}

static const char *larger_stack_copy(struct health *health)
{
	uint64_t size = 0;

	vec_each(event, &health->profile->inputs->recording.events.list)
		size = event->attr.sample_stack_user > size ? event->attr.sample_stack_user : size;
	if (size >= LARGEST_STACK_COPY)
		return "that is the most that perf records; build with frame pointers, and record with -g";
	size = 4 * size > USUAL_STACK_COPY ? 4 * size : USUAL_STACK_COPY;
	return text_set(&health->remedy, "record with --call-graph dwarf,%" PRIu64,
			size < LARGEST_STACK_COPY ? size : LARGEST_STACK_COPY);
}

static struct pidx_error *check_stacks(struct health *health)
{
	static const struct {
		const char *kind, *detail, *remedy;
	} cuts[STACK_ENDS] = {
		[END_STACK_COPY] = { "stack-copy",
				     "stacks are cut where the recorded stack bytes end", NULL },
		[END_DEPTH_LIMIT] = { "depth-limit", "stacks are cut at the limit on their depth",
				      "raise kernel.perf_event_max_stack, and record with -g; LBR stacks cannot be deeper" },
		[END_NO_BINARY] = { "no-binary", "stacks are cut in code whose file was not found",
				    "give the files that are listed as not found or refused" },
		[END_NO_RULE] = { "no-unwind-info",
				  "stacks are cut in code that has no unwind information, and whose instructions show no caller",
				  "compile it with -fasynchronous-unwind-tables, add .cfi directives to assembly, or give its debug file" },
		[END_BAD_FRAME] = { "bad-frame",
				    "stacks are cut where the unwind information leads to no caller",
				    "none: the code switches stacks or is described wrongly" },
		[END_NO_ARCHITECTURE] = { "architecture",
					  "stacks cannot be unwound: pidx has no rules for this architecture",
					  "the flat profile is complete; for stacks, record with -g" },
		[END_NEVER_CAME] = { "deferred",
				     "stacks lack their deferred user frames, which never came",
				     "record with --call-graph fp,nodefer" },
		[END_OUT_OF_REACH] = { "out-of-reach",
				       "stacks are cut where they go on in another stack, or beyond the largest copy",
				       "none for copies of the stack; -g follows frame pointers there, if the code keeps them" },
		[END_SHORT_COPY] = { "stack-copy",
				     "stacks are cut where the kernel stopped copying, at a page of the stack that was not in memory",
				     "a larger copy would stop there too; build with frame pointers, and record with -g" },
		[END_IN_JIT_CODE] = { "jit-frame",
				      "stacks are cut in JIT code that keeps no frame pointer",
				      "have the JIT compiler keep frame pointers, or write a jitdump" },
	};
	const struct resolved *resolved = health->profile->resolved;

	for (enum stack_end end = END_STACK_COPY; end < STACK_ENDS; end++) {
		if (!resolved->ends[end])
			continue;
		TRY(finding_add(health, cuts[end].kind, "", resolved->ends[end],
				cuts[end].remedy ? cuts[end].remedy : larger_stack_copy(health),
				"%" PRIu64 " %s", resolved->ends[end], cuts[end].detail));
		if (end == END_NO_ARCHITECTURE ||
		    resolved->ends[end] * 100 >= resolved->samples * MATERIAL_CUT_PERCENT)
			count_as_material(health);
	}
	return NULL;
}

static struct pidx_error *check_jit_frames(struct health *health)
{
	unsigned count = health->profile->world->doubtful_jit_frames;

	return count ? finding_add(
			       health, "jit-caller", "", count,
			       "have the JIT compiler write a jitdump (node --perf-prof), which holds its code",
			       "%u stacks may lack one caller: they were taken in JIT code that may not have had a frame just then",
			       count)
		     : NULL;
}

static struct pidx_error *check_chains(struct health *health)
{
	const struct profile *profile = health->profile;
	const struct world_binary *worst = profile->world->binaries.at;
	uint64_t broken = 0, examined = profile->world->examined_chains;

	vec_each(binary, &profile->world->binaries) {
		broken += binary->broken_chains;
		worst = binary->broken_chains > worst->broken_chains ? binary : worst;
	}
	if (broken < FEWEST_BROKEN_CHAINS || broken * 100 < examined * NOTABLE_BROKEN_PERCENT)
		return NULL;
	const char *name =
		profile->inputs->timeline.binaries.list.at[worst - profile->world->binaries.at]
			.name;

	TRY(finding_add(
		health, "no-frame-pointers", name, 0,
		"record with --call-graph dwarf, or compile with -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer",
		"about %" PRIu64
		"%% of the -g stacks lack callers, since they pass code that sets no frame pointer, most often in %s",
		broken * 100 / examined, name));
	if (broken * 100 >= examined * MATERIAL_BROKEN_PERCENT)
		count_as_material(health);
	return NULL;
}

static struct pidx_error *check_adjustments(struct health *health)
{
	vec_each(adjustment, &health->profile->inputs->adjustments.list) {
		if (adjustment->binary)
			continue;
		TRY(finding_add(health, "map-adjust", adjustment->spec, 0,
				"check START and PID against the anonymous ranges listed here",
				"--map-adjust %s met no mapping", adjustment->spec));
		TRY(finding_warn(health, text_string(&health->detail)));
	}
	return NULL;
}

/* The unnamed among some of the samples. */
struct unnamed_share {
	uint64_t samples, unnamed;
	uint32_t worst; /* the binary that has most */
};

static bool is_material(struct unnamed_share share)
{
	return share.unnamed && share.unnamed * 100 >= share.samples * MATERIAL_UNNAMED_PERCENT;
}

static struct unnamed_share share_of_all(const struct profile *profile)
{
	const struct binary_facts *binaries = profile->frames->binaries.at;
	struct unnamed_share share = { .samples = profile->resolved->samples };

	for (uint32_t i = 0; i < profile->frames->binaries.count; i++) {
		share.unnamed += binaries[i].unnamed_samples;
		share.worst = binaries[i].unnamed_samples > binaries[share.worst].unnamed_samples
				      ? i
				      : share.worst;
	}
	return share;
}

/* Tracepoints are in the kernel, and may be so many that they hide what a profile lacks. */
static struct pidx_error *share_without_tracepoints(const struct profile *profile,
						    struct unnamed_share *share)
{
	const struct events *events = &profile->inputs->recording.events;
	SCOPED(vec_deinit) vec_u64 by_binary = { 0 };
	bool has_tracepoints = false;

	*share = (struct unnamed_share){ 0 };
	vec_each(event, &events->list)
		has_tracepoints |= event->attr.type == PERF_TYPE_TRACEPOINT;
	if (!has_tracepoints)
		return NULL;
	TRY(vec_resize(&by_binary, profile->frames->binaries.count));
	vec_each(total, &profile->resolved->frame_totals) {
		uint32_t binary = profile->frames->frames.at[total->key.frame].binary;

		if (events->list.at[total->key.event].attr.type == PERF_TYPE_TRACEPOINT)
			continue;
		share->samples += total->weight.samples;
		if (profile->frames->facts.at[total->key.frame].symbol)
			continue;
		share->unnamed += total->weight.samples;
		by_binary.at[binary] += total->weight.samples;
	}
	for (uint32_t i = 0; i < by_binary.count; i++)
		share->worst = by_binary.at[i] > by_binary.at[share->worst] ? i : share->worst;
	return NULL;
}

static struct pidx_error *warn_if_incomplete(struct health *health)
{
	const struct profile *profile = health->profile;
	struct unnamed_share share = share_of_all(profile);
	bool of_all = is_material(share) || !share.unnamed;

	if (!of_all)
		TRY(share_without_tracepoints(profile, &share));
	if (is_material(share)) {
		text_set(&health->detail,
			 "%.0f%% of the samples%s have no function name, the largest share in %s",
			 100 * (double)share.unnamed / (double)share.samples,
			 of_all ? "" : " other than tracepoints",
			 profile->inputs->timeline.binaries.list.at[share.worst].name);
		count_as_material(health);
	}
	if (!health->incomplete.size)
		return NULL;
	text_set(&health->detail, "incomplete: %s; see: pidx health ",
		 text_string(&health->incomplete));
	text_shell_word(&health->detail, profile->inputs->output.bytes);
	return finding_warn(health, text_string(&health->detail));
}

struct pidx_error *health_write(const struct profile *profile, struct draft *draft,
				struct strings *warnings)
{
	SCOPED(health_deinit)
	struct health health = { .profile = profile, .draft = draft, .warnings = warnings };

	TRY(check_file(&health));
	TRY(check_records(&health));
	TRY(health_check_fields(&health, profile->fields, profile->resolved));
	TRY(check_stacks(&health));
	TRY(check_jit_frames(&health));
	TRY(check_chains(&health));
	TRY(check_adjustments(&health));
	for (uint32_t binary = 0; binary < profile->inputs->timeline.binaries.list.count; binary++)
		TRY(health_check_binary(&health, binary));
	TRY(warn_if_incomplete(&health));
	TRY(index_write_array(draft->writer, ARRAY_FINDINGS, health.findings.at,
			      health.findings.count));
	return index_write_array(draft->writer, ARRAY_SEARCHES, health.searches.at,
				 health.searches.count);
}
