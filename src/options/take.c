#include "options/take.h"

#include "base/parse.h"
#include "where/where.h"

#include <float.h>

static void *member_of(struct request *request, struct option_member member)
{
	return (char *)request + member.offset;
}

static void store_integer(struct request *request, struct option_member member, uint64_t value)
{
	void *to = member_of(request, member);

	if (member.size == sizeof(bool))
		*(bool *)to = value;
	else if (member.size == sizeof(uint32_t))
		memcpy(to, &(uint32_t){ (uint32_t)value }, member.size);
	else if (member.size == sizeof(value))
		memcpy(to, &value, member.size);
}

static struct pidx_error *take_number(struct request *request, const struct option_entry *entry,
				      const char *value)
{
	uint64_t number;

	if (!parse_decimal(bytes_of(value), &number) || number < entry->least ||
	    number > entry->most)
		return error_usage("'%s' is not a number from %u to %u", value, entry->least,
				   entry->most);
	store_integer(request, entry->member, number);
	return NULL;
}

static struct pidx_error *take_percent(const char *value, unsigned most, double *out)
{
	struct bytes text = bytes_of(value);
	uint64_t millionths;

	text.size -= ends_with(value, "%");
	if (!parse_fixed(text, 6, &millionths) || (double)millionths / 1e6 > most)
		return error_usage("'%s' is not a number from 0 to %u", value, most);
	*out = (double)millionths / 1e6;
	return NULL;
}

static struct pidx_error *take_choice(struct request *request, const struct option_entry *entry,
				      const char *value)
{
	SCOPED_TEXT choices = { 0 };

	for (const struct option_choice *choice = entry->choices; choice->name; choice++) {
		if (strcmp(choice->name, value) != 0)
			continue;
		store_integer(request, entry->member, choice->constant);
		return NULL;
	}
	option_list_choices(entry, " ", &choices);
	return error_usage("'%s' is not one of: %s", value, text_string(&choices));
}

/* Each is parsed by itself first, so that an error has its place in what was typed. */
static struct pidx_error *take_expression(struct request *request, const char *value,
					  const char **all)
{
	const struct where_node *root;

	TRY(where_parse(&request->arena, value, &root));
	if (*all)
		return arena_printf(&request->arena, all, "(%s) && (%s)", *all, value);
	*all = value;
	return NULL;
}

static struct pidx_error *store(struct request *request, const struct option_entry *entry,
				const char *value)
{
	void *member = member_of(request, entry->member);
	const char **text = member;

	switch (entry->action) {
	case ACTION_NONE:
		break;
	case ACTION_SET:
		store_integer(request, entry->member, entry->constant);
		break;
	case ACTION_TEXT:
		*text = value;
		break;
	case ACTION_JOIN:
		if (*text)
			return arena_printf(&request->arena, text, "%s%s%s", *text,
					    entry->separator, value);
		*text = value;
		break;
	case ACTION_CONJOIN:
		return take_expression(request, value, text);
	case ACTION_APPEND:
		return vec_push((vec_string *)member, value);
	case ACTION_NUMBER:
		return take_number(request, entry, value);
	case ACTION_PERCENT:
		return take_percent(value, entry->most, member);
	case ACTION_CHOICE:
		return take_choice(request, entry, value);
	case ACTION_CALL:
		return entry->call(request, value);
	}
	return NULL;
}

/* Whether the view that `kept` chooses can stand for both. */
static bool absorbs(const struct option_entry *kept, const struct option_entry *other)
{
	return kept->view == other->view ||
	       (other->view == PIDX_VIEW_CALLGRAPH && kept->traits & VIEW_TAKES_GRAPH) ||
	       (other->view == PIDX_VIEW_TABLE && kept->view == PIDX_VIEW_CALLGRAPH);
}

static struct pidx_error *choose_view(struct request *request, const struct option_entry *entry)
{
	if (!request->view || absorbs(entry, request->view))
		request->view = entry;
	else if (!absorbs(request->view, entry))
		return error_usage("%.*s and %.*s are two views; choose one",
				   BYTES_ARGUMENTS(option_name(request->view)),
				   BYTES_ARGUMENTS(option_name(entry)));
	request->query.view = request->view->view;
	return NULL;
}

static struct pidx_error *choose_rows(struct request *request, const struct option_entry *entry)
{
	if (request->rows && request->rows->rows != entry->rows)
		return error_usage("%.*s and %.*s are two kinds of rows; choose one",
				   BYTES_ARGUMENTS(option_name(request->rows)),
				   BYTES_ARGUMENTS(option_name(entry)));
	request->rows = entry;
	request->query.rows = entry->rows;
	return NULL;
}

struct pidx_error *request_take(struct request *request, const struct option_entry *entry,
				const char *value)
{
	if (entry->rows)
		TRY(choose_rows(request, entry));
	if (entry->traits)
		TRY(choose_view(request, entry));
	store_integer(request, entry->mark, true);
	return error_in(store(request, entry, value ? value : entry->implied), "%.*s",
			(int)strcspn(entry->names, " "), entry->names);
}

static struct pidx_error *check_view(const struct request *request)
{
	const struct option_entry *view = request->view;

	if (request->has_format && view->traits & VIEW_MAKES_FILE &&
	    !(view->view == PIDX_VIEW_FLAMEGRAPH && request->style.format == PIDX_FORMAT_JSON))
		return error_usage("--format does not go with %.*s",
				   BYTES_ARGUMENTS(option_name(view)));
	if (request->has_fail_above && !(request->base && view->traits & VIEW_IS_JUDGED))
		return error_usage("--fail-above goes with --diff and a table");
	return NULL;
}

struct pidx_error *request_finish(struct request *request)
{
	struct pidx_query *query = &request->query;
	struct build_options *build = &request->build;

	if (request->view && query->view == PIDX_VIEW_TABLE && query->sort)
		return error_usage("--top-symbols and --sort are two views; choose one");
	/* Some rows have another table by default. */
	if (request->view && query->view == PIDX_VIEW_TABLE)
		query->sort = "dso,symbol";
	if (!request->view)
		request->view = option_find(FOR_PQUERY, "top-symbols");
	/* -G is one option in perf report, and another in perf script. */
	if (query->view == PIDX_VIEW_SAMPLES && query->inverted) {
		query->inverted = false;
		request->style.no_stacks = true;
	}
	/* To the library, 0 is a view's own threshold. */
	if (request->has_percent_limit && query->percent_limit <= 0 &&
	    (query->view == PIDX_VIEW_TREE || query->view == PIDX_VIEW_FLAMEGRAPH))
		query->percent_limit = DBL_MIN;
	build->values.symbol_paths = build->symbol_paths.at;
	build->values.symbol_path_count = build->symbol_paths.count;
	build->values.map_adjustments = build->adjustments.at;
	build->values.map_adjustment_count = build->adjustments.count;
	return check_view(request);
}

void request_deinit(struct request *request)
{
	arena_deinit(&request->arena);
	vec_deinit(&request->inputs);
	vec_deinit(&request->words);
	vec_deinit(&request->given);
	vec_deinit(&request->build.symbol_paths);
	vec_deinit(&request->build.adjustments);
}
