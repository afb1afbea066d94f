#include "query/select/short_names.h"

#include "query/select/events.h"
#include "query/select/functions.h"

#include <ctype.h>

enum {
	MOST_LISTED = 10
};

/* Letters are never parted, so that libc is not libcrypto where libc has no samples. */
enum fit {
	FIT_NONE = 0,
	FIT_WORDS = 1, /* switch in sched_switch, libpython in libpython3.11.so */
	FIT_PARTS = 2  /* the better one: sched_switch in sched:sched_switch, libc in libc.so.6 */
};

struct kind {
	enum index_array array;
	const char *(*name)(const struct pidx_index *index, uint32_t number);
	bool (*is_called)(const struct pidx_index *index, uint32_t number, const char *list,
			  struct text *room);
	const char *separators; /* of parts */
	bool ends_only;		/* a short name may leave out only scopes, and a place */
	bool is_noted;		/* since the answer may not show the whole name */
	bool (*is_absent)(const struct pidx_index *index, uint32_t number); /* may be NULL */
};

struct expansion {
	struct pidx_index *index;
	const struct kind *kind;
	const char *option, *list;
	const char *separators; /* of its items */
	struct text *note;
};

/* The different names that fit best. One more than are listed tells that there are more. */
struct candidates {
	enum fit fit;
	const char *names[MOST_LISTED + 1];
	size_t count;
};

static const char *event_name(const struct pidx_index *index, uint32_t number)
{
	return index_string(index, index->tables.events[number].name);
}

static const char *binary_name(const struct pidx_index *index, uint32_t number)
{
	return index_string(index, index->tables.binaries[number].name);
}

static const char *thread_name(const struct pidx_index *index, uint32_t number)
{
	return index_string(index, index->tables.threads[number].comm);
}

static const char *function_name(const struct pidx_index *index, uint32_t number)
{
	return index_string(index, index->tables.functions[number].bare_name);
}

static bool calls_event(const struct pidx_index *index, uint32_t number, const char *list,
			struct text *room)
{
	(void)room;
	return event_is_called(event_name(index, number), list);
}

static bool calls_binary(const struct pidx_index *index, uint32_t number, const char *list,
			 struct text *room)
{
	(void)room;
	return binary_is_called(index, number, list);
}

/* Every index lists a guest's kernel beside the host's. */
static bool is_kernel_without_frames(const struct pidx_index *index, uint32_t number)
{
	if (!(index->tables.binaries[number].flags & BINARY_IN_KERNEL))
		return false;
	for (size_t i = 0; i < index_count(index, ARRAY_FRAMES); i++)
		if (index->tables.frames[i].binary == number)
			return false;
	return true;
}

static bool calls_thread(const struct pidx_index *index, uint32_t number, const char *list,
			 struct text *room)
{
	(void)room;
	return list_holds(list, bytes_of(thread_name(index, number)));
}

static bool calls_function(const struct pidx_index *index, uint32_t number, const char *list,
			   struct text *room)
{
	return function_is_called(index, &index->tables.functions[number], list, room);
}

/* A hyphen does not part the name of an event: ref-cycles are not cycles. */
static const struct kind events = { ARRAY_EVENTS, event_name, calls_event, .separators = ":/," },
			 binaries = { ARRAY_BINARIES, binary_name, calls_binary,
				      .separators = ".-[] ",
				      .is_absent = is_kernel_without_frames },
			 threads = { ARRAY_THREADS, thread_name, calls_thread,
				     ".-/: ", .is_noted = true },
			 functions = { ARRAY_FUNCTIONS, function_name,	   calls_function,
				       ":.*~^+",	.ends_only = true, .is_noted = true };

/* How well a short name may begin or end just before `at`. */
static enum fit fit_of_edge(const struct kind *kind, const char *name, const char *at)
{
	if (at == name || !*at || strchr(kind->separators, at[-1]) || strchr(kind->separators, *at))
		return FIT_PARTS;
	bool parts_words = at[-1] == '_' || *at == '_' ||
			   (isalpha((unsigned char)at[-1]) && isdigit((unsigned char)*at));

	return parts_words && !kind->ends_only ? FIT_WORDS : FIT_NONE;
}

/* A JIT adds the place of a function to its name: "py::work:/app/w.py", "JS:*work /app/w.js:1:9".
 */
static bool is_place(const char *name, const char *rest)
{
	if (starts_with(name, "py::"))
		return rest > name + strlen("py::") && rest == strchr(name + strlen("py::"), ':');
	return starts_with(name, "JS:") && rest == strrchr(name, ' ');
}

static enum fit fit_in(const struct kind *kind, const char *name, const char *item)
{
	enum fit best = FIT_NONE;

	for (const char *at = name; (at = strstr(at, item)); at++) {
		const char *end = at + strlen(item);
		enum fit first = fit_of_edge(kind, name, at), last = fit_of_edge(kind, name, end);
		enum fit both = first < last ? first : last;

		if (kind->ends_only && *end)
			both = is_place(name, end) ? first : FIT_NONE;
		best = both > best ? both : best;
	}
	return best;
}

