/* The Firefox Profiler's processed format, version 46, in which each thread has tables of its own.
 */
#include "base/parallel.h"
#include "output/export/firefox_waits.h"
#include "output/export/gather.h"
#include "output/json.h"
#include "output/spool.h"

#include <pidx/about.h>

enum {
	CATEGORY_USER = 1,
	CATEGORY_KERNEL,
	CATEGORY_WAITING
};

enum {
	PIECE_SAMPLES = 1 << 11,
	LARGEST_IN_PIECE = 1 << 14, /* samples of a thread */
	CONSTANTS_AT_ONCE = 1 << 12,
	NUMBERS_AT_ONCE = 1 << 14
};

/* Gives the items that one thread uses numbers of its own, in order of use. */
struct renumbering {
	vec_u32 own_plus_one, used;
};

struct cpu_unit {
	const char *name;
	uint64_t periods;
};

/* What one worker writes threads with. */
struct exporter {
	struct writer *writer;
	struct json json;
	const struct profile *profile;
	const struct firefox_waits *waits;
	const uint8_t *category_of_frame;
	const struct cpu_unit *cpu_unit; /* NULL unless the periods measure the use of the CPU */
	struct renumbering nodes, frames, functions;
	vec_u32 label_of_function, path;
	const struct profile_thread *thread; /* in hand */
	vec_u64 cpu_deltas;
	VEC(const struct profile_sample *) marked; /* its waits */
};

struct document {
	struct profile profile;
	struct firefox_waits waits;
	VEC(uint8_t) category_of_frame;
	size_t next, end; /* of the threads in hand */
	struct piece {
		_Alignas(64) struct exporter exporter;
		size_t first, end;
	} pieces[PARALLEL_MAX];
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
	vec_deinit(&exporter->cpu_deltas);
	vec_deinit(&exporter->marked);
}

static void document_deinit(struct document *document)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		exporter_deinit(&document->pieces[i].exporter);
	vec_deinit(&document->category_of_frame);
	profile_deinit(&document->profile);
	firefox_waits_deinit(&document->waits);
}

static inline struct pidx_error *use(struct renumbering *numbers, uint32_t item)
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
	const struct profile *profile = exporter->profile;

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

/* Writes an array, with the statement run for each `i`. */
#define COLUMN(name, count, statement)                                                             \
	do {                                                                                       \
		json_array(json, name);                                                            \
		for (size_t i = 0; i < (count) && sink_drain(&exporter->writer->sink); i++) {      \
			json_tight(json);                                                          \
			statement;                                                                 \
		}                                                                                  \
		json_end_array(json);                                                              \
	} while (0)

/* The literal has at most seven characters, so that with its comma it is one store. */
static void put_constant(struct exporter *exporter, const char *name, size_t count,
			 const char *literal)
{
	struct text *out = exporter->json.out;
	size_t length = strlen(literal) + 1;
	char item[8] = ",";

	memcpy(item + 1, literal, length - 1);
	json_array(&exporter->json, name);
	text_append(out, literal, count ? length - 1 : 0);
	for (size_t i = 1; i < count && sink_drain(&exporter->writer->sink) &&
			   text_grow(out, CONSTANTS_AT_ONCE * sizeof(item));) {
		char *next = out->bytes + out->size;

		for (size_t end = i + CONSTANTS_AT_ONCE; i < count && i < end; i++, next += length)
			memcpy(next, item, sizeof(item));
		out->size = (size_t)(next - out->bytes);
	}
	json_end_array(&exporter->json);
}

static void begin_table(struct json *json, const char *name, size_t length)
{
	json_line(json, 1);
	json_object(json, name);
	json_number(json, "length", length);
}

static void put_empty_array(struct json *json, const char *name)
{
	json_array(json, name);
	json_end_array(json);
}

static void put_empty_table(struct json *json, const char *name, const char *const *columns)
{
	begin_table(json, name, 0);
	for (; *columns; columns++)
		put_empty_array(json, *columns);
	json_end_object(json);
}

/* Spells the numbers of a column from `first` on and before `end`, each with a comma after it. */
typedef char *column_speller(const struct exporter *exporter, size_t first, size_t end, char *next);

