#include "query/model/field_names.h"

#include "branches/fields.h"
#include "branches/rows.h"
#include "query/model/parallelism_field.h"
#include "query/select/nearest.h"

#define TRACE_PREFIX "trace."

static bool is_selected(const struct field_scope *scope, const struct stored_field *stored)
{
	for (size_t i = 0; i < index_count(scope->index, ARRAY_EVENTS); i++)
		if (scope->events[i] && stored->of_event[i])
			return true;
	return false;
}

static const struct field_kind *find_among(const struct field_kind *kinds, struct bytes name,
					   enum field_spelling spelling)
{
	for (const struct field_kind *kind = kinds; name.size && kind->name; kind++)
		if (spelling == FIELD_MAY_BE_CUT
			    ? strncasecmp(kind->name, (const char *)name.data, name.size) == 0
			    : bytes_equal(name, kind->name))
			return kind;
	return NULL;
}

/* Those of the rows' source that are not stored by name, and then one without a name. */
static const struct field_kind *kinds_of_source(const struct field_scope *scope)
{
	static const struct field_kind none;

	return index_is_of_branches(scope->index) ? branch_field_kinds : &none;
}

static const struct field_kind *find_kind(const struct field_scope *scope, struct bytes name,
					  enum field_spelling spelling)
{
	if (bytes_equal(name, parallelism_kind.name))
		return &parallelism_kind;
	const struct field_kind *kind = find_among(
		field_kinds, bytes_equal(name, "tgid") ? bytes_of("pid") : name, spelling);

	return kind ? kind : find_among(kinds_of_source(scope), name, spelling);
}

/* NAME, or else trace.NAME. One that a selected event has goes before one that none has. */
static struct pidx_error *find_stored(const struct field_scope *scope, struct bytes name,
				      const struct stored_field **out)
{
	SCOPED_TEXT traced = { 0 };
	const struct stored_field *of_trace;
	const char *whole = text_set(&traced, TRACE_PREFIX "%.*s", (int)name.size, name.data);

	TRY(text_check(&traced));
	TRY(stored_field_find(scope->index, whole + strlen(TRACE_PREFIX), scope->events, out));
	TRY(stored_field_find(scope->index, whole, scope->events, &of_trace));
	if (of_trace && (!*out || (!is_selected(scope, *out) && is_selected(scope, of_trace))))
		*out = of_trace;
	return NULL;
}

struct pidx_error *field_look_up(const struct field_scope *scope, struct bytes name,
				 enum field_spelling spelling, struct field *out)
{
	const struct field_kind *kind = find_kind(scope, name, FIELD_SPELLED_OUT);
	const struct stored_field *stored = NULL;

	if (!kind)
		TRY(find_stored(scope, name, &stored));
	if (stored && is_selected(scope, stored)) {
		*out = field_of_stored(scope, stored);
		out->name += strlen(out->name) - name.size;
		return NULL;
	}
	kind = kind ? kind : find_kind(scope, name, spelling);
	*out = kind ? field_of_kind(scope, kind) : (struct field){ 0 };
	return NULL;
}

static struct pidx_error *explain_unselected(const struct field_scope *scope,
					     const struct stored_field *stored)
{
	const struct pidx_index *index = scope->index;
	SCOPED_TEXT events = { 0 };

	for (size_t i = 0; i < index_count(index, ARRAY_EVENTS); i++)
		if (stored->of_event[i])
			text_printf(&events, "%s%s", events.size ? ", " : "",
				    index_string(index, index->tables.events[i].name));
	return error_no_match("no selected event has the field %s; it is of %s", stored->name,
			      text_string(&events));
}

