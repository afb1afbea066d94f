/* The pipeline from a recording to its index. */
#include "build/functions.h"
#include "build/ip_blocks.h"
#include "build/naming.h"
#include "build/paths.h"
#include "build/profile.h"
#include "build/resolve.h"
#include "build/row_sets.h"
#include "build/syscalls.h"
#include "build/waits.h"
#include "lookup/lookup.h"
#include "lookup/recipe.h"
#include "lookup/source.h"
#include "symbols/rewrites.h"

#include <stdio.h>

#define DEFAULT_RECORDING "perf.data"

enum {
	CHANGES_PER_JOB = 4096
};

/* One attempt at an index of the samples. It is large, and starts as zeroes. */
struct pass {
	const struct inputs *inputs;
	struct unwind_world world;
	struct field_plan fields;
	struct resolved resolved;
	struct frame_table frames;
	struct sources *sources; /* NULL with --no-lines */
	struct function_table functions;
	struct draft draft;
	struct index_summary summary;
	struct strings warnings;
	bool must_redo;
};

/* It owns what the steps are given. No other file sees it. */
struct build {
	struct inputs inputs;
	struct finder finder;
	struct objects objects;
	struct pass *pass;
};

static void pass_destroy(struct pass *pass)
{
	if (!pass)
		return;
	index_writer_destroy(pass->draft.writer);
	strings_deinit(&pass->draft.strings);
	strings_deinit(&pass->warnings);
	function_table_deinit(&pass->functions);
	sources_destroy(pass->sources);
	unwind_world_deinit(&pass->world);
	frame_table_deinit(&pass->frames);
	field_plan_deinit(&pass->fields);
	resolved_deinit(&pass->resolved);
	free(pass);
}

static void build_destroy(struct build **pointer)
{
	struct build *build = *pointer;

	if (!build)
		return;
	pass_destroy(build->pass);
	objects_deinit(&build->objects);
	timeline_deinit(&build->inputs.timeline);
	jit_code_deinit(&build->inputs.jit);
	recording_deinit(&build->inputs.recording);
	finder_deinit(&build->finder);
	adjustments_deinit(&build->inputs.adjustments);
	text_deinit(&build->inputs.output);
	jobs_dismiss(&build->inputs.jobs);
	free(build);
}

static struct pidx_error *summarize(const struct inputs *inputs, const struct resolved *resolved,
				    struct strings *strings, struct index_summary *summary)
{
	const struct recording *recording = &inputs->recording;
	SCOPED_TEXT options = { 0 }, header = { 0 };

	summary->samples = resolved->samples;
	summary->first_time = resolved->times.first;
	summary->last_time = resolved->times.last;
	summary->stores_fields = true;
	summary->row_sets = ROW_SETS;
	summary->has_cpu = resolved->has_cpu;
	summary->lost_records = recording->sideband.lost_records;
	summary->lost_samples = recording->sideband.lost_samples;
	summary->throttles = recording->sideband.throttles;
	summary->wall_offset = recording_wall_offset(recording);
	summary->big_endian = recording_big_endian(recording);
	recipe_spell_options(inputs->options, &options);
	recording_describe(recording, &header);
	TRY(text_check(&options));
	TRY(text_check(&header));
	TRY(strings_add(strings, recording->streamed ? "-" : inputs->path, &summary->source_path));
	TRY(strings_add(strings, text_string(&options), &summary->options));
	TRY(strings_add(strings, text_string(&header), &summary->header));
	TRY(strings_add(strings, recording->hostname, &summary->hostname));
	TRY(strings_add(strings, recording->os_release, &summary->os_release));
	return strings_add(strings, recording->arch, &summary->arch);
}

static struct pidx_error *identify(const char *path, struct source_identity *identity)
{
	return source_identify(strcmp(path, "-") == 0 ? "/dev/stdin" : path, identity);
}

static struct pidx_error *refuse_lookalike(const char *path)
{
	enum file_kind kind = FILE_OTHER;

	TRY(error_forgive(source_kind(path, &kind)));
	if (kind == FILE_INDEX)
		return error_new("%s: not a perf recording, but an index; pquery -i reads it",
				 path);
	return kind == FILE_PART ? error_new("%s: one part of a recording; name its folder", path)
				 : NULL;
}

/* All that can be refused is looked at before the long work begins. */
static struct pidx_error *open_inputs(struct inputs *inputs, struct source_identity *identity)
{
	const struct pidx_build_options *options = inputs->options;
	const char *path = inputs->path;
	bool standard_input = strcmp(path, "-") == 0;