#define COLUMN_SPELLER(name, spelling)                                                             \
	static char *name(const struct exporter *restrict exporter, size_t first, size_t end,      \
			  char *restrict next)                                                     \
	{                                                                                          \
		for (size_t i = first; i < end; i++) {                                             \
			next = (spelling);                                                         \
			*next++ = ',';                                                             \
		}                                                                                  \
		return next;                                                                       \
	}

struct column_job {
	const struct exporter *exporter;
	column_speller *spell;
	size_t count, next;
	size_t *firsts; /* of each worker's piece */
};

static void put_numbers(const struct column_job *job, size_t first, struct text *out)
{
	size_t end = job->count - first < NUMBERS_AT_ONCE ? job->count : first + NUMBERS_AT_ONCE;
	char *next = text_room(out, (end - first + 1) * NUMBER_ROOM);

	if (next)
		text_end_at(out, job->spell(job->exporter, first, end, next) - (end == job->count));
}

static struct pidx_error *take_numbers(void *context, unsigned worker, bool *done)
{
	struct column_job *job = context;

	*done = job->next >= job->count;
	job->firsts[worker] = job->next;
	job->next += NUMBERS_AT_ONCE;
	return NULL;
}

static struct pidx_error *put_taken_numbers(void *context, unsigned worker, struct writer *own)
{
	const struct column_job *job = context;

	put_numbers(job, job->firsts[worker], &own->sink.text);
	return NULL;
}

/* Several threads spell a long column, unless this is one of several already. */
static struct pidx_error *put_column(struct exporter *exporter, const char *name, size_t count,
				     column_speller *spell)
{
	size_t firsts[PARALLEL_MAX];
	struct column_job job = { exporter, spell, count, .firsts = firsts };

	json_array(&exporter->json, name);
	if (count > 2UL * NUMBERS_AT_ONCE && exporter->writer->sink.stream)
		TRY(spool(exporter->writer, (struct spool_steps){ take_numbers, put_taken_numbers },
			  &job));
	for (; job.next < count && sink_drain(&exporter->writer->sink); job.next += NUMBERS_AT_ONCE)
		put_numbers(&job, job.next, exporter->json.out);
	json_end_array(&exporter->json);
	return NULL;
}

static inline char *spell_digit(char *to, unsigned digit)
{
	*to = (char)('0' + digit);
	return to + 1;
}

static inline char *spell_or_null(char *to, uint32_t number, bool is_there)
{
	return is_there ? spell_number(to, number) : mempcpy(to, "null", strlen("null"));
}

static inline char *spell_own(char *to, const struct renumbering *numbers, uint32_t item)
{
	uint32_t plus_one = numbers->own_plus_one.at[item];

	return spell_or_null(to, plus_one - 1, plus_one);
}

static inline char *spell_milliseconds(char *to, uint64_t nanoseconds)
{
	to = spell_number(to, nanoseconds / 1000000);
	*to = '.';
	return spell_padded(to + 1, (uint32_t)(nanoseconds % 1000000), 6);
}

static const struct cpu_unit *cpu_unit_of(const struct exporter *exporter)
{
	static const struct cpu_unit time = { "µs", 1000 }, cycles = { "variable CPU cycles", 1 };
	const struct pidx_report *report = exporter->writer->report;
	const struct profile *profile = exporter->profile;

	if (report->weight || (report->has_intervals && !exporter->waits->has_states))
		return NULL;
	if (profile->unit == UNIT_NANOSECONDS)
		return pidx_event_is_called(profile->event, "offcpu-time") ? NULL : &time;
	return pidx_event_is_called(profile->event, "cycles,cpu-cycles") ? &cycles : NULL;
}

/* Remainders are carried on. The idle task, tid 0, uses nothing. */
static struct pidx_error *find_cpu_deltas(struct exporter *exporter)
{
	const struct profile_thread *thread = exporter->thread;
	uint64_t used = 0, before = 0;

