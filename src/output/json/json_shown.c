#include "output/json/json_shown.h"

#include "base/column_name.h"
#include "output/text/text_cells.h"

static const char *kind_of(const struct pidx_column *column)
{
	if (column->role == PIDX_ROLE_KEY)
		return column->subject == PIDX_SUBJECT_FUNCTION ? "function" : "key";
	if (column->subject == PIDX_SUBJECT_CHANGE)
		return "change";
	return column->type == PIDX_TYPE_PERCENT ? "share" : "number";
}

void json_shown_table(const struct writer *writer, const struct pidx_table *table,
		      struct json *json)
{
	const struct pidx_report *report = writer->report;
	SCOPED_TEXT name = { 0 };

	json_number(json, "rows_cut", table->rows_cut);
	json_array(json, "columns");
	for (size_t i = 0; i < report->text_column_count; i++) {
		const struct pidx_column *column = &report->columns[report->text_columns[i]];

		json_object(json, NULL);
		json_string(json, "name", column_flat_name(column, &name));
		json_string(json, "title", column->title);
		json_string(json, "kind", kind_of(column));
		json_flag(json, "dispensable", column->dispensable);
		json_end_object(json);
	}
	json_end_array(json);
	json->out->failed |= name.failed;
}

void json_shown_row(struct writer *writer, const struct pidx_table *table, size_t row,
		    struct json *json)
{
	const struct pidx_report *report = writer->report;
	const struct pidx_row *own = &table->rows[row];
	bool lacks_name = false, has_name = false;

	json_array(json, "cells");
	for (size_t i = 0; i < report->text_column_count; i++) {
		const struct pidx_column *column = &report->columns[report->text_columns[i]];

		writer->cell.size = 0;
		if (column->subject == PIDX_SUBJECT_FUNCTION)
			text_puts(&writer->cell, own->symbol);
		else
			put_text_cell(writer, table, row, column,
				      pidx_table_cell(report, table, row, report->text_columns[i]),
				      &writer->cell);
		json_string(json, NULL, text_string(&writer->cell));
	}
	json_end_array(json);
	json->out->failed |= writer->cell.failed;
	for (size_t i = 0; i < report->key_count; i++) {
		lacks_name |= report->keys[i] == PIDX_KEY_PID || report->keys[i] == PIDX_KEY_TID;
		has_name |= report->keys[i] == PIDX_KEY_COMM;
	}
	if (lacks_name && !has_name)
		json_string(json, "comm", own->comm);
	if (own->exact_name) {
		json_string(json, "exact", own->exact_name);
		json_short_forms(json, "short", own->symbol);
	}
}
