#include "output/text/text_layout.h"

#include "output/choice.h"

#include <math.h>

enum {
	WIDEST_NAME =
		60, /* a longer cell pushes the rest of its own line along, and not every line */
	ROOM_FOR_LAST = 24,
	SCREEN_FOR_ALL = 110, /* a narrower one goes without the dispensable columns */
	COUNT_WIDTH = 14,
	WEIGHT_WIDTH = 13,
	SMALL_SHARE_WIDTH = 8,
	RECENT_NAMES = 251,
	BATCH = 128
};

void layout_deinit(struct layout *layout)
{
	vec_deinit(&layout->columns);
}

static size_t span_of(const struct pidx_report *report, const struct text_column *column)
{
	size_t span = column->width;

	if (column->is_name || column->schema->subject == PIDX_SUBJECT_CHANGE)
		span += GAP;
	if (column->schema->subject == PIDX_SUBJECT_BAR)
		span += GAP + BAR_WIDTH;
	return span + (column->has_series ? GAP + report->bucket_count : 0);
}

static size_t cell_width(struct writer *writer, const struct pidx_table *table, size_t row,
			 const struct text_column *column, struct pidx_value value,
			 struct text *room)
{
	room->size = 0;
	put_text_cell(writer, table, row, column->schema, value, room);
	return column->schema->type == PIDX_TYPE_STRING ? text_columns(text_string(room))
							: room->size;
}

static void measure_name(struct writer *writer, const struct pidx_table *table, size_t count,
			 size_t names, struct text_column *column, struct text *room)
{
	size_t screen = writer->style->screen_columns;
	size_t widest = screen ? screen / (names + 1) : WIDEST_NAME;
	/* A cell that is no more than its string recurs, as binaries and threads do. */
	bool recurs = column->schema->type == PIDX_TYPE_STRING && !column->schema->subject;
	const char *measured[RECENT_NAMES] = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct pidx_value value = pidx_table_cell(writer->report, table, i, column->number);

		if (recurs && !value.missing) {
			const char **slot = &measured[(uintptr_t)value.string % RECENT_NAMES];

			if (*slot == value.string)
				continue;
			*slot = value.string;
		}
		size_t width = cell_width(writer, table, i, column, value, room);

		if (screen && width > widest)
			width = widest > ROOM_FOR_LAST ? widest : ROOM_FOR_LAST;
		if (width > column->width && (screen || width <= widest))
			column->width = width;
	}
}

static size_t least_width(const struct pidx_column *schema)
{
	if (schema->subject == PIDX_SUBJECT_WEIGHT || schema->subject == PIDX_SUBJECT_CHANGE)
		return WEIGHT_WIDTH;
	if (schema->type == PIDX_TYPE_PERCENT)
		return schema->dispensable ? SMALL_SHARE_WIDTH : SHARE_WIDTH;
	return schema->object ? 0 : COUNT_WIDTH;
}

static double magnitude(enum pidx_type type, struct pidx_value value)
{
	switch (type) {
	case PIDX_TYPE_SIGNED:
		return (double)value.integer;
	case PIDX_TYPE_REAL:
	case PIDX_TYPE_POINTS:
		return value.real;
	case PIDX_TYPE_CHANGE:
		return (double)value.number - (double)value.base;
	default:
		return (double)value.number;
	}
}

/* Only the least and the greatest are spelled, unless digits do not grow with the value. */
static void measure_number(struct writer *writer, const struct pidx_table *table, size_t count,
			   struct text_column *column, struct text *room)
{
	enum pidx_type type = column->schema->type;
	bool varies =
		type == PIDX_TYPE_REAL || type == PIDX_TYPE_DURATION ||
		(writer->report->has_intervals &&
		 (type == PIDX_TYPE_CHANGE || column->schema->subject == PIDX_SUBJECT_WEIGHT));
	size_t least = least_width(column->schema), ends[2] = { 0, 0 }, widest = column->width;
	double low = INFINITY, high = -INFINITY;
	struct pidx_value batch[BATCH];

