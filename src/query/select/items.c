#include "query/select/items.h"

#include "query/notes.h"
#include "query/select/events.h"
#include "query/select/explain.h"

enum {
	MOST_NAMED = 10,
	MOST_COMMAS_IN_A_NAME = 32
};

struct checker {
	struct pidx_index *index;
	const struct plan *plan;
	struct text *notes;
};

struct list {
	const struct checker *checker;
	enum pidx_filter filter;
	const char *option;
	const vec_bool *functions; /* that the whole list matches, if it is one of functions */
	bool is_tested; /* by the selection: a lone item has matched, or there would be no answer */
	VEC(struct bytes) items;
	size_t matched; /* of those */
};

static void list_deinit(struct list *list)
{
	vec_deinit(&list->items);
}

static struct pidx_error *matches_event(const struct pidx_index *index, const char *item,
					bool *matches)
{
	SCOPED(vec_deinit) vec_bool selected = { 0 };

	TRY(vec_resize(&selected, index_count(index, ARRAY_EVENTS)));
	events_select(index, item, selected.at);
	*matches = memchr(selected.at, true, selected.count);
	return NULL;
}

static struct pidx_error *matches_function(const struct list *list, const struct plan *plan,
					   const char *item, bool *matches)
{
	const struct pidx_index *index = list->checker->index;
	const regex_t *pattern = plan->focus ? plan->focus : plan->ignore;
	SCOPED_TEXT room = { 0 };

	for (size_t i = 0; !*matches && i < list->functions->count; i++) {
		const struct index_function *function = &index->tables.functions[i];

		if (list->functions->at[i])
			*matches = pattern ? function_matches(index, function, pattern,
							      list->checker->plan->query.demangle,
							      &room)
					   : function_is_called(index, function, item, &room);
	}
	return text_check(&room);
}

static struct pidx_error *matches_sample(struct pidx_index *index, const struct plan *plan,
					 bool *matches)
{
	SCOPED(selection_deinit) struct selection selection = { 0 };
	SCOPED(release_memory) struct picked *picked = malloc(sizeof(*picked));
	SCOPED(vec_deinit) vec_u32 blocks = { 0 };

	if (!picked)
		return error_no_memory();
	TRY(selection_init(&selection, index, plan));
	TRY(selection_blocks(&selection, true, &blocks));
	for (size_t i = 0; !*matches && i < blocks.count; i++) {
		TRY(selection_pick(&selection, blocks.at[i], picked));
		*matches = picked->count;
	}
	return NULL;
}

/* Whether the items from `first` to `last` match anything, as a list by themselves. */
static struct pidx_error *run_matches(const struct list *list, size_t first, size_t last,
				      bool *matches)
{
	const struct bytes *items = list->items.at;
	struct pidx_index *index = list->checker->index;
	SCOPED(plan_deinit) struct plan plan = { 0 };
	struct pidx_query query = { 0 };
	SCOPED_TEXT text = { 0 };

	text_append(&text, items[first].data,
		    (size_t)(items[last].data + items[last].size - items[first].data));
	const char *run = query.filters[list->filter] = text_string(&text);

	TRY(text_check(&text));
	struct pidx_error *malformed = plan_parse(&plan, &query, ONE_JOB);

	*matches = malformed; /* then it was no item by itself */
	if (malformed)
		return error_forgive(malformed);
	if (list->functions)
		return matches_function(list, &plan, run, matches);
	switch (list->filter) {
	case PIDX_FILTER_EVENT:
		return matches_event(index, run, matches);
	case PIDX_FILTER_PID:
	case PIDX_FILTER_TID:
	case PIDX_FILTER_COMM:
		for (size_t i = 1; !*matches && i < index_count(index, ARRAY_THREADS); i++)
			*matches = selection_takes_thread(index, &plan, &index->tables.threads[i]);
		return NULL;
	case PIDX_FILTER_DSO:
		for (uint32_t i = 0; !*matches && i < index_count(index, ARRAY_BINARIES); i++)
			*matches = binary_is_called(index, i, run);
		return NULL;
	default:
		return matches_sample(index, &plan, matches);
	}
}

static bool names_may_have_commas(enum pidx_filter filter)
{
	return filter == PIDX_FILTER_EVENT || filter == PIDX_FILTER_COMM ||
	       filter == PIDX_FILTER_DSO || filter == PIDX_FILTER_SYMBOL;
}

/* How many items, from `first` on, make up one that matches; 0 if none do. */
static struct pidx_error *measure_match(const struct list *list, size_t first, size_t *length)
{
	size_t most = names_may_have_commas(list->filter) ? MOST_COMMAS_IN_A_NAME : 0;
	bool matches = false, without_first = false;
	size_t last = first;

	for (; !matches && last < list->items.count && last - first <= most; last++)
		TRY(run_matches(list, first, last, &matches));
	if (matches && last - first > 1)
		TRY(run_matches(list, first + 1, last - 1, &without_first));
	*length = matches && !without_first ? last - first : 0;
	return NULL;
}

static struct pidx_error *note_item(const struct list *list, struct bytes item)
{
	SCOPED_TEXT name = { 0 }, nearest = { 0 };

