#include "query/labels.h"

struct first_with_text {
	uint32_t key; /* strings are stored once, so their offsets compare as they do */
	uint32_t label_plus_one;
};

typedef DICT(struct first_with_text) texts;

void labels_deinit(struct labels *labels)
{
	vec_deinit(&labels->steps);
	vec_deinit(&labels->first_step);
	vec_deinit(&labels->of_thread);
}

static struct labels numbering(const struct pidx_index *index)
{
	struct labels labels = { .first_frame = (uint32_t)index_count(index, ARRAY_FUNCTIONS) };

	labels.first_source = labels.first_frame + (uint32_t)index_count(index, ARRAY_FRAMES);
	labels.first_thread = labels.first_source + (uint32_t)index_count(index, ARRAY_SOURCES);
	labels.first_address = labels.first_thread + (uint32_t)index_count(index, ARRAY_THREADS);
	return labels;
}

static struct pidx_error *add_by_text(texts *seen, uint32_t text, uint32_t label, vec_u32 *out)
{
	struct first_with_text *first;

	TRY(dict_get(seen, &text, &first));
	if (!first->label_plus_one)
		first->label_plus_one = label + 1;
	return vec_push(out, first->label_plus_one - 1);
}

/* A folded line is only text, so whatever reads the same must be one line. */
static struct pidx_error *label_by_text(struct labels *labels, const struct report *report)
{
	const struct pidx_index *index = report->index;
	SCOPED(dict_deinit) texts functions = { 0 }, threads = { 0 };
	SCOPED(vec_deinit) vec_u32 of_function = { 0 };

	for (uint32_t i = 0; i < labels->first_frame; i++) {
		const struct index_function *function = &index->tables.functions[i];

		TRY(function->unknown
			    ? vec_push(&of_function, i)
			    : add_by_text(&functions, function->names[report->plan.query.demangle],
					  i, &of_function));
	}
	for (size_t i = 0; of_function.count && i < labels->steps.count; i++) {
		uint32_t *label = &labels->steps.at[i].label;

		*label = of_function.at[*label < labels->first_frame
						? *label
						: index->tables.frames[*label - labels->first_frame]
							  .function];
	}
	for (uint32_t i = 0; i < index_count(index, ARRAY_THREADS); i++)
		TRY(add_by_text(&threads, index->tables.threads[i].comm, labels->first_thread + i,
				&labels->of_thread));
	return NULL;
}

static bool same_place(const struct index_frame *a, const struct index_frame *b)
{
	return a->binary == b->binary && a->offset == b->offset && a->function == b->function &&
	       !((a->flags | b->flags) & FRAME_ASIDE);
}

struct first_with_line {
	struct index_source key; /* without its caller */
	uint32_t label;
};

struct labeller {
	struct labels *labels;
	const struct report *report;
	bool inlines;
	DICT(struct first_with_line) lines;
};

static void labeller_deinit(struct labeller *labeller)
{
	dict_deinit(&labeller->lines);
}

static struct pidx_error *label_by_line(struct labeller *labeller, uint32_t number, uint32_t *label)
{
	struct index_source line = labeller->report->index->tables.sources[number];
	struct first_with_line *first;

	line.caller = 0;
	TRY(dict_get(&labeller->lines, &line, &first));
	*label = first->label =
		first->label ? first->label : labeller->labels->first_source + number;
	return NULL;
}

static struct pidx_error *add_steps(struct labeller *labeller, const struct index_frame *frame,
				    struct step real)
{
	const struct index_tables *tables = &labeller->report->index->tables;
	bool by_line = labeller->report->plan.graph.key == BY_LINE;
	struct labels *labels = labeller->labels;
	size_t first = labels->steps.count;

	for (uint32_t at = labeller->inlines || by_line ? frame->source : 0; at;
	     at = tables->sources[at].caller) {
		uint32_t function = tables->sources[at].function;
		struct step inlined = { function, tables->functions[function].same_as };

		if (by_line)
			TRY(label_by_line(labeller, at,
					  tables->sources[at].caller ? &inlined.label
								     : &real.label));
		if (labeller->inlines && tables->sources[at].caller)
			TRY(vec_push(&labels->steps, inlined));
	}
	TRY(vec_push(&labels->steps, real));
	for (size_t last = labels->steps.count - 1; first < last; first++, last--) {
		struct step inner = labels->steps.at[first];

		labels->steps.at[first] = labels->steps.at[last];
		labels->steps.at[last] = inner;
	}
	return vec_push(&labels->first_step, (uint32_t)labels->steps.count);
}

struct pidx_error *labels_init(struct labels *labels, const struct report *report)
{
	struct pidx_index *index = report->index;
	bool folded = report->plan.query.view == PIDX_VIEW_FOLDED;
	SCOPED(labeller_deinit)
	struct labeller labeller = { .labels = labels,
				     .report = report,
				     .inlines =
					     report->plan.query.inlining != PIDX_INLINE_NOWHERE };
	uint32_t place = 0;

	TRY(index_load(index, INDEX_NEEDS(FRAMES) | INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES) |
				      INDEX_NEEDS(SOURCES) | (folded ? INDEX_NEEDS(THREADS) : 0)));
	*labels = numbering(index);
	TRY(vec_push(&labels->first_step, 0));
	for (uint32_t i = 0; i < index_count(index, ARRAY_FRAMES); i++) {
		const struct index_frame *frame = &index->tables.frames[i];
		struct step real = { frame->function, frame->function };

		if (!i || !same_place(frame - 1, frame))
			place = labels->first_frame + i;
		if (!frame->binary)
			real.identity = NO_IDENTITY;
		else if (index->tables.functions[frame->function].unknown)
			real = (struct step){ place, place };
		if (report->plan.graph.key == BY_ADDRESS)
			real.label = place;
		TRY(add_steps(&labeller, frame, real));
	}
	return folded ? label_by_text(labels, report) : NULL;
}

struct pidx_label pidx_report_label(const struct pidx_report *public, uint32_t number)
{
	const struct report *report = (const struct report *)public;
	const struct pidx_index *index = report->index;
	struct labels ranges = numbering(index);
	struct pidx_label label = { 0 };

	if (number >= ranges.first_address)
		return (struct pidx_label){
			.has_address = true,
			.address = report->addresses.at[number - ranges.first_address]
		};
	if (number >= ranges.first_thread)
		return (struct pidx_label){
			.name = index_string(
				index, index->tables.threads[number - ranges.first_thread].comm)
		};
	if (number >= ranges.first_source) {
		const struct index_source *source =
			&index->tables.sources[number - ranges.first_source];

		label.file = source->file ? index_string(index, source->file) : NULL;
		label.line = source->line;
		number = source->function;
	} else if (number >= ranges.first_frame) {
		const struct index_frame *frame =
			&index->tables.frames[number - ranges.first_frame];

		label.has_address = true;
		label.address = frame->address;
		number = frame->function;
	}
	const struct index_function *function = &index->tables.functions[number];

	label.inlined = function->inlined;
	if (function->binary)
		label.binary = index_string(index, index->tables.binaries[function->binary].name);
	if (!function->unknown) {
		label.name = index_string(index, function->names[report->plan.query.demangle]);
		label.address -= label.has_address ? function->address : 0;
	}
	return label;
}
