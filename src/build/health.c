/* What the index lacks, why, and what would mend it. */
#include "build/tables.h"

#include <inttypes.h>

enum {
	MATERIAL_UNNAMED_PERCENT = 5,
	MATERIAL_LOST_PERCENT = 1,
	MATERIAL_CUT_PERCENT = 10,
	HOT_RANGE_PERMILLE = 5
};
enum {
	USUAL_STACK_COPY = 8192,
	LARGEST_STACK_COPY = 65528
};

struct health {
	struct build *build;
	VEC(struct index_finding) findings;
	VEC(struct index_search) searches;
	struct text detail, remedy;
	struct text incomplete; /* the reasons for the build's one line of warning */
};

static void health_deinit(struct health *health)
{
	vec_deinit(&health->findings);
	vec_deinit(&health->searches);
	text_deinit(&health->detail);
	text_deinit(&health->remedy);
	text_deinit(&health->incomplete);
}

PRINTF(6)
static struct pidx_error *report(struct health *health, const char *kind, const char *subject,
				 uint64_t samples, const char *remedy, const char *detail, ...)
{
	struct strings *strings = &health->build->strings;
	struct index_finding finding = { .samples = samples };
	va_list arguments;

	health->detail.size = 0;
	va_start(arguments, detail);
	text_vprintf(&health->detail, detail, arguments);
	va_end(arguments);
	TRY(strings_add(strings, kind, &finding.kind));
	TRY(strings_add(strings, subject, &finding.subject));
	TRY(strings_add(strings, text_string(&health->detail), &finding.detail));
	TRY(strings_add(strings, remedy, &finding.remedy));
	return vec_push(&health->findings, finding);
}

/* Adds the last finding to the build's line of warning. */
static void count_as_material(struct health *health)
{
	text_printf(&health->incomplete, "%s%s", health->incomplete.size ? "; " : "",
		    text_string(&health->detail));
}

static struct pidx_error *warn_once(struct health *health, const char *line)
{
	SCOPED_TEXT escaped = { 0 };

	text_escape(&escaped, line, ESCAPE_TERMINAL);
	TRY(text_check(&escaped));
	return strings_add(&health->build->warnings, text_string(&escaped), &(uint32_t){ 0 });
}

static struct pidx_error *check_file(struct health *health)
{
	const struct shortfall *lack = &health->build->recording.shortfall;
	const char *again = "copy the recording again, or let perf record finish";

	if (lack->missing_bytes)
		TRY(report(health, "cut-short", "", 0, again,
			   "the recording is cut short: %" PRIu64 " bytes of records are missing",
			   lack->missing_bytes + lack->trailing_bytes));
	else if (lack->unfinished)
		TRY(report(
			health, "cut-short", "", 0,
			"end perf record with Ctrl-C or SIGTERM, not SIGKILL",
			"the recorder did not finish: its last buffers and the build-ids are missing, and %" PRIu64
			" bytes follow the last whole record",
			lack->trailing_bytes));
	else if (lack->trailing_bytes)
		TRY(report(health, "cut-short", "", 0, again,
			   "the recording is cut short or ends in junk: its last %" PRIu64
			   " bytes are not a whole record",
			   lack->trailing_bytes));
	else if (lack->features_cut)
		TRY(report(health, "cut-short", "", 0, again,
			   "the recording is cut short: parts of its header are missing"));
	else
		return NULL;
	count_as_material(health);
	return NULL;
}

static struct pidx_error *check_records(struct health *health)
{
	const struct resolved *resolved = &health->build->resolved;
	const struct sideband *sideband = &health->build->recording.sideband;
	const struct shortfall *lack = &health->build->recording.shortfall;
	uint64_t lost = sideband->lost_records > sideband->lost_samples ? sideband->lost_records
									: sideband->lost_samples;
	uint64_t unusable =
		lack->malformed_records + resolved->malformed + resolved->of_unknown_event;

