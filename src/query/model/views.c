/* The table of views. */
#include "query/model/views.h"

#include "branches/profile.h"
#include "query/code/annotate.h"
#include "query/report.h"
#include "query/stack/children.h"
#include "query/stack/neighbours.h"
#include "query/stack/trees.h"
#include "query/table/comparison.h"
#include "query/table/event_group.h"
#include "query/table/field_list.h"
#include "query/table/histogram.h"

static struct pidx_error *make_table(struct report *report)
{
	struct arena *arena = &report->memory[0].arena;
	struct event_group *group = &report->group;

	if (report->plan.query.children)
		TRY(children_add(&report->tables, &report->legend));
	if (plan_groups_events(&report->plan))
		TRY(event_group_merge(group, &report->tables));
	TRY(tables_make(&report->tables));
	return group->events.count
		       ? event_group_finish(group, &report->sums, report->tables.list.at, arena)
		       : NULL;
}

static struct pidx_error *make_trees(struct report *report)
{
	if (report->plan.query.children)
		return children_trees_make(&report->tables, &report->legend);
	TRY(tables_make(&report->tables));
	return report->tables.shown.count ? trees_make(&report->tables, &report->legend) : NULL;
}

static struct pidx_error *make_timeline(struct report *report)
{
	TRY(tables_make(&report->tables));
	return series_make(&report->tables, &report->buckets);
}

static struct pidx_error *make_neighbours(struct report *report)
{
	return neighbours_make(&report->tables, &report->legend);
}

static struct pidx_error *make_annotations(struct report *report)
{
	return annotations_make(&report->tables, &report->legend);
}

static struct pidx_error *open_samples(struct report *report)
{
	return samples_open(&report->selection, &report->legend, &report->schema, &report->stream);
}

static struct pidx_error *make_samples(struct report *report)
{
	TRY(tables_make(&report->tables));
	return open_samples(report);
}

static struct pidx_error *make_export(struct report *report)
{
	TRY(tables_make_single(&report->tables, report->selection.events.at, &report->notes));
	return open_samples(report);
}

static void level_sides(struct tables *tables)
{
	struct sides all = { tables->list.at->selected, tables->list.at->before };

	comparison_level(tables->plan, tables->shown.at->root, all);
	vec_each(weight, &tables->above_zoom) {
		struct pidx_branch alone = { .total = *weight };

		comparison_level(tables->plan, &alone, all);
		*weight = alone.total;
	}
}

static struct pidx_error *make_one_tree(struct report *report)
{
	enum {
		FEW_STACKS = 100000
	}; /* whose whole tree costs a few milliseconds */

	TRY(tables_make_single(&report->tables, report->selection.events.at, &report->notes));
	if (!report->tables.shown.count)
		return NULL;
	if (report->plan.query.keeps_narrow && report->index->summary.stack_count <= FEW_STACKS)
		report->plan.graph.threshold = 0;
	TRY(trees_make(&report->tables, &report->legend));
	if (report->plan.query.diff_by == PIDX_DIFF_BY_SHARE)
		level_sides(&report->tables);
	return NULL;
}

static struct pidx_error *make_histogram(struct report *report)
{
	return histogram_make(&report->selection, report->wholes.at, &report->schema,
			      &report->tables.list, &report->memory[0].arena);
}

static struct pidx_error *make_field_list(struct report *report)
{
	return field_list_make(&report->selection.scope, &report->schema, &report->tables.list,
			       &report->memory[0].arena);
}

static struct pidx_error *make_code_profile(struct report *report)
{
	return code_profile_make(&report->tables, &report->selection, &report->notes,
				 &report->public.code_profile);
}

enum {
	CUT = TAKES_LIMIT | TAKES_PERCENT_LIMIT | TAKES_WEIGHT,
	SORTED = CUT | TAKES_SORT | TAKES_STATS,
};

// clang-format off
#define WITH_TREES .has_trees = true, .marks_rows = true
#define NEIGHBOURS(option) \
	{ option, "dso,symbol", { .mode = PIDX_GRAPH_ABSOLUTE, .threshold = 0.5 }, \
	  CUT | TAKES_GRAPH_SPEC | TAKES_DIFF, .make = make_neighbours, WITH_TREES, \
	  .needs_function = true, .of_neighbours = true }

