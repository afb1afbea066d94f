#include "query/stack/labels.h"

#include "base/dict.h"
#include "query/stack/hiding.h"

struct first_with_text {
	struct text_key {
		uint32_t name, binary,
			inlined; /* strings are stored once, so their offsets compare as they do */
	} key;
	uint32_t label_plus_one;
};

typedef DICT(struct first_with_text) texts;

struct first_with_line {
	struct index_source key; /* without its caller */
	uint32_t label;
};

struct labeller {
	struct labels *labels;
	struct legend *legend;
	enum graph_key key;
	bool inlines;	     /* inlined calls are steps */
	bool innermost_line; /* without those: a frame has its innermost line, not its own */
	bool tells_rows;     /* see labels_drawn_as */
	vec_u32 by_text;     /* for each function, if whatever reads the same is to be one */
	DICT(struct first_with_line) lines;
};

static void labeller_deinit(struct labeller *labeller)
{
	dict_deinit(&labeller->lines);
	vec_deinit(&labeller->by_text);
}

void labels_deinit(struct labels *labels)
{
	vec_deinit(&labels->steps);
	vec_deinit(&labels->first_step);
	vec_deinit(&labels->only_label);
	vec_deinit(&labels->of_thread);
	vec_deinit(&labels->drawn_as);
}

static struct pidx_error *add_by_text(texts *seen, struct text_key text, uint32_t label,
				      vec_u32 *out)
{
	struct first_with_text *first;

	TRY(dict_get(seen, &text, &first));
	if (!first->label_plus_one)
		first->label_plus_one = label + 1;
	return vec_push(out, first->label_plus_one - 1);
}

/* Folded stacks are only text. A flame graph keeps namesakes apart, and what is inlined,
 * unless it compares builds that may inline otherwise. */
static struct pidx_error *label_by_text(struct labeller *labeller)
{
	const struct legend *legend = labeller->legend;
	struct pidx_index *index = legend->index;
	SCOPED(dict_deinit) texts functions = { 0 }, threads = { 0 };

	for (uint32_t i = 0; i < index_count(index, ARRAY_FUNCTIONS); i++) {
		const struct index_function *function = &index->tables.functions[i];
		struct text_key text = { .name = function->names[legend->plan->query.demangle] };

		if (legend->plan->query.view == PIDX_VIEW_FLAMEGRAPH)
			text = (struct text_key){ .name = function->same_as,
						  .inlined = function->inlined &&
							     !legend->plan->compares };
		if (function->unknown)
			text = (struct text_key){ UINT32_MAX,
						  index->tables.binaries[function->binary].name,
						  false };
		TRY(add_by_text(&functions, text, i, &labeller->by_text));
	}
	TRY(index_load(index, INDEX_NEEDS(THREADS)));
	for (uint32_t i = 0;
	     legend->plan->graph.root_first && i < index_count(index, ARRAY_THREADS); i++)
		TRY(add_by_text(&threads,
				(struct text_key){ .name = index->tables.threads[i].comm }, i,
				&labeller->labels->of_thread));
	return NULL;
}

/* `label` comes as the one that the step has by function. */
static inline struct pidx_error *choose_label(struct labeller *labeller, struct label_site site,
					      uint32_t *label)
{
	const bool *sited = labeller->labels->sited;
	struct first_with_line *first;

	if (labeller->by_text.count)
		*label = labeller->by_text.at[site.function];
	if (labeller->key == BY_SITE)
		return !sited || sited[site.function]
			       ? legend_add_site(labeller->legend, site, label)
			       : NULL;
	if (labeller->key != BY_LINE || !site.source)
		return NULL;
	struct index_source line = labeller->legend->index->tables.sources[site.source];

	line.caller = site.frame = 0;
	TRY(dict_get(&labeller->lines, &line, &first));
	if (!first->label)
		TRY(legend_add_site(labeller->legend, site, &first->label));
	*label = first->label;
	return NULL;
}

static inline struct pidx_error *add_step(struct labeller *labeller, struct label_site site,
					  struct step step)
{
	vec_u32 *drawn_as = &labeller->labels->drawn_as;

	TRY(choose_label(labeller, site, &step.label));
	if (labeller->tells_rows) {
		uint32_t drawn = step.label;

		TRY(legend_add_site(labeller->legend, site, &step.label));
		TRY(vec_resize(drawn_as, step.label));
		TRY(vec_push(drawn_as, drawn + 1));
	}
	return vec_push(&labeller->labels->steps, step);
}

/* What --merge-recursive compares. A real call that merged into an inlined one would leave its row.
 */
static uint32_t identity_of_inlined(const struct labeller *labeller, uint32_t function)
{
	const struct legend *legend = labeller->legend;

	return labeller->tells_rows && legend->plan->query.inlining != PIDX_INLINE_EVERYWHERE
		       ? function
		       : legend->index->tables.functions[function].same_as;
}

static struct pidx_error *add_steps(struct labeller *labeller, uint32_t number, struct step real)
{
	const struct index_tables *tables = &labeller->legend->index->tables;
	struct label_site site = { tables->frames[number].function, number,
				   tables->frames[number].source };
	struct labels *labels = labeller->labels;
	size_t first = labels->steps.count;

