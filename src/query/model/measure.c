/* The table of measures. */
#include "query/model/measure.h"

#include "base/column_name.h"

static struct portion of_self(const struct cell *cell)
{
	return (struct portion){ cell->row->weight, cell->table->base };
}

static struct portion of_total(const struct cell *cell)
{
	return (struct portion){ cell->row->other, cell->table->base };
}

static struct portion of_base(const struct cell *cell)
{
	return (struct portion){ cell->row->other, cell->table->before };
}

static const struct event_weight *event_weights(const struct cell *cell)
{
	return &cell->group->weights.at[cell->number * cell->group->events.count];
}

static struct portion of_event(const struct cell *cell)
{
	return (struct portion){ event_weights(cell)[cell->which].self,
				 cell->group->events.at[cell->which].base };
}

static struct portion of_event_total(const struct cell *cell)
{
	return (struct portion){ event_weights(cell)[cell->which].total,
				 cell->group->events.at[cell->which].base };
}

static struct pidx_value samples(const struct measure *measure, const struct cell *cell)
{
	return (struct pidx_value){ .number = measure->portion(cell).part.samples };
}

static struct pidx_value sum(const struct measure *measure, const struct cell *cell)
{
	return (struct pidx_value){ .number = measure->portion(cell).part.period };
}

static struct pidx_value percent(const struct measure *measure, const struct cell *cell)
{
	struct portion portion = measure->portion(cell);

	return (struct pidx_value){ .number = pidx_weigh(cell->report, portion.part),
				    .base = pidx_weigh(cell->report, portion.whole) };
}

static struct pidx_value change(const struct measure *measure, const struct cell *cell)
{
	return (struct pidx_value){ .number = pidx_weigh(cell->report, measure->portion(cell).part),
				    .base = pidx_weigh(cell->report, of_base(cell).part) };
}

static double share(const struct cell *cell, struct portion portion)
{
	return share_of(pidx_weigh(cell->report, portion.part),
			pidx_weigh(cell->report, portion.whole));
}

static struct pidx_value points(const struct measure *measure, const struct cell *cell)
{
	return (struct pidx_value){ .real = 100 * (share(cell, measure->portion(cell)) -
						   share(cell, of_base(cell))) };
}

static struct pidx_value noise(__attribute__((unused)) const struct measure *measure,
			       const struct cell *cell)
{
	return (struct pidx_value){ .number = cell->row->within_noise };
}

static struct pidx_value period(const struct measure *measure, const struct cell *cell)
{
	return (struct pidx_value){ .number = cell->tallies->periods[cell->number][measure->side] };
}

static struct pidx_value errors(const struct measure *measure, const struct cell *cell)
{
	return (struct pidx_value){ .number = cell->tallies->errors[cell->number][measure->side] };
}

static struct pidx_value statistic(const struct measure *measure, const struct cell *cell)
{
	return cell->tallies->stats[cell->number][measure->side][measure->statistic];
}

struct pidx_value ratio_of(const struct ratio *ratio, const struct event_group *group,
			   const struct event_weight *weights, bool of_totals)
{
	double above = 0, below = 0;

	for (size_t i = 0; i < group->events.count; i++) {
		double period = (double)(of_totals ? weights[i].total : weights[i].self).period;

		above += ratio->above[group->events.at[i].number] ? period : 0;
		below += ratio->below[group->events.at[i].number] ? period : 0;
	}
	return below > 0 ? (struct pidx_value){ .real = above / below }
			 : (struct pidx_value){ .missing = true };
}

static struct pidx_value quotient(__attribute__((unused)) const struct measure *measure,
				  const struct cell *cell)
{
	return ratio_of(&cell->group->ratios.at[cell->which], cell->group, event_weights(cell),
			cell->report->children);
}

// clang-format off
#define COUNT(name, title, when, ...) { name, NULL, title, PIDX_TYPE_UNSIGNED, when, __VA_ARGS__ }
#define WEIGHTS(prefix, when, of) \
	COUNT(prefix "samples", "Samples", when, samples, .portion = (of)), \
	COUNT(prefix "period", "Period", (when) | WITH_PERIOD, sum, .portion = (of)), \
	COUNT(prefix "sum", "Sum", (when) | WITH_SUM, sum, .portion = (of)), \
	{ prefix "percent", NULL, "Share", PIDX_TYPE_PERCENT, when, percent, .portion = (of) }
