#include "base/column_name.h"
#include "output/cells.h"
#include "output/names.h"
#include "tui/sheet/figures.h"
#include "tui/sheet/make.h"

static bool is_figure(const struct pidx_column *column)
{
	return column->role == PIDX_ROLE_MEASURE && column->type != PIDX_TYPE_STRING;
}

static const struct pidx_column *text_column(const struct pidx_report *report, size_t number)
{
	return &report->columns[report->text_columns[number]];
}

static struct pidx_error *add_columns(struct sheet *sheet, const struct pidx_report *report)
{
	SCOPED_TEXT name = { 0 };

	for (size_t i = 0; i < report->text_column_count; i++) {
		const struct pidx_column *column = text_column(report, i);

		sheet->of_functions |= column->subject == PIDX_SUBJECT_FUNCTION;
		if (!is_figure(column)) {
			TRY(vec_push(&sheet->keys, sheet_keep(sheet, column->name)));
			continue;
		}
		TRY(sheet_add_column(sheet, column_flat_name(column, &name), column->title));
		/* Shares and times of both kinds leave a narrow screen no room for more. */
		sheet->columns.at[sheet->columns.count - 1].is_dispensable =
			column->dispensable || (report->has_intervals && sheet->columns.count > 4);
	}
	return text_check(&name);
}

static const char *raw_value(struct sheet *sheet, const struct pidx_column *column,
			     struct pidx_value value)
{
	if (value.missing || column->type == PIDX_TYPE_STRING)
		return value.missing ? NULL : sheet_keep(sheet, value.string);
	put_value(&sheet->scratch, column->type, value);
	return sheet_take(sheet);
}

static enum tone tone_of_cell(const struct pidx_row *row, const struct pidx_column *column,
			      struct pidx_value value)
{
	if (column->subject == PIDX_SUBJECT_CHANGE)
		return row->within_noise ? TONE_QUIET
		       : (column->type == PIDX_TYPE_POINTS ? value.real > 0
							   : value.number > value.base)
			       ? TONE_HOT
			       : TONE_WARM;
	return column->type == PIDX_TYPE_PERCENT ? tone_of_share(value.number, value.base)
						 : TONE_PLAIN;
}

static void fill_cells(struct sheet *sheet, struct pidx_report *report, size_t number,
		       struct sheet_line *line)
{
	const struct pidx_row *row = &report->tables->rows[number];

	for (size_t i = 0, cells = 0, keys = 0; i < report->text_column_count; i++) {
		const struct pidx_column *column = text_column(report, i);
		struct pidx_value value =
			pidx_table_cell(report, report->tables, number, report->text_columns[i]);

		if (!is_figure(column)) {
			line->values[keys] = raw_value(sheet, column, value);
			line->id = sheet_id(line->id, line->values[keys] ? line->values[keys] : "");
			keys++;
			continue;
		}
		if (column->subject == PIDX_SUBJECT_CHANGE && row->within_noise)
			text_puts(&sheet->scratch, "~ ");
		figure_cell(sheet, report, number, column, value);
		line->tone = cells ? line->tone : tone_of_cell(row, column, value);
		line->cells[cells++] = sheet_take(sheet);
	}
}

static void name_function(struct sheet *sheet, const struct pidx_row *row, struct sheet_line *line)
{
	line->name = sheet_escape(sheet, row->symbol);
	line->binary = sheet_escape(sheet, row->detail ? row->detail : row->dso);
	line->function = sheet_keep(sheet, row->exact_name);
	line->dso = sheet_keep(sheet, row->dso);
	line->is_inlined = row->inlined;
	line->id = sheet_id(line->id, line->function ? line->function : "");
}

static void put_key(struct sheet *sheet, struct pidx_report *report, size_t row, size_t column)
{
	figure_cell(sheet, report, row, text_column(report, column),
		    pidx_table_cell(report, report->tables, row, report->text_columns[column]));
}

/* By the number of the text column. */
static struct pidx_error *measure_keys(struct sheet *sheet, struct pidx_report *report,
				       vec_u32 *widths)
{
	TRY(vec_resize(widths, report->text_column_count));
	for (size_t i = 0; sheet->keys.count > 1 && !sheet->of_functions && i < widths->count;
	     i++) {
		for (size_t row = 0;
		     !is_figure(text_column(report, i)) && row < report->tables->row_count; row++) {
			put_key(sheet, report, row, i);
			size_t width = text_columns(text_string(&sheet->scratch));

			sheet->scratch.size = 0;
			if (width > widths->at[i])
				widths->at[i] = (uint32_t)width;
		}
	}
	return NULL;
}