	TRY(explain_nearest(list->checker->index, list->filter,
			    text_set(&name, "%.*s", BYTES_ARGUMENTS(bytes_trim(item))), &nearest));
	TRY(text_check(&name));
	return notes_add(list->checker->notes, "%s: nothing matches '%s'%s%s%s", list->option,
			 text_string(&name), nearest.size ? " (" : "", text_string(&nearest),
			 nearest.size ? ")" : "");
}

static struct pidx_error *check_list(struct list *list, const char *text)
{
	bool of_patterns = list->filter == PIDX_FILTER_FOCUS || list->filter == PIDX_FILTER_IGNORE;
	size_t named = 0, length;

	for (const char *item = text, *end = text; *end; item = end + 1) {
		end = of_patterns ? pattern_end(item) : strchrnul(item, ',');
		if (end > item)
			TRY(vec_push(&list->items, (struct bytes){ (const uint8_t *)item,
								   (size_t)(end - item) }));
	}
	if (list->items.count == 1 && list->is_tested)
		return NULL;
	for (size_t i = 0; i < list->items.count; i += length ? length : 1) {
		TRY(measure_match(list, i, &length));
		list->matched += length;
		if (!length && named++ == MOST_NAMED) {
			list->matched++; /* one of the rest may */
			return notes_add(list->checker->notes, "%s: more items match nothing",
					 list->option);
		}
		if (!length)
			TRY(note_item(list, list->items.at[i]));
	}
	return NULL;
}

static struct pidx_error *check_windows(const struct checker *checker)
{
	const struct pidx_index *index = checker->index;
	size_t count = checker->plan->windows.count;

	for (size_t i = 0; count > 1 && i < count; i++) {
		bool meets = false;

		for (const struct index_part *part = index->parts;
		     part < index->parts + index->part_count; part++) {
			struct span window =
				time_window_span(&checker->plan->windows.at[i], part_span(part));

			meets |= window.first <= part_span(part).last &&
				 window.last >= part_span(part).first;
		}
		if (!meets)
			TRY(notes_add(checker->notes,
				      "--time: window %zu lies outside the recording", i + 1));
	}
	return NULL;
}

static struct pidx_error *check_function(const struct checker *checker)
{
	const char *names = checker->plan->query.function;
	SCOPED(vec_deinit) vec_bool functions = { 0 };
	SCOPED(list_deinit)
	struct list list = { .checker = checker,
			     .filter = PIDX_FILTER_SYMBOL,
			     .functions = &functions,
			     .is_tested = true,
			     .option = checker->plan->view->option };

	if (!names || !strchr(names, ','))
		return NULL;
	TRY(functions_by_name(checker->index, names, &functions));
	return check_list(&list, names);
}

/* A list of --show, --hide or the like, whose items are written as those of `filter` are. */
static struct pidx_error *check_frames(const struct checker *checker, const char *option,
				       const char *text, enum pidx_filter filter, bool must_match)
{
	SCOPED(vec_deinit) vec_bool all = { 0 };
	SCOPED(list_deinit)
	struct list list = { .checker = checker, .filter = filter, .option = option };
	SCOPED_TEXT nearest = { 0 };

	if (!text)
		return NULL;
	if (filter == PIDX_FILTER_FOCUS) {
		TRY(vec_resize(&all, index_count(checker->index, ARRAY_FUNCTIONS)));
		memset(all.at, true, all.count);
		list.functions = &all;
	}
	TRY(check_list(&list, text));
	if (list.matched || !must_match)
		return NULL;
	TRY(explain_nearest(checker->index, filter, text, &nearest));
	return error_no_match("no frame matches %s %s%s%s", option, text, nearest.size ? "; " : "",
			      text_string(&nearest));
}

struct pidx_error *items_check_hiding(struct pidx_index *index, const struct plan *plan,
				      struct text *notes)
{
	const struct checker *checker = &(struct checker){ index, plan, notes };
	const struct pidx_query *query = &checker->plan->query;

	TRY(check_frames(checker, "--show", query->show, PIDX_FILTER_FOCUS, true));
	TRY(check_frames(checker, "--show-dso", query->show_dso, PIDX_FILTER_DSO, true));
	TRY(check_frames(checker, "--hide", query->hide, PIDX_FILTER_FOCUS, false));
	return check_frames(checker, "--hide-dso", query->hide_dso, PIDX_FILTER_DSO, false);
}

struct pidx_error *items_check(const struct selection *selection, struct text *notes)
{
	const struct checker *checker =
		&(struct checker){ selection->index, selection->plan, notes };
	const struct places *places = &selection->places;
	const vec_bool *functions[PIDX_FILTERS] = { [PIDX_FILTER_SYMBOL] = &places->named,
						    [PIDX_FILTER_FOCUS] = &places->focused,
						    [PIDX_FILTER_IGNORE] = &places->ignored };

	for (enum pidx_filter filter = 0; filter < PIDX_FILTERS; filter++) {
		const char *text = checker->plan->query.filters[filter];
		SCOPED(list_deinit)
		struct list list = { .checker = checker,
				     .filter = filter,
				     .functions = functions[filter],
				     .option = filter_options[filter],
				     .is_tested = filter != PIDX_FILTER_IGNORE };

		if (text && filter != PIDX_FILTER_MODE)
			TRY(filter == PIDX_FILTER_TIME ? check_windows(checker)
						       : check_list(&list, text));
	}
	return check_function(checker);
}
