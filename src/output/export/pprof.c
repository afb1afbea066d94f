/* pprof's profile.proto, in gzip. The numbers below are those of its fields. */
#include "base/parallel.h"
#include "output/export/pprof_labels.h"
#include "output/export/pprof_layout.h"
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
	MEMBER_SIZE = 1 << 19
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

struct exporter {
	struct writer *writer;
	struct profile profile;
	struct pprof_layout layout;
	struct strings strings;
	numbering string_numbers, functions, locations;
	VEC(bool) is_inlined;	/* by frame */
	vec_u32 plain_location; /* by frame, where it is a location by itself */
	DICT(struct stack_sum) sums;
	vec_u32 frames;
	column_flags is_tagged;
	struct text body, ids, location, part, scratch, name;
	struct text labels; /* of the thread whose sums those are */
	size_t next_thread, next_sum;
	struct packer {
		struct libdeflate_compressor *compressor;
		struct text body;
	} packers[PARALLEL_MAX];
};

static void exporter_deinit(struct exporter *exporter)
{
	struct text *texts[] = { &exporter->body, &exporter->ids,     &exporter->location,
				 &exporter->part, &exporter->scratch, &exporter->name };
	void *dicts[] = { &exporter->string_numbers, &exporter->functions, &exporter->locations,
			  &exporter->sums };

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
	vec_deinit(&exporter->is_tagged);
	strings_deinit(&exporter->strings);
	profile_deinit(&exporter->profile);
	text_deinit(&exporter->labels);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		libdeflate_free_compressor(exporter->packers[i].compressor);
		text_deinit(&exporter->packers[i].body);
	}
}

