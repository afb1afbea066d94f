/* The Firefox Profiler's processed format, version 46, in which each thread has tables of its own.
 */
#include "output/export/profile.h"
#include "query/select/events.h"

enum {
	CATEGORY_USER = 1,
	CATEGORY_KERNEL
};

/* Gives the items that one thread uses numbers of its own, in order of use. */
struct renumbering {
	vec_u32 own_plus_one, used;
};

struct cpu_unit {
	const char *name;
	uint64_t periods;
};

struct exporter {
	struct writer *writer;
	struct profile profile;
	struct renumbering nodes, frames, functions;
	vec_u32 label_of_function, path;
	VEC(uint8_t) category_of_frame;
	const struct cpu_unit *cpu_unit; /* NULL unless the periods measure the use of the CPU */
};

static void exporter_deinit(struct exporter *exporter)
{
	struct renumbering *all[] = { &exporter->nodes, &exporter->frames, &exporter->functions };

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		vec_deinit(&all[i]->own_plus_one);
		vec_deinit(&all[i]->used);
	}
	vec_deinit(&exporter->label_of_function);
	vec_deinit(&exporter->path);
	vec_deinit(&exporter->category_of_frame);
	profile_deinit(&exporter->profile);
}

static struct pidx_error *use(struct renumbering *numbers, uint32_t item)
{
	if (numbers->own_plus_one.at[item])
		return NULL;
	numbers->own_plus_one.at[item] = (uint32_t)numbers->used.count + 1;
	return vec_push(&numbers->used, item);
}

static struct pidx_error *start_over(struct renumbering *numbers, size_t items)
{
	while (numbers->used.count)
		numbers->own_plus_one.at[numbers->used.at[--numbers->used.count]] = 0;
	return vec_resize(&numbers->own_plus_one, items + 1);
}

/* A stack's prefix must come before it. */
static struct pidx_error *use_stack(struct exporter *exporter, uint32_t node)
{
	const struct profile *profile = &exporter->profile;

	for (; node && !exporter->nodes.own_plus_one.at[node];
	     node = profile->nodes.at[node - 1].parent)
		TRY(vec_push(&exporter->path, node));
	while (exporter->path.count) {
		node = exporter->path.at[--exporter->path.count];
		uint32_t frame = profile->nodes.at[node - 1].frame;

		TRY(use(&exporter->nodes, node));
		TRY(use(&exporter->frames, frame));
		TRY(use(&exporter->functions, profile->frames.at[frame].key.function));
		exporter->label_of_function.at[profile->frames.at[frame].key.function] =
			profile->frames.at[frame].label;
	}
	return NULL;
}

/* Writes `, "NAME": [...]`, with the statement run for each `i`. */
#define COLUMN(name, count, statement)                                                             \
	do {                                                                                       \
		text_puts(out, ", \"" name "\": [");                                               \
		for (size_t i = 0; i < (count) && sink_drain(&exporter->writer->sink); i++) {      \
			text_append(out, ",", i > 0);                                              \
			statement;                                                                 \
		}                                                                                  \
		text_putc(out, ']');                                                               \
	} while (0)

static void put_constant(struct exporter *exporter, const char *name, size_t count,
			 const char *value)
{
	struct text *out = &exporter->writer->sink.text;

	text_printf(out, ", \"%s\": [", name);
	for (size_t i = 0; i < count && sink_drain(&exporter->writer->sink); i++) {
		text_append(out, ",", i > 0);
		text_puts(out, value);
	}
	text_putc(out, ']');
}

static void put_own(struct text *out, const struct renumbering *numbers, uint32_t item)
{
	if (numbers->own_plus_one.at[item])
		put_number(out, numbers->own_plus_one.at[item] - 1, 0);
	else
		text_puts(out, "null");
}

static void put_milliseconds(struct text *out, uint64_t nanoseconds)
{
	put_fixed(out, nanoseconds, 6);
}

static const struct cpu_unit *cpu_unit_of(const struct profile *profile)
{
	static const struct cpu_unit time = { "µs", 1000 }, cycles = { "variable CPU cycles", 1 };

	if (profile->period_is_time)
		return event_is_called(profile->event, "offcpu-time") ? NULL : &time;
	return event_is_called(profile->event, "cycles,cpu-cycles") ? &cycles : NULL;
}