static void candidates_offer(struct candidates *candidates, const char *name, enum fit fit)
{
	if (fit > candidates->fit)
		*candidates = (struct candidates){ .fit = fit };
	if (fit == FIT_NONE || fit != candidates->fit || candidates->count > MOST_LISTED)
		return;
	for (size_t i = 0; i < candidates->count; i++)
		if (strcmp(candidates->names[i], name) == 0)
			return;
	candidates->names[candidates->count++] = name;
}

/* There are none if the item names something as it is, alone or with its neighbours. */
static struct candidates find_candidates(const struct expansion *expansion, const char *item)
{
	const struct kind *kind = expansion->kind;
	const struct pidx_index *index = expansion->index;
	size_t count = index_count(index, kind->array);
	struct candidates candidates = { 0 };
	SCOPED_TEXT room = { 0 };

	/* The usual case, in the least time. */
	for (uint32_t i = 0; i < count; i++)
		if (strcmp(kind->name(index, i), item) == 0)
			return candidates;
	for (uint32_t i = 0; i < count; i++) {
		const char *name = kind->name(index, i);
		bool is_piece = strchr(name, ',') && strstr(name, item);

		if (kind->is_called(index, i, is_piece ? expansion->list : item, &room))
			return (struct candidates){ 0 };
		enum fit fit = fit_in(kind, name, item);

		if (fit != FIT_NONE && !(kind->is_absent && kind->is_absent(index, i)))
			candidates_offer(&candidates, name, fit);
	}
	return candidates;
}

static struct pidx_error *refuse_ambiguous(const struct expansion *expansion, const char *item,
					   const struct candidates *candidates)
{
	SCOPED_TEXT names = { 0 };

	for (size_t i = 0; i < candidates->count; i++)
		text_printf(&names, "%s%.200s", i ? ", " : "",
			    i < MOST_LISTED ? candidates->names[i] : "and more");
	return error_no_match("%s %s is ambiguous; choose from: %s", expansion->option, item,
			      text_string(&names));
}

static struct pidx_error *expand_item(const struct expansion *expansion, struct bytes typed,
				      struct text *out)
{
	SCOPED_TEXT room = { 0 };
	const char *item = text_set(&room, "%.*s", BYTES_ARGUMENTS(bytes_trim(typed)));
	struct candidates candidates =
		*item ? find_candidates(expansion, item) : (struct candidates){ 0 };

	if (candidates.count > 1)
		return refuse_ambiguous(expansion, item, &candidates);
	if (candidates.count && expansion->kind->is_noted)
		text_printf(expansion->note, "%s%s %s stands for %s",
			    expansion->note->size ? "; " : "", expansion->option, item,
			    candidates.names[0]);
	if (candidates.count)
		text_puts(out, candidates.names[0]);
	else
		text_append(out, typed.data, typed.size);
	return text_check(&room);
}

static struct pidx_error *expand_list(const struct expansion *expansion, struct text *out)
{
	for (const char *item = expansion->list, *end;; item = end + 1) {
		end = item + strcspn(item, expansion->separators);
		TRY(expand_item(expansion,
				(struct bytes){ (const uint8_t *)item, (size_t)(end - item) },
				out));
		if (!*end)
			return text_check(out);
		text_putc(out, *end);
	}
}

static size_t count_of(char wanted, const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == wanted;
	return count;
}

/* Not where a separator may belong to a name, as in pair<int, long> or cpu/cycles//faults. */
static bool can_be_split(const struct expansion *expansion)
{
	const char *list = expansion->list;

	if (strchr(expansion->separators, '/'))
		return count_of('/', list) == count_of(',', list) + 1;
	return !strpbrk(list, "<(") || !strpbrk(list, ", ");
}

struct pidx_error *short_names_expand(struct pidx_index *index, struct pidx_query *query,
				      struct arena *arena, struct text *note)
{
	const struct {
		const char *option, **list;
		const struct kind *kind;
		const char *separators;
	} lists[] = {
		{ "--event", &query->filters[PIDX_FILTER_EVENT], &events, "," },
		{ "--ratio", &query->ratio, &events, ",/" },
		{ "--comm", &query->filters[PIDX_FILTER_COMM], &threads, "," },
		{ "--dso", &query->filters[PIDX_FILTER_DSO], &binaries, "," },
		{ "--show-dso", &query->show_dso, &binaries, "," },
		{ "--hide-dso", &query->hide_dso, &binaries, "," },
		{ "--symbol", &query->filters[PIDX_FILTER_SYMBOL], &functions, "," },
		{ "the function", &query->function, &functions, "," },
	};

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		struct expansion expansion = { index,	       lists[i].kind,	    lists[i].option,
					       *lists[i].list, lists[i].separators, note };
		SCOPED_TEXT list = { 0 };

		if (!expansion.list || !can_be_split(&expansion))
			continue;
		TRY(index_load(index,
			       1U << expansion.kind->array |
				       (expansion.kind->is_absent ? INDEX_NEEDS(FRAMES) : 0)));
		TRY(expand_list(&expansion, &list));
		TRY(arena_printf(arena, lists[i].list, "%s", text_string(&list)));
	}
	return text_check(note);
}