/* What perf record needs for a field that is spelled rightly, and that this recording lacks. */
static const char *how_to_record(struct bytes name)
{
	static const struct {
		const char *fields, *how;
	} sources[] = { { "daddr,dso_daddr,symbol_daddr,dpage,dcacheline", "perf record -d" },
			{ "local_weight,mem,tlb,snoop,op", "perf mem record" },
			{ "state,waker,waker_tid", "--wall or --off-cpu" },
			{ "duration", "--wall, --off-cpu, --syscalls or --span" },
			{ "blocker,blocker_pid,blocker_tid", "--critical-path" },
			{ "syscall,errno", "--syscalls" },
			{ "cgroup", "perf record --all-cgroups" },
			{ "trace", "a tracepoint, as in perf record -e sched:sched_switch" } };

	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (list_holds(sources[i].fields, name))
			return sources[i].how;
	return NULL;
}

static struct pidx_error *explain_unknown(const struct field_scope *scope, struct bytes name)
{
	SCOPED_TEXT typed = { 0 }, choices = { 0 };
	struct nearest nearest = { .wanted = text_set(&typed, "%.*s", BYTES_ARGUMENTS(name)) };
	const struct stored_field *stored;
	struct stored_schema schema;

	TRY(find_stored(scope, name, &stored));
	if (stored)
		return explain_unselected(scope, stored);
	if (find_among(branch_field_kinds, name, FIELD_SPELLED_OUT))
		return error_usage("the field '%s' is of branches; %s", nearest.wanted,
				   view_reads_whole_branch_stacks(scope->plan->query.view)
					   ? "listings and profiles select whole samples"
					   : "it needs --branches");
	if (how_to_record(name))
		return error_usage("the samples have no field '%s'; it comes from %s",
				   nearest.wanted, how_to_record(name));
	TRY(stored_schema(scope->index, &schema));
	for (const struct field_kind *kind = field_kinds; kind->name; kind++)
		nearest_offer(&nearest, kind->name);
	for (const struct field_kind *kind = kinds_of_source(scope); kind->name; kind++)
		nearest_offer(&nearest, kind->name);
	for (size_t i = 0; i < schema.count; i++)
		nearest_offer(&nearest, schema.fields[i].name);
	nearest_describe(&nearest, &choices);
	if (!nearest.count)
		for (const struct field_kind *kind = field_kinds; kind->name; kind++)
			text_printf(&choices, "%s %s",
				    choices.size ? "" : "every sample has:", kind->name);
	return error_usage("no field '%s'; %s; see --list-fields", nearest.wanted,
			   text_string(&choices));
}

struct pidx_error *field_find(const struct field_scope *scope, struct bytes name,
			      enum field_spelling spelling, struct field *out)
{
	SCOPED_TEXT typed = { 0 };

	TRY(field_look_up(scope, name, spelling, out));
	if (!out->kind || out->stored)
		TRY(stored_field_demand(scope->index,
					text_set(&typed, "%.*s", BYTES_ARGUMENTS(name))));
	return out->kind ? NULL : explain_unknown(scope, name);
}

struct pidx_error *field_find_number(const struct field_scope *scope, const char *option,
				     const char *name, struct field *out)
{
	TRY(error_in(field_find(scope, bytes_of(name), FIELD_SPELLED_OUT, out), "%s", option));
	if (out->type == PIDX_TYPE_STRING)
		return error_usage("%s: %s is not a number; see --list-fields", option, name);
	return field_prepare(out);
}

struct pidx_error *fields_add(vec_field *fields, struct field field)
{
	vec_each(other, fields)
		if (strcmp(other->name, field.name) == 0)
			return NULL;
	return vec_push(fields, field);
}

struct pidx_error *fields_add_stored(vec_field *fields, const struct field_scope *scope)
{
	const struct stored_field *stored;
	struct stored_schema schema;

	for (const struct field_kind *kind = kinds_of_source(scope); kind->name; kind++)
		TRY(fields_add(fields, field_of_kind(scope, kind)));
	TRY(stored_schema(scope->index, &schema));
	for (size_t i = 0; i < schema.count; i++) {
		TRY(stored_field_find(scope->index, schema.fields[i].name, scope->events, &stored));
		if (is_selected(scope, stored))
			TRY(fields_add(fields, field_of_stored(scope, stored)));
	}
	return NULL;
}
