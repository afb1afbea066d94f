#include "output/export/pprof_labels.h"

#include "output/words.h"

static bool is_always_there(struct word word)
{
	return word_is(word, "comm") || word_is(word, "pid") || word_is(word, "tid");
}

struct pidx_error *pprof_list_fields(const struct pidx_style *style, struct text *needed,
				     struct text *optional)
{
	struct bytes list = bytes_of(style->fields ? style->fields : "");

	if (words_amend(style->fields))
		text_puts(optional, "*,-trace");
	for (struct word word; word_take(&list, &word);) {
		if (word.sign == '-' && is_always_there(word))
			return error_usage("-F: a profile always has the labels comm, pid and tid");
		if (word.sign != '-' && !is_always_there(word))
			words_add(needed, word.name);
	}
	return NULL;
}

/* A tracepoint's text only repeats its fields, so it is left out unless it is named. */
struct pidx_error *pprof_choose_labels(const struct writer *writer, column_flags *out)
{
	const struct pidx_report *report = writer->report;

	for (size_t i = 0; i < report->column_count; i++) {
		struct bytes list = bytes_of(writer->style->fields ? writer->style->fields : "");
		bool is_wanted = strcmp(report->columns[i].name, "trace") != 0;

		for (struct word word; word_take(&list, &word);)
			if (word_is(word, report->columns[i].name))
				is_wanted = word.sign != '-';
		TRY(vec_push(out, is_wanted));
	}
	return NULL;
}