	/* The least width holds any share. */
	if (type == PIDX_TYPE_PERCENT && column->schema->subject != PIDX_SUBJECT_BAR)
		count = 0;
	for (size_t i = 0; i < count; i++) {
		if (i % BATCH == 0)
			pidx_table_column(writer->report, table, column->number, i, BATCH, batch);
		struct pidx_value value = batch[i % BATCH];
		double size = magnitude(type, value);
		size_t width = varies ? cell_width(writer, table, i, column, value, room) : 0;

		widest = width > widest ? width : widest;
		if (size < low) {
			low = size;
			ends[0] = i;
		}
		if (size > high) {
			high = size;
			ends[1] = i;
			column->highest = value.number;
		}
	}
	for (size_t i = 0; count && i < COUNT_OF(ends); i++) {
		size_t width = cell_width(
			writer, table, ends[i], column,
			pidx_table_cell(writer->report, table, ends[i], column->number), room);

		widest = width > widest ? width : widest;
	}
	column->width = widest < least && column->width + GAP <= least ? least : widest + GAP;
}

/* The widest names give way until the last has some room. */
static void squeeze(struct layout *layout, const struct writer *writer)
{
	size_t screen = writer->style->screen_columns, used = 0;
	struct text_column *last = &layout->columns.at[layout->columns.count - 1];

	vec_each(column, &layout->columns)
		used += span_of(writer->report, column);
	if (last->is_name)
		used += ROOM_FOR_LAST - last->width;
	for (; screen && used > screen; used--) {
		struct text_column *widest = NULL;

		for (struct text_column *column = layout->columns.at; column < last; column++)
			if (column->is_name && (!widest || column->width > widest->width))
				widest = column;
		if (!widest || widest->width <= NARROWEST_NAME)
			return;
		widest->width--;
	}
}

static struct pidx_error *list_columns(struct layout *layout, const struct writer *writer,
				       size_t *names)
{
	const struct pidx_report *report = writer->report;
	size_t screen = writer->style->screen_columns;
	SCOPED(vec_deinit) column_choice choice = { 0 };

	TRY(choice_make(writer, report->text_columns, report->text_column_count, &choice));
	vec_each(number, &choice) {
		const struct pidx_column *schema = &report->columns[*number];
		bool is_name = schema->role == PIDX_ROLE_KEY || schema->type == PIDX_TYPE_STRING;

		if (schema->dispensable && screen && screen < SCREEN_FOR_ALL &&
		    !writer->style->fields)
			continue;
		TRY(vec_push(&layout->columns,
			     (struct text_column){ .number = *number,
						   .schema = schema,
						   .is_name = is_name,
						   .has_series = is_name && !*names &&
								 report->bucket_count,
						   .width = text_columns(schema->title) }));
		*names += is_name;
	}
	return NULL;
}

struct pidx_error *layout_init(struct layout *layout, struct writer *writer,
			       const struct pidx_table *table, size_t count)
{
	size_t buckets = writer->report->bucket_count, names = 0;
	SCOPED_TEXT room = { 0 };

	layout->table = table;
	TRY(list_columns(layout, writer, &names));
	for (size_t row = 0; buckets && row < count; row++)
		for (const uint64_t *value = table->rows[row].series, *end = value + buckets;
		     value < end; value++)
			if (*value > layout->highest)
				layout->highest = *value;
	if (writer->style->separator || !layout->columns.count)
		return NULL;
	vec_each(column, &layout->columns) {
		if (!column->is_name)
			measure_number(writer, table, count, column, &room);
		else if (column + 1 < layout->columns.at + layout->columns.count)
			measure_name(writer, table, count, names, column, &room);
	}
	squeeze(layout, writer);
	vec_each(column, &layout->columns)
		column->span = span_of(writer->report, column);
	return text_check(&room);
}
