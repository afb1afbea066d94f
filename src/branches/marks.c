#include "branches/marks.h"

#include "query/select/functions.h"

struct marker {
	struct pidx_index *index;
	const vec_bool *functions;
	const char *dsos;
	struct tracer tracer;
};

static void marker_deinit(struct marker *marker)
{
	tracer_deinit(&marker->tracer);
}

static uint32_t frame_of(const struct marker *marker, size_t part, unsigned end, uint32_t branch)
{
	return marker->index->parts[part].firsts[ARRAY_FRAMES] +
	       (uint32_t)branch_at(marker->tracer.parts.at[part].store, end, branch);
}

static const struct index_frame *frame_inside(const struct marker *marker, uint32_t number)
{
	const struct index_frame *frame = &marker->index->tables.frames[number];

	return marker->functions->at[frame->function] &&
			       (!marker->dsos ||
				binary_is_called(marker->index, frame->binary, marker->dsos))
		       ? frame
		       : NULL;
}

/* An interrupt does not end a program's straight run, and is no branch of its own. */
static unsigned role_of(const struct marker *marker, size_t part, uint32_t branch)
{
	const struct index_frame *from = frame_inside(
					 marker, frame_of(marker, part, BRANCH_FROM_FRAME, branch)),
				 *to = frame_inside(
					 marker, frame_of(marker, part, BRANCH_TO_FRAME, branch)),
				 *inside = from ? from : to;

	if (!(inside && marker->index->tables.binaries[inside->binary].flags & BINARY_IN_KERNEL) &&
	    branch_touches_kernel(marker->tracer.parts.at[part].store, branch))
		return inside ? ROLE_SKIPPED : 0;
	return (from ? ROLE_FROM_INSIDE : 0) | (to ? ROLE_TO_INSIDE : 0);
}

/* Sets *any if a branch has an end in the functions. */
static void give_roles(struct marker *marker, size_t part, bool *any)
{
	const struct traced_part *own = &marker->tracer.parts.at[part];
	bool leaves_user = false;

	for (uint32_t branch = 1; branch < own->roles.count; branch++) {
		own->roles.at[branch] = (uint8_t)role_of(marker, part, branch);
		leaves_user |= own->roles.at[branch] == ROLE_SKIPPED;
		*any |= own->roles.at[branch] & (ROLE_FROM_INSIDE | ROLE_TO_INSIDE);
	}
	for (uint32_t branch = 1; leaves_user && branch < own->roles.count; branch++)
		if (!own->roles.at[branch] && branch_touches_kernel(own->store, branch))
			own->roles.at[branch] = ROLE_SKIPPED;
}

static bool is_filtered(const struct marker *marker, const struct trace *trace)
{
	const struct index_part *part = &marker->index->parts[trace->key.part];
	const struct column *filtered =
		&marker->tracer.parts.at[trace->key.part].store->summary[OF_EVENT_IS_FILTERED];

	for (size_t own = 0; own < filtered->count; own++)
		if ((marker->index->is_joined ? part->events[own] : own) == trace->key.event &&
		    column_at(filtered, own))
			return true;
	return false;
}

static uint32_t function_of(const struct marker *marker, uint32_t frame)
{
	const struct index_tables *tables = &marker->index->tables;

	return tables->functions[tables->frames[frame].function].same_as;
}

static struct pidx_error *add_marks(const struct marker *marker, const struct trace *trace,
				    branch_marks *out)
{
	const struct traced_part *part = &marker->tracer.parts.at[trace->key.part];
	uint32_t from = frame_of(marker, trace->key.part, BRANCH_FROM_FRAME, trace->key.branch),
		 first = frame_of(marker, trace->key.part, BRANCH_TO_FRAME, trace->key.branch),
		 last = frame_of(marker, trace->key.part, BRANCH_FROM_FRAME, trace->key.next);

	if (part->roles.at[trace->key.branch] & ROLE_FROM_INSIDE)
		TRY(vec_push(out, (struct branch_mark){ trace->key.event, function_of(marker, from),
							from, from, .taken = trace->count,
							.mispredicted = trace->mispredicted }));
	if (!trace_runs_straight(part->store, trace, BRANCH_REACH) ||
	    function_of(marker, first) != function_of(marker, last) || is_filtered(marker, trace))
		return NULL;
	return vec_push(out, (struct branch_mark){ trace->key.event, function_of(marker, first),
						   first, last, .runs = trace->count });
}

static int compare_marks(const void *first, const void *second)
{
	const struct branch_mark *a = first, *b = second;

	return a->event != b->event ? COMPARE(a->event, b->event)
				    : COMPARE(a->function, b->function);
}

static struct pidx_error *count(struct marker *marker, const struct selection *of_function)
{
	static const struct view of_all_samples;
	struct plan plan = *of_function->plan;
	SCOPED(selection_deinit) struct selection selection = { 0 };

	plan.view = &of_all_samples;
	plan.query.filters[PIDX_FILTER_DSO] = NULL;
	plan.query.estimate_above = 0;
	TRY(selection_init(&selection, of_function->index, &plan));
	return tracer_count(&marker->tracer, &selection);
}

struct pidx_error *branch_marks_find(const struct selection *selection, const vec_bool *functions,
				     branch_marks *out)
{
	SCOPED(marker_deinit)
	struct marker marker = { .index = index_stored(selection->index),
				 .functions = functions,
				 .dsos = selection->plan->query.filters[PIDX_FILTER_DSO] };
	bool any = false;

	TRY(index_load(marker.index,
		       INDEX_NEEDS(FRAMES) | INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	TRY(tracer_open(&marker.tracer, marker.index));
	for (size_t part = 0; functions->count && part < marker.tracer.parts.count; part++)
		give_roles(&marker, part, &any);
	if (any)
		TRY(count(&marker, selection));
	vec_each(trace, &marker.tracer.traces)
		TRY(add_marks(&marker, trace, out));
	vec_sort(out, compare_marks);
	return NULL;
}

branch_marks branch_marks_of(const branch_marks *all, uint32_t event, uint32_t function)
{
	const struct branch_mark wanted = { .event = event, .function = function };
	size_t first = COUNT_BEFORE(all->at, all->count, mark, compare_marks(mark, &wanted) < 0),
	       end = COUNT_BEFORE(all->at, all->count, mark, compare_marks(mark, &wanted) <= 0);

	return end > first ? (branch_marks){ all->at + first, end - first, end - first }
			   : (branch_marks){ 0 };
}