	TRY(vec_resize(&exporter->cpu_deltas, thread->count));
	for (size_t i = 0; i < thread->count; i++) {
		const struct profile_sample *sample = profile_sample(exporter->profile, thread, i);

		if (thread->tid && !firefox_wait_of(exporter->waits, sample).state)
			used += sample->period;
		uint64_t now = used / exporter->cpu_unit->periods;

		exporter->cpu_deltas.at[i] = now - before;
		before = now;
	}
	return NULL;
}

/* The viewer takes a sample's use of the CPU to be that since the one before. */
static uint64_t end_of(const struct exporter *exporter, const struct profile_sample *sample)
{
	return sample->time + (exporter->waits->has_states ? sample->period : 0);
}

#define SAMPLE profile_sample(exporter->profile, exporter->thread, i)
#define NODE exporter->profile->nodes.at[exporter->nodes.used.at[i] - 1]
#define FRAME exporter->profile->frames.at[exporter->frames.used.at[i]].key
#define MARKED exporter->marked.at[i]

COLUMN_SPELLER(spell_stacks, spell_own(next, &exporter->nodes, SAMPLE->node))
COLUMN_SPELLER(spell_times, spell_milliseconds(next, end_of(exporter, SAMPLE)))
COLUMN_SPELLER(spell_cpu_deltas, spell_number(next, exporter->cpu_deltas.at[i]))
COLUMN_SPELLER(spell_durations, spell_milliseconds(next, SAMPLE->period))
COLUMN_SPELLER(spell_weights, spell_number(next, profile_weight(exporter->profile, SAMPLE)))
COLUMN_SPELLER(spell_prefixes, spell_own(next, &exporter->nodes, NODE.parent))
COLUMN_SPELLER(spell_frames, spell_own(next, &exporter->frames, NODE.frame))
COLUMN_SPELLER(spell_node_categories,
	       spell_digit(next, firefox_node_waits(exporter->waits, exporter->nodes.used.at[i])
					 ? CATEGORY_WAITING
					 : exporter->category_of_frame[NODE.frame]))
COLUMN_SPELLER(spell_functions, spell_own(next, &exporter->functions, FRAME.function))
COLUMN_SPELLER(spell_frame_categories,
	       spell_digit(next, exporter->category_of_frame[exporter->frames.used.at[i]]))
COLUMN_SPELLER(spell_lines, spell_or_null(next, FRAME.detail, FRAME.detail))
COLUMN_SPELLER(spell_names, ((void)exporter, spell_number(next, 2 * i)))
COLUMN_SPELLER(spell_files, ((void)exporter, spell_number(next, 2 * i + 1)))
COLUMN_SPELLER(spell_states,
	       spell_number(next, 2 * exporter->functions.used.count +
					  firefox_wait_of(exporter->waits, MARKED).state - 1))
COLUMN_SPELLER(spell_starts, spell_milliseconds(next, MARKED->time))
COLUMN_SPELLER(spell_ends, spell_milliseconds(next, end_of(exporter, MARKED)))

static struct pidx_error *put_samples(struct exporter *exporter, size_t count)
{
	static const char *const weight_types[] = {
		[UNIT_COUNT] = "samples", [UNIT_NANOSECONDS] = "tracing-ms", [UNIT_BYTES] = "bytes"
	};
	const struct profile *profile = exporter->profile;
	struct json *json = &exporter->json;
	enum profile_unit unit = profile_weight_unit(profile);

	begin_table(json, "samples", count);
	json_string(json, "weightType", weight_types[unit]);
	TRY(put_column(exporter, "stack", count, spell_stacks));
	TRY(put_column(exporter, "time", count, spell_times));
	if (exporter->cpu_unit) {
		TRY(find_cpu_deltas(exporter));
		TRY(put_column(exporter, "threadCPUDelta", count, spell_cpu_deltas));
	}
	TRY(put_column(exporter, "weight", count,
		       unit == UNIT_NANOSECONDS ? spell_durations : spell_weights));
	json_end_object(json);
	return NULL;
}

static struct pidx_error *put_stacks_and_frames(struct exporter *exporter)
{
	static const char *const unused[] = { "nativeSymbol", "innerWindowID", "implementation",
					      "column" };
	const vec_u32 *nodes = &exporter->nodes.used, *frames = &exporter->frames.used;
	struct json *json = &exporter->json;

