#include "output/choice.h"

#include "base/column_name.h"
#include "output/words.h"

/* perf's names for columns that we call otherwise. */
static const char *const aliases[][2] = { { "overhead", "percent" },
					  { "overhead_children", "total_percent" },
					  { "sample", "samples" },
					  { "sym", "symbol" } };

static bool take_column(struct bytes *list, struct word *word)
{
	if (!word_take(list, word))
		return false;
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (word_is(*word, aliases[i][0]))
			word->name = bytes_of(aliases[i][1]);
	return true;
}

static size_t place_of(const column_choice *choice, size_t column)
{
	size_t place = 0;

	while (place < choice->count && choice->at[place] != column)
		place++;
	return place;
}

static struct pidx_error *add_once(column_choice *choice, size_t column)
{
	return place_of(choice, column) < choice->count ? NULL : vec_push(choice, column);
}

static struct pidx_error *find_column(const struct pidx_report *report, struct word word,
				      size_t *column)
{
	SCOPED_TEXT name = { 0 }, all = { 0 };

	for (*column = 0; *column < report->column_count; ++*column) {
		if (word_is(word, column_flat_name(&report->columns[*column], &name)))
			return NULL;
		text_printf(&all, "%s%s", all.size ? ", " : "", text_string(&name));
	}
	return error_usage("-F: this table has no column '%.*s', only %s",
			   BYTES_ARGUMENTS(word.name), text_string(&all));
}

struct pidx_error *choice_make(const struct writer *writer, const size_t *usual, size_t usual_count,
			       column_choice *out)
{
	const struct pidx_report *report = writer->report;
	const char *fields = writer->style->fields;
	struct bytes list = bytes_of(fields ? fields : "");
	size_t column;

	for (size_t i = 0; words_amend(fields) && i < (usual ? usual_count : report->column_count);
	     i++)
		TRY(vec_push(out, usual ? usual[i] : i));
	for (struct word word; take_column(&list, &word);) {
		TRY(find_column(report, word, &column));
		if (word.sign == '-' && report->columns[column].role == PIDX_ROLE_KEY)
			return error_usage("-F: '%.*s' tells the rows apart; take it out of --sort",
					   BYTES_ARGUMENTS(word.name));
		TRY(add_once(out, column));
		if (word.sign == '-') {
			size_t place = place_of(out, column);

			memmove(out->at + place, out->at + place + 1,
				(--out->count - place) * sizeof(*out->at));
		}
	}
	for (column = 0; fields && column < report->column_count; column++)
		if (report->columns[column].role == PIDX_ROLE_KEY)
			TRY(add_once(out, column));
	return fields && !out->count ? error_usage("-F leaves no column") : NULL;
}

static bool holds(const char *keys, const char *name)
{
	struct bytes list = bytes_of(keys);

	for (struct word key; take_column(&list, &key);)
		if (word_is(key, name))
			return true;
	return false;
}

struct pidx_error *choice_add_keys(const char *fields, struct pidx_query *query, char **memory)
{
	SCOPED_TEXT keys = { 0 }, name = { 0 };
	struct bytes list = bytes_of(fields);
	bool is_added = false;

	if (query->view != PIDX_VIEW_TABLE && query->view != PIDX_VIEW_CALLGRAPH)
		return NULL;
	const char *usual = query->rows == PIDX_ROWS_BRANCHES ? PIDX_BRANCH_KEYS : "dso,symbol";

	text_puts(&keys, query->sort ? query->sort : words_amend(fields) ? usual : "");
	for (struct word word; take_column(&list, &word);) {
		text_set(&name, "%.*s", BYTES_ARGUMENTS(word.name));
		if (word.sign == '-' || holds(text_string(&keys), text_string(&name)))
			continue;
		enum pidx_measure_kind kind = pidx_query_measure(query, text_string(&name));

		query->children |= kind == PIDX_MEASURE_OF_CHILDREN;
		if (kind == PIDX_MEASURE_NONE) {
			words_add(&keys, word.name);
			is_added = true;
		}
	}
	TRY(text_check(name.failed ? &name : &keys));
	if (is_added) {
		query->sort = text_string(&keys);
		*memory = keys.bytes;
		keys = (struct text){ 0 };
	}
	return NULL;
}
