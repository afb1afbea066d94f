/* The pipeline from a recording to its index. */
#include "build/tables.h"
#include "lookup/lookup.h"
#include "lookup/recipe.h"
#include "lookup/source.h"
#include "symbols/rewrites.h"

#include <stdio.h>

#define DEFAULT_RECORDING "perf.data"

/* Forgets all that was made of the samples. */
static void forget_samples(struct build *build)
{
	index_writer_destroy(build->writer);
	build->writer = NULL;
	sources_destroy(build->sources);
	build->sources = NULL;
	unwind_world_deinit(&build->world);
	build->world = (struct unwind_world){ 0 };
	vec_deinit(&build->frames);
	vec_deinit(&build->frame_facts);
	vec_deinit(&build->frame_numbers);
	vec_deinit(&build->first_frames);
	field_plan_deinit(&build->fields);
	resolved_deinit(&build->resolved);
}

static void build_destroy(struct build **pointer)
{
	struct build *build = *pointer;

	if (!build)
		return;
	forget_samples(build);
	dict_deinit(&build->places);
	vec_deinit(&build->functions);
	strings_deinit(&build->strings);
	strings_deinit(&build->warnings);
	objects_deinit(&build->objects);
	timeline_deinit(&build->timeline);
	jit_code_deinit(&build->jit);
	recording_deinit(&build->recording);
	finder_deinit(&build->finder);
	adjustments_deinit(&build->adjustments);
	text_deinit(&build->output);
	free(build);
}

static struct pidx_error *summarize(struct build *build)
{
	const struct recording *recording = &build->recording;
	struct index_summary *summary = &build->summary;
	SCOPED_TEXT options = { 0 }, header = { 0 };

	summary->samples = build->resolved.samples;
	summary->first_time = build->resolved.times.first;
	summary->last_time = build->resolved.times.last;
	summary->stores_fields = true;
	summary->has_cpu = build->resolved.has_cpu;
	summary->lost_records = recording->sideband.lost_records;
	summary->lost_samples = recording->sideband.lost_samples;
	summary->throttles = recording->sideband.throttles;
	summary->wall_offset = recording_wall_offset(recording);
	summary->big_endian = recording_big_endian(recording);
	recipe_spell_options(build->options, &options);
	recording_describe(recording, &header);
	TRY(text_check(&options));
	TRY(text_check(&header));
	TRY(strings_add(&build->strings, recording->streamed ? "-" : build->path,
			&summary->source_path));
	TRY(strings_add(&build->strings, text_string(&options), &summary->options));
	TRY(strings_add(&build->strings, text_string(&header), &summary->header));
	TRY(strings_add(&build->strings, recording->hostname, &summary->hostname));
	TRY(strings_add(&build->strings, recording->os_release, &summary->os_release));
	return strings_add(&build->strings, recording->arch, &summary->arch);
}

static struct pidx_error *identify(const char *path, struct source_identity *identity)
{
	return source_identify(strcmp(path, "-") == 0 ? "/dev/stdin" : path, identity);
}

static struct pidx_error *refuse_lookalike(const char *path)
{
	enum file_kind kind = FILE_OTHER;

	TRY(error_forgive(source_kind(path, &kind)));
	if (kind == FILE_INDEX || kind == FILE_FOREIGN_INDEX)
		return error_new("%s: not a perf recording, but an index; pquery -i reads it",
				 path);
	return kind == FILE_PART ? error_new("%s: one part of a recording; name its folder", path)
				 : NULL;
}

/* All that can be refused is looked at before the long work begins. */
static struct pidx_error *open_inputs(struct build *build, const char *path)
{
	const struct pidx_build_options *options = build->options;
	bool standard_input = strcmp(path, "-") == 0;

	if (!standard_input)
		TRY(refuse_lookalike(path));
	if (options->output)
		text_set(&build->output, "%s", options->output);
	else
		TRY(lookup_default_output(standard_input ? DEFAULT_RECORDING : path,
					  &build->output));
	TRY(text_check(&build->output));
	TRY(adjustments_parse(&build->adjustments, options->map_adjustments,
			      options->map_adjustment_count));
	TRY(lookup_check_output(build->output.bytes));
	TRY(finder_init(&build->finder, options, build->output.bytes));
	/* Before it is read: a recording that grows meanwhile must leave a stale index. */
	TRY(error_forgive(identify(path, &build->summary.source)));
	build->recording.progress = (struct progress){ options->progress, options->context };
	TRY(recording_open(&build->recording, path, build->output.bytes));
	return index_writer_create(build->output.bytes, &build->writer);
}

