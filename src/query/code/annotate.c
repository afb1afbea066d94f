/* The weight of each source line and instruction of the functions in a report's rows. */
#include "base/sort.h"
#include "base/text.h"
#include "query/code/code_listing.h"
#include "query/code/source_text.h"
#include "query/report.h"

/* Lines around each sampled one are shown too. */
enum {
	CONTEXT_LINES = 3,
	LONGEST_LINE = 400
};

struct frame_sum {
	struct {
		uint32_t shown, frame;
	} key;
	struct pidx_weight weight;
};

/* A sampled frame of the function in hand. */
struct hit {
	const struct index_frame *frame;
	const struct index_source *source;
	const char *file;
	struct pidx_weight weight;
};

struct annotator {
	struct report *report;
	pthread_mutex_t lock;
	DICT(struct frame_sum) sums;
	vec_keyed by_row, spare; /* the numbers of the sums */
	struct source_texts texts;
	struct code_lister lister;
	VEC(struct hit) hits;
	listed_items items;
};

static void annotator_deinit(struct annotator *annotator)
{
	dict_deinit(&annotator->sums);
	vec_deinit(&annotator->by_row);
	vec_deinit(&annotator->spare);
	source_texts_deinit(&annotator->texts);
	code_lister_deinit(&annotator->lister);
	vec_deinit(&annotator->hits);
	vec_deinit(&annotator->items);
}

static struct pidx_error *sum_block(void *context, unsigned worker, const struct picked *picked)
{
	struct annotator *annotator = context;
	const struct report *report = annotator->report;
	uint32_t shown[BLOCK_ROWS];

	TRY(grouping_find(&report->grouping, &report->sums, worker, picked, shown));
	SCOPED_LOCK(&annotator->lock);
	for (size_t i = 0; i < picked->count; i++) {
		struct frame_sum wanted = { .key.shown = shown[i] }, *sum;

		TRY(index_stack(report->index,
				block_at(&picked->block, COLUMN_STACK, picked->rows[i]), STACK_LEAF,
				&wanted.key.frame));
		TRY(dict_get(&annotator->sums, &wanted.key, &sum));
		weight_add(&sum->weight, row_weight(&picked->block, picked->rows[i]));
	}
	return NULL;
}

static struct pidx_error *keep_line(struct arena *arena, struct bytes line, const char **out)
{
	SCOPED_TEXT text = { 0 };

	for (size_t i = 0; i < line.size && i < LONGEST_LINE; i++) {
		if (line.data[i] == '\t')
			text_spaces(&text, 8 - text.size % 8);
		else if (line.data[i] != '\r')
			text_putc(&text, (char)line.data[i]);
	}
	return arena_printf(arena, out, "%s", text_string(&text));
}

/* The text must be that of every build that has samples in it, so the worst state counts. */
static struct pidx_error *find_text(struct annotator *annotator, const struct hit *hits,
				    size_t count, struct source_text **text)
{
	enum pidx_source_state worst = PIDX_SOURCE_VERIFIED;
	uint32_t binary = hits->frame->binary;

	for (const struct hit *hit = hits; hit < hits + count; hit++) {
		TRY(source_text_of(&annotator->texts, hit->frame->binary, hit->source->file, text));
		if ((*text)->state > worst) {
			worst = (*text)->state;
			binary = hit->frame->binary;
		}
	}
	return source_text_of(&annotator->texts, binary, hits->source->file, text);
}

/* Lists those that the text has, up to before `end`. */
static struct pidx_error *list_context(struct annotator *annotator, struct source_text *text,
				       const char *file, uint64_t first, uint64_t end)
{
	for (uint64_t line = first; line < end; line++) {
		struct pidx_listed item = { .file = file,
					    .line = (uint32_t)line,
					    .source = text->state };
		struct bytes bytes;

		TRY(source_text_line(text, line, &bytes));
		if (!bytes.data)
			continue;
		TRY(keep_line(&annotator->report->memory[0].arena, bytes, &item.text));
		TRY(vec_push(&annotator->items, item));
	}
	return NULL;
}

/* `hits` are those of one file, by line. */
static struct pidx_error *list_file(struct annotator *annotator, const struct hit *hits,
				    size_t count)
{
	struct source_text *text;
	uint64_t unlisted = 1;

	TRY(find_text(annotator, hits, count, &text));
	for (size_t next = 0; next < count;) {
		uint64_t line = hits[next].source->line, end = line + 1 + CONTEXT_LINES;
		struct pidx_listed item = { .file = hits->file,
					    .line = (uint32_t)line,
					    .source = text->state };
		struct bytes bytes;

		for (; next < count && hits[next].source->line == line; next++)
			weight_add(&item.weight, hits[next].weight);
		TRY(list_context(annotator, text, hits->file,
				 line > unlisted + CONTEXT_LINES ? line - CONTEXT_LINES : unlisted,
				 line));
		TRY(source_text_line(text, line, &bytes));
		if (bytes.data)
			TRY(keep_line(&annotator->report->memory[0].arena, bytes, &item.text));
		TRY(vec_push(&annotator->items, item));
		unlisted = next < count && hits[next].source->line < end ? hits[next].source->line
									 : end;
		TRY(list_context(annotator, text, hits->file, line + 1, unlisted));
	}
	return NULL;
}

static int compare_lines(const void *first, const void *second)
{
	const struct hit *a = first, *b = second;

	return a->file != b->file ? strcmp(a->file, b->file)
				  : COMPARE(a->source->line, b->source->line);
}

