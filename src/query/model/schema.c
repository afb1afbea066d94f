#include "query/model/schema.h"

#include "base/text.h"

void schema_deinit(struct schema *schema)
{
	vec_deinit(&schema->columns);
	vec_deinit(&schema->sources);
	vec_deinit(&schema->text);
	arena_deinit(&schema->arena);
}

static struct pidx_error *add(struct schema *schema, struct pidx_column column,
			      struct cell_source source)
{
	TRY(vec_push(&schema->columns, column));
	return vec_push(&schema->sources, source);
}

struct pidx_error *schema_add_value(struct schema *schema, struct pidx_column column)
{
	return add(schema, column, (struct cell_source){ .which = schema->value_count++ });
}

struct pidx_error *schema_add_keys(struct schema *schema, const struct keys *keys,
				   const struct plan *plan)
{
	vec_each(key, &keys->fields) {
		struct pidx_column column = field_column(key);

		if (!key->kind->of_row) {
			TRY(schema_add_value(schema, column));
			continue;
		}
		if (key->kind->key == PIDX_KEY_SYMBOL)
			column.subject = PIDX_SUBJECT_FUNCTION;
		if (key->kind->key == PIDX_KEY_DSO && !plan->has_key[PIDX_KEY_SYMBOL])
			column.subject = PIDX_SUBJECT_BINARY;
		TRY(add(schema, column, (struct cell_source){ .member = key }));
	}
	return NULL;
}

static enum pidx_type type_of(const struct measure *measure, enum pidx_type of_field)
{
	if (measure->typed == TYPE_OF_SUM && of_field == PIDX_TYPE_ADDRESS)
		return PIDX_TYPE_UNSIGNED;
	if (measure->typed == TYPE_OF_MEAN && !mean_is_whole(of_field))
		return measure->type;
	return measure->typed == OWN_TYPE ? measure->type : of_field;
}

/* A key keeps its name, so with --sort period the measure becomes row_period. */
static struct pidx_error *avoid_keys(struct schema *schema, const char **name)
{
	vec_each(key, &schema->columns)
		if (key->role == PIDX_ROLE_KEY && strcmp(key->name, *name) == 0)
			return arena_printf(&schema->arena, name, BESIDE_KEY_PREFIX "%s",
					    key->name);
	return NULL;
}

static struct pidx_error *add_measure(struct schema *schema, const struct measure *measure,
				      struct pidx_column column, size_t which)
{
	column.role = PIDX_ROLE_MEASURE;
	TRY(avoid_keys(schema, column.object ? &column.object : &column.name));
	return add(schema, column, (struct cell_source){ .measure = measure, .which = which });
}

static struct pidx_error *add_for_event(struct schema *schema, unsigned facts, size_t which,
					const char *event)
{
	for (const struct measure *measure = measures; measure->name; measure++) {
		struct pidx_column column = { measure->name, event, event, .type = measure->type };

		if (!(measure->when & WITH_GROUP) || measure->when & ~facts)
			continue;
		if (facts & WITH_TOTALS)
			TRY(arena_printf(&schema->arena, &column.title, "%s %s", event,
					 measure->when & WITH_TOTALS ? "total" : "self"));
		TRY(add_measure(schema, measure, column, which));
	}
	return NULL;
}

struct pidx_error *schema_add_measures(struct schema *schema, unsigned facts,
				       const struct tallies *tallies,
				       const struct event_group *group)
{
	for (const struct measure *measure = measures; measure->name; measure++) {
		struct pidx_column column = { measure->name, measure->object, measure->title,
					      .type = type_of(measure, tallies->type) };

		if (measure->when & (~facts | WITH_GROUP))
			continue;
		if (measure->typed == TYPE_OF_MEAN && tallies->type == PIDX_TYPE_DURATION)
			column.subject = PIDX_SUBJECT_DURATION;
		if (!(measure->when & WITH_RATIOS))
			TRY(add_measure(schema, measure, column, 0));
		for (size_t i = 0; measure->when & WITH_RATIOS && i < group->ratios.count; i++) {
			column.name = column.title = group->ratios.at[i].name;
			TRY(add_measure(schema, measure, column, i));
		}
	}
	for (size_t i = 0; i < group->events.count; i++)
		TRY(add_for_event(schema, facts, i, group->events.at[i].name));
	return NULL;
}