static struct pidx_error *read_recording(struct build *build)
{
	TRY(recording_scan(&build->recording));
	TRY(finder_meet(&build->finder, &build->recording, &build->timeline.binaries));
	TRY(jit_code_find(&build->finder, &build->jit));
	TRY(rewrites_find(&build->finder, &build->timeline.binaries.rewritten_after));
	TRY(timeline_replay(&build->timeline, &build->recording, &build->adjustments,
			    build->jit.loads.at, build->jit.loads.count));
	vec_deinit(&build->recording.sideband.changes);
	return objects_init(&build->objects, &build->finder);
}

/* Where a cut leaves part of a page, the rest reads as zeroes, and raises no signal. */
static struct pidx_error *check_source(const struct build *build, const char *path)
{
	struct source_identity now;
	struct pidx_error *gone = identify(path, &now);

	pidx_error_free(gone);
	return !gone && now.size < build->summary.source.size
		       ? error_new("%s: it shrank while it was read", build->recording.name)
		       : NULL;
}

static struct pidx_error *name_and_write(void *context)
{
	struct build *build = context;

	if (!build->options->no_lines)
		TRY(sources_create(build, &build->sources));
	TRY(naming_find_symbols(build));
	if (build->unwound_wrongly)
		return NULL;
	if (build->sources)
		TRY(sources_find(build->sources));
	TRY(functions_make(build));
	TRY(tables_write(build));
	TRY(field_plan_write(&build->fields, build->writer));
	TRY(health_write(build));
	TRY(awaited_write(build));
	TRY(summarize(build));
	return index_write_array(build->writer, ARRAY_STRINGS, build->strings.pool.at,
				 build->strings.pool.count);
}

static struct pidx_error *write_stacks(void *build)
{
	return paths_write(build);
}

static struct pidx_error *index_samples(struct build *build)
{
	TRY(unwind_world_init(&build->world, &build->timeline, &build->objects, &build->jit));
	TRY(field_plan_make(&build->fields, &build->recording, &build->timeline, &build->objects));
	TRY(resolve_samples(&build->recording, &build->world, &build->fields, build->writer,
			    build->jobs, &build->resolved));
	TRY(naming_sort_frames(build));
	/* Each has steps that keep only one thread busy. */
	return parallel_beside(build->jobs, name_and_write, write_stacks, build);
}

/* Stacks are unwound before their files can be checked, since the check needs them. Each round
 * rules out at least one file. */
static struct pidx_error *index_samples_again(struct build *build)
{
	forget_samples(build);
	build->unwound_wrongly = false;
	for (uint32_t binary = 0; binary < build->objects.list.count; binary++)
		objects_unload(&build->objects, binary);
	TRY(index_writer_create(build->output.bytes, &build->writer));
	return index_samples(build);
}

struct pidx_error *pidx_build(const struct pidx_build_options *options,
			      struct pidx_build_result *result)
{
	const char *path = options->recording ? options->recording : DEFAULT_RECORDING;
	SCOPED(build_destroy) struct build *build = calloc(1, sizeof(*build));

	if (!build)
		return error_no_memory();
	build->options = options;
	build->path = path;
	build->recording.jobs = build->jobs = parallel_jobs(options->jobs);
	TRY(open_inputs(build, path));
	TRY(read_recording(build));
	TRY(index_samples(build));
	while (build->unwound_wrongly)
		TRY(index_samples_again(build));

	*result = (struct pidx_build_result){ .samples = build->summary.samples,
					      .processes = build->summary.processes };
	snprintf(result->output, sizeof(result->output), "%s", build->output.bytes);
	TRY(check_source(build, path));
	TRY(lookup_check_output(build->output.bytes));
	TRY(index_writer_finish(build->writer, build->summary, &build->recording.status,
				&result->index_bytes));
	health_warn(build);
	if (options->ends_process) {
		finder_deinit(&build->finder); /* which looks after the cache */
		build = NULL;
	}
	return NULL;
}