	begin_table(json, "stackTable", nodes->count);
	TRY(put_column(exporter, "prefix", nodes->count, spell_prefixes));
	TRY(put_column(exporter, "frame", nodes->count, spell_frames));
	TRY(put_column(exporter, "category", nodes->count, spell_node_categories));
	put_constant(exporter, "subcategory", nodes->count, "0");
	json_end_object(json);
	begin_table(json, "frameTable", frames->count);
	TRY(put_column(exporter, "func", frames->count, spell_functions));
	TRY(put_column(exporter, "category", frames->count, spell_frame_categories));
	TRY(put_column(exporter, "line", frames->count, spell_lines));
	put_constant(exporter, "subcategory", frames->count, "0");
	put_constant(exporter, "inlineDepth", frames->count, "0");
	put_constant(exporter, "address", frames->count, "-1");
	for (size_t i = 0; i < COUNT_OF(unused); i++)
		put_constant(exporter, unused[i], frames->count, "null");
	json_end_object(json);
	return NULL;
}

/*
 * The strings of function N are 2N, its name, and 2N + 1, its file or else its binary. The two are
 * kept as the label's name.
 */
static void put_function_strings(struct exporter *exporter, uint32_t function)
{
	struct writer *writer = exporter->writer;
	uint32_t number = exporter->label_of_function.at[function];

	if (!writer->names.known[number].data) {
		struct pidx_label label = pidx_report_label(writer->report, number);

		writer->cell.size = 0;
		names_put(&writer->names, number, &writer->cell);
		text_puts(&writer->cell, "\",\"");
		text_escape(&writer->cell,
			    label.file	 ? label.file
			    : label.path ? label.path
					 : "",
			    ESCAPE_JSON);
		names_keep(&writer->names, number, bytes_in_text(&writer->cell));
		writer->sink.text.failed |= writer->cell.failed;
	}
	json_escaped(&exporter->json, NULL, writer->names.known[number]);
}

static struct pidx_error *put_functions(struct exporter *exporter)
{
	const vec_u32 *functions = &exporter->functions.used;
	const state_names *states = &exporter->waits->states;
	struct json *json = &exporter->json;

	begin_table(json, "funcTable", functions->count);
	TRY(put_column(exporter, "name", functions->count, spell_names));
	TRY(put_column(exporter, "fileName", functions->count, spell_files));
	put_constant(exporter, "isJS", functions->count, "false");
	put_constant(exporter, "relevantForJS", functions->count, "false");
	put_constant(exporter, "resource", functions->count, "-1");
	put_constant(exporter, "lineNumber", functions->count, "null");
	put_constant(exporter, "columnNumber", functions->count, "null");
	json_end_object(json);
	COLUMN("stringArray", functions->count + states->count,
	       i < functions->count ? put_function_strings(exporter, functions->at[i])
				    : json_string(json, NULL, states->at[i - functions->count]));
	return NULL;
}

static void put_marker_data(struct json *json, struct firefox_wait wait)
{
	json_object(json, NULL);
	json_string(json, "type", "Wait");
	if (wait.waker)
		json_string(json, "waker", wait.waker);
	json_end_object(json);
}

/* A wait is also a marker. The names of the states follow the strings of the functions. */
static struct pidx_error *put_markers(struct exporter *exporter,
				      const struct profile_thread *thread)
{
	const struct firefox_waits *waits = exporter->waits;
	struct json *json = &exporter->json;

	exporter->marked.count = 0;
	for (size_t i = 0; waits->has_states && i < thread->count; i++)
		if (firefox_wait_of(waits, SAMPLE).state)
			TRY(vec_push(&exporter->marked, SAMPLE));
	size_t count = exporter->marked.count;

	begin_table(json, "markers", count);
	put_constant(exporter, "category", count, (char[]){ '0' + CATEGORY_WAITING, '\0' });
	COLUMN("data", count, put_marker_data(json, firefox_wait_of(waits, MARKED)));
	TRY(put_column(exporter, "name", count, spell_states));
	put_constant(exporter, "phase", count, "1");
	TRY(put_column(exporter, "startTime", count, spell_starts));
	TRY(put_column(exporter, "endTime", count, spell_ends));
	json_end_object(json);
	return NULL;
}

