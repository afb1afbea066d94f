/*
 * pprof's profile.proto, in gzip. The numbers below are those of its fields.
 *
 * Strings, functions and locations are defined just before the first sample that uses them. One
 * thread at a time does that for a piece, which then is encoded and compressed beside the others.
 */
#include "base/parallel.h"
#include "output/export/gather.h"
#include "output/export/pprof_labels.h"
#include "output/export/pprof_layout.h"
#include "output/samples/listing.h"
#include "output/spool.h"

#include <inttypes.h>
#include <libdeflate.h>

enum {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING_TABLE,
	TIME_NANOS = 9,
	DURATION_NANOS,
	DEFAULT_SAMPLE_TYPE = 14
};
enum {
	MEMBER_SIZE = 1 << 19,
	LONGEST_VARINT = 10,
	LONGEST_ID = 5,
	AHEAD = 8
};

static const char *const units[] = {
	[UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"
};

/* Its place in the dict, plus one, is its id. */
struct numbered {
	struct {
		uint32_t first, second;
	} key;
};

typedef DICT(struct numbered) numbering;

struct stack_sum {
	struct stack_sum_key {
		uint32_t node, tags;
	} key;
	uint64_t samples, period;
};

typedef DICT(struct stack_sum) stack_sums;

struct thread_sums {
	const struct stack_sum *at;
	size_t count;
};

/* The location that starts at a node: its inlined frames and their real one. */
struct node_location {
	uint32_t id; /* 0 until it is defined, and with it those of all its callers */
	uint32_t caller;
	uint32_t depth; /* in frames */
};

/* Some bytes of a text. */
struct excerpt {
	size_t start, size;
};

/* Neighbouring samples of one thread, and the definitions that come before them. */
struct sample_run {
	struct excerpt definitions, labels;
	const struct stack_sum *sums;
	size_t count;
};

struct worker {
	_Alignas(64) stack_sums sums;
	struct arena arena; /* of the threads' sums */
	struct libdeflate_compressor *compressor;
	VEC(struct sample_run) runs; /* of its piece */
	struct text excerpts, body, ids;
};

/* A tag as a field of a sample. Its size is 0 until it is defined. */
struct encoded_tag {
	uint8_t size;
	char bytes[31];
};

struct exporter {
	struct writer *writer;
	struct profile profile;
	struct pprof_layout layout;
	struct strings strings;
	numbering string_numbers, functions, locations;
	VEC(bool) is_inlined;			  /* by frame */
	vec_u32 plain_location;			  /* by frame, where it is a location by itself */
	VEC(struct node_location) node_locations; /* by node */
	VEC(struct thread_sums) sums;		  /* by thread */
	VEC(struct encoded_tag) tags;		  /* by their numbers */
	vec_u32 frames;
	column_flags is_tagged;
	struct text body; /* the definitions that no piece has yet */
	struct text label, location, part, scratch, name;
	struct text labels; /* of the thread in hand */
	size_t thread, next_sum;
	struct worker workers[PARALLEL_MAX];
};

static void exporter_deinit(struct exporter *exporter)
{
	struct text *texts[] = { &exporter->body, &exporter->label,   &exporter->location,
				 &exporter->part, &exporter->scratch, &exporter->name };
	void *dicts[] = { &exporter->string_numbers, &exporter->functions, &exporter->locations };

	for (size_t i = 0; i < COUNT_OF(dicts); i++)
		dict_deinit(dicts[i]);
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		exporter->writer->sink.text.failed |= texts[i]->failed;
		text_deinit(texts[i]);
	}
	pprof_layout_deinit(&exporter->layout);
	vec_deinit(&exporter->is_inlined);
	vec_deinit(&exporter->plain_location);
	vec_deinit(&exporter->frames);
	vec_deinit(&exporter->node_locations);
	vec_deinit(&exporter->sums);
	vec_deinit(&exporter->tags);
	vec_deinit(&exporter->is_tagged);
	strings_deinit(&exporter->strings);
	profile_deinit(&exporter->profile);
	text_deinit(&exporter->labels);
	for (struct worker *own = exporter->workers; own < exporter->workers + PARALLEL_MAX;
	     own++) {
		dict_deinit(&own->sums);
		arena_deinit(&own->arena);
		libdeflate_free_compressor(own->compressor);
		vec_deinit(&own->runs);
		text_deinit(&own->excerpts);
		text_deinit(&own->body);
		text_deinit(&own->ids);
	}
}

