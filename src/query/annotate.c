/* The weight of each source line and instruction of the functions in a report's rows. */
#include "base/file.h"
#include "base/text.h"
#include "query/disassemble.h"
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

struct annotator {
	struct report *report;
	pthread_mutex_t lock;
	DICT(struct frame_sum) sums;
	listed_items hits, items;
};

static void annotator_deinit(struct annotator *annotator)
{
	dict_deinit(&annotator->sums);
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

/* OLD=NEW replaces the start of the path. A plain folder is tried with ever less of the path. */
static struct pidx_error *open_source(const char *folders, const char *path, struct mapped *file)
{
	struct bytes rest = folders ? bytes_of(folders) : (struct bytes){ 0 };
	SCOPED_TEXT moved = { 0 };

	for (struct bytes folder, old; !file->bytes.size && parse_field(&rest, ',', &folder);) {
		parse_field(&folder, '=', &old);
		if (folder.data && strncmp(path, (const char *)old.data, old.size) == 0)
			TRY(error_forgive(
				mapped_open(text_set(&moved, "%.*s%s", BYTES_ARGUMENTS(folder),
						     path + old.size),
					    file)));
		for (const char *tail = path; !folder.data && tail && !file->bytes.size;
		     tail = strchr(tail + 1, '/'))
			TRY(error_forgive(mapped_open(
				text_set(&moved, "%.*s/%s", BYTES_ARGUMENTS(old), tail), file)));
	}
	return file->bytes.size ? NULL : error_forgive(mapped_open(path, file));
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

/* `hits` are those of one file, by line. */
static struct pidx_error *list_file(struct annotator *annotator, const struct pidx_listed *hits,
				    size_t count)
{
	struct report *report = annotator->report;
	SCOPED_MAPPED file = { 0 };
	size_t next = 0;

	if (*hits->file)
		TRY(open_source(report->plan.query.source_dirs, hits->file, &file));
	struct cursor source = cursor_over(file.bytes, false);

	for (uint32_t line = hits->line ? 1 : 0;
	     next < count || (source.left && line <= hits[count - 1].line + CONTEXT_LINES);
	     line++) {
		const uint8_t *end =
			line && source.left ? memchr(source.next, '\n', source.left) : NULL;
		struct bytes text = cursor_bytes(&source, !line ? 0
							  : end ? (size_t)(end - source.next) + 1
								: source.left);
		struct pidx_listed item = { .file = hits->file, .line = line };

		if (!text.size && next < count)
			item.line = line = hits[next].line;
		for (; next < count && hits[next].line == line; next++)
			weight_add(&item.weight, hits[next].weight);
		if (!(next < count && hits[next].line - line <= CONTEXT_LINES) &&
		    !(next && line - hits[next - 1].line <= CONTEXT_LINES))
			continue;
		if (text.size)
			TRY(keep_line(&report->memory[0].arena,
				      (struct bytes){ text.data, text.size - (end != NULL) },
				      &item.text));
		TRY(vec_push(&annotator->items, item));
	}
	return NULL;
}

static int compare_lines(const void *first, const void *second)
{
	const struct pidx_listed *a = first, *b = second;

	return a->file != b->file ? strcmp(a->file, b->file) : COMPARE(a->line, b->line);
}

static int compare_addresses(const void *first, const void *second)
{
	const struct pidx_listed *a = first, *b = second;

	return a->address != b->address ? COMPARE(a->address, b->address) : compare_lines(a, b);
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

/* Names the target of a call or jump, where a stack has been through a function that starts there.
 */
static struct pidx_error *name_targets(struct annotator *annotator, uint32_t binary)
{
	const struct pidx_index *index = annotator->report->index;
	SCOPED_DICT(struct {
		uint64_t key;
		uint32_t name;
	}) starts = { 0 };
	__auto_type start = starts.at;

	for (const struct index_frame *frame = index->tables.frames;
	     frame < index->tables.frames + index_count(index, ARRAY_FRAMES); frame++) {
		if (frame->binary != binary || index->tables.functions[frame->function].unknown)
			continue;
		TRY(dict_get(&starts, &(uint64_t){ frame->address - frame->within }, &start));
		start->name = index->tables.functions[frame->function]
				      .names[annotator->report->plan.query.demangle];
	}
	vec_each(item, &annotator->items) {
		const char *operand = strrchr(item->text, ' ');
		uint64_t address;

		if (operand && (strchr("bj", item->text[0]) || starts_with(item->text, "call")) &&
		    parse_hex(bytes_of(operand + 1 + (operand[1] == '#')), &address) &&
		    strstr(operand, "0x") && (start = dict_find(&starts, &address)))
			TRY(arena_printf(&annotator->report->memory[0].arena, &item->text,
					 "%s <%s>", item->text, index_string(index, start->name)));
	}
	return NULL;
}

static bool is_whole(const struct pidx_index *index, const struct index_code *code)
{
	return code->size <= index_count(index, ARRAY_CODE_BYTES) - code->first_byte;
}

/* The copies of an inlined function lie within others, of whose code only the samples are listed.
 */
static struct pidx_error *decode_in_hosts(struct annotator *annotator, uint32_t binary)
{
	const struct pidx_index *index = annotator->report->index;
	SCOPED(vec_deinit) listed_items decoded = { 0 };
	const listed_items *items = &annotator->items;

	vec_each(item, items)
		item->text = "";
	for (const struct index_code *code = index->tables.code;
	     code < index->tables.code + index_count(index, ARRAY_CODE); code++) {
		size_t i =
			COUNT_BEFORE(items->at, items->count, item, item->address < code->address);

		if (code->binary != binary || !is_whole(index, code) || i == items->count ||
		    items->at[i].address - code->address >= code->size)
			continue;
		decoded.count = 0;
		TRY(disassemble(code, index->tables.code_bytes + code->first_byte,
				&annotator->report->memory[0].arena, &decoded));
		vec_each(instruction, &decoded) {
			while (i < items->count && items->at[i].address < instruction->address)
				i++;
			if (i < items->count && items->at[i].address == instruction->address)
				items->at[i].text = instruction->text;
		}
	}
	return name_targets(annotator, binary);
}

/* Without the code, the sampled addresses are listed alone. */
static struct pidx_error *list_instructions(struct annotator *annotator,
					    const struct index_code *code)
{
	const struct pidx_index *index = annotator->report->index;
	listed_items *items = &annotator->items;

	if (code)
		TRY(disassemble(code, index->tables.code_bytes + code->first_byte,
				&annotator->report->memory[0].arena, items));
	if (code)
		TRY(name_targets(annotator, code->binary));
	vec_sort(&annotator->hits, compare_addresses);
	vec_each(hit, &annotator->hits) {
		if (!code && (!items->count || items->at[items->count - 1].address != hit->address))
			TRY(vec_push(items, (struct pidx_listed){ .address = hit->address }));
		size_t after =
			COUNT_BEFORE(items->at, items->count, item, item->address <= hit->address);

		if (!after)
			continue;
		weight_add(&items->at[after - 1].weight, hit->weight);
		items->at[after - 1].file = hit->file;
		items->at[after - 1].line = hit->line;
	}
	return NULL;
}

static const struct index_code *code_of(const struct pidx_index *index,
					const struct index_frame *frame)
{
	const struct index_binary *binaries = index->tables.binaries;
	uint32_t build = binaries[frame->binary].build_id;

	for (const struct index_code *code = index->tables.code;
	     code < index->tables.code + index_count(index, ARRAY_CODE); code++)
		if (code->function == frame->function &&
		    (code->binary == frame->binary ||
		     (build && binaries[code->binary].build_id == build)) &&
		    is_whole(index, code))
			return code;
	return NULL;
}

static bool is_same_code(const struct pidx_index *index, const struct index_code *a,
			 const struct index_code *b)
{
	const uint8_t *bytes = index->tables.code_bytes;

	return a && b && a->address == b->address && a->size == b->size &&
	       memcmp(bytes + a->first_byte, bytes + b->first_byte, a->size) == 0;
}

static struct pidx_error *make_listing(struct annotator *annotator, uint32_t shown,
				       struct pidx_listing *listing)
{
	const struct pidx_index *index = annotator->report->index;
	const struct index_tables *tables = &index->tables;
	const struct index_code *code = NULL;
	const struct index_frame *last = NULL;
	listed_items *hits = &annotator->hits;
	bool has_copies = false, in_one_binary = true;

	hits->count = 0;
	vec_each(sum, &annotator->sums) {
		const struct index_frame *frame = &tables->frames[sum->key.frame];
		const struct index_source *source = &tables->sources[frame->source];

		if (sum->key.shown != shown + 1)
			continue;
		/* The code of one build, or of one copy of an inlined function, does not show the
		 * others. */
		if (!last)
			code = code_of(index, frame);
		if (code && (frame->function != annotator->report->shown.at[shown].function ||
			     frame->address - code->address >= code->size ||
			     (last && frame->binary != last->binary &&
			      !is_same_code(index, code, code_of(index, frame)))))
			code = NULL;
		has_copies |= frame->function != annotator->report->shown.at[shown].function;
		in_one_binary &= !last || frame->binary == last->binary;
		last = frame;
		TRY(vec_push(hits,
			     (struct pidx_listed){ NULL, index_string(index, source->file),
						   source->line, frame->address, sum->weight }));
	}
	vec_sort(hits, compare_lines);
	for (size_t first = 0, end; first < hits->count; first = end) {
		end = first + COUNT_BEFORE(hits->at + first, hits->count - first, hit,
					   hit->file == hits->at[first].file);
		TRY(list_file(annotator, hits->at + first, end - first));
	}
	TRY(keep_items(annotator, &listing->lines, &listing->line_count));
	TRY(list_instructions(annotator, code));
	if (has_copies && in_one_binary)
		TRY(decode_in_hosts(annotator, last->binary));
	return keep_items(annotator, &listing->instructions, &listing->instruction_count);
}

struct pidx_error *annotations_make(struct report *report)
{
	SCOPED(annotator_deinit)
	struct annotator annotator = { .report = report, .lock = PTHREAD_MUTEX_INITIALIZER };
	struct pidx_listing *listings;
	size_t first = 0;

	TRY(index_load(report->index,
		       INDEX_NEEDS(SOURCES) | INDEX_NEEDS(CODE) | INDEX_NEEDS(CODE_BYTES)));
	TRY(selection_scan(&report->selection, false, sum_block, &annotator));
	TRY(arena_new(&report->memory[0].arena, &listings, report->shown.count));
	for (uint32_t i = 0; i < report->shown.count; i++)
		TRY(make_listing(&annotator, i, &listings[i]));
	vec_each(table, &report->tables) {
		table->listings = listings + first;
		first += table->row_count;
	}
	return NULL;
}