static void begin_thread(struct json *json, const struct profile_thread *thread, size_t number)
{
	SCOPED_TEXT id = { 0 };

	json_line(json, 0);
	json_object(json, NULL);
	json_string(json, "name", thread->comm);
	json_string(json, "processName", thread->comm);
	json_string(json, "pid", text_set(&id, "%d", thread->pid));
	/* A tid must be unique, and a thread that was renamed is two threads here. */
	json_string(json, "tid", text_set(&id, "%d.%zu", thread->tid, number));
	json->out->failed |= id.failed;
	json_bool(json, "isMainThread", thread->pid == thread->tid);
	json_string(json, "processType", "default");
	json_number(json, "processStartupTime", 0);
	json_null(json, "processShutdownTime");
	json_number(json, "registerTime", 0);
	json_null(json, "unregisterTime");
	put_empty_array(json, "pausedRanges");
	put_empty_table(json, "resourceTable",
			(const char *[]){ "lib", "name", "host", "type", NULL });
	put_empty_table(json, "nativeSymbols",
			(const char *[]){ "address", "functionSize", "libIndex", "name", NULL });
}

static struct pidx_error *put_thread(struct exporter *exporter, const struct profile_thread *thread)
{
	const struct profile *profile = exporter->profile;
	struct json *json = &exporter->json;

	exporter->thread = thread;
	TRY(vec_resize(&exporter->label_of_function, exporter->writer->report->label_count));
	TRY(start_over(&exporter->nodes, profile->nodes.count));
	TRY(start_over(&exporter->frames, profile->frames.count));
	TRY(start_over(&exporter->functions, exporter->label_of_function.count));
	for (size_t i = 0; i < thread->count; i++)
		TRY(use_stack(exporter, profile_sample(profile, thread, i)->node));
	begin_thread(json, thread, (size_t)(thread - profile->threads.at));
	TRY(put_markers(exporter, thread));
	TRY(put_samples(exporter, thread->count));
	TRY(put_stacks_and_frames(exporter));
	TRY(put_functions(exporter));
	json_end_object(json);
	return NULL;
}

static void put_category(struct json *json, const char *name, const char *colour)
{
	json_object(json, NULL);
	json_string(json, "name", name);
	json_string(json, "color", colour);
	json_array(json, "subcategories");
	json_string(json, NULL, "Other");
	json_end_array(json);
	json_end_object(json);
}