	if (lost)
		TRY(report(health, "lost", "", lost,
			   "record with a larger buffer (-m) or a lower frequency (-F)",
			   "%" PRIu64 " samples or other records were lost while recording", lost));
	if (lost && lost >= resolved->samples * MATERIAL_LOST_PERCENT / 100)
		count_as_material(health);
	if (unusable) {
		TRY(report(health, "malformed", "", unusable, "copy the recording again",
			   "%" PRIu64 " records are malformed or belong to no event", unusable));
		count_as_material(health);
	}
	if (sideband->map_timeouts)
		TRY(report(health, "maps-cut", "", 0, "record with a larger --proc-map-timeout",
			   "perf ran out of time listing the mappings of %" PRIu64
			   " running processes",
			   sideband->map_timeouts));
	if (sideband->throttles)
		TRY(report(health, "throttled", "", 0,
			   "lower the frequency (-F), or raise kernel.perf_event_max_sample_rate",
			   "the kernel throttled sampling %" PRIu64 " times", sideband->throttles));

	if (lack->unknown_records || lack->unknown_features)
		TRY(report(health, "unknown", "", 0,
			   "none is needed, unless a newer pidx reads them",
			   "%" PRIu64 " records and %" PRIu64
			   " header features of unknown types were skipped",
			   lack->unknown_records, lack->unknown_features));
	return NULL;
}

static const char *larger_stack_copy(struct health *health)
{
	uint64_t size = 0;

	vec_each(event, &health->build->recording.events.list)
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
				  "stacks are cut in code with neither unwind information nor a frame pointer",
				  "compile it with -fasynchronous-unwind-tables, or give its debug file" },
		[END_BAD_FRAME] = { "bad-frame",
				    "stacks are cut where the unwind information leads to no caller",
				    "none: the code switches stacks or is described wrongly" },
		[END_NO_ARCHITECTURE] = { "architecture",
					  "stacks cannot be unwound: pidx has no rules for this architecture",
					  "the flat profile is complete; for stacks, record with -g" },
		[END_NEVER_CAME] = { "deferred",
				     "stacks lack their deferred user frames, which never came",
				     "record with --call-graph fp,nodefer" },
	};
	const struct resolved *resolved = &health->build->resolved;

	for (enum stack_end end = END_STACK_COPY; end < STACK_ENDS; end++) {
		if (!resolved->ends[end])
			continue;
		TRY(report(health, cuts[end].kind, "", resolved->ends[end],
			   cuts[end].remedy ? cuts[end].remedy : larger_stack_copy(health),
			   "%" PRIu64 " %s", resolved->ends[end], cuts[end].detail));
		if (end == END_NO_ARCHITECTURE ||
		    resolved->ends[end] * 100 >= resolved->samples * MATERIAL_CUT_PERCENT)
			count_as_material(health);
	}
	return NULL;
}

static const char *remedy_for_unnamed(struct health *health, const struct binary *binary,
				      enum trust trust)
{
	struct build_id_text id = build_id_text(&binary->build_id);

	switch (binary->kind) {
	case BINARY_NOWHERE:
		return "none: no code was mapped there, or it ran in a guest, or its mapping was lost";
	case BINARY_KERNEL:
	case BINARY_MODULE:
	case BINARY_KERNEL_SYMBOL:
		return "give the origin's /proc/kallsyms, read as root in the same boot, with --kallsyms FILE; or --vmlinux FILE";
	case BINARY_ANONYMOUS:
		return text_set(
			&health->remedy,
			"have the runtime write perf-%d.map or a jitdump (node --perf-basic-prof, "
			"java -XX:+DumpPerfMapAtExit, python -X perf), and give its folder with --symbol-path",
			binary->pid);
	case BINARY_VDSO:
	case BINARY_FILE:
		break;
	}
	if (trust >= TRUST_UNVERIFIED)
		return binary->kind == BINARY_VDSO
			       ? "none: the vdso has symbols only for its entry points"
			       : "install its debug symbols, or give them with --symbol-path DIR or --debuginfod";
	return text_set(
		&health->remedy,
		"give the recorded build%s%s with --symfs ROOT, or --symbol-path and a folder or "
		"the output of `perf archive`",
		binary->build_id.size ? ", " : "", id.hex);
}

static const char *const statuses[] = { "not found", "refused", "unverified", "verified" };