static inline char *spell_varint(char *next, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next = (char)value;
	return next + 1;
}

/* The same without a branch that the size decides. It may write 8 bytes. */
static inline char *spell_id(char *next, uint32_t id)
{
	size_t more = (31 - (size_t)__builtin_clz(id | 1)) * 37 >> 8;
	uint64_t bytes = 0;

#pragma GCC unroll 5
	for (size_t i = 0; i < LONGEST_ID; i++)
		bytes |= (uint64_t)id << i & 0x7fULL << 8 * i;
	memcpy(next, &(uint64_t){ htole64(bytes | 0x80808080ULL >> 8 * (4 - more)) }, 8);
	return next + more + 1;
}

static inline void put_varint(struct text *out, uint64_t value)
{
	char *next = text_room(out, LONGEST_VARINT);

	if (next)
		text_end_at(out, spell_varint(next, value));
}

static void put_integer(struct text *out, unsigned field, uint64_t value)
{
	put_varint(out, field << 3);
	put_varint(out, value);
}

/* Empties `message`. */
static void put_message(struct text *out, unsigned field, struct text *message)
{
	put_varint(out, field << 3 | 2);
	put_varint(out, message->size);
	text_append(out, text_string(message), message->size);
	message->size = 0;
}

static struct pidx_error *number(numbering *all, uint32_t first, uint32_t second, uint32_t *id,
				 bool *is_new)
{
	struct numbered wanted = { .key = { first, second } }, *entry;
	size_t known = all->count;

	TRY(dict_get(all, &wanted.key, &entry));
	*id = (uint32_t)(entry - all->at) + 1;
	*is_new = all->count > known;
	return NULL;
}

/* Fields may come in any order, so a string joins the table when it is first used. */
static struct pidx_error *string_number(struct exporter *exporter, const char *raw, uint32_t *index)
{
	uint32_t offset;
	bool is_new;

	TRY(strings_add(&exporter->strings, raw, &offset));
	TRY(number(&exporter->string_numbers, offset, 0, index, &is_new));
	--*index;
	if (is_new) {
		text_escape(&exporter->scratch, raw ? raw : "", ESCAPE_TERMINAL);
		put_message(&exporter->body, STRING_TABLE, &exporter->scratch);
	}
	return NULL;
}

static struct pidx_error *put_string(struct exporter *exporter, struct text *out, unsigned field,
				     const char *raw)
{
	uint32_t index;

	TRY(string_number(exporter, raw, &index));
	put_integer(out, field, index);
	return NULL;
}

static struct pidx_error *put_mapping(struct exporter *exporter, size_t place)
{
	const struct pprof_mapping *mapping = &exporter->layout.mappings.at[place];
	struct pidx_label label = pidx_report_label(exporter->writer->report, mapping->label);
	uint32_t path, build_id;

	TRY(string_number(exporter, label.path, &path));
	TRY(string_number(exporter, label.build_id, &build_id));
	const uint64_t fields[] = { place + 1,	    mapping->start,
				    mapping->limit, mapping->offset,
				    path,	    build_id,
				    true,	    true,
				    true,	    true };

	for (unsigned i = 0; i < COUNT_OF(fields); i++)
		put_integer(&exporter->part, i + 1, fields[i]);
	put_message(&exporter->body, MAPPING, &exporter->part);
	return NULL;
}

