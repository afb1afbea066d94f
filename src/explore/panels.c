#include "explore/panels.h"

#include "base/parse.h"

#include <pidx/about.h>

/* With more processes than this, lanes go by command. */
enum {
	MANY_PROCESSES = 30
};

#define MOST_ROWS "200"
#define MOST_LANES "8"

const char *const panel_names[PANELS] = {
	[PANEL_FLAME] = "flame",     [PANEL_TIMELINE] = "timeline",   [PANEL_SHARES] = "shares",
	[PANEL_STATES] = "states",   [PANEL_FUNCTIONS] = "functions", [PANEL_CALLERS] = "callers",
	[PANEL_CALLEES] = "callees", [PANEL_SOURCE] = "source",	      [PANEL_WAKERS] = "wakers",
	[PANEL_VALUES] = "values",   [PANEL_FIELDS] = "fields",
};

/* A panel changes its copy of the state to leave a filter out. */
struct asking {
	const struct explore_source *source;
	struct explore_state state; /* NULL where it was empty */
	struct question *question;
	struct pidx_error *error; /* the first */
};

const char **explore_state_member(struct explore_state *state, const char *name)
{
#define FIND(member)                                                                               \
	if (strcmp(name, #member) == 0)                                                            \
		return &state->member;
	EXPLORE_STATE(FIND)
#undef FIND
	return NULL;
}

void question_deinit(struct question *question)
{
	vec_deinit(&question->parameters);
	arena_deinit(&question->arena);
}

static bool is(const char *member, const char *value)
{
	return member && strcmp(member, value) == 0;
}

static void flag(struct asking *asking, const char *name, bool is_on)
{
	if (is_on && !asking->error)
		asking->error =
			vec_push(&asking->question->parameters, (struct parameter){ name, NULL });
}

static void option(struct asking *asking, const char *name, const char *value)
{
	if (value && !asking->error)
		asking->error =
			vec_push(&asking->question->parameters, (struct parameter){ name, value });
}

static bool is_of_waits(const struct explore_state *state)
{
	return is(state->mode, "off-cpu") || is(state->mode, "wall");
}

static bool is_of_samples(const struct explore_state *state)
{
	return !state->mode || is(state->mode, "latency");
}

static bool is_of_path(const struct explore_state *state)
{
	return is(state->mode, "critical-path");
}

/* A panel shows one event. Where there are others, the command must say which. */
static const char *event_of(const struct asking *asking)
{
	const struct pidx_index *index = asking->source->index;
	size_t count = pidx_index_info(index).event_count;

	if (!is_of_samples(&asking->state))
		return NULL;
	if (asking->state.event)
		return asking->state.event;
	for (size_t i = 0; i < count && (count > 1 || asking->state.diff); i++)
		if (pidx_index_event(index, i).total.samples)
			return pidx_index_event(index, i).name;
	return NULL;
}

static void select_value(struct asking *asking)
{
	const char *value = asking->state.value, *digits = value + (*value == '-');
	uint64_t number;
	bool is_number = parse_decimal(bytes_of(digits), &number) ||
			 (starts_with(value, "0x") && parse_hex(bytes_of(value), &number));
	const char *quote = is_number ? "" : strchr(value, '"') ? "'" : "\"", *condition = NULL;

	if (!asking->error)
		asking->error = arena_printf(&asking->question->arena, &condition, "%s == %s%s%s",
					     asking->state.field, quote, value, quote);
	option(asking, "where", condition);
}

/* The options that choose the rows, and weigh them. */
static void select_rows(struct asking *asking, const char *event)
{
	const struct explore_state *state = &asking->state;

	if (is_of_path(state) && state->tid)
		option(asking, state->mode, state->tid);
	else
		flag(asking, state->mode, state->mode);
	flag(asking, "wakers", state->wakers && is_of_waits(state));
	option(asking, "event", event);
	option(asking, "comm", state->comm);
	option(asking, "pid", state->pid);
	option(asking, "tid", state->tid);
	option(asking, "time", state->time);
	option(asking, "where", state->where);
	if (state->field && state->value)
		select_value(asking);
	option(asking, "weight", state->weight);
	option(asking, "show", state->show);
	option(asking, "hide", state->hide);
	flag(asking, "inline", is(state->inlined, "all"));
	flag(asking, "no-inline", is(state->inlined, "none"));
}

static void compare(struct asking *asking)
{
	flag(asking, "diff", asking->state.diff);
	option(asking, "diff-by", is(asking->state.diff, "share") ? "share" : NULL);
}

static const char *key_of_lanes(const struct asking *asking)
{
	const struct explore_state *state = &asking->state;
	uint64_t processes = pidx_index_info(asking->source->index).processes;

	if (state->field && !state->value)
		return state->field;
	if (is_of_path(state) && !is(state->field, "blocker"))
		return "blocker";
	if (state->pid || state->tid || processes == 1 || is_of_waits(state))
		return "tid";
	return state->comm || processes <= MANY_PROCESSES ? "pid" : "comm";
}

static void ask_flame(struct asking *asking)
{
	select_rows(asking, event_of(asking));
	compare(asking);
	flag(asking, "merge-recursive", asking->state.merge);
	flag(asking, "inverted", asking->state.inverted);
	option(asking, "zoom", asking->state.zoom);
	option(asking, "search", asking->state.search);
	option(asking, "percent-limit", "0.05");
	flag(asking, "flamegraph", true);
}

static void ask_over_time(struct asking *asking, const char *keys, const char *limit)
{
	asking->state.time = asking->state.window;
	select_rows(asking, event_of(asking));
	option(asking, "timeline", keys);
	option(asking, "time-quantum", asking->state.quantum);
	option(asking, "buckets", asking->state.quantum ? NULL : asking->state.buckets);
	option(asking, "limit", limit);
}

static void ask_timeline(struct asking *asking)
{
	ask_over_time(asking, key_of_lanes(asking), MOST_LANES);
	option(asking, "search", asking->state.search);
}

static void ask_table(struct asking *asking, const char *keys)
{
	select_rows(asking, event_of(asking));
	option(asking, "sort", keys);
	option(asking, "limit", MOST_ROWS);
}

static void ask_shares(struct asking *asking)
{
	asking->state.time = asking->state.time ? asking->state.time : asking->state.window;
	ask_table(asking, key_of_lanes(asking));
}

static void ask_states(struct asking *asking)
{
	if (!is_of_waits(&asking->state) || !asking->state.lanes ||
	    !is(key_of_lanes(asking), "tid"))
		return;
	asking->state.tid = asking->state.lanes;
	ask_over_time(asking, "tid,state", "100");
}

static void ask_functions(struct asking *asking)
{
	const struct explore_state *state = &asking->state;
	const char *ratio = state->diff || state->mode ? NULL : state->ratio;

	select_rows(asking, ratio ? NULL : event_of(asking));
	compare(asking);
	option(asking, "ratio", ratio);
	option(asking, "sort", state->mode ? "dso,symbol" : NULL);
	flag(asking, "children", !state->diff && !ratio);
	option(asking, "search", state->search);
	option(asking, "order-by", state->order);
	option(asking, "limit", MOST_ROWS);
}

static void ask_neighbours(struct asking *asking, const char *view)
{
	if (!asking->state.fn)
		return;
	select_rows(asking, event_of(asking));
	compare(asking);
	flag(asking, "merge-recursive", asking->state.merge);
	option(asking, view, asking->state.fn);
	option(asking, "callgraph", "none");
	option(asking, "limit", MOST_ROWS);
}

static void ask_callers(struct asking *asking)
{
	ask_neighbours(asking, "callers");
}

static void ask_callees(struct asking *asking)
{
	ask_neighbours(asking, "callees");
}

static void ask_source(struct asking *asking)
{
	if (!asking->state.fn)
		return;
	select_rows(asking, event_of(asking));
	option(asking, "annotate", asking->state.fn);
}

static void ask_wakers(struct asking *asking)
{
	if (!is_of_waits(&asking->state))
		return;
	asking->state.mode = "off-cpu";
	asking->state.wakers = NULL;
	ask_table(asking, "state,waker,waker_tid");
}

/* A picker lists what the wider pickers leave, whatever it has chosen itself. */
static void ask_values(struct asking *asking)
{
	struct explore_state *state = &asking->state;

	if (!state->pick)
		return;
	state->comm = is(state->pick, "comm") ? NULL : state->comm;
	state->pid = is(state->pick, "comm") || is(state->pick, "pid") ? NULL : state->pid;
	if (is(state->pick, "comm") || is(state->pick, "pid") || is(state->pick, "tid"))
		state->tid = NULL;
	/* Any thread has a path, and so all are offered. */
	if (is_of_path(state) && !state->tid && !is(state->field, state->pick))
		state->mode = "wall";
	state->value = is(state->field, state->pick) ? NULL : state->value;
	ask_table(asking, state->pick);
	option(asking, "search", state->find);
}

static void ask_fields(struct asking *asking)
{
	flag(asking, asking->state.mode, asking->state.mode);
	option(asking, "event", event_of(asking));
	flag(asking, "list-fields", true);
}

struct pidx_error *panel_question(const struct explore_source *source,
				  const struct explore_state *state, enum panel panel,
				  struct question *out)
{
	static void (*const askers[PANELS])(struct asking *) = {
		[PANEL_FLAME] = ask_flame,	   [PANEL_TIMELINE] = ask_timeline,
		[PANEL_SHARES] = ask_shares,	   [PANEL_STATES] = ask_states,
		[PANEL_FUNCTIONS] = ask_functions, [PANEL_CALLERS] = ask_callers,
		[PANEL_CALLEES] = ask_callees,	   [PANEL_SOURCE] = ask_source,
		[PANEL_WAKERS] = ask_wakers,	   [PANEL_VALUES] = ask_values,
		[PANEL_FIELDS] = ask_fields,
	};
	struct asking asking = { .source = source, .question = out };

#define COPY(member) asking.state.member = state->member && *state->member ? state->member : NULL;
	EXPLORE_STATE(COPY)
#undef COPY
	if (!is_of_samples(&asking.state) && !is_of_waits(&asking.state) &&
	    !is_of_path(&asking.state) && !is(state->mode, "syscalls"))
		return error_usage("there is no mode '%s'", state->mode);
	askers[panel](&asking);
	return asking.error;
}