	for (; site.source && tables->sources[site.source].caller &&
	       (labeller->inlines || !labeller->innermost_line);
	     site.source = tables->sources[site.source].caller) {
		uint32_t function = tables->sources[site.source].function;

		if (labeller->inlines)
			TRY(add_step(labeller, (struct label_site){ function, number, site.source },
				     (struct step){ function,
						    identity_of_inlined(labeller, function) }));
	}
	TRY(add_step(labeller, site, real));
	for (size_t last = labels->steps.count - 1; first < last; first++, last--) {
		struct step inner = labels->steps.at[first];

		labels->steps.at[first] = labels->steps.at[last];
		labels->steps.at[last] = inner;
	}
	return vec_push(&labels->first_step, (uint32_t)labels->steps.count);
}

static bool same_address(const struct index_frame *a, const struct index_frame *b)
{
	return a->binary == b->binary && a->offset == b->offset && a->function == b->function &&
	       !((a->flags | b->flags) & FRAME_ASIDE);
}

static struct pidx_error *find_only_labels(struct labels *labels, size_t frames)
{
	const uint32_t *first = labels->first_step.at;

	TRY(vec_reserve(&labels->only_label, frames));
	for (size_t i = 0; i < frames; i++)
		labels->only_label.at[i] =
			!labels->merge && first[i + 1] == first[i] + 1 &&
					labels->steps.at[first[i]].identity != NO_IDENTITY
				? labels->steps.at[first[i]].label
				: NO_LABEL;
	labels->only_label.count = frames;
	return NULL;
}

struct pidx_error *labels_init(struct labels *labels, struct legend *legend)
{
	struct pidx_index *index = legend->index;
	const struct pidx_query *query = &legend->plan->query;
	/* Its rows go by the real function, unless --inline is given. */
	bool charges_frames = (query->children && query->view == PIDX_VIEW_TABLE) ||
			      query->view == PIDX_VIEW_ANNOTATE;
	SCOPED(labeller_deinit)
	struct labeller labeller = {
		.labels = labels,
		.legend = legend,
		.key = legend->plan->graph.key,
		.innermost_line = query->view == PIDX_VIEW_ANNOTATE
					  ? query->inlining == PIDX_INLINE_NOWHERE
					  : charges_frames,
		.tells_rows = query->children && query->view == PIDX_VIEW_CALLGRAPH,
		.inlines = charges_frames ? query->inlining == PIDX_INLINE_EVERYWHERE
					  : query->inlining != PIDX_INLINE_NOWHERE
	};
	uint32_t of_address = 0; /* the label of the last address that has one */

	labels->legend = legend;
	labels->merge = query->merge;
	TRY(index_load(index, INDEX_NEEDS(FRAMES) | INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES) |
				      INDEX_NEEDS(SOURCES)));
	if (query->view == PIDX_VIEW_FOLDED || query->view == PIDX_VIEW_FLAMEGRAPH)
		TRY(label_by_text(&labeller));
	labels->numbers_aside = labeller.key == BY_ADDRESS || query->view == PIDX_VIEW_SAMPLES;
	TRY(vec_reserve(&labels->first_step, index_count(index, ARRAY_FRAMES) + 1));
	TRY(vec_reserve(&labels->steps,
			index_count(index, ARRAY_FRAMES) +
				(labeller.inlines ? 2 * index_count(index, ARRAY_SOURCES) : 0)));
	TRY(vec_push(&labels->first_step, 0));
	for (uint32_t i = 0; i < index_count(index, ARRAY_FRAMES); i++) {
		const struct index_frame *frame = &index->tables.frames[i];
		bool unmapped = index->tables.binaries[frame->binary].flags & BINARY_UNMAPPED;
		bool unnamed = !unmapped && index->tables.functions[frame->function].unknown;
		struct step real = { frame->function,
				     unmapped ? NO_IDENTITY
					      : index->tables.functions[frame->function].same_as };

		labels->has_joints |= frame->flags & FRAME_JOINT;
		if (hiding_drops(index, i)) {
			TRY(vec_push(&labels->first_step, (uint32_t)labels->steps.count));
			continue;
		}
		if ((unnamed || labeller.key == BY_ADDRESS) &&
		    (!i || !same_address(frame - 1, frame)))
			TRY(legend_add_site(legend, (struct label_site){ frame->function, i, 0 },
					    &of_address));
		if (unnamed)
			real.identity = of_address;
		if (unnamed || labeller.key == BY_ADDRESS)
			real.label = of_address;
		TRY(add_steps(&labeller, i, real));
	}
	legend_end_sites(legend);
	return find_only_labels(labels, index_count(index, ARRAY_FRAMES));
}

bool labels_follow_paths(const struct labels *labels)
{
	const struct legend *legend = labels->legend;

	return !labels->merge && !labels->numbers_aside && !legend->plan->query.max_stack &&
	       !legend->index->underlying && index_paths_are_depth_first(legend->index);
}

void label_put_plain(const struct pidx_label *label, struct text *out)
{
	bool bracketed;
	const char *name = pidx_label_name(label, &bracketed);

	text_append(out, "[", bracketed);
	text_puts(out, name);
	text_append(out, "]", bracketed);
}