/* `used` is the sum so far, so that no remainder is lost. The idle task, tid 0, uses nothing. */
static void put_cpu_delta(struct exporter *exporter, const struct profile_thread *thread, size_t i,
			  uint64_t *used)
{
	uint64_t unit = exporter->cpu_unit->periods, before = *used / unit;

	*used += thread->tid ? profile_sample(&exporter->profile, thread, i)->period : 0;
	put_number(&exporter->writer->sink.text, *used / unit - before, 0);
}

static void put_samples(struct exporter *exporter, const struct profile_thread *thread)
{
	const struct profile *profile = &exporter->profile;
	struct text *out = &exporter->writer->sink.text;
	bool is_time = profile->period_is_time && !exporter->writer->report->weigh_samples;
	uint64_t used = 0;

	text_printf(out, ",\n \"samples\": {\"length\": %zu, \"weightType\": \"%s\"", thread->count,
		    is_time ? "tracing-ms" : "samples");
	COLUMN("stack", thread->count,
	       put_own(out, &exporter->nodes, profile_sample(profile, thread, i)->node));
	COLUMN("time", thread->count,
	       put_milliseconds(out, profile_sample(profile, thread, i)->time));
	if (exporter->cpu_unit)
		COLUMN("threadCPUDelta", thread->count, put_cpu_delta(exporter, thread, i, &used));
	if (is_time)
		COLUMN("weight", thread->count,
		       put_milliseconds(out, profile_sample(profile, thread, i)->weight));
	else
		COLUMN("weight", thread->count,
		       put_number(out, profile_sample(profile, thread, i)->weight, 0));
}

static void put_stacks_and_frames(struct exporter *exporter)
{
	static const char *const unused[] = { "nativeSymbol", "innerWindowID", "implementation",
					      "column" };
	const struct profile *profile = &exporter->profile;
	const vec_u32 *nodes = &exporter->nodes.used, *frames = &exporter->frames.used;
	const uint8_t *categories = exporter->category_of_frame.at;
	struct text *out = &exporter->writer->sink.text;

	text_printf(out, "},\n \"stackTable\": {\"length\": %zu", nodes->count);
	COLUMN("prefix", nodes->count,
	       put_own(out, &exporter->nodes, profile->nodes.at[nodes->at[i] - 1].parent));
	COLUMN("frame", nodes->count,
	       put_own(out, &exporter->frames, profile->nodes.at[nodes->at[i] - 1].frame));
	COLUMN("category", nodes->count,
	       put_number(out, categories[profile->nodes.at[nodes->at[i] - 1].frame], 0));
	put_constant(exporter, "subcategory", nodes->count, "0");
	text_printf(out, "},\n \"frameTable\": {\"length\": %zu", frames->count);
	COLUMN("func", frames->count,
	       put_own(out, &exporter->functions, profile->frames.at[frames->at[i]].key.function));
	COLUMN("category", frames->count, put_number(out, categories[frames->at[i]], 0));
	COLUMN("line", frames->count,
	       profile->frames.at[frames->at[i]].key.detail
		       ? put_number(out, profile->frames.at[frames->at[i]].key.detail, 0)
		       : text_puts(out, "null"));
	put_constant(exporter, "subcategory", frames->count, "0");
	put_constant(exporter, "inlineDepth", frames->count, "0");
	put_constant(exporter, "address", frames->count, "-1");
	for (size_t i = 0; i < COUNT_OF(unused); i++)
		put_constant(exporter, unused[i], frames->count, "null");
}

/* The strings of function N are 2N, its name, and 2N + 1, its file or else its binary. */
static void put_function_strings(struct exporter *exporter, uint32_t function)
{
	struct writer *writer = exporter->writer;
	struct pidx_label label =
		pidx_report_label(writer->report, exporter->label_of_function.at[function]);

	text_putc(&writer->sink.text, '"');
	names_put(&writer->names, exporter->label_of_function.at[function], &writer->sink.text);
	put_json(&writer->sink.text, "\",", label.file ? label.file : label.path ? label.path : "");
}

static void put_functions(struct exporter *exporter)
{
	const vec_u32 *functions = &exporter->functions.used;
	struct text *out = &exporter->writer->sink.text;

	text_printf(out, "},\n \"funcTable\": {\"length\": %zu", functions->count);
	COLUMN("name", functions->count, put_number(out, 2 * i, 0));
	COLUMN("fileName", functions->count, put_number(out, 2 * i + 1, 0));
	put_constant(exporter, "isJS", functions->count, "false");
	put_constant(exporter, "relevantForJS", functions->count, "false");
	put_constant(exporter, "resource", functions->count, "-1");
	put_constant(exporter, "lineNumber", functions->count, "null");
	put_constant(exporter, "columnNumber", functions->count, "null");
	text_putc(out, '}');
	COLUMN("stringArray", functions->count, put_function_strings(exporter, functions->at[i]));
}

