/* How the search for each binary's names went, and what would name the rest. */
#include "build/findings.h"

#include <inttypes.h>

enum {
	HOT_RANGE_PERMILLE = 5
};

static const char *remedy_for_unnamed(struct health *health, const struct binary *binary,
				      enum trust trust)
{
	struct build_id_text id = build_id_text(&binary->build_id);

	switch (binary->kind) {
	case BINARY_NOWHERE:
		return "none: no code was mapped there, or it ran in a guest, or its mapping was lost";
	case BINARY_MODULE:
		return "give the origin's /proc/kallsyms, read as root in the same boot, with --kallsyms FILE; or the .ko file with --symfs or --symbol-path";
	case BINARY_KERNEL:
	case BINARY_KERNEL_SYMBOL:
		return "give the origin's /proc/kallsyms, read as root in the same boot, with --kallsyms FILE; or --vmlinux FILE";
	case BINARY_ANONYMOUS:
		return text_set(
			&health->remedy,
			"have the runtime write perf-%d.map or a jitdump (node --perf-basic-prof, "
			"java -XX:+DumpPerfMapAtExit -XX:-UseCodeCacheFlushing, python -X perf), and give its folder with --symbol-path",
			binary->pid);
	case BINARY_VDSO:
	case BINARY_FILE:
		break;
	}
	if (trust >= TRUST_UNVERIFIED)
		return binary->kind == BINARY_VDSO
			       ? "none: the vdso has symbols only for its entry points"
			       : "install its debug symbols, or give them with --symbol-path DIR or --debuginfod";
	if (binary->kind == BINARY_VDSO)
		return binary->build_id.size
			       ? "give the output of `perf archive` with --symbol-path"
			       : "build the index on the machine that recorded, or record with --no-buildid-mmap and give the output of `perf archive` with --symbol-path";
	/* An id that perf read from the path may be the very thing that is wrong. */
	bool id_is_sure =
		binary->build_id.size && (trust != TRUST_REFUSED || !binary->id_from_path);

	return text_set(
		&health->remedy,
		"give the file that ran%s%s with --symbol-path PATH, which takes a file, a folder or "
		"the output of `perf archive`; or the root that it ran under with --symfs ROOT",
		id_is_sure ? ", build " : "", id_is_sure ? id.hex : "");
}

static const char *remedy_for_unverified(const struct binary *binary, const struct object *object)
{
	if (binary->file.in_kernel)
		return "make sure that it is from the same boot; `perf archive` carries a checked copy";
	if (binary->kind == BINARY_VDSO)
		return "none is needed while the same kernel runs";
	if (!object->files.best.file)
		return "make sure that it is of this run; a jitdump that is recorded with `-k mono` shows that itself";
	if (binary->injected)
		return "none is needed while the files of `perf inject` are left as they are";
	if (!object->build_id.size)
		return "link it with --build-id, and record again";
	return binary->file.build_id.size
		       ? "keep only the build that ran"
		       : "record with --buildid-mmap, which takes each build-id when its file is mapped";
}

static const char *const statuses[] = { "not found", "refused", "unverified", "verified" };

static const char *cause_of_unnamed(const struct binary *binary, enum trust trust)
{
	if (binary->kind == BINARY_NOWHERE)
		return "no file stands behind these addresses";
	if (trust == TRUST_REFUSED)
		return "the files that were found are of another build (a mismatch), or are in doubt and not borne out by the samples";
	return trust == TRUST_NOT_FOUND ? "no file with its symbols was found"
					: "its symbols do not cover these addresses";
}

static uint64_t unnamed_samples(const struct profile *profile, uint32_t binary, uint64_t start,
				uint64_t end)
{
	uint32_t first = profile->frames->firsts.at[binary],
		 last = profile->frames->firsts.at[binary + 1];
	uint64_t samples = 0;

	first += (uint32_t)COUNT_BEFORE(profile->frames->frames.at + first, last - first, frame,
					frame->offset < start);
	for (uint32_t i = first; i < last && profile->frames->frames.at[i].offset <= end; i++)
		samples += profile->frames->facts.at[i].symbol
				   ? 0
				   : profile->frames->facts.at[i].samples;
	return samples;
}

/* A range is mapped again and again as it grows or changes protection. The largest stands for all.
 */
static struct pidx_error *check_anonymous_ranges(struct health *health, uint32_t binary)
{
	const struct profile *profile = health->profile;
	SCOPED(vec_deinit) vec_keyed ranges = { 0 }, spare = { 0 };