static const struct view views[] = {
	[PIDX_VIEW_TABLE] = { "a table", "dso,symbol",
		.takes = SORTED | TAKES_CHILDREN | TAKES_DIFF | TAKES_GROUP | TAKES_SEARCH | TAKES_ORDER,
		.make = make_table },
	[PIDX_VIEW_CALLGRAPH] = { "--callgraph", "dso,symbol", { .threshold = 0.5 },
		SORTED | TAKES_GRAPH_SPEC | TAKES_INVERTED | TAKES_CHILDREN, .make = make_trees,
		WITH_TREES },
	[PIDX_VIEW_TREE] = { "--tree",
		.graph = { .mode = PIDX_GRAPH_ABSOLUTE, .threshold = 0.5, .root_first = true },
		SORTED | TAKES_GRAPH_SPEC | TAKES_INVERTED, .make = make_trees, WITH_TREES,
		.is_one_tree = true },
	[PIDX_VIEW_CALLERS] = NEIGHBOURS("--callers"),
	[PIDX_VIEW_CALLEES] = NEIGHBOURS("--callees"),
	[PIDX_VIEW_TIMELINE] = { "--timeline", "comm,tid", .takes = SORTED | TAKES_BUCKETS | TAKES_SEARCH,
		WITH_SERIES, make_timeline, .marks_rows = true, .over_time = true },
	[PIDX_VIEW_ANNOTATE] = { "--annotate", "dso,symbol", .graph.key = BY_SITE, .takes = CUT,
		.make = make_annotations,
		.needs_function = true, .within_function = true, .marks_rows = true },
	[PIDX_VIEW_SAMPLES] = { "--samples", .graph.key = BY_SITE, .takes = TAKES_FIELDS,
		.make = make_samples, .of_each_sample = true },
	[PIDX_VIEW_FOLDED] = { "--folded", .graph.root_first = true,
		.takes = TAKES_WEIGHT | TAKES_DIFF, .make = make_one_tree, WITH_TREES },
	/* Narrower than that, a frame is less than a fifth of a pixel. */
	[PIDX_VIEW_FLAMEGRAPH] = { "--flamegraph",
		.graph = { .mode = PIDX_GRAPH_ABSOLUTE, .threshold = 0.015, .root_first = true },
		TAKES_WEIGHT | TAKES_DIFF | TAKES_PERCENT_LIMIT | TAKES_INVERTED | TAKES_ZOOM | TAKES_SEARCH,
		.make = make_one_tree, WITH_TREES, .is_one_tree = true },
	[PIDX_VIEW_EXPORT] = { "--export", .graph.key = BY_SITE,
		.takes = TAKES_WEIGHT | TAKES_FIELDS, .make = make_export, .of_each_sample = true },
	[PIDX_VIEW_HISTOGRAM] = { "--histogram", .takes = TAKES_WEIGHT | TAKES_BUCKETS | TAKES_DIFF,
		WITH_BARS, make_histogram, .counts_samples = true },
	[PIDX_VIEW_FIELDS] = { "--list-fields", .make = make_field_list, .of_index = true },
	[PIDX_VIEW_LLVM_PROFILE] = { "--export llvm-profgen", .make = make_code_profile,
		.of_one_binary = true },
	[PIDX_VIEW_BOLT_PROFILE] = { "--export bolt", .make = make_code_profile,
		.of_one_binary = true },
};
// clang-format on

static struct pidx_error *check_options(const struct plan *plan)
{
	const struct pidx_query *query = &plan->query;
	const struct {
		bool given;
		unsigned bit;
		const char *refusal; /* the view's option follows */
	} options[] = {
		{ query->sort, TAKES_SORT, "--sort does not go with" },
		{ query->limit, TAKES_LIMIT,
		  "--limit and --percent-limit cut tables, and do not go with" },
		{ query->percent_limit > 0, TAKES_PERCENT_LIMIT,
		  "--limit and --percent-limit cut tables, and do not go with" },
		{ query->callgraph, TAKES_GRAPH_SPEC, "the SPEC of a call graph does not go with" },
		{ query->inverted, TAKES_INVERTED,
		  "--inverted goes with --callgraph, --flamegraph and --tree, not with" },
		{ query->buckets, TAKES_BUCKETS,
		  "--buckets goes with --timeline and --histogram, not with" },
		{ query->zoom, TAKES_ZOOM, "--zoom goes with --flamegraph, not with" },
		{ query->search, TAKES_SEARCH,
		  "--search goes with tables, --timeline and --flamegraph, not with" },
		{ query->order_by, TAKES_ORDER, "--order-by goes with tables, not with" },
		{ query->weight, TAKES_WEIGHT, "--weight FIELD does not go with" },
		{ query->fields, TAKES_FIELDS,
		  "a list of fields for each sample does not go with" },
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (options[i].given && !(plan->view->takes & options[i].bit))
			return error_usage("%s %s", options[i].refusal, plan->view->option);
	if (plan->view->needs_function && !query->function)
		return error_usage("%s needs a function", plan->view->option);
	if ((query->view == PIDX_VIEW_HISTOGRAM) != (query->histogram != NULL))
		return error_usage("--histogram is a view, and needs a field");
	return NULL;
}

/* These are checked after -g none has made a table of a call graph. */
static struct pidx_error *check_measures(const struct plan *plan)
{
	const struct pidx_query *query = &plan->query;
	const struct view *view = plan->view;