static const char *cause_of_unnamed(const struct binary *binary, enum trust trust)
{
	if (binary->kind == BINARY_NOWHERE)
		return "no file stands behind these addresses";
	if (trust == TRUST_REFUSED)
		return "the files that were found are of another build (a mismatch), or cannot be checked";
	return trust == TRUST_NOT_FOUND ? "no file with its symbols was found"
					: "its symbols do not cover these addresses";
}

static uint64_t unnamed_samples(const struct build *build, uint32_t binary, uint64_t start,
				uint64_t end)
{
	uint32_t first = build->first_frames.at[binary], last = build->first_frames.at[binary + 1];
	uint64_t samples = 0;

	first += (uint32_t)COUNT_BEFORE(build->frames.at + first, last - first, frame,
					frame->offset < start);
	for (uint32_t i = first; i < last && build->frames.at[i].offset <= end; i++)
		samples += build->frame_facts.at[i].symbol ? 0 : build->frame_facts.at[i].samples;
	return samples;
}

/* A range is mapped again and again as it grows or changes protection. The largest stands for all.
 */
static struct pidx_error *check_anonymous_ranges(struct health *health, uint32_t binary)
{
	const struct build *build = health->build;
	SCOPED(vec_deinit) vec_keyed ranges = { 0 }, spare = { 0 };

	vec_each(mapping, &build->timeline.mappings)
		if (mapping->binary == binary)
			TRY(vec_push(&ranges, (struct keyed){ mapping->start, mapping->end }));
	TRY(sort_keyed(&ranges, &spare));
	for (size_t i = 0; i < ranges.count;) {
		const struct binary *memory = &build->timeline.binaries.list.at[binary];
		uint64_t start = ranges.at[i].key, end = ranges.at[i].value;

		for (i++; i < ranges.count && ranges.at[i].key < end; i++)
			end = ranges.at[i].value > end ? ranges.at[i].value : end;
		uint64_t samples = unnamed_samples(build, binary, start, end - 1);
		if (samples * 1000 < build->resolved.samples * HOT_RANGE_PERMILLE)
			continue;
		text_set(&health->remedy,
			 "if it is a copy of a file: --map-adjust OBJECT@%#" PRIx64 ",%#" PRIx64
			 ",OFFSET,%d",
			 start, end - start, memory->pid);
		TRY(report(health, "anonymous", memory->name, samples, text_string(&health->remedy),
			   "hot anonymous code without names at %#" PRIx64 "-%#" PRIx64, start,
			   end));
	}
	return NULL;
}

static struct pidx_error *add_search(struct health *health, struct index_search search,
				     const struct search_log *log)
{
	struct strings *strings = &health->build->strings;

	TRY(strings_add(strings, statuses[log->trust], &search.status));
	TRY(strings_add_bytes(strings,
			      (struct bytes){ (uint8_t *)log->source.bytes, log->source.size },
			      &search.source));
	TRY(strings_add_bytes(strings,
			      (struct bytes){ (uint8_t *)log->tried.bytes, log->tried.size },
			      &search.tried));
	return vec_push(&health->searches, search);
}

static struct pidx_error *add_jitdump_log(struct build *build, const struct binary *binary,
					  struct search_log *log)
{
	vec_each(file, &build->jit.files) {
		if (binary->kind != BINARY_ANONYMOUS || file->pid != binary->pid)
			continue;
		text_puts(&log->tried, text_string(&file->log.tried));
		if (file->log.trust == TRUST_VERIFIED) {
			log->trust = TRUST_VERIFIED;
			text_printf(&log->source, "%s%s", log->source.size ? " and " : "",
				    text_string(&file->log.source));
		}
	}
	return text_check(&log->source);
}

static struct pidx_error *check_binary(struct health *health, uint32_t number)
{
	struct build *build = health->build;
	const struct binary *binary = &build->timeline.binaries.list.at[number];
	struct search_log *log = &build->objects.list.at[number].object.log;
	struct index_search search = { .binary = number,
				       .unnamed = unnamed_samples(build, number, 0, UINT64_MAX) };
	uint64_t in_doubt = 0;