static struct pidx_error *put_thread(struct exporter *exporter, const struct profile_thread *thread)
{
	const struct profile *profile = &exporter->profile;
	struct text *out = &exporter->writer->sink.text;

	TRY(start_over(&exporter->nodes, profile->nodes.count));
	TRY(start_over(&exporter->frames, profile->frames.count));
	TRY(start_over(&exporter->functions, exporter->label_of_function.count));
	for (size_t i = 0; i < thread->count; i++)
		TRY(use_stack(exporter, profile_sample(profile, thread, i)->node));
	put_json(out,
		 thread == profile->threads.at ? "\n{\"name\": " : ",\n{\"name\": ", thread->comm);
	put_json(out, ", \"processName\": ", thread->comm);
	/* A tid must be unique, and a thread that was renamed is two threads here. */
	text_printf(
		out,
		", \"pid\": \"%d\", \"tid\": \"%d.%zu\", \"isMainThread\": %s, \"processType\": \"default\", \"processStartupTime\": 0, "
		"\"processShutdownTime\": null, \"registerTime\": 0, \"unregisterTime\": null, \"pausedRanges\": [],\n"
		" \"markers\": {\"length\": 0, \"category\": [], \"data\": [], \"name\": [], \"phase\": [], \"startTime\": [], \"endTime\": []},\n"
		" \"resourceTable\": {\"length\": 0, \"lib\": [], \"name\": [], \"host\": [], \"type\": []},\n"
		" \"nativeSymbols\": {\"length\": 0, \"address\": [], \"functionSize\": [], \"libIndex\": [], \"name\": []}",
		thread->pid, thread->tid, (size_t)(thread - profile->threads.at),
		thread->pid == thread->tid ? "true" : "false");
	put_samples(exporter, thread);
	put_stacks_and_frames(exporter);
	put_functions(exporter);
	text_putc(out, '}');
	return NULL;
}

struct pidx_error *write_firefox(struct writer *writer)
{
	SCOPED(exporter_deinit) struct exporter exporter = { .writer = writer };
	const struct profile *profile = &exporter.profile;
	struct text *out = &writer->sink.text;

	TRY(profile_gather(&exporter.profile, writer->report, FRAME_PER_LINE));
	TRY(vec_resize(&exporter.label_of_function, writer->report->label_count));
	vec_each(frame, &profile->frames)
		TRY(vec_push(&exporter.category_of_frame,
			     pidx_report_label(writer->report, frame->label).in_kernel
				     ? CATEGORY_KERNEL
				     : CATEGORY_USER));
	exporter.cpu_unit = cpu_unit_of(profile);
	put_json(out, "{\"meta\": {\"product\": ",
		 text_set(&writer->names.raw, "%s on %s", profile->event, profile->host));
	text_printf(out, ", \"startTime\": %.3f, \"interval\": %.6f",
		    (double)profile->wall_time / 1e6,
		    profile->period_is_time && exporter.cpu_unit && profile->samples.count
			    ? (double)profile->samples.at[0].period / 1e6
			    : 1);
	if (exporter.cpu_unit)
		text_printf(
			out,
			", \"sampleUnits\": {\"time\": \"ms\", \"eventDelay\": \"ms\", \"threadCPUDelta\": \"%s\"}",
			exporter.cpu_unit->name);
	text_puts(
		out,
		", \"version\": 27, \"preprocessedProfileVersion\": 46, \"processType\": 0, \"stackwalk\": 1, \"debug\": false, "
		"\"symbolicated\": true, \"markerSchema\": [], \"usesOnlyOneStackType\": true, \"sourceCodeIsNotOnSearchfox\": true,\n"
		" \"categories\": [{\"name\": \"Other\", \"color\": \"grey\", \"subcategories\": [\"Other\"]}, "
		"{\"name\": \"User\", \"color\": \"yellow\", \"subcategories\": [\"Other\"]}, "
		"{\"name\": \"Kernel\", \"color\": \"orange\", \"subcategories\": [\"Other\"]}]},\n"
		"\"libs\": [], \"pages\": [], \"threads\": [");
	vec_each(thread, &profile->threads)
		TRY(put_thread(&exporter, thread));
	text_puts(out, "]}\n");
	return NULL;
}