	if (query->children && !(view->takes & TAKES_CHILDREN))
		return error_usage(
			"--children is a table, and does not go with %s; --callees and --tree show what lies below",
			view->option);
	if (query->stats && !(view->takes & TAKES_STATS))
		return error_usage("--stats does not go with %s", view->option);
	if (plan_groups_events(plan) && (query->stats || !(view->takes & TAKES_GROUP)))
		return error_usage("--group and --ratio do not go with %s",
				   query->stats ? "--stats" : view->option);
	if (query->diff_by == PIDX_DIFF_BY_SHARE && query->absolute)
		return error_usage(
			"--diff-by share compares shares of what is selected, and does not go with --percentage absolute");
	return NULL;
}

struct pidx_error *views_choose(struct plan *plan, const struct pidx_query *query)
{
	if (query->view >= COUNT_OF(views))
		return error_usage("there is no view %d", query->view);
	const struct view *view = plan->view = &views[query->view];

	TRY(check_options(plan));
	if (view->of_one_binary && query->rows != PIDX_ROWS_SAMPLES)
		return error_usage("%s counts the branch records of samples, and no other rows",
				   view->option);
	if (view->of_one_binary) {
		plan->profiled = query->filters[PIDX_FILTER_DSO];
		plan->query.filters[PIDX_FILTER_DSO] = NULL;
	}
	plan->key_list = query->sort ? query->sort : view->keys;
	plan->query.weigh_samples |= view->counts_samples && !query->weight;
	plan->graph = view->graph;
	plan->graph.root_first ^= query->inverted;
	/* As in perf, the trees of totals are "graph,caller" by default. */
	if (query->children && view->has_trees) {
		plan->graph.mode = PIDX_GRAPH_ABSOLUTE;
		plan->graph.root_first = true;
	}
	if (query->percent_limit > 0 && view->is_one_tree)
		plan->graph.threshold = query->percent_limit;
	if (query->callgraph)
		TRY(graph_spec_parse(query->callgraph, &plan->graph, &plan->query.merge));
	if (plan->graph.hidden && view->is_one_tree)
		return error_usage("-g none leaves nothing of %s", view->option);
	if (plan->graph.hidden && !view->of_neighbours) {
		plan->query.view = PIDX_VIEW_TABLE;
		plan->view = &views[PIDX_VIEW_TABLE];
		plan->graph.key = BY_FUNCTION;
	}
	/* Cutting A B A back to A would take the sample out of B's total. */
	if (query->children && plan->query.merge)
		plan->query.merge = PIDX_MERGE_DIRECT;
	/* Merging would take the lines of recursive calls out. */
	if (view->within_function)
		plan->query.merge = PIDX_MERGE_NONE;
	plan->narrowest = plan->graph.threshold;
	if (plan_arranges(plan))
		plan->query.limit = 0;
	return check_measures(plan);
}

struct pidx_error *views_compare(struct plan *plan, bool compares)
{
	const struct view *view = plan->view;

	plan->compares = compares;
	if (!compares)
		return plan->query.diff_by == PIDX_DIFF_BY_SHARE
			       ? error_usage("--diff-by goes with --diff")
			       : NULL;
	if (!(view->takes & TAKES_DIFF) ||
	    (view->of_neighbours && plan->query.callgraph && !plan->graph.hidden))
		return error_usage(
			"--diff goes with tables without trees, --folded and --flamegraph");
	if (plan_groups_events(plan))
		return error_usage("--group and --ratio do not go with --diff");
	plan->graph.hidden |= view->of_neighbours;
	return NULL;
}
