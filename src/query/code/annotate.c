#include "query/code/annotate.h"

#include "base/sort.h"
#include "base/text.h"
#include "branches/marks.h"
#include "query/code/branch_counts.h"
#include "query/code/code_listing.h"
#include "query/code/site_tree.h"
#include "query/code/source_text.h"
#include "query/select/explain.h"
#include "query/stack/hiding.h"

/* Lines around each one with weight are shown too. */
enum {
	CONTEXT_LINES = 3,
	LONGEST_LINE = 400
};

/* A frame of the function in hand, as some stacks have it. */
struct hit {
	const struct site_node *node;
	const struct index_frame *frame;   /* as it is stored, whatever is hidden */
	const struct index_source *source; /* the line that it counts for */
	const char *file;
};

struct annotator {
	struct tables *tables;
	site_nodes nodes;
	vec_keyed by_row, spare; /* the numbers of the nodes; a row's are depth first */
	struct source_texts texts;
	struct code_lister lister;
	VEC(struct hit) hits;
	branch_marks marks;
	listed_items items;
	vec_u32 counted; /* for each instruction; see site_node_count */
};

static void annotator_deinit(struct annotator *annotator)
{
	vec_deinit(&annotator->nodes);
	vec_deinit(&annotator->by_row);
	vec_deinit(&annotator->spare);
	source_texts_deinit(&annotator->texts);
	code_lister_deinit(&annotator->lister);
	vec_deinit(&annotator->hits);
	vec_deinit(&annotator->marks);
	vec_deinit(&annotator->items);
	vec_deinit(&annotator->counted);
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
	static const unsigned doubt[] = {
		[PIDX_SOURCE_VERIFIED] = 0, [PIDX_SOURCE_OLDER] = 1, [PIDX_SOURCE_UNVERIFIED] = 2,
		[PIDX_SOURCE_MISSING] = 3,  [PIDX_SOURCE_NEWER] = 4, [PIDX_SOURCE_CHANGED] = 5
	};
	unsigned worst = 0;
	uint32_t binary = hits->frame->binary;

	for (const struct hit *hit = hits; hit < hits + count; hit++) {
		TRY(source_text_of(&annotator->texts, hit->frame->binary, hit->source->file, text));
		if (doubt[(*text)->state] > worst) {
			worst = doubt[(*text)->state];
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
		TRY(keep_line(annotator->tables->arena, bytes, &item.text));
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
		uint32_t counted = 0;
		struct bytes bytes;

		for (; next < count && hits[next].source->line == line; next++)
			site_node_count(hits[next].node, &item.weight, &item.total, &counted);
		TRY(list_context(annotator, text, hits->file,
				 line > unlisted + CONTEXT_LINES ? line - CONTEXT_LINES : unlisted,
				 line));
		TRY(source_text_line(text, line, &bytes));
		if (bytes.data)
			TRY(keep_line(annotator->tables->arena, bytes, &item.text));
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

	if (a->file != b->file)
		return strcmp(a->file, b->file);
	return a->source->line != b->source->line ? COMPARE(a->source->line, b->source->line)
						  : COMPARE(a->node->first, b->node->first);
}

static struct pidx_error *list_lines(struct annotator *annotator)
{
	__auto_type hits = &annotator->hits;

	vec_sort(hits, compare_lines);
	for (size_t first = 0, end; first < hits->count; first = end) {
		end = first + COUNT_BEFORE(hits->at + first, hits->count - first, hit,
					   hit->file == hits->at[first].file);
		TRY(list_file(annotator, hits->at + first, end - first));
	}
	return NULL;
}

static struct pidx_error *keep_items(struct annotator *annotator, const struct pidx_listed **items,
				     size_t *count)
{
	*count = annotator->items.count;
	*items =
		arena_copy(annotator->tables->arena, annotator->items.at, *count * sizeof(**items));
	annotator->items.count = 0;
	return *items ? NULL : error_no_memory();
}

/* One within the instruction that it stands for: a return address stands for the call before it. */
static uint64_t address_of(const struct hit *hit)
{
	return hit->frame->address - !!(hit->frame->flags & FRAME_RETURN);
}

static bool lies_in(const struct annotator *annotator, const struct hit *hit,
		    const struct index_code *code)
{
	return code && address_of(hit) - code->address < code->size &&
	       is_same_code(annotator->lister.index, code, code_of(&annotator->lister, hit->frame));
}

/*
 * The code of one build, or of one copy of an inlined function, does not show the others. If the
 * function has samples of its own, those decide.
 */
static const struct index_code *code_of_hits(const struct annotator *annotator, uint32_t function,
					     bool has_self)
{
	const struct index_code *code = NULL;

	vec_each(hit, &annotator->hits) {
		if (hit->frame->function != function)
			return NULL;
		if (has_self && !hit->node->self.samples)
			continue;
		code = code ? code : code_of(&annotator->lister, hit->frame);
		if (!lies_in(annotator, hit, code))
			return NULL;
	}
	return code;
}

/* The copies of an inlined function lie within others, whose code may be there. */
static bool is_in_other_code(const struct annotator *annotator, uint32_t function)
{
	bool has_copies = false;

	vec_each(hit, &annotator->hits) {
		if (hit->frame->binary != annotator->hits.at->frame->binary)
			return false;
		has_copies |= hit->frame->function != function;
	}
	return has_copies;
}

/* A hit's instruction. Its file is NULL for a call whose start only the missing code could tell. */
static struct pidx_error *find_instruction(struct annotator *annotator, const struct hit *hit,
					   bool decodes, struct pidx_listed *out)
{
	const struct pidx_listed *decoded = NULL;

	if (decodes)
		TRY(code_instruction_at(&annotator->lister, hit->frame->binary, address_of(hit),
					&decoded));
	if (hit->frame->flags & FRAME_RETURN)
		*out = decoded ? *decoded : (struct pidx_listed){ 0 };
	else if (decoded && decoded->address == hit->frame->address)
		*out = *decoded;
	else
		*out = (struct pidx_listed){ .address = hit->frame->address,
					     .text = decodes ? "" : NULL,
					     .file = "" };
	return NULL;
}

static int compare_addresses(const void *first, const void *second)
{
	return COMPARE(((const struct pidx_listed *)first)->address,
		       ((const struct pidx_listed *)second)->address);
}

/* Where there is no one piece of code to list whole: only the instructions that have weight. */
static struct pidx_error *list_hit_instructions(struct annotator *annotator, bool decodes)
{
	listed_items *items = &annotator->items;
	struct pidx_listed item;
	size_t distinct = 0;

	vec_each(hit, &annotator->hits) {
		TRY(find_instruction(annotator, hit, decodes, &item));
		if (item.file)
			TRY(vec_push(items, item));
	}
	vec_sort(items, compare_addresses);
	vec_each(each, items)
		if (!distinct || items->at[distinct - 1].address != each->address)
			items->at[distinct++] = *each;
	items->count = distinct;
	return NULL;
}

/* An instruction has its innermost line. Where builds differ on that, the last by name is taken. */
static void name_line(const struct pidx_index *index, const struct hit *hit,
		      struct pidx_listed *item)
{
	const struct index_source *source =
		&index->tables.sources[index->tables.frames[hit->node->site.frame].source];
	const char *file = index_string(index, source->file);

	if (file == item->file ? source->line > item->line : strcmp(file, item->file) > 0) {
		item->file = file;
		item->line = source->line;
	}
}

/* The hits are depth first. */
static struct pidx_error *list_instructions(struct annotator *annotator,
					    const struct shown_row *shown,
					    const struct index_code *code)
{
	bool decodes = !code && is_in_other_code(annotator, shown->function);
	listed_items *items = &annotator->items;

	if (!code && !decodes && !shown->row->weight.samples)
		return NULL;
	TRY(code ? code_list(&annotator->lister, code, items)
		 : list_hit_instructions(annotator, decodes));
	annotator->counted.count = 0;
	TRY(vec_resize(&annotator->counted, items->count));
	vec_each(hit, &annotator->hits) {
		struct pidx_listed found = { 0 };

		if (!code)
			TRY(find_instruction(annotator, hit, decodes, &found));
		if (code ? !lies_in(annotator, hit, code) : !found.file)
			continue;
		uint64_t address = code ? address_of(hit) : found.address;
		size_t after =
			COUNT_BEFORE(items->at, items->count, item, item->address <= address);

		if (!after)
			continue;
		site_node_count(hit->node, &items->at[after - 1].weight,
				&items->at[after - 1].total, &annotator->counted.at[after - 1]);
		name_line(annotator->tables->index, hit, &items->at[after - 1]);
	}
	return NULL;
}

static struct pidx_error *gather_hits(struct annotator *annotator, uint64_t shown)
{
	const struct pidx_index *index = annotator->lister.index;
	const vec_keyed *order = &annotator->by_row;

	annotator->hits.count = 0;
	for (size_t at = COUNT_BEFORE(order->at, order->count, item, item->key >> 32 <= shown);
	     at < order->count && order->at[at].key >> 32 == shown + 1; at++) {
		const struct site_node *node = &annotator->nodes.at[order->at[at].value];
		const struct index_source *source = &index->tables.sources[node->site.source];

		TRY(vec_push(&annotator->hits,
			     (struct hit){ node, &index->tables.frames[node->site.frame], source,
					   index_string(index, source->file) }));
	}
	return NULL;
}

static struct pidx_error *make_listing(struct annotator *annotator, uint32_t shown, uint32_t event,
				       struct pidx_listing *listing)
{
	const struct shown_row *row = &annotator->tables->shown.at[shown];
	const branch_marks marks = branch_marks_of(&annotator->marks, event, row->function);
	struct pidx_weight self = { 0 };
	uint32_t counted = 0;

	TRY(gather_hits(annotator, shown));
	vec_each(hit, &annotator->hits)
		site_node_count(hit->node, &self, &listing->total, &counted);
	const struct index_code *code =
		annotator->hits.count
			? code_of_hits(annotator, row->function, row->row->weight.samples)
			: code_of_marks(&annotator->lister, &marks);

	TRY(list_instructions(annotator, row, code));
	TRY(branch_counts_add(&annotator->lister, &marks, code, &annotator->items));
	listing->has_branches = marks.count;
	TRY(keep_items(annotator, &listing->instructions, &listing->instruction_count));
	TRY(list_lines(annotator));
	return keep_items(annotator, &listing->lines, &listing->line_count);
}

static struct row_key row_of(const struct tables *tables, const struct site_node *node)
{
	return (struct row_key){
		.event = node->event,
		.function = tables->index->tables.functions[node->site.function].same_as
	};
}

/* A function has a row if any selected stack passes through it, or any branch stack. */
static struct pidx_error *make_rows(struct annotator *annotator, struct legend *legend)
{
	struct tables *tables = annotator->tables;
	SCOPED(vec_deinit) vec_bool functions = { 0 };
	struct row_sum *sum;

	TRY(functions_by_name(tables->index, tables->plan->query.function, &functions));
	/* What stands for hidden frames has no code. */
	if (tables->index->underlying)
		functions.at[tables->index->tables.frames[hiding_empty_leaf(tables->index)]
				     .function] = false;
	TRY(site_tree_make(legend, tables->grouping, &functions, &annotator->nodes));
	TRY(branch_marks_find(tables->grouping->selection, &functions, &annotator->marks));
	if (!annotator->nodes.count && !annotator->marks.count)
		return explain_no_function(tables->index, tables->plan->query.function);
	dict_clear(tables->sums);
	vec_each(node, &annotator->nodes) {
		struct row_key key = row_of(tables, node);

		TRY(dict_get(tables->sums, &key, &sum));
		weight_add(&sum->weight, node->self);
	}
	vec_each(mark, &annotator->marks) {
		struct row_key key = { .event = mark->event, .function = mark->function };

		TRY(dict_get(tables->sums, &key, &sum));
	}
	TRY(tables_make(tables));
	vec_each(node, &annotator->nodes) {
		struct row_key key = row_of(tables, node);

		TRY(dict_get(tables->sums, &key, &sum));
		TRY(vec_push(&annotator->by_row,
			     (struct keyed){ (uint64_t)sum->shown << 32 | node->first,
					     annotator->by_row.count }));
	}
	return sort_keyed(&annotator->by_row, &annotator->spare);
}

struct pidx_error *annotations_make(struct tables *tables, struct legend *legend)
{
	SCOPED(annotator_deinit)
	struct annotator annotator = {
		.tables = tables,
		.texts = { .index = index_stored(tables->index),
			   .folders = tables->plan->query.source_dirs },
		.lister = { .index = index_stored(tables->index),
			    .demangle = tables->plan->query.demangle,
			    .arena = tables->arena },
	};
	struct pidx_listing *listings;
	size_t first = 0;

	TRY(index_load(tables->index, INDEX_NEEDS(SOURCES) | INDEX_NEEDS(SOURCE_FILES) |
					      INDEX_NEEDS(CODE) | INDEX_NEEDS(CODE_BYTES)));
	TRY(make_rows(&annotator, legend));
	TRY(code_lister_init(&annotator.lister));
	TRY(arena_new(tables->arena, &listings, tables->shown.count));
	vec_each(table, &tables->list) {
		table->listings = listings + first;
		for (size_t end = first + table->row_count; first < end; first++)
			TRY(make_listing(&annotator, (uint32_t)first,
					 tables->events.at[table - tables->list.at],
					 &listings[first]));
	}
	return NULL;
}
