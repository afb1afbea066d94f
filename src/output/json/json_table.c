#include "output/json/json_table.h"

#include "output/choice.h"
#include "output/json/json_shown.h"
#include "output/json/json_values.h"
#include "output/rows.h"

/* A column as it is written. The names are escaped. */
struct member {
	size_t column;
	enum pidx_type type;
	const char *name;
	const char *opens; /* the object that begins with it, or NULL */
	bool closes;
};

struct layout {
	const struct pidx_table *table;
	VEC(struct member) members;
	struct arena arena;
};

static void layout_deinit(struct layout *layout)
{
	vec_deinit(&layout->members);
	arena_deinit(&layout->arena);
}

static struct pidx_error *escape_name(struct layout *layout, const char *raw, const char **out)
{
	SCOPED_TEXT name = { 0 };

	text_escape(&name, raw, ESCAPE_JSON);
	TRY(text_check(&name));
	return arena_printf(&layout->arena, out, "%s", text_string(&name));
}

static bool share_object(const struct pidx_column *a, const struct pidx_column *b)
{
	return a->object && b->object && strcmp(a->object, b->object) == 0;
}

static struct pidx_error *add_member(struct layout *layout, const struct pidx_column *columns,
				     size_t number, bool opens)
{
	struct member member = { .column = number, .type = columns[number].type };

	TRY(escape_name(layout, columns[number].name, &member.name));
	if (opens)
		TRY(escape_name(layout, columns[number].object, &member.opens));
	return vec_push(&layout->members, member);
}

/* The members of an object come together, where the first of them was chosen. */
static struct pidx_error *list_members(const struct writer *writer, struct layout *layout)
{
	const struct pidx_column *columns = writer->report->columns;
	SCOPED(vec_deinit) column_choice choice = { 0 };

	TRY(choice_make(writer, NULL, 0, &choice));
	vec_each(first, &choice) {
		const size_t *other = choice.at;

		while (other < first && !share_object(&columns[*other], &columns[*first]))
			other++;
		if (other < first)
			continue;
		TRY(add_member(layout, columns, *first, columns[*first].object));
		while (++other < choice.at + choice.count)
			if (share_object(&columns[*other], &columns[*first]))
				TRY(add_member(layout, columns, *other, false));
		layout->members.at[layout->members.count - 1].closes = columns[*first].object;
	}
	return NULL;
}

static void put_share(const struct pidx_report *report, struct json *json,
		      struct pidx_weight weight, uint64_t base)
{
	json_number(json, "samples", weight.samples);
	json_number(json, period_name(report), weight.period);
	put_percent(json_value(json, "percent"), pidx_weigh(report, weight), base, 0);
}

static void put_branches(struct writer *writer, const struct pidx_table *table,
			 const struct pidx_branch *branch, const struct pidx_branch *end)
{
	struct json json = { .out = &writer->sink.text };

	for (const struct pidx_branch *next; branch && branch != end; branch = next) {
		json.needs_comma = branch->parent && branch != branch->parent->children;
		json_object(&json, NULL);
		json_array(&json, "frames");
		for (uint32_t i = 0; i < branch->length; i++)
			json_escaped(&json, NULL, names_get(&writer->names, branch->labels[i]));
		json_end_array(&json);
		put_share(writer->report, &json, branch->total,
			  branch_base(writer->report, table, branch));
		json_array(&json, "children");
		next = pidx_branch_next(branch);
		for (; branch && branch != (next ? next->parent : NULL); branch = branch->parent) {
			json_end_array(&json);
			json_end_object(&json);
		}
	}
}

static void put_series(const struct pidx_report *report, struct json *json, const uint64_t *series)
{
	if (!report->bucket_count)
		return;
	json_array(json, "series");
	for (size_t i = 0; i < report->bucket_count; i++)
		json_number(json, NULL, series[i]);
	json_end_array(json);
}

static void put_total(const struct pidx_report *report, struct json *json, struct pidx_weight total)
{
	json_number(json, "total_samples", total.samples);
	json_number(json, total_period_name(report), total.period);
}

static void put_listed(const struct pidx_report *report, struct json *json,
		       const struct pidx_row *row, const struct pidx_listing *listing,
		       const struct pidx_listed *item, bool is_instruction)
{
	static const char *const states[] = {
		[PIDX_SOURCE_VERIFIED] = "verified",	 [PIDX_SOURCE_OLDER] = "older",
		[PIDX_SOURCE_UNVERIFIED] = "unverified", [PIDX_SOURCE_MISSING] = "missing",
		[PIDX_SOURCE_NEWER] = "newer",		 [PIDX_SOURCE_CHANGED] = "changed"
	};

	json_line(json, 3);
	json_object(json, NULL);
	json_string(json, "file", item->file);
	json_number(json, "line", item->line);
	put_share(report, json, item->weight, pidx_weigh(report, row->weight));
	put_total(report, json, item->total);
	json_typed(json, "total_percent", PIDX_TYPE_PERCENT,
		   (struct pidx_value){ .number = pidx_weigh(report, item->total),
					.base = pidx_weigh(report, listing->total) });
	if (is_instruction)
		json_hex(json, "address", item->address, 0);
	if (is_instruction && listing->has_branches) {
		json_number(json, "runs", item->runs);
		json_number(json, "taken", item->taken);
		json_number(json, "mispredicted", item->mispredicted);
	}
	if (item->text)
		json_string(json, "text", item->text);
	if (!is_instruction && *item->file)
		json_string(json, "source", states[item->source]);
	json_end_object(json);
}