	vec_each(mapping, &profile->inputs->timeline.mappings)
		if (mapping->binary == binary)
			TRY(vec_push(&ranges, (struct keyed){ mapping->start, mapping->end }));
	TRY(sort_keyed(&ranges, &spare));
	for (size_t i = 0; i < ranges.count;) {
		const struct binary *memory = &profile->inputs->timeline.binaries.list.at[binary];
		uint64_t start = ranges.at[i].key, end = ranges.at[i].value;

		for (i++; i < ranges.count && ranges.at[i].key < end; i++)
			end = ranges.at[i].value > end ? ranges.at[i].value : end;
		uint64_t samples = unnamed_samples(profile, binary, start, end - 1);
		if (samples * 1000 < profile->resolved->samples * HOT_RANGE_PERMILLE)
			continue;
		text_set(&health->remedy,
			 "if it is a copy of a file: --map-adjust OBJECT@%#" PRIx64 ",%#" PRIx64
			 ",OFFSET,%d",
			 start, end - start, memory->pid);
		TRY(finding_add(
			health, "anonymous", memory->name, samples, text_string(&health->remedy),
			"hot anonymous code without names at %#" PRIx64 "-%#" PRIx64, start, end));
	}
	return NULL;
}

static struct pidx_error *add_search(struct health *health, struct index_search search,
				     const struct search_log *log)
{
	struct strings *strings = &health->draft->strings;

	TRY(strings_add(strings, statuses[log->trust], &search.status));
	TRY(strings_add_bytes(strings,
			      (struct bytes){ (uint8_t *)log->source.bytes, log->source.size },
			      &search.source));
	TRY(strings_add_bytes(strings,
			      (struct bytes){ (uint8_t *)log->tried.bytes, log->tried.size },
			      &search.tried));
	return vec_push(&health->searches, search);
}

struct pidx_error *health_check_binary(struct health *health, uint32_t number)
{
	const struct profile *profile = health->profile;
	const struct binary *binary = &profile->inputs->timeline.binaries.list.at[number];
	struct search_log *log = &profile->inputs->objects->list.at[number].object.log;
	const struct binary_facts *facts = &profile->frames->binaries.at[number];
	struct index_search search = { .binary = number,
				       .samples = facts->samples,
				       .unnamed = facts->unnamed_samples };
	uint64_t in_doubt = facts->samples_in_doubt;

	if (profile->frames->firsts.at[number] == profile->frames->firsts.at[number + 1] ||
	    (binary->kind == BINARY_NOWHERE && !search.samples))
		return NULL;
	if (binary->named_by_user && log->trust < TRUST_UNVERIFIED)
		text_set(&log->warning, "--map-adjust: %s is missing, or is not the recorded build",
			 binary->path);
	if (log->warning.size) {
		TRY(finding_warn(health, text_string(&log->warning)));
		TRY(finding_add(health, "input", binary->name, 0, "correct the file or the option",
				"%s", text_string(&log->warning)));
	}
	if (search.unnamed || log->trust == TRUST_REFUSED)
		TRY(finding_add(health, log->trust == TRUST_REFUSED ? "mismatch" : "unnamed",
				binary->name, search.unnamed,
				remedy_for_unnamed(health, binary, log->trust), "%s",
				cause_of_unnamed(binary, log->trust)));
	if (binary->kind == BINARY_ANONYMOUS &&
	    search.unnamed * 1000 >= profile->resolved->samples * HOT_RANGE_PERMILLE)
		TRY(check_anonymous_ranges(health, number));
	/* A build-id that perf read after the run is all that most recordings have. */
	bool has_only_id =
		profile->inputs->objects->list.at[number].object.files.best.file && !log->doubt;

	if (log->trust == TRUST_UNVERIFIED && search.samples && !has_only_id)
		TRY(finding_add(health, "unverified", binary->name, search.samples,
				remedy_for_unverified(
					binary, &profile->inputs->objects->list.at[number].object),
				"nothing proves that %s is what ran%s%s", text_string(&log->source),
				log->doubt ? ": " : "", log->doubt ? log->doubt : ""));
	if (in_doubt)
		TRY(finding_add(
			health, "in-doubt", binary->name, in_doubt,
			"record with `-k mono` and a jitdump (node --perf-prof)",
			"the JIT map lists several functions at these addresses, and the samples cannot tell which was there; all are shown, as A | B"));
	return add_search(health, search, log);
}