static void name_by_keys(struct sheet *sheet, struct pidx_report *report, size_t number,
			 const vec_u32 *widths, struct sheet_line *line)
{
	const struct pidx_row *row = &report->tables->rows[number];
	struct text *out = &sheet->scratch;
	size_t owed = 0;

	if (row->comm && sheet->keys.count == 1 &&
	    (sheet_value(sheet, line, "pid") || sheet_value(sheet, line, "tid"))) {
		text_escape(out, row->comm, ESCAPE_TERMINAL);
		owed = 1;
	}
	for (size_t i = 0; i < report->text_column_count; i++) {
		if (is_figure(text_column(report, i)))
			continue;
		text_spaces(out, owed);
		size_t start = out->size;

		put_key(sheet, report, number, i);
		size_t width = out->failed ? 0 : text_columns(text_string(out) + start);

		owed = 2 + (widths->at[i] > width ? widths->at[i] - width : 0);
	}
	line->name = sheet_take(sheet);
}

static void fill_branch_cells(struct sheet *sheet, struct pidx_report *report,
			      const struct pidx_branch *branch, struct sheet_line *line)
{
	uint64_t weight = pidx_weigh(report, branch->total),
		 base = branch_base(report, report->tables, branch);

	for (size_t i = 0; i < sheet->columns.count; i++) {
		const char *name = sheet->columns.at[i].name;

		if (strcmp(name, "percent") == 0)
			figure_share(sheet, weight, base);
		else if (strcmp(name, "samples") == 0)
			put_number(&sheet->scratch, branch->total.samples, 0);
		line->cells[i] = sheet_take(sheet);
	}
	line->tone = tone_of_share(weight, base);
}

/*
 * Opening a branch shows the rest of its run of frames, and then its own branches. `ids` are those
 * of the lines above it, by depth.
 */
static struct pidx_error *add_branch(struct sheet *sheet, struct pidx_report *report,
				     const struct pidx_branch *branch, vec_u64 *ids)
{
	SCOPED_TEXT name = { 0 };
	uint32_t depth = 0;

	for (const struct pidx_branch *above = branch->parent; above; above = above->parent)
		depth++;
	TRY(vec_resize(ids, depth + 1));
	/* The first frame of the root is the row itself. */
	for (uint32_t i = !depth; i < branch->length; i++) {
		struct pidx_label label = pidx_report_label(report, branch->labels[i]);
		struct sheet_line line = { .depth = depth + (i > 0),
					   .is_inlined = label.inlined,
					   .has_children = !i && (branch->length > 1 ||
								  branch->child_count) };

		line.name = sheet_escape(sheet, label_text(label, NAME_IN_TREE, &name));
		line.binary = sheet_escape(sheet, label.binary);
		line.dso = sheet_keep(sheet, label.binary);
		line.function = sheet_keep(sheet, label.exact_name);
		line.id = sheet_id(ids->at[line.depth - 1] + i, line.name);
		TRY(sheet_new_cells(sheet, &line));
		if (!i) {
			ids->at[depth] = line.id;
			fill_branch_cells(sheet, report, branch, &line);
		}
		TRY(sheet_add_line(sheet, line));
	}
	return text_check(&name);
}

static const uint64_t *keep_series(struct sheet *sheet, const uint64_t *series)
{
	const uint64_t *copy =
		series ? arena_copy(&sheet->arena, series, sheet->steps * sizeof(*series)) : NULL;

	sheet->scratch.failed |= series && !copy;
	return copy;
}

static struct pidx_error *add_row(struct sheet *sheet, struct pidx_report *report, size_t number,
				  const vec_u32 *widths)
{
	const struct pidx_row *row = &report->tables->rows[number];
	struct sheet_line line = { .series = keep_series(sheet, row->series),
				   .has_children = row->tree && (row->tree->length > 1 ||
								 row->tree->child_count) };
	SCOPED(vec_deinit) vec_u64 ids = { 0 };

	TRY(sheet_new_cells(sheet, &line));
	TRY(arena_new(&sheet->arena, &line.values, sheet->keys.count + 1));
	fill_cells(sheet, report, number, &line);
	if (sheet->of_functions)
		name_function(sheet, row, &line);
	else
		name_by_keys(sheet, report, number, widths, &line);
	TRY(sheet_add_line(sheet, line));
	TRY(vec_push(&ids, line.id));
	for (const struct pidx_branch *branch = row->tree; branch;
	     branch = pidx_branch_next(branch))
		TRY(add_branch(sheet, report, branch, &ids));
	return NULL;
}

struct pidx_error *sheet_of_table(struct sheet *sheet, struct pidx_report *report)
{
	const struct pidx_table *table = report->tables;
	SCOPED(vec_deinit) vec_u32 widths = { 0 };

	TRY(add_columns(sheet, report));
	TRY(measure_keys(sheet, report, &widths));
	sheet->lines_cut = table->rows_cut;
	sheet->first_ns = report->first_bucket_ns;
	sheet->step_ns = report->bucket_ns;
	sheet->steps = report->bucket_count;
	sheet->series = keep_series(sheet, table->series);
	sheet->matched_series = keep_series(sheet, table->matched_series);
	for (size_t i = 0; i < table->row_count; i++)
		TRY(add_row(sheet, report, i, &widths));
	return NULL;
}