static void put_listing(const struct pidx_report *report, struct json *json,
			const struct pidx_row *row, const struct pidx_listing *listing)
{
	put_total(report, json, listing->total);
	json_array(json, "lines");
	for (size_t i = 0; i < listing->line_count; i++)
		put_listed(report, json, row, listing, &listing->lines[i], false);
	json_end_array(json);
	json_array(json, "instructions");
	for (size_t i = 0; i < listing->instruction_count; i++)
		put_listed(report, json, row, listing, &listing->instructions[i], true);
	json_end_array(json);
}

static void begin_row(struct writer *writer, const void *context, const struct pidx_row *row)
{
	const struct layout *layout = context;
	const struct pidx_table *table = layout->table;
	const struct pidx_report *report = writer->report;
	size_t number = (size_t)(row - table->rows);
	struct json json = { &writer->sink.text, number > 0 };

	json_line(&json, 2);
	json_object(&json, NULL);
	vec_each(member, &layout->members) {
		if (member->opens)
			json_object(&json, member->opens);
		json_typed(&json, member->name, member->type,
			   pidx_table_cell(report, table, number, member->column));
		if (member->closes)
			json_end_object(&json);
	}
	put_series(report, &json, row->series);
	if (table->listings)
		put_listing(report, &json, row, &table->listings[number]);
	if (row->file && *row->file)
		json_string(&json, "path", row->file);
	json_flag(&json, "inlined", row->inlined);
	if (row->detail)
		json_string(&json, "detail", row->detail);
	if (row->aliases && *row->aliases)
		json_lines(&json, "aliases", row->aliases);
	if (writer->style->for_explorer)
		json_shown_row(writer, table, number, &json);
	if (row->tree)
		json_key(&json, "callgraph");
}

static void end_row(struct writer *writer, const struct pidx_table *table,
		    const struct pidx_row *row)
{
	(void)table;
	(void)row;
	json_end_object(&(struct json){ .out = &writer->sink.text });
}

static struct pidx_error *put_rows(struct writer *writer, const struct layout *layout,
				   struct json *json, const char *name)
{
	json_array(json, name);
	TRY(write_rows(writer, layout->table, layout->table->row_count,
		       (struct row_steps){ begin_row, put_branches, end_row }, layout));
	json_end_array(json);
	return NULL;
}

static void put_summary(const struct pidx_report *report, const struct pidx_table *table,
			struct json *json)
{
	json_string(json, "name", table->event);
	if (report->weight)
		json_string(json, "weighed_by", report->weight);
	put_share(report, json, table->selected, pidx_weigh(report, table->whole));
	if (report->compares) {
		json_number(json, "base_samples", table->before.samples);
		json_number(json, report->weight ? "base_sum" : "base_period",
			    table->before.period);
	}
	if (report->bucket_count) {
		json_number(json, "start_ns", report->first_bucket_ns);
		json_number(json, "bucket_ns", report->bucket_ns);
	}
	put_series(report, json, table->series);
	if (table->matched_series) {
		json_object(json, "matched");
		put_share(report, json, table->matched, pidx_weigh(report, table->selected));
		put_series(report, json, table->matched_series);
		json_end_object(json);
	}
	if (table->advice)
		json_string(json, "advice", table->advice);
}

static struct pidx_error *put_events(struct writer *writer, struct layout *layout,
				     struct json *json)
{
	json_array(json, "events");
	for (size_t i = 0; i < writer->report->table_count; i++) {
		layout->table = &writer->report->tables[i];
		json_line(json, 1);
		json_object(json, NULL);
		put_summary(writer->report, layout->table, json);
		if (writer->style->for_explorer)
			json_shown_table(writer, layout->table, json);
		TRY(put_rows(writer, layout, json, "rows"));
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

struct pidx_error *write_json_tables(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	SCOPED(layout_deinit) struct layout layout = { .table = report->tables };
	struct json json = { .out = &writer->sink.text };

	TRY(names_init(&writer->names, report, NAME_IN_TREE, ESCAPE_JSON));
	TRY(list_members(writer, &layout));
	json_object(&json, NULL);
	if (writer->style->for_explorer && report->note)
		json_string(&json, "note", report->note);
	TRY(report->describes_index ? put_rows(writer, &layout, &json, "fields")
				    : put_events(writer, &layout, &json));
	json_finish(&json);
	return NULL;
}