/* pprof takes the first mapping for the program. */
static struct pidx_error *put_mappings(struct exporter *exporter)
{
	const struct pprof_layout *layout = &exporter->layout;

	TRY(pprof_layout_init(&exporter->layout, &exporter->profile, exporter->writer->report));
	for (size_t i = 0; i < layout->mappings.count; i++)
		TRY(put_mapping(exporter, (layout->program + i) % layout->mappings.count));
	return NULL;
}

/* A caller's address lies within its call, so that pprof charges that instruction. */
static void put_address(struct exporter *exporter, uint32_t frame, const struct pidx_label *label)
{
	uint32_t mapping = exporter->layout.mapping_of_frame.at[frame];
	uint64_t bias = mapping ? exporter->layout.mappings.at[mapping - 1].bias : 0;

	if (mapping)
		put_integer(&exporter->location, 2, mapping);
	put_integer(&exporter->location, 3,
		    label->has_address ? bias + label->address - label->is_return : 0);
}

static struct pidx_error *put_line(struct exporter *exporter, const struct pidx_label *label)
{
	const char *name = label_text(*label, NAME_PLAIN, &exporter->name);
	uint32_t file, id;
	bool is_new;

	TRY(string_number(exporter, label->file, &file));
	TRY(number(&exporter->functions, label->function, file, &id, &is_new));
	if (is_new) {
		put_integer(&exporter->part, 1, id);
		TRY(put_string(exporter, &exporter->part, 2, name));
		TRY(put_string(exporter, &exporter->part, 3, label->symbol ? label->symbol : name));
		put_integer(&exporter->part, 4, file);
		put_message(&exporter->body, FUNCTION, &exporter->part);
	}
	put_integer(&exporter->part, 1, id);
	put_integer(&exporter->part, 2, label->line);
	put_message(&exporter->location, 4, &exporter->part);
	return NULL;
}

/* One address: its inlined frames, innermost first, and its real one. */
static struct pidx_error *location_id(struct exporter *exporter, const uint32_t *frames,
				      size_t count, uint32_t *id)
{
	struct pidx_label label;
	bool is_new;

	TRY(number(&exporter->locations, frames[0], frames[count - 1], id, &is_new));
	for (size_t i = 0; is_new && i < count; i++) {
		label = pidx_report_label(exporter->writer->report,
					  exporter->profile.frames.at[frames[i]].label);
		TRY(put_line(exporter, &label));
		if (i == 0)
			put_address(exporter, frames[0], &label);
	}
	if (is_new) {
		put_integer(&exporter->location, 1, *id);
		put_message(&exporter->body, LOCATION, &exporter->location);
	}
	return NULL;
}

/* pprof drops a number that is 0 unless it has a unit. */
static struct pidx_error *define_tag(struct exporter *exporter, const struct profile_tag *tag,
				     struct encoded_tag *out)
{
	const struct pidx_column *column = &exporter->writer->report->columns[tag->key.column];
	bool is_time = column->type == PIDX_TYPE_DURATION || column->type == PIDX_TYPE_TIME;
	struct text *label = &exporter->label, *part = &exporter->part;

	TRY(put_string(exporter, label, 1, column->name));
	if (tag->string) {
		TRY(put_string(exporter, label, 2, tag->string));
	} else if (column->type == PIDX_TYPE_ADDRESS) {
		TRY(put_string(exporter, label, 2,
			       text_set(&exporter->name, "0x%" PRIx64, tag->key.value)));
	} else {
		put_integer(label, 3, tag->key.value);
		TRY(put_string(exporter, label, 4, is_time ? "nanoseconds" : "count"));
	}
	put_message(part, 3, label);
	out->size = (uint8_t)part->size;
	memcpy(out->bytes, text_string(part), part->size);
	part->size = 0;
	return NULL;
}

_Static_assert(5 + 2 * LONGEST_ID + LONGEST_VARINT < sizeof(struct encoded_tag), "any tag fits");

