#include "tui/place.h"

#include "base/parse.h"
#include "options/take.h"

/* Options that are members of the state under another name, or with another value. */
static const struct {
	const char *option, *member;
	const char *value; /* NULL for the option's own */
} renamed[] = {
	{ "off-cpu", "mode", "off-cpu" },    { "wall", "mode", "wall" },
	{ "syscalls", "mode", "syscalls" },  { "inline", "inlined", "all" },
	{ "no-inline", "inlined", "none" },  { "diff", "diff", "weight" },
	{ "diff-by", "diff", NULL },	     { "order-by", "order", NULL },
	{ "time-quantum", "quantum", NULL }, { "callers", "fn", NULL },
	{ "callees", "fn", NULL },	     { "annotate", "fn", NULL },
	{ "timeline", "field", NULL },
};

/* These choose the rows, as the state's modes do. */
static const char *const other_modes[] = { "critical-path", "latency", "span", "branches" };

/* Each panel chooses these for itself. */
static const char *const refused[] = { "sort",	 "limit", "percent-limit", "buckets",
				       "fields", "stats", "group" };

static struct pidx_error *choose_tab(struct place *place, const struct option_entry *entry)
{
	switch (entry->view) {
	case PIDX_VIEW_TABLE:
	case PIDX_VIEW_CALLGRAPH:
		place->tab = TAB_FUNCTIONS;
		return NULL;
	case PIDX_VIEW_FLAMEGRAPH:
		place->tab = TAB_FLAME;
		return NULL;
	case PIDX_VIEW_TIMELINE:
		place->tab = TAB_TIMELINE;
		return NULL;
	case PIDX_VIEW_CALLERS:
	case PIDX_VIEW_CALLEES:
		place->tab = TAB_CALLS;
		return NULL;
	case PIDX_VIEW_ANNOTATE:
		place->tab = TAB_SOURCE;
		return NULL;
	default:
		return error_usage("%.*s does not go with --tui",
				   BYTES_ARGUMENTS(option_name(entry)));
	}
}

/* The option table says how a second value is joined to the first, and which values are wrong. */
static struct pidx_error *join_value(struct arena *arena, const struct option_entry *entry,
				     const char *value, const char **member)
{
	SCOPED(request_deinit) struct request request = { .user = FOR_HTTP };
	bool joins = entry->action == ACTION_JOIN || entry->action == ACTION_CONJOIN;

	if (joins && *member)
		TRY(request_take(&request, entry, *member));
	TRY(request_take(&request, entry, value));
	if (joins)
		value = *(const char **)((char *)&request + entry->member.offset);
	return arena_printf(arena, member, "%s", value ? value : "on");
}

static bool take_renamed(struct place *place, const char *name, const char *value)
{
	if (strcmp(name, "timeline") == 0 && value)
		value = !strcmp(value, "thread")     ? "tid"
			: !strcmp(value, "function") ? "symbol"
						     : value;
	for (size_t i = 0; i < COUNT_OF(renamed); i++) {
		if (strcmp(name, renamed[i].option) != 0)
			continue;
		*explore_state_member(&place->state, renamed[i].member) =
			renamed[i].value ? renamed[i].value : value;
		return true;
	}
	return false;
}

struct pidx_error *place_take(struct place *place, struct arena *arena,
			      const struct option_entry *entry, const char *value)
{
	struct bytes spelled = option_name(entry);
	const char *name, *checked = NULL;

	TRY(arena_printf(arena, &name, "%.*s", (int)spelled.size - 2, spelled.data + 2));
	bool is_refused = !(entry->users & FOR_HTTP);

	for (size_t i = 0; i < COUNT_OF(refused); i++)
		is_refused |= strcmp(name, refused[i]) == 0;
	if (is_refused)
		return error_usage("--%s does not go with --tui", name);
	TRY(join_value(arena, entry, value, &checked));
	if (entry->traits)
		TRY(choose_tab(place, entry));
	if (take_renamed(place, name, value ? checked : NULL) || entry->traits ||
	    ends_with(name, "children"))
		return NULL;
	if (strcmp(name, "merge-recursive") == 0 && (!value || strcmp(value, "direct") == 0))
		name = "merge";
	const char **member = explore_state_member(&place->state, name);

	if (member)
		return join_value(arena, entry, value, member);
	if (place->extra_count == MOST_EXTRAS)
		return error_usage("--tui takes at most %d such options", MOST_EXTRAS);
	struct parameter *extra = &place->extras[place->extra_count];

	*extra = (struct parameter){ name, NULL };
	if (value)
		TRY(arena_printf(arena, &extra->value, "%s", value));
	place->extra_count++;
	if (strcmp(name, "critical-path") == 0 && !place->state.mode)
		place->state.mode = "wall";
	return NULL;
}

bool place_drop(struct place *place, const char *name)
{
	size_t kept = 0, count = place->extra_count;

	for (size_t i = 0; i < count; i++)
		if (strcmp(place->extras[i].name, name) != 0)
			place->extras[kept++] = place->extras[i];
	place->extra_count = kept;
	return kept < count;
}

void place_drop_modes(struct place *place)
{
	place->state.mode = NULL;
	for (size_t i = 0; i < COUNT_OF(other_modes); i++)
		place_drop(place, other_modes[i]);
}

bool place_has_other_mode(const struct place *place)
{
	for (size_t i = 0; i < COUNT_OF(other_modes); i++)
		for (size_t extra = 0; extra < place->extra_count; extra++)
			if (strcmp(place->extras[extra].name, other_modes[i]) == 0)
				return true;
	return false;
}

static void describe(const char *name, const char *value, struct text *out)
{
	if (!value)
		return;
	text_puts(out, out->size ? ", " : "");
	text_escape(out, name, ESCAPE_TERMINAL);
	text_puts(out, *value && *name ? " " : "");
	text_escape(out, value, ESCAPE_TERMINAL);
}

void place_describe(const struct place *place, struct text *out)
{
	const struct explore_state *state = &place->state;
	bool compares =
		place->tab == TAB_FUNCTIONS || place->tab == TAB_FLAME || place->tab == TAB_CALLS;

	describe("", state->mode, out);
	describe("with wakers", state->wakers && place_is_of_waits(place) ? "" : NULL, out);
	describe("compared by", compares ? state->diff : NULL, out);
	describe("comm", state->comm, out);
	describe("pid", state->pid, out);
	describe("tid", state->tid, out);
	describe("time", state->time, out);
	describe("where", state->where, out);
	describe(state->field, state->field ? state->value : NULL, out);
	for (size_t i = 0; i < place->extra_count; i++)
		describe(place->extras[i].name,
			 place->extras[i].value ? place->extras[i].value : "", out);
	describe("weight", state->weight, out);
	describe("ratio", state->ratio, out);
	describe("show", state->show, out);
	describe("hide", state->hide, out);
	describe("inlined:", state->inlined, out);
	describe("recursion merged", state->merge ? "" : NULL, out);
	describe("inverted", place->tab == TAB_FLAME && state->inverted ? "" : NULL, out);
	describe("zoomed", place->tab == TAB_FLAME && state->zoom ? "" : NULL, out);
	describe("order by", place->tab == TAB_FUNCTIONS ? state->order : NULL, out);
	describe("search", state->search, out);
}

bool place_is_of_waits(const struct place *place)
{
	const char *mode = place->state.mode;

	return mode && (strcmp(mode, "wall") == 0 || strcmp(mode, "off-cpu") == 0);
}