/* A place in a line of text, for the columns of a measure, or without a name for the keys. */
struct text_place {
	const char *name, *title; /* a NULL title leaves the column's own */
	unsigned when, unless;
	const char *object;
	bool of_weight; /* the name goes on with that of what is weighed */
	bool of_events;
	bool dispensable;
	enum pidx_subject subject;
};

// clang-format off
static const struct text_place text_places[] = {
	{ .when = WITH_BARS },
	{ "change", .when = WITH_BASE, .unless = WITH_SHARES, .subject = PIDX_SUBJECT_CHANGE },
	{ "share_change", .subject = PIDX_SUBJECT_CHANGE },
	{ "base_", "Base", WITH_BASE, WITH_CHILDREN, .of_weight = true },
	{ "base_", "Base total", WITH_BASE | WITH_CHILDREN, .of_weight = true },
	{ "base_percent", .dispensable = true },
	{ "", "Now", WITH_BASE, WITH_CHILDREN, .of_weight = true },
	{ "", "Total now", WITH_BASE | WITH_CHILDREN, .of_weight = true },
	{ "percent", .when = WITH_BASE, .unless = WITH_BARS, .dispensable = true },

	{ "total_percent", "Children", .unless = WITH_GROUP },
	{ "percent", "Self", WITH_TOTALS, .unless = WITH_GROUP },
	{ "percent", "Overhead", .unless = WITH_TOTALS | WITH_BASE | WITH_GROUP | WITH_BARS },
	{ "total_percent", .of_events = true },
	{ "percent", .of_events = true },
	{ .name = "ratio" },
	{ "total_period", "Total time", WITH_TIME, WITH_STATS | WITH_GROUP, .subject = PIDX_SUBJECT_DURATION },
	{ "period", "Time", WITH_TIME, WITH_BASE | WITH_STATS | WITH_GROUP | WITH_BARS,
	  .subject = PIDX_SUBJECT_DURATION },
	{ "samples", .unless = WITH_BASE | WITH_SERIES | WITH_STATS | WITH_GROUP },
	{ "sum", .unless = WITH_BASE | WITH_SERIES | WITH_STATS | WITH_GROUP, .subject = PIDX_SUBJECT_WEIGHT },
	{ "percent", .when = WITH_BARS, .subject = PIDX_SUBJECT_BAR },

	{ "mean", "Base mean", .object = "base_stats" },
	{ "p99", "Base p99", .object = "base_stats" },
	{ "count", .unless = WITH_BASE, .object = "stats" },
	{ "errors", .unless = WITH_BASE },
	{ "sum", .unless = WITH_BASE, .object = "stats" },
	{ "min", .unless = WITH_BASE, .object = "stats", .dispensable = true },
	{ "mean", .object = "stats" },
	{ "p50", .unless = WITH_BASE, .object = "stats" },
	{ "p90", .unless = WITH_BASE, .object = "stats", .dispensable = true },
	{ "p99", .object = "stats" },
	{ "max", .unless = WITH_BASE, .object = "stats" },
	{ .unless = WITH_BARS },
};
// clang-format on

static bool belongs(const struct text_place *place, const struct measure *measure,
		    const char *weight)
{
	if (!place->name || !measure)
		return !place->name && !measure;
	return starts_with(measure->name, place->name) &&
	       strcmp(measure->name + strlen(place->name), place->of_weight ? weight : "") == 0 &&
	       strcmp(measure->object ? measure->object : "", place->object ? place->object : "") ==
		       0 &&
	       place->of_events == ((measure->when & WITH_GROUP) != 0);
}

static void fit_to_place(const struct text_place *place, struct pidx_column *column)
{
	column->title = place->title ? place->title : column->title;
	if (place->of_weight || place->subject)
		column->subject = place->of_weight ? PIDX_SUBJECT_WEIGHT : place->subject;
	column->dispensable = place->dispensable;
}

struct pidx_error *schema_lay_out(struct schema *schema, unsigned facts, bool weighs_samples)
{
	const char *weight = weighs_samples ? "samples" : facts & WITH_SUM ? "sum" : "period";

	for (const struct text_place *place = text_places;
	     place < text_places + COUNT_OF(text_places); place++) {
		if (place->when & ~facts || place->unless & facts)
			continue;
		for (size_t i = 0; i < schema->columns.count; i++) {
			struct pidx_column *column = &schema->columns.at[i];

			if (!belongs(place, schema->sources.at[i].measure, weight))
				continue;
			TRY(vec_push(&schema->text, i));
			if (place->name)
				fit_to_place(place, column);
		}
	}
	return NULL;
}
