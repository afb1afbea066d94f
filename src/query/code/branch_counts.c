#include "query/code/branch_counts.h"

static bool lies_in(const struct code_lister *lister, uint32_t number,
		    const struct index_code *code)
{
	const struct index_frame *frame = &lister->index->tables.frames[number];

	return frame->address - code->address < code->size &&
	       is_same_code(lister->index, code, code_of(lister, frame));
}

const struct index_code *code_of_marks(const struct code_lister *lister, const branch_marks *marks)
{
	const struct index_code *code =
		marks->count ? code_of(lister, &lister->index->tables.frames[marks->at->first])
			     : NULL;

	vec_each(mark, marks)
		if (!code || !lies_in(lister, mark->first, code))
			return NULL;
	return code;
}

static size_t count_below(const listed_items *items, uint64_t address)
{
	return COUNT_BEFORE(items->at, items->count, item, item->address < address);
}

static struct pidx_error *add_place(struct code_lister *lister, uint32_t number,
				    listed_items *items)
{
	const struct index_frame *frame = &lister->index->tables.frames[number];
	size_t at = count_below(items, frame->address);
	const struct pidx_listed *decoded;

	if (at < items->count && items->at[at].address == frame->address)
		return NULL;
	TRY(code_instruction_at(lister, frame->binary, frame->address, &decoded));
	TRY(vec_reserve(items, 1));
	memmove(items->at + at + 1, items->at + at, (items->count++ - at) * sizeof(*items->at));
	items->at[at] = decoded && decoded->address == frame->address
				? *decoded
				: (struct pidx_listed){ .address = frame->address, .file = "" };
	return NULL;
}

/* The item of a frame, or NULL. It gets the frame's line, unless it has one. */
static struct pidx_listed *item_of(const struct pidx_index *index, uint32_t number,
				   listed_items *items)
{
	const struct index_frame *frame = &index->tables.frames[number];
	const struct index_source *source = &index->tables.sources[frame->source];
	size_t at = count_below(items, frame->address);

	if (at == items->count || items->at[at].address != frame->address)
		return NULL;
	if (!*items->at[at].file) {
		items->at[at].file = index_string(index, source->file);
		items->at[at].line = source->line;
	}
	return &items->at[at];
}

struct pidx_error *branch_counts_add(struct code_lister *lister, const branch_marks *marks,
				     const struct index_code *code, listed_items *items)
{
	for (size_t i = 0; !code && i < marks->count; i++) {
		TRY(add_place(lister, marks->at[i].first, items));
		TRY(add_place(lister, marks->at[i].last, items));
	}
	vec_each(mark, marks) {
		if (code && !lies_in(lister, mark->first, code))
			continue;
		struct pidx_listed *first = item_of(lister->index, mark->first, items),
				   *last = item_of(lister->index, mark->last, items);

		if (!first || !last)
			continue;
		first->taken += mark->taken;
		first->mispredicted += mark->mispredicted;
		for (; first <= last; first++)
			first->runs += mark->runs;
	}
	return NULL;
}