static struct pidx_error *define_locations(struct exporter *exporter, uint32_t node)
{
	const struct profile_node *nodes = exporter->profile.nodes.at;
	vec_u32 *frames = &exporter->frames;

	while (node && !exporter->node_locations.at[node].id) {
		struct node_location *location = &exporter->node_locations.at[node];

		frames->count = 0;
		do {
			TRY(vec_push(frames, nodes[node - 1].frame));
			node = nodes[node - 1].parent;
		} while (node && exporter->is_inlined.at[frames->at[frames->count - 1]]);
		uint32_t fresh = 0, *id = frames->count == 1
						  ? &exporter->plain_location.at[frames->at[0]]
						  : &fresh;

		if (!*id)
			TRY(location_id(exporter, frames->at, frames->count, id));
		location->id = *id;
		location->caller = node;
	}
	return NULL;
}

static struct pidx_error *define_for_sample(struct exporter *exporter, const struct stack_sum *sum)
{
	const struct profile_tag *tags = exporter->profile.tags.at;

	TRY(define_locations(exporter, sum->key.node));
	for (uint32_t tag = sum->key.tags; tag && !exporter->tags.at[tag].size;
	     tag = tags[tag - 1].key.before)
		TRY(define_tag(exporter, &tags[tag - 1], &exporter->tags.at[tag]));
	return NULL;
}

static struct pidx_error *define_thread(struct exporter *exporter,
					const struct profile_thread *thread)
{
	exporter->labels.size = 0;
	TRY(put_string(exporter, &exporter->part, 1, "comm"));
	TRY(put_string(exporter, &exporter->part, 2, thread->comm));
	put_message(&exporter->labels, 3, &exporter->part);
	for (int i = 0; i < 2; i++) {
		TRY(put_string(exporter, &exporter->part, 1, i ? "tid" : "pid"));
		put_integer(&exporter->part, 3, (uint64_t)(i ? thread->tid : thread->pid));
		put_message(&exporter->labels, 3, &exporter->part);
	}
	return text_check(&exporter->labels);
}

static struct pidx_error *sum_thread(void *context, unsigned worker, size_t number)
{
	struct exporter *exporter = context;
	const struct profile_thread *thread = &exporter->profile.threads.at[number];
	struct worker *own = &exporter->workers[worker];
	struct stack_sum *sum = NULL;

	dict_clear(&own->sums);
	for (size_t i = 0; i < thread->count; i++) {
		const struct profile_sample *sample = profile_sample(&exporter->profile, thread, i);

		if (!sum || sum->key.node != sample->node || sum->key.tags != sample->tags)
			TRY(dict_get(&own->sums,
				     (&(struct stack_sum_key){ sample->node, sample->tags }),
				     &sum));
		sum->samples++;
		sum->period += sample->period;
	}
	exporter->sums.at[number] =
		(struct thread_sums){ arena_copy(&own->arena, own->sums.at,
						 own->sums.count * sizeof(*sum)),
				      own->sums.count };
	return exporter->sums.at[number].at ? NULL : error_no_memory();
}

static struct excerpt add_excerpt(struct text *to, struct text *from)
{
	struct excerpt excerpt = { to->size, from->size };

	text_append(to, text_string(from), from->size);
	to->failed |= from->failed;
	return excerpt;
}

/* The definitions in hand start a run. */
static struct pidx_error *begin_run(struct exporter *exporter, struct worker *own,
				    const struct stack_sum *first)
{
	struct sample_run run = { add_excerpt(&own->excerpts, &exporter->body), .sums = first };

	run.labels = add_excerpt(&own->excerpts, &exporter->labels);
	exporter->body.size = 0;
	return vec_push(&own->runs, run);
}

static size_t guess_size(const struct exporter *exporter, const struct stack_sum *sum)
{
	const size_t per_frame = 2, per_tag = 8, rest = 12;

	return per_frame * exporter->node_locations.at[sum->key.node].depth +
	       per_tag * exporter->is_tagged.count + exporter->labels.size + rest;
}

