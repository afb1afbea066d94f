#include "query/span_sources.h"

#include "base/parse.h"
#include "base/text.h"
#include "query/select/events.h"
#include "spans/span_rows.h"
#include "spans/syscall_events.h"

static bool is_plain_table(const struct pidx_query *query)
{
	return query->view == PIDX_VIEW_TABLE && !query->children && !query->group && !query->ratio;
}

static void default_to_durations(struct pidx_query *query)
{
	if (is_plain_table(query) && !query->stats)
		query->stats = "duration";
}

struct pidx_error *syscalls_choose(struct pidx_query *query)
{
	if (is_plain_table(query) && !query->sort)
		query->sort = "syscall";
	default_to_durations(query);
	return NULL;
}

static struct pidx_error *cannot_pair(const struct pidx_index *index, const char *event,
				      const char *flaw)
{
	return error_new("%s: %s cannot be paired: %s", index->path, event, flaw);
}

struct pidx_error *syscalls_open(struct pidx_index *stored, const struct pidx_query *query,
				 struct jobs jobs, struct pidx_index **out)
{
	SCOPED(syscall_events_deinit) struct syscall_events events = { 0 };

	(void)query;
	(void)jobs;
	TRY(syscall_events_find(&events, stored));
	if (!events.roles.count)
		return NULL;
	TRY(index_derive_stored(stored, ROW_SET_SYSCALLS, "--syscalls", out));
	if (*out)
		return NULL;
	return events.flaw
		       ? cannot_pair(stored, events.flawed, events.flaw)
		       : error_new(
				 "%s: the numbers of its system calls cannot be read; see pidx health",
				 stored->path);
}

/* The one comma that is not among the terms of an event, as in cpu/a=1,b=2/. */
static const char *find_comma(const char *span)
{
	const char *comma = NULL;

	for (bool in_terms = false; *span; span++) {
		in_terms ^= *span == '/';
		if (*span == ',' && !in_terms && comma)
			return NULL;
		comma = *span == ',' && !in_terms ? span : comma;
	}
	return comma;
}

struct pidx_error *span_choose(struct pidx_query *query)
{
	const char *comma = query->span ? find_comma(query->span) : NULL;

	if (!comma || comma == query->span || !comma[1])
		return error_usage("--span: '%s' is not two events, as in ENTER,EXIT",
				   query->span ? query->span : "");
	default_to_durations(query);
	return NULL;
}

/* By its whole name or, for a tracepoint, by what follows the colon. */
static bool is_called(const char *name, const char *typed, bool in_full)
{
	const char *colon = strchr(name, ':');

	return in_full ? strcmp(name, typed) == 0
		       : event_is_called(name, typed) ||
				 (colon && event_is_called(colon + 1, typed));
}

static struct pidx_error *no_such_event(const struct pidx_index *index, const char *typed,
					size_t matches)
{
	SCOPED_TEXT names = { 0 };

	for (size_t i = 0; i < index_count(index, ARRAY_EVENTS); i++) {
		const char *name = index_string(index, index->tables.events[i].name);

		if (!index->tables.events[i].is_dummy &&
		    (!matches || is_called(name, typed, false)))
			text_printf(&names, "%s%s", names.size ? ", " : "", name);
	}
	return matches ? error_usage("--span: '%s' may be any of: %s", typed, text_string(&names))
		       : error_new(
				 "%s: --span needs the event %s; record it with perf record -e %s. There are: %s",
				 index->path, typed, typed, text_string(&names));
}

static struct pidx_error *find_event(const struct pidx_index *index, struct bytes word, size_t *out)
{
	SCOPED_TEXT typed = { 0 };
	size_t matches = 0;

	text_append(&typed, bytes_trim(word).data, bytes_trim(word).size);
	TRY(text_check(&typed));
	for (int in_full = 1; in_full >= 0 && !matches; in_full--)
		for (size_t i = index_count(index, ARRAY_EVENTS); i--;)
			if (is_called(index_string(index, index->tables.events[i].name),
				      text_string(&typed), in_full)) {
				matches = in_full ? 1 : matches + 1;
				*out = i;
			}
	if (matches != 1)
		return no_such_event(index, text_string(&typed), matches);
	const struct index_event *event = &index->tables.events[*out];
	const char *flaw = span_event_flaw(event);

	return flaw ? cannot_pair(index, index_string(index, event->name), flaw) : NULL;
}

/* NULL unless that event has it as a number. */
static struct pidx_error *find_number(struct pidx_index *index, const char *name, size_t event,
				      const struct stored_field **out)
{
	SCOPED_VEC(bool) events = { 0 };

	TRY(vec_resize(&events, index_count(index, ARRAY_EVENTS)));
	events.at[event] = true;
	TRY(stored_field_find(index, name, events.at, out));
	if (*out && (!(*out)->of_event[event] || (*out)->type == STORED_STRING))
		*out = NULL;
	return NULL;
}

static struct pidx_error *read_exit(struct pidx_index *index, size_t exit,
				    struct span_recipe *recipe)
{
	const struct stored_field *return_address;

	TRY(find_number(index, "trace.__probe_ret_ip", exit, &return_address));
	recipe->rules.are_probes = return_address;
	TRY(find_number(index, "trace.ret", exit, &recipe->marking.result));
	/* perf probe gives that name to a $retval without one. */
	return !recipe->marking.result && return_address
		       ? find_number(index, "trace.arg1", exit, &recipe->marking.result)
		       : NULL;
}

struct pidx_error *span_open(struct pidx_index *stored, const struct pidx_query *query,
			     struct jobs jobs, struct pidx_index **out)
{
	struct span_recipe recipe = { .event = "span", .rules.nests = true, .jobs = jobs };
	const char *comma = find_comma(query->span);
	SCOPED_VEC(struct event_role) roles = { 0 };
	SCOPED(rows_destroy) struct rows *rows = NULL;
	size_t entry = 0, exit = 0;

	/* The breaks came with that set. */
	TRY(index_demand_set(stored, ROW_SET_SYSCALLS, "--span"));
	TRY(find_event(
		stored,
		(struct bytes){ (const uint8_t *)query->span, (size_t)(comma - query->span) },
		&entry));
	TRY(find_event(stored, bytes_of(comma + 1), &exit));
	if (entry == exit)
		return error_usage("--span: the entry and the exit are the same event");
	TRY(vec_resize(&roles, index_count(stored, ARRAY_EVENTS)));
	roles.at[entry].kind = MARK_ENTRY;
	roles.at[exit].kind = MARK_EXIT;
	recipe.marking.roles = roles.at;
	TRY(read_exit(stored, exit, &recipe));
	TRY(rows_create((struct rows_options){ .are_intervals = true }, &rows));
	TRY(span_rows_make(stored, &recipe, rows));
	return rows_open(rows, stored, out);
}