static int compare_addresses(const void *first, const void *second)
{
	const struct hit *a = first, *b = second;

	return a->frame->address != b->frame->address
		       ? COMPARE(a->frame->address, b->frame->address)
		       : compare_lines(a, b);
}

static struct pidx_error *keep_items(struct annotator *annotator, const struct pidx_listed **items,
				     size_t *count)
{
	*count = annotator->items.count;
	*items = arena_copy(&annotator->report->memory[0].arena, annotator->items.at,
			    *count * sizeof(**items));
	annotator->items.count = 0;
	return *items ? NULL : error_no_memory();
}

/* Without the code, the sampled addresses are listed alone. */
static struct pidx_error *list_instructions(struct annotator *annotator,
					    const struct index_code *code)
{
	listed_items *items = &annotator->items;

	if (code)
		TRY(code_list(&annotator->lister, code, items));
	vec_sort(&annotator->hits, compare_addresses);
	vec_each(hit, &annotator->hits) {
		uint64_t address = hit->frame->address;

		if (!code && (!items->count || items->at[items->count - 1].address != address))
			TRY(vec_push(items, (struct pidx_listed){ .address = address }));
		size_t after =
			COUNT_BEFORE(items->at, items->count, item, item->address <= address);

		if (!after)
			continue;
		weight_add(&items->at[after - 1].weight, hit->weight);
		items->at[after - 1].file = hit->file;
		items->at[after - 1].line = hit->source->line;
	}
	return NULL;
}

static struct pidx_error *gather_hits(struct annotator *annotator, uint32_t shown)
{
	const struct pidx_index *index = annotator->report->index;
	const vec_keyed *sums = &annotator->by_row;

	annotator->hits.count = 0;
	for (size_t at = COUNT_BEFORE(sums->at, sums->count, sum, sum->key <= shown);
	     at < sums->count && sums->at[at].key == shown + 1; at++) {
		const struct frame_sum *sum = &annotator->sums.at[sums->at[at].value];
		const struct index_frame *frame = &index->tables.frames[sum->key.frame];
		const struct index_source *source = &index->tables.sources[frame->source];

		TRY(vec_push(&annotator->hits,
			     (struct hit){ frame, source, index_string(index, source->file),
					   sum->weight }));
	}
	return NULL;
}

/* The code of one build, or of one copy of an inlined function, does not show the others. */
static const struct index_code *code_of_hits(const struct annotator *annotator, uint32_t function)
{
	const struct index_code *code =
		annotator->hits.count ? code_of(&annotator->lister, annotator->hits.at->frame)
				      : NULL;

	vec_each(hit, &annotator->hits)
		if (!code || hit->frame->function != function ||
		    hit->frame->address - code->address >= code->size ||
		    !is_same_code(annotator->report->index, code,
				  code_of(&annotator->lister, hit->frame)))
			return NULL;
	return code;
}

static struct pidx_error *make_listing(struct annotator *annotator, uint32_t shown,
				       struct pidx_listing *listing)
{
	uint32_t function = annotator->report->tables.shown.at[shown].function;
	__auto_type hits = &annotator->hits;
	bool has_copies = false, in_one_binary = true;

	TRY(gather_hits(annotator, shown));
	vec_each(hit, hits) {
		has_copies |= hit->frame->function != function;
		in_one_binary &= hit->frame->binary == hits->at->frame->binary;
	}
	vec_sort(hits, compare_lines);
	for (size_t first = 0, end; first < hits->count; first = end) {
		end = first + COUNT_BEFORE(hits->at + first, hits->count - first, hit,
					   hit->file == hits->at[first].file);
		TRY(list_file(annotator, hits->at + first, end - first));
	}
	TRY(keep_items(annotator, &listing->lines, &listing->line_count));
	TRY(list_instructions(annotator, code_of_hits(annotator, function)));
	/* The copies of an inlined function lie within others, of which only the samples are
	 * listed. */
	if (has_copies && in_one_binary)
		TRY(code_decode_items(&annotator->lister, hits->at->frame->binary,
				      &annotator->items));
	return keep_items(annotator, &listing->instructions, &listing->instruction_count);
}

struct pidx_error *annotations_make(struct report *report)
{
	SCOPED(annotator_deinit)
	struct annotator annotator = {
		.report = report,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.texts = { .index = report->index, .folders = report->plan.query.source_dirs },
		.lister = { .index = report->index,
			    .demangle = report->plan.query.demangle,
			    .arena = &report->memory[0].arena },
	};
	struct pidx_listing *listings;
	size_t first = 0;

	TRY(index_load(report->index, INDEX_NEEDS(SOURCES) | INDEX_NEEDS(SOURCE_FILES) |
					      INDEX_NEEDS(CODE) | INDEX_NEEDS(CODE_BYTES)));
	TRY(selection_scan(&report->selection, false, sum_block, &annotator));
	for (size_t i = 0; i < annotator.sums.count; i++)
		TRY(vec_push(&annotator.by_row,
			     (struct keyed){ annotator.sums.at[i].key.shown, i }));
	TRY(sort_keyed(&annotator.by_row, &annotator.spare));
	TRY(code_lister_init(&annotator.lister));
	TRY(arena_new(&report->memory[0].arena, &listings, report->tables.shown.count));
	for (uint32_t i = 0; i < report->tables.shown.count; i++)
		TRY(make_listing(&annotator, i, &listings[i]));
	vec_each(table, &report->tables.list) {
		table->listings = listings + first;
		first += table->row_count;
	}
	return NULL;
}