static struct pidx_error *take_piece(void *context, unsigned worker, bool *done)
{
	struct exporter *exporter = context;
	struct worker *own = &exporter->workers[worker];

	own->runs.count = own->excerpts.size = 0;
	for (size_t size = 0;
	     size + own->excerpts.size < MEMBER_SIZE && exporter->thread < exporter->sums.count;) {
		const struct thread_sums *sums = &exporter->sums.at[exporter->thread];
		const struct stack_sum *sum = &sums->at[exporter->next_sum];

		if (!exporter->next_sum)
			TRY(define_thread(exporter,
					  &exporter->profile.threads.at[exporter->thread]));
		if (sums->count - exporter->next_sum > AHEAD)
			__builtin_prefetch(&exporter->node_locations.at[sum[AHEAD].key.node]);
		TRY(define_for_sample(exporter, sum));
		if (!size || !exporter->next_sum || exporter->body.size)
			TRY(begin_run(exporter, own, sum));
		own->runs.at[own->runs.count - 1].count++;
		size += guess_size(exporter, sum);
		if (++exporter->next_sum == sums->count) {
			exporter->next_sum = 0;
			exporter->thread++;
		}
	}
	/* A profile without samples has only its head. */
	if (exporter->body.size)
		TRY(begin_run(exporter, own, NULL));
	*done = !own->runs.count;
	return text_check(&own->excerpts);
}

/* Without its tag and length. It reads only what has been defined, which no thread changes. */
static char *spell_sample(const struct exporter *exporter, const struct stack_sum *sum,
			  struct bytes labels, char *start)
{
	const struct node_location *locations = exporter->node_locations.at;
	/* Most stacks take one byte for their length. */
	char *ids = start + 2, *next = ids, head[1 + LONGEST_VARINT] = { 1 << 3 | 2 };

	for (uint32_t node = sum->key.node; node; node = locations[node].caller) {
		/* Most callers come just before. A guess at that need not wait for the load. */
		for (; node > 1 && locations[node].caller == node - 1; node--)
			next = spell_id(next, locations[node].id);
		next = spell_id(next, locations[node].id);
	}
	size_t size = (size_t)(next - ids),
	       head_size = (size_t)(spell_varint(head + 1, size) - head);

	if (head_size > 2) {
		next = (char *)memmove(start + head_size, ids, size) + size;
		memcpy(start, head, head_size);
	}
	memcpy(start, head, 2);
	*next = 2 << 3;
	next = spell_varint(next + 1, sum->samples);
	*next = 2 << 3;
	next = mempcpy(spell_varint(next + 1, sum->period), labels.data, labels.size);
	for (uint32_t tag = sum->key.tags; tag; tag = exporter->profile.tags.at[tag - 1].key.before)
		next = (char *)memcpy(next, exporter->tags.at[tag].bytes,
				      sizeof(exporter->tags.at->bytes)) +
		       exporter->tags.at[tag].size;
	return next;
}

static struct pidx_error *encode_run(const struct exporter *exporter, struct worker *own,
				     const struct sample_run *run)
{
	const uint8_t *excerpts = (const uint8_t *)own->excerpts.bytes;
	struct bytes labels = { excerpts + run->labels.start, run->labels.size };
	size_t longest = exporter->profile.deepest * LONGEST_ID + labels.size +
			 (exporter->is_tagged.count + 2) * sizeof(struct encoded_tag);
	char *sample = text_room(&own->ids, longest);

	if (!sample)
		return error_no_memory();
	text_append(&own->body, excerpts + run->definitions.start, run->definitions.size);
	for (size_t i = 0; i < run->count; i++) {
		size_t size =
			(size_t)(spell_sample(exporter, &run->sums[i], labels, sample) - sample);

		if (run->count - i > AHEAD)
			__builtin_prefetch(
				&exporter->node_locations.at[run->sums[i + AHEAD].key.node]);
		put_varint(&own->body, SAMPLE << 3 | 2);
		put_varint(&own->body, size);
		text_append(&own->body, sample, size);
	}
	return text_check(&own->body);
}