	if (!standard_input)
		TRY(refuse_lookalike(path));
	if (options->output)
		text_set(&inputs->output, "%s", options->output);
	else
		TRY(lookup_default_output(standard_input ? DEFAULT_RECORDING : path,
					  &inputs->output));
	TRY(text_check(&inputs->output));
	TRY(adjustments_parse(&inputs->adjustments, options->map_adjustments,
			      options->map_adjustment_count));
	TRY(lookup_check_output(inputs->output.bytes));
	TRY(finder_init(inputs->finder, options, inputs->output.bytes));
	/* Before it is read: a recording that grows meanwhile must leave a stale index. */
	TRY(error_forgive(identify(path, identity)));
	inputs->recording.progress = (struct progress){ options->progress, options->context };
	return recording_open(&inputs->recording, path, inputs->output.bytes);
}

enum preparation {
	FINDS_JIT_CODE,
	SORTS_CHANGES,
	FINDS_REWRITES,
	PREPARATIONS
};

/* Each goes through all changes. */
static struct pidx_error *prepare_replay(void *context, unsigned worker, size_t item)
{
	struct inputs *inputs = context;

	(void)worker;
	if (item == FINDS_JIT_CODE)
		return jit_code_find(inputs->finder, &inputs->jit);
	return item == SORTS_CHANGES
		       ? timeline_sort(&inputs->timeline, &inputs->recording)
		       : rewrites_find(inputs->finder, &inputs->timeline.binaries.rewritten_after);
}

static struct pidx_error *read_recording(struct inputs *inputs)
{
	TRY(recording_scan(&inputs->recording));
	TRY(finder_meet(inputs->finder, &inputs->recording, &inputs->timeline.binaries));
	TRY(parallel_for(
		jobs_if(inputs->recording.sideband.changes.count >= CHANGES_PER_JOB, inputs->jobs),
		PREPARATIONS, prepare_replay, inputs));
	TRY(timeline_replay(&inputs->timeline, &inputs->recording, &inputs->adjustments,
			    inputs->jit.loads.at, inputs->jit.loads.count));
	if (!waits_apply(inputs))
		vec_deinit(&inputs->recording.sideband.changes);
	return objects_init(inputs->objects, inputs->finder, inputs->jobs);
}

/* Where a cut leaves part of a page, the rest reads as zeroes, and raises no signal. */
static struct pidx_error *check_source(const struct inputs *inputs,
				       const struct source_identity *before)
{
	struct source_identity now;
	struct pidx_error *gone = identify(inputs->path, &now);

	pidx_error_free(gone);
	return !gone && now.size < before->size
		       ? error_new("%s: it shrank while it was read", inputs->recording.name)
		       : NULL;
}

static struct pidx_error *write_tables_with_strings(struct pass *pass,
						    const struct profile *profile)
{
	struct draft *draft = &pass->draft;

	TRY(tables_write(profile, draft, &pass->summary.processes));
	TRY(source_files_write(profile, draft));
	TRY(field_plan_write(profile->fields, draft->writer));
	TRY(health_write(profile, draft, &pass->warnings));
	TRY(awaited_write(profile, draft));
	TRY(breaks_write(&profile->inputs->recording, draft->writer));
	TRY(summarize(profile->inputs, profile->resolved, &draft->strings, &pass->summary));
	return index_write_array(draft->writer, ARRAY_STRINGS, draft->strings.pool.at,
				 draft->strings.pool.count);
}

enum table_writer {
	WRITES_STRINGS,
	WRITES_CODE,
	WRITES_FRAMES,
	TABLE_WRITERS
};

static struct pidx_error *write_tables(void *context, unsigned worker, size_t item)
{
	struct pass *pass = context;
	const struct profile profile = { pass->inputs,	  &pass->world,	 &pass->fields,
					 &pass->resolved, &pass->frames, &pass->functions };

	(void)worker;
	if (item == WRITES_STRINGS)
		return write_tables_with_strings(pass, &profile);
	if (item == WRITES_CODE)
		return code_write(&profile, &pass->draft);
	TRY(frames_write(&profile, &pass->draft));
	return branches_write(&profile, &pass->draft);
}

static struct pidx_error *name_frames(void *context)
{
	struct pass *pass = context;
	const struct inputs *inputs = pass->inputs;

	if (!inputs->options->no_lines)
		TRY(sources_create(inputs, &pass->frames, &pass->sources));
	TRY(naming_find_symbols(inputs, &pass->resolved, &pass->fields.variables, pass->sources,
				&pass->frames, &pass->must_redo));
	return pass->must_redo ? NULL
			       : functions_make(inputs, &pass->frames, &pass->draft.strings,
						&pass->functions);
}

static struct pidx_error *write_ip_blocks(void *context)
{
	struct pass *pass = context;

	return ip_blocks_write(&pass->resolved, &pass->frames, pass->inputs->jobs,
			       pass->draft.writer);
}

static struct pidx_error *name_and_write(void *context)
{
	struct pass *pass = context;

