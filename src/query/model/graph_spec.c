#include "query/model/graph_spec.h"

#include "base/parse.h"

#include <strings.h>

struct word {
	const char *text;
	enum {
		SETS_MODE,
		SETS_VALUE,
		SETS_ROOT_FIRST,
		SETS_KEY,
		SETS_MERGE,
		SETS_HIDDEN
	} sets;
	int to;
};

/* As in perf, a word may be cut short. It stands for the first that it begins. */
static const struct word words[] = {
	{ "fractal", SETS_MODE, PIDX_GRAPH_FRACTAL },
	{ "graph", SETS_MODE, PIDX_GRAPH_ABSOLUTE },
	{ "flat", SETS_MODE, PIDX_GRAPH_FLAT },
	{ "folded", SETS_MODE, PIDX_GRAPH_FOLDED },
	{ "percent", SETS_VALUE, PIDX_VALUE_PERCENT },
	{ "period", SETS_VALUE, PIDX_VALUE_PERIOD },
	{ "count", SETS_VALUE, PIDX_VALUE_COUNT },
	{ "caller", SETS_ROOT_FIRST, true },
	{ "callee", SETS_ROOT_FIRST, false },
	{ "function", SETS_KEY, BY_FUNCTION },
	{ "address", SETS_KEY, BY_ADDRESS },
	{ "srcline", SETS_KEY, BY_LINE },
	{ "merge-recursive", SETS_MERGE, PIDX_MERGE_DIRECT },
	{ "merge-recursive=indirect", SETS_MERGE, PIDX_MERGE_INDIRECT },
	{ "none", SETS_HIDDEN, true },
};

static const struct word *find_word(struct bytes typed)
{
	for (const struct word *word = words; word < words + COUNT_OF(words); word++)
		if (strncasecmp(word->text, (const char *)typed.data, typed.size) == 0)
			return word;
	return NULL;
}

static void apply(const struct word *word, struct graph_spec *spec, enum pidx_merge *merge)
{
	switch (word->sets) {
	case SETS_MODE:
		spec->mode = (enum pidx_graph_mode)word->to;
		break;
	case SETS_VALUE:
		spec->value = (enum pidx_graph_value)word->to;
		break;
	case SETS_ROOT_FIRST:
		spec->root_first = word->to;
		break;
	case SETS_KEY:
		spec->key = (enum graph_key)word->to;
		break;
	case SETS_MERGE:
		*merge = *merge == PIDX_MERGE_INDIRECT ? *merge : (enum pidx_merge)word->to;
		break;
	case SETS_HIDDEN:
		spec->hidden = word->to;
		break;
	}
}

struct pidx_error *graph_spec_parse(const char *text, struct graph_spec *spec,
				    enum pidx_merge *merge)
{
	struct bytes rest = bytes_of(text);
	unsigned numbers = 0;

	for (struct bytes typed; parse_field(&rest, ',', &typed);) {
		if (!typed.size)
			continue;
		const struct word *word = find_word(typed);

		if (word)
			apply(word, spec, merge);
		else if (++numbers == 1 ? !parse_percent(typed, &spec->threshold)
					: numbers > 2 || !parse_decimal(typed, &spec->print_limit))
			return error_usage(
				"--callgraph: '%.*s' is not a mode, an order, a key, a threshold or a print limit",
				BYTES_ARGUMENTS(typed));
	}
	return NULL;
}