/* gzip files may be laid end to end, so the pieces are compressed apart. */
static struct pidx_error *put_piece(void *context, unsigned worker, struct writer *writer)
{
	struct exporter *exporter = context;
	struct worker *own = &exporter->workers[worker];
	struct text *out = &writer->sink.text;

	own->body.size = 0;
	vec_each(run, &own->runs)
		TRY(encode_run(exporter, own, run));
	if (!own->compressor && !(own->compressor = libdeflate_alloc_compressor(1)))
		return error_no_memory();
	size_t most = libdeflate_gzip_compress_bound(own->compressor, own->body.size);

	if (text_grow(out, most))
		out->size += libdeflate_gzip_compress(own->compressor, own->body.bytes,
						      own->body.size, out->bytes + out->size, most);
	return NULL;
}

static struct pidx_error *put_head(void *context)
{
	struct exporter *exporter = context;
	const struct pidx_report *report = exporter->writer->report;
	const struct profile *profile = &exporter->profile;
	const char *weight = report->weight ? report->weight : profile->event;
	uint32_t empty;

	vec_each(frame, &profile->frames)
		TRY(vec_push(&exporter->is_inlined,
			     pidx_report_label(report, frame->label).inlined));
	TRY(vec_resize(&exporter->plain_location, profile->frames.count));
	TRY(vec_resize(&exporter->node_locations, profile->nodes.count + 1));
	for (size_t i = 0; i < profile->nodes.count; i++)
		exporter->node_locations.at[i + 1].depth =
			exporter->node_locations.at[profile->nodes.at[i].parent].depth + 1;
	TRY(vec_resize(&exporter->tags, profile->tags.count + 1));
	TRY(string_number(exporter, "", &empty));
	TRY(put_mappings(exporter));
	for (int i = 0; i < 2; i++) {
		TRY(put_string(exporter, &exporter->part, 1, i ? weight : "samples"));
		TRY(put_string(exporter, &exporter->part, 2,
			       units[i ? profile->unit : UNIT_COUNT]));
		put_message(&exporter->body, SAMPLE_TYPE, &exporter->part);
	}
	TRY(put_string(exporter, &exporter->body, DEFAULT_SAMPLE_TYPE,
		       report->weigh_samples ? "samples" : weight));
	put_integer(&exporter->body, TIME_NANOS, profile->wall_time);
	put_integer(&exporter->body, DURATION_NANOS, profile->duration);
	return NULL;
}

/* The head is made while the threads are summed. */
static struct pidx_error *prepare(void *context, unsigned worker, size_t item)
{
	return item ? sum_thread(context, worker, item - 1) : put_head(context);
}

static struct pidx_error *write_pprof(struct writer *writer)
{
	SCOPED(exporter_deinit)
	struct exporter exporter = { .writer = writer };
	const struct profile *profile = &exporter.profile;

	if (writer->report->table_count && writer->report->tables->selected.period > INT64_MAX)
		return error_new("the periods add up to more than the 63 bits that pprof holds");
	TRY(pprof_choose_labels(writer, &exporter.is_tagged));
	exporter.profile.is_tagged = exporter.is_tagged.at;
	TRY(profile_gather(&exporter.profile, writer->report, FRAME_PER_ADDRESS));
	TRY(vec_resize(&exporter.sums, profile->threads.count));
	TRY(parallel_for(samples_jobs(writer->report), profile->threads.count + 1, prepare,
			 &exporter));
	return spool(writer, (struct spool_steps){ take_piece, put_piece }, &exporter);
}

const struct format format_pprof = { .write[SHAPE_PROFILE] = write_pprof,
				     .list_fields = pprof_list_fields };