#define STAT(name, object, title, type, when, its_side, which, how) \
	{ name, object, title, PIDX_TYPE_##type, (when) | WITH_STATS, statistic, \
	  .side = (its_side), .statistic = (which), .typed = (how) }
#define STATS(object, when, side) \
	STAT("count", object, "Count", UNSIGNED, when, side, STAT_COUNT, OWN_TYPE), \
	STAT("sum", object, "Sum", UNSIGNED, when, side, STAT_SUM, TYPE_OF_SUM), \
	STAT("min", object, "Min", UNSIGNED, when, side, STAT_MIN, TYPE_OF_FIELD), \
	STAT("mean", object, "Mean", REAL, when, side, STAT_MEAN, TYPE_OF_MEAN), \
	STAT("p50", object, "p50", UNSIGNED, when, side, STAT_P50, TYPE_OF_FIELD), \
	STAT("p90", object, "p90", UNSIGNED, when, side, STAT_P90, TYPE_OF_FIELD), \
	STAT("p99", object, "p99", UNSIGNED, when, side, STAT_P99, TYPE_OF_FIELD), \
	STAT("max", object, "Max", UNSIGNED, when, side, STAT_MAX, TYPE_OF_FIELD)

const struct measure measures[] = {
	WEIGHTS("", 0, of_self),
	COUNT("period", "Period", WITH_TALLIED_PERIOD, period, .side = SIDE_NOW),
	WEIGHTS("total_", WITH_TOTALS, of_total),
	WEIGHTS("base_", WITH_BASE, of_base),
	COUNT("base_period", "Period", WITH_BASE | WITH_TALLIED_PERIOD, period, .side = SIDE_BASE),
	{ "change", NULL, "Change", PIDX_TYPE_CHANGE, WITH_BASE, change, .portion = of_self },
	{ "share_change", NULL, "Change", PIDX_TYPE_POINTS, WITH_SHARES, points, .portion = of_self },
	{ "within_noise", NULL, "Noise", PIDX_TYPE_BOOLEAN, WITH_BASE, .value = noise },
	COUNT("errors", "Errors", WITH_ERRORS, errors, .side = SIDE_NOW),
	COUNT("base_errors", "Base errors", WITH_BASE | WITH_ERRORS, errors, .side = SIDE_BASE),
	STATS("stats", 0, SIDE_NOW),
	STATS("base_stats", WITH_BASE, SIDE_BASE),
	WEIGHTS("", WITH_GROUP, of_event),
	WEIGHTS("total_", WITH_GROUP | WITH_TOTALS, of_event_total),
	{ "ratio", NULL, "Ratio", PIDX_TYPE_REAL, WITH_RATIOS, .value = quotient },
	{ 0 }
};
// clang-format on

static bool is_named(const struct measure *measure, const struct pidx_query *query,
		     const char *name)
{
	bool has_events = query->group || query->ratio;
	SCOPED_TEXT own = { 0 };

	if (measure->when & WITH_RATIOS)
		return has_events && strchr(name, '/');
	/* A tracepoint may have a field of that name. */
	if (measure->when & WITH_ERRORS && query->rows != PIDX_ROWS_SYSCALLS)
		return false;
	if (measure->when & WITH_GROUP)
		return has_events && ends_with(name, text_set(&own, "_%s", measure->name));
	return strcmp(name, column_flat_name(&(struct pidx_column){ .name = measure->name,
								    .object = measure->object },
					     &own)) == 0;
}

enum pidx_measure_kind pidx_query_measure(const struct pidx_query *query, const char *name)
{
	name += starts_with(name, BESIDE_KEY_PREFIX) ? strlen(BESIDE_KEY_PREFIX) : 0;
	for (const struct measure *measure = measures; measure->name; measure++)
		if (is_named(measure, query, name))
			return measure->when & WITH_TOTALS ? PIDX_MEASURE_OF_CHILDREN
							   : PIDX_MEASURE_PLAIN;
	return PIDX_MEASURE_NONE;
}