	for (uint32_t i = build->first_frames.at[number]; i < build->first_frames.at[number + 1];
	     i++) {
		search.samples += build->frame_facts.at[i].samples;
		in_doubt +=
			build->frame_facts.at[i].in_doubt ? build->frame_facts.at[i].samples : 0;
	}
	if (build->first_frames.at[number] == build->first_frames.at[number + 1] ||
	    (binary->kind == BINARY_NOWHERE && !search.samples))
		return NULL;
	TRY(add_jitdump_log(build, binary, log));
	if (binary->named_by_user && log->trust < TRUST_UNVERIFIED)
		text_set(&log->warning, "--map-adjust: %s is missing, or is not the recorded build",
			 binary->path);
	if (log->warning.size) {
		TRY(warn_once(health, log->warning.bytes));
		TRY(report(health, "input", binary->name, 0, "correct the file or the option", "%s",
			   log->warning.bytes));
	}
	if (search.unnamed || log->trust == TRUST_REFUSED)
		TRY(report(health, log->trust == TRUST_REFUSED ? "mismatch" : "unnamed",
			   binary->name, search.unnamed,
			   remedy_for_unnamed(health, binary, log->trust), "%s",
			   cause_of_unnamed(binary, log->trust)));
	if (binary->kind == BINARY_ANONYMOUS &&
	    search.unnamed * 1000 >= build->resolved.samples * HOT_RANGE_PERMILLE)
		TRY(check_anonymous_ranges(health, number));
	if (log->trust == TRUST_UNVERIFIED && search.samples)
		TRY(report(
			health, "unverified", binary->name, search.samples,
			binary->file.in_kernel
				? "make sure that it is from the same boot; `perf archive` carries a checked copy"
				: "record with --buildid-mmap, which pipes and -z keep too",
			"no build-id ties %s to the recording", text_string(&log->source)));
	if (in_doubt)
		TRY(report(
			health, "in-doubt", binary->name, in_doubt,
			"record with `-k mono` and a jitdump (node --perf-prof)",
			"the JIT map lists these addresses more than once; the last entry names them"));
	return add_search(health, search, log);
}

static struct pidx_error *check_adjustments(struct health *health)
{
	vec_each(adjustment, &health->build->adjustments.list) {
		if (adjustment->binary)
			continue;
		TRY(report(health, "map-adjust", adjustment->spec, 0,
			   "check START and PID against the anonymous ranges listed here",
			   "--map-adjust %s met no mapping", adjustment->spec));
		TRY(warn_once(health, text_string(&health->detail)));
	}
	return NULL;
}

static struct pidx_error *warn_if_incomplete(struct health *health)
{
	const struct build *build = health->build;
	const struct index_search *worst = health->searches.at;
	uint64_t unnamed = 0;

	vec_each(search, &health->searches) {
		unnamed += search->unnamed;
		worst = search->unnamed > worst->unnamed ? search : worst;
	}
	if (unnamed && unnamed * 100 >= build->resolved.samples * MATERIAL_UNNAMED_PERCENT) {
		text_set(&health->detail,
			 "%.0f%% of the samples have no function name, the largest share in %s",
			 100 * (double)unnamed / (double)build->resolved.samples,
			 build->timeline.binaries.list.at[worst->binary].name);
		count_as_material(health);
	}
	if (!health->incomplete.size)
		return NULL;
	text_set(&health->detail, "incomplete: %s; see: pidx health ",
		 text_string(&health->incomplete));
	text_shell_word(&health->detail, build->output.bytes);
	return warn_once(health, text_string(&health->detail));
}

struct pidx_error *health_write(struct build *build)
{
	SCOPED(health_deinit) struct health health = { .build = build };

	TRY(check_file(&health));
	TRY(check_records(&health));
	TRY(check_stacks(&health));
	TRY(check_adjustments(&health));
	for (uint32_t binary = 0; binary < build->timeline.binaries.list.count; binary++)
		TRY(check_binary(&health, binary));
	TRY(warn_if_incomplete(&health));
	TRY(index_write_array(build->writer, ARRAY_FINDINGS, health.findings.at,
			      health.findings.count));
	return index_write_array(build->writer, ARRAY_SEARCHES, health.searches.at,
				 health.searches.count);
}

void health_warn(const struct build *build)
{
	const struct strings *lines = &build->warnings;

	for (size_t at = 1; build->options->warn && at < lines->pool.count;
	     at += strlen(lines->pool.at + at) + 1)
		build->options->warn(build->options->context, lines->pool.at + at);
}
