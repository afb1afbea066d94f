#include "spans/span_rows.h"

#include "base/text.h"

#include <inttypes.h>

struct maker {
	struct pidx_index *index;
	const struct span_recipe *recipe;
	struct rows *rows;
	struct breaks breaks;
	struct marks marks;
	struct {
		_Alignas(64) struct row_writer writer;
		vec_u64 aside;
	} workers[PARALLEL_MAX];
};

static void maker_deinit(struct maker *maker)
{
	breaks_deinit(&maker->breaks);
	marks_deinit(&maker->marks);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		row_writer_deinit(&maker->workers[i].writer);
		vec_deinit(&maker->workers[i].aside);
	}
}

const char *span_event_flaw(const struct index_event *event)
{
	if (!(event->flags & EVENT_HAS_TID) || !(event->flags & EVENT_HAS_TIME))
		return "its samples lack a time or a thread; record with -T";
	return event->total.period != event->total.samples
		       ? "only some of its events were sampled; record with -c 1, and without -F"
		       : NULL;
}

static struct pidx_error *describe_rows(const struct maker *maker)
{
	const struct marking *marking = &maker->recipe->marking;
	struct index_event own = { .is_time = true,
				   .flags = EVENT_HAS_IP | EVENT_HAS_TID | EVENT_HAS_TIME |
					    EVENT_HAS_PERIOD };

	for (uint32_t i = 0; i < index_count(maker->index, ARRAY_EVENTS); i++) {
		const struct index_event *event = &maker->index->tables.events[i];

		if (marking->roles[i].kind != MARK_ENTRY || !event->total.samples)
			continue;
		own.has_stacks |= event->has_stacks;
		own.flags |= event->flags & EVENT_HAS_CPU;
		TRY(rows_inherit(maker->rows, 0, i));
	}
	TRY(rows_add_event(maker->rows, maker->recipe->event, own));
	TRY(rows_add_field(maker->rows,
			   (struct row_field){ "duration", CODING_DURATION, SPAN_DURATION }));
	if (!marking->result)
		return NULL;
	enum stored_type type = marking->result->type;

	return rows_add_field(maker->rows,
			      (struct row_field){ "ret",
						  type == STORED_SIGNED	   ? CODING_SIGNED
						  : type == STORED_ADDRESS ? CODING_ADDRESS
									   : CODING_UNSIGNED,
						  SPAN_RESULT });
}

/* The pairs of one block of samples make a block, whose inherited fields then take one read. */
static struct pidx_error *write_block(void *context, unsigned worker, size_t number)
{
	struct maker *maker = context;
	const struct span_recipe *recipe = maker->recipe;
	const struct marked_block *marked = &maker->marks.blocks.at[number];
	struct row_writer *writer = &maker->workers[worker].writer;
	uint64_t values[SPAN_COLUMNS];
	struct source_row row;
	struct block block;

	if (!marked->count)
		return NULL;
	writer->rows = maker->rows;
	TRY(index_block(maker->index, (uint32_t)number, true, &block));
	for (const struct mark *pair = marked->marks; pair < marked->marks + marked->count;
	     pair++) {
		if (pair->kind != MARK_PAIR)
			continue;
		TRY(source_row_read(maker->index, &block, pair->row, &maker->workers[worker].aside,
				    &row));
		row.event = 0;
		row.period = values[SPAN_DURATION] = pair->time;
		values[SPAN_RESULT] = pair->result;
		row.has = 1U << SPAN_DURATION | (unsigned)pair->has_result << SPAN_RESULT;
		row.values = values;
		row.sample = rows_sample_number((uint32_t)number, pair->row);
		if (recipe->describe)
			TRY(recipe->describe(recipe->context, worker, pair, &row, values));
		TRY(row_writer_add(writer, &row));
	}
	return row_writer_flush(writer);
}

static struct pidx_error *note_left_out(const struct maker *maker, struct pairing_counts counts)
{
	const struct {
		uint64_t count;
		const char *one, *many;
	} kinds[] = { { counts.entries, "entry without an exit", "entries without an exit" },
		      { counts.exits, "exit without an entry", "exits without an entry" },
		      { counts.in_gaps, "pair during which records were lost",
			"pairs during which records were lost" } };
	SCOPED_TEXT list = { 0 };

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (kinds[i].count)
			text_printf(&list, "%s%" PRIu64 " %s", list.size ? ", " : "",
				    kinds[i].count,
				    kinds[i].count == 1 ? kinds[i].one : kinds[i].many);
	TRY(text_check(&list));
	if (list.size)
		TRY(rows_note(maker->rows, "left out: %s", text_string(&list)));
	return maker->breaks.has_unplaced_losses
		       ? rows_note(
				 maker->rows,
				 "some records were lost at an unknown time, so a pair may span two calls; record with a larger -m")
		       : NULL;
}

struct pidx_error *span_rows_make(struct pidx_index *index, const struct span_recipe *recipe,
				  struct rows *rows)
{
	SCOPED(maker_deinit)
	struct maker maker = { .index = index, .recipe = recipe, .rows = rows };
	struct pairing_counts counts;

	TRY(describe_rows(&maker));
	TRY(breaks_read(&maker.breaks, index));
	TRY(marks_find(&maker.marks, index, &recipe->marking, &maker.breaks, recipe->jobs));
	TRY(breaks_find_gaps(&maker.breaks));
	TRY(pairing_run(&maker.marks, &maker.breaks, &recipe->rules, recipe->jobs, &counts));
	TRY(parallel_for(recipe->jobs, maker.marks.blocks.count, write_block, &maker));
	return note_left_out(&maker, counts);
}