static void put_meta(struct exporter *exporter)
{
	const struct profile *profile = exporter->profile;
	struct json *json = &exporter->json;
	SCOPED_TEXT product = { 0 };

	json_object(json, "meta");
	json_string(json, "product", text_set(&product, "%s on %s", profile->event, profile->host));
	json->out->failed |= product.failed;
	json_real(json, "startTime", (double)profile->wall_time / 1e6, 3);
	json_real(json, "interval",
		  profile->unit == UNIT_NANOSECONDS && exporter->cpu_unit &&
				  profile->samples.count && !exporter->waits->has_states
			  ? (double)profile->samples.at[0].period / 1e6
			  : 1,
		  6);
	if (exporter->cpu_unit) {
		json_object(json, "sampleUnits");
		json_string(json, "time", "ms");
		json_string(json, "eventDelay", "ms");
		json_string(json, "threadCPUDelta", exporter->cpu_unit->name);
		json_end_object(json);
	}
	json_number(json, "version", 27);
	json_number(json, "preprocessedProfileVersion", 46);
	json_number(json, "processType", 0);
	json_number(json, "stackwalk", 1);
	json_bool(json, "debug", false);
	json_bool(json, "symbolicated", true);
	json_array(json, "markerSchema");
	if (exporter->waits->has_states)
		text_puts(json_value(json, NULL), FIREFOX_WAIT_SCHEMA);
	json_end_array(json);
	json_bool(json, "usesOnlyOneStackType", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_line(json, 1);
	json_array(json, "categories");
	put_category(json, "Other", "grey");
	put_category(json, "User", "yellow");
	put_category(json, "Kernel", "orange");
	if (exporter->waits->has_states)
		put_category(json, "Waiting", "lightblue");
	json_end_array(json);
	json_end_object(json);
}

static bool is_small(const struct profile_thread *thread)
{
	return thread->count <= LARGEST_IN_PIECE;
}

static struct pidx_error *take_piece(void *context, unsigned worker, bool *done)
{
	struct document *document = context;
	struct piece *piece = &document->pieces[worker];

	*done = document->next == document->end;
	piece->first = document->next;
	for (size_t samples = 0; samples < PIECE_SAMPLES && document->next < document->end;)
		samples += document->profile.threads.at[document->next++].count;
	piece->end = document->next;
	return NULL;
}

static struct exporter *exporter_for(struct document *document, unsigned worker,
				     struct writer *writer)
{
	struct exporter *exporter = &document->pieces[worker].exporter;

	exporter->writer = writer;
	exporter->json.out = &writer->sink.text;
	exporter->profile = &document->profile;
	exporter->waits = &document->waits;
	exporter->category_of_frame = document->category_of_frame.at;
	exporter->cpu_unit = cpu_unit_of(exporter);
	return exporter;
}

static struct pidx_error *put_piece(void *context, unsigned worker, struct writer *own)
{
	struct document *document = context;
	struct exporter *exporter = exporter_for(document, worker, own);
	const struct piece *piece = &document->pieces[worker];

	exporter->json.needs_comma = piece->first;
	for (size_t i = piece->first; i < piece->end; i++)
		TRY(put_thread(exporter, &document->profile.threads.at[i]));
	return NULL;
}

/*
 * A piece is held in memory, so a large thread goes straight to the output. So do all of them where
 * the workers' numbers for the nodes would take more room than the samples.
 */
static struct pidx_error *put_threads(struct document *document, struct writer *writer)
{
	const struct profile *profile = &document->profile;
	const struct profile_thread *threads = profile->threads.at;
	bool spools = profile->nodes.count * sizeof(uint32_t) * pidx_report_jobs(writer->report) <=
		      profile->samples.count * sizeof(struct profile_sample);

	while (document->next < profile->threads.count) {
		size_t samples = 0;

		document->end = document->next;
		do
			samples += threads[document->end++].count;
		while (document->end < profile->threads.count &&
		       is_small(&threads[document->end]) == is_small(&threads[document->next]));
		if (spools && is_small(&threads[document->next]) && samples > LARGEST_IN_PIECE) {
			TRY(spool(writer, (struct spool_steps){ take_piece, put_piece }, document));
		} else {
			document->pieces->first = document->next;
			document->pieces->end = document->end;
			TRY(put_piece(document, 0, writer));
		}
		document->next = document->end;
	}
	return NULL;
}

static struct pidx_error *write_firefox(struct writer *writer)
{
	SCOPED(document_deinit) struct document document = { 0 };

	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_JSON));
	TRY(firefox_waits_prepare(&document.waits, writer->report, &document.profile));
	TRY(profile_gather(&document.profile, writer->report, FRAME_PER_LINE));
	TRY(firefox_waits_find(&document.waits, &document.profile));
	vec_each(frame, &document.profile.frames)
		TRY(vec_push(&document.category_of_frame,
			     pidx_report_label(writer->report, frame->label).in_kernel
				     ? CATEGORY_KERNEL
				     : CATEGORY_USER));
	struct exporter *exporter = exporter_for(&document, 0, writer);
	struct json *json = &exporter->json;

	json_object(json, NULL);
	put_meta(exporter);
	json_line(json, 0);
	put_empty_array(json, "libs");
	put_empty_array(json, "pages");
	json_array(json, "threads");
	TRY(put_threads(&document, writer));
	json->out = &writer->sink.text;
	json_end_array(json);
	json_finish(json);
	return NULL;
}

const struct format format_firefox = { .write[SHAPE_PROFILE] = write_firefox,
				       .row_fields = "state,waker" };