	TRY(parallel_beside(pass->inputs->jobs, name_frames, write_ip_blocks, pass));
	return pass->must_redo
		       ? NULL
		       : parallel_for(pass->inputs->jobs, TABLE_WRITERS, write_tables, pass);
}

static struct pidx_error *write_stacks(void *context)
{
	struct pass *pass = context;

	return paths_write(&pass->resolved.stacks, pass->frames.numbers.at, pass->inputs->jobs,
			   pass->draft.writer, &pass->summary.stack_count);
}

/* Replaces the pass, if there is one. */
static struct pidx_error *begin_pass(const struct inputs *inputs, struct pass **pass)
{
	pass_destroy(*pass);
	*pass = calloc(1, sizeof(**pass));
	if (!*pass)
		return error_no_memory();
	(*pass)->inputs = inputs;
	return index_writer_create(inputs->output.bytes, inputs->jobs, &(*pass)->draft.writer);
}

static struct pidx_error *resolve_all(void *context)
{
	struct pass *pass = context;

	return resolve_samples(&pass->inputs->recording, &pass->world, &pass->fields,
			       pass->draft.writer, pass->inputs->jobs, &pass->resolved);
}

static struct pidx_error *write_mappings(void *context)
{
	struct pass *pass = context;

	return mappings_write(&pass->inputs->timeline, &pass->draft);
}

static struct pidx_error *index_samples(struct pass *pass)
{
	const struct inputs *inputs = pass->inputs;

	TRY(unwind_world_init(&pass->world, &inputs->timeline, inputs->objects, &inputs->jit));
	TRY(field_plan_make(&pass->fields, &inputs->recording, &inputs->timeline, inputs->objects));
	/* No samples are ready to be written at first. */
	TRY(parallel_beside(inputs->jobs, resolve_all, write_mappings, pass));
	if (waits_apply(inputs))
		TRY(waits_add_blank_stack(&pass->resolved));
	TRY(frame_table_make(&pass->resolved, inputs->timeline.binaries.list.count, inputs->jobs,
			     &pass->frames));
	/* Each has steps that keep only one thread busy. */
	return parallel_beside(inputs->jobs, name_and_write, write_stacks, pass);
}

/* Stacks are unwound before their files can be checked, since the check needs them. Each round
 * rules out at least one file. */
static struct pidx_error *index_samples_again(const struct inputs *inputs, struct pass **pass)
{
	TRY(begin_pass(inputs, pass));
	for (uint32_t binary = 0; binary < inputs->objects->list.count; binary++)
		TRY(objects_unload(inputs->objects, binary));
	return index_samples(*pass);
}

/* The warnings come once the index is in place, since they refer to it. */
static struct pidx_error *finish(const struct pass *pass, struct source_identity identity,
				 struct pidx_build_result *result)
{
	const struct inputs *inputs = pass->inputs;
	const struct pidx_build_options *options = inputs->options;
	const struct strings *lines = &pass->warnings;
	struct index_summary summary = pass->summary;

	summary.source = identity;
	*result = (struct pidx_build_result){ .samples = summary.samples,
					      .processes = summary.processes };
	snprintf(result->output, sizeof(result->output), "%s", inputs->output.bytes);
	TRY(check_source(inputs, &identity));
	TRY(lookup_check_output(inputs->output.bytes));
	TRY(index_writer_finish(pass->draft.writer, summary, &inputs->recording.status,
				&result->index_bytes));
	for (size_t at = 1; options->warn && at < lines->pool.count;
	     at += strlen(lines->pool.at + at) + 1)
		options->warn(options->context, lines->pool.at + at);
	return NULL;
}

struct pidx_error *pidx_build(const struct pidx_build_options *options,
			      struct pidx_build_result *result)
{
	SCOPED(build_destroy) struct build *build = calloc(1, sizeof(*build));
	struct source_identity identity = { 0 };

	if (!build)
		return error_no_memory();
	struct inputs *inputs = &build->inputs;

	inputs->options = options;
	inputs->path = options->recording ? options->recording : DEFAULT_RECORDING;
	inputs->jobs = jobs_for(options->jobs);
	TRY(jobs_hire(&inputs->jobs));
	inputs->recording.jobs = inputs->jobs;
	inputs->finder = &build->finder;
	inputs->objects = &build->objects;
	TRY(open_inputs(inputs, &identity));
	TRY(begin_pass(inputs, &build->pass));
	TRY(read_recording(inputs));
	TRY(index_samples(build->pass));
	while (build->pass->must_redo)
		TRY(index_samples_again(inputs, &build->pass));
	TRY(row_sets_write(inputs, build->pass->summary, build->pass->draft.writer));
	TRY(background_wait(&build->objects.background));
	TRY(finish(build->pass, identity, result));
	if (options->ends_process) {
		finder_deinit(&build->finder); /* which looks after the cache */
		build = NULL;
	}
	return NULL;
}