static inline void put_varint(struct text *out, uint64_t value)
{
	if (out->room - out->size <= 10 && !text_grow(out, 10))
		return;
	char *next = out->bytes + out->size;

	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next++ = (char)value;
	out->size = (size_t)(next - out->bytes);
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
static struct pidx_error *put_label(struct exporter *exporter, const struct profile_tag *tag)
{
	const struct pidx_column *column = &exporter->writer->report->columns[tag->key.column];
	bool is_time = column->type == PIDX_TYPE_DURATION || column->type == PIDX_TYPE_TIME;
	struct text *label = &exporter->ids;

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
	put_message(&exporter->part, 3, label);
	return NULL;
}

static struct pidx_error *put_sample(struct exporter *exporter, const struct stack_sum *sum)
{
	const vec_u32 *frames = &exporter->frames;

	TRY(profile_frames(&exporter->profile, sum->key.node, &exporter->frames));
	for (size_t first = 0, last; first < frames->count; first = last + 1) {
		for (last = first;
		     last + 1 < frames->count && exporter->is_inlined.at[frames->at[last]];)
			last++;
		uint32_t fresh = 0, *id = last == first
						  ? &exporter->plain_location.at[frames->at[first]]
						  : &fresh;

		if (!*id)
			TRY(location_id(exporter, frames->at + first, last - first + 1, id));
		put_varint(&exporter->ids, *id);
	}
	put_message(&exporter->part, 1, &exporter->ids);
	put_integer(&exporter->part, 2, sum->samples);
	put_integer(&exporter->part, 2, sum->period);
	text_append(&exporter->part, text_string(&exporter->labels), exporter->labels.size);
	for (uint32_t tag = sum->key.tags; tag; tag = exporter->profile.tags.at[tag - 1].key.before)
		TRY(put_label(exporter, &exporter->profile.tags.at[tag - 1]));
	put_message(&exporter->body, SAMPLE, &exporter->part);
	return NULL;
}

static struct pidx_error *begin_thread(struct exporter *exporter,
				       const struct profile_thread *thread)
{
	struct stack_sum *sum;

	exporter->labels.size = exporter->next_sum = 0;

	TRY(put_string(exporter, &exporter->part, 1, "comm"));
	TRY(put_string(exporter, &exporter->part, 2, thread->comm));
	put_message(&exporter->labels, 3, &exporter->part);
	for (int i = 0; i < 2; i++) {
		TRY(put_string(exporter, &exporter->part, 1, i ? "tid" : "pid"));
		put_integer(&exporter->part, 3, (uint64_t)(i ? thread->tid : thread->pid));
		put_message(&exporter->labels, 3, &exporter->part);
	}
	dict_clear(&exporter->sums);
	for (size_t i = 0; i < thread->count; i++) {
		const struct profile_sample *sample = profile_sample(&exporter->profile, thread, i);

		TRY(dict_get(&exporter->sums,
			     (&(struct stack_sum_key){ sample->node, sample->tags }), &sum));
		sum->samples++;
		sum->period += sample->period;
	}
	return text_check(&exporter->labels);
}

static struct pidx_error *encode_member(void *context, unsigned worker, bool *done)
{
	struct exporter *exporter = context;
	struct text spare = exporter->packers[worker].body;

	while (exporter->body.size < MEMBER_SIZE && !exporter->body.failed) {
		if (exporter->next_sum < exporter->sums.count)
			TRY(put_sample(exporter, &exporter->sums.at[exporter->next_sum++]));
		else if (exporter->next_thread < exporter->profile.threads.count)
			TRY(begin_thread(exporter,
					 &exporter->profile.threads.at[exporter->next_thread++]));
		else
			break;
	}
	TRY(text_check(&exporter->body));
	*done = !exporter->body.size;
	exporter->packers[worker].body = exporter->body;
	exporter->body = spare;
	return NULL;
}

/* gzip files may be laid end to end, so the parts are compressed apart. */
static struct pidx_error *compress_member(void *context, unsigned worker, struct writer *own)
{
	struct packer *packer = &((struct exporter *)context)->packers[worker];
	struct text *out = &own->sink.text;

	if (!packer->compressor && !(packer->compressor = libdeflate_alloc_compressor(1)))
		return error_no_memory();
	size_t most = libdeflate_gzip_compress_bound(packer->compressor, packer->body.size);

	if (text_grow(out, most))
		out->size +=
			libdeflate_gzip_compress(packer->compressor, packer->body.bytes,
						 packer->body.size, out->bytes + out->size, most);
	packer->body.size = 0;
	return NULL;
}

static struct pidx_error *write_pprof(struct writer *writer)
{
	SCOPED(exporter_deinit)
	struct exporter exporter = { .writer = writer };
	const struct profile *profile = &exporter.profile;
	const char *weight = writer->report->weight;
	uint32_t empty;

	if (writer->report->table_count && writer->report->tables->selected.period > INT64_MAX)
		return error_new("the periods add up to more than the 63 bits that pprof holds");
	TRY(pprof_choose_labels(writer, &exporter.is_tagged));
	exporter.profile.is_tagged = exporter.is_tagged.at;
	TRY(profile_gather(&exporter.profile, writer->report, FRAME_PER_ADDRESS));
	vec_each(frame, &profile->frames)
		TRY(vec_push(&exporter.is_inlined,
			     pidx_report_label(writer->report, frame->label).inlined));
	TRY(vec_resize(&exporter.plain_location, profile->frames.count));
	TRY(string_number(&exporter, "", &empty));
	TRY(put_mappings(&exporter));
	weight = weight ? weight : profile->event;
	for (int i = 0; i < 2; i++) {
		TRY(put_string(&exporter, &exporter.part, 1, i ? weight : "samples"));
		TRY(put_string(&exporter, &exporter.part, 2,
			       units[i ? profile->unit : UNIT_COUNT]));
		put_message(&exporter.body, SAMPLE_TYPE, &exporter.part);
	}
	TRY(put_string(&exporter, &exporter.body, DEFAULT_SAMPLE_TYPE,
		       writer->report->weigh_samples ? "samples" : weight));
	put_integer(&exporter.body, TIME_NANOS, profile->wall_time);
	put_integer(&exporter.body, DURATION_NANOS, profile->duration);
	return spool(writer, (struct spool_steps){ encode_member, compress_member }, &exporter);
}

const struct format format_pprof = { .write[SHAPE_PROFILE] = write_pprof,
				     .list_fields = pprof_list_fields };
