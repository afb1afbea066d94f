/* A measure is something counted over the samples of a row. The table of them is in measure.c. */
#pragma once

#include "base/vec.h"

#include <pidx/query.h>

enum statistic {
	STAT_COUNT,
	STAT_SUM,
	STAT_MIN,
	STAT_MEAN,
	STAT_P50,
	STAT_P90,
	STAT_P99,
	STAT_MAX,
	STATISTICS
};

enum side {
	SIDE_NOW,
	SIDE_BASE,
	SIDES
};

/* What a second pass over the samples finds for each row that is shown, on each side. */
struct tallies {
	uint64_t (*periods)[SIDES]; /* only under --weight, where a row's own is the weight */
	struct pidx_value (*stats)[SIDES][STATISTICS];
	uint64_t (*errors)[SIDES];
	enum pidx_type type; /* of the field of --stats */
};

/* The mean of times or of addresses is one of those. Any other is real. */
static inline bool mean_is_whole(enum pidx_type type)
{
	return type == PIDX_TYPE_TIME || type == PIDX_TYPE_ADDRESS;
}

struct grouped_event {
	uint32_t number;
	const char *name;
	struct pidx_weight base; /* what its percentages are of */
};

struct event_weight {
	struct pidx_weight self, total;
};

struct ratio {
	const char *name;
	const bool *above, *below; /* for each event of the index, whether it counts there */
};

/* The events of --group. The rows' own weights are those of the first. */
struct event_group {
	VEC(struct grouped_event) events;
	VEC(struct ratio) ratios;
	VEC(struct event_weight) weights; /* of each event, for one row after another */
};

/* What is true of a report, and decides which measures it has. */
enum {
	WITH_PERIOD = 1 << 0, /* its weights hold periods */
	WITH_SUM = 1 << 1,    /* they hold the sums of a field */
	WITH_TALLIED_PERIOD = 1 << 2,
	WITH_TOTALS = 1 << 3,
	WITH_BASE = 1 << 4,
	WITH_SHARES = 1 << 5, /* it compares those */
	WITH_STATS = 1 << 6,
	WITH_GROUP = 1 << 7,  /* such a measure has a column for each event */
	WITH_RATIOS = 1 << 8, /* and such a one for each ratio */
	WITH_SERIES = 1 << 9,
	WITH_BARS = 1 << 10,
	WITH_CHILDREN = 1 << 11, /* totals, beside the self weights or in their place */
	WITH_TIME = 1 << 12,	 /* its periods are the lengths of intervals */
	WITH_ERRORS = 1 << 13,
};

struct cell {
	const struct pidx_report *report;
	const struct pidx_table *table;
	const struct pidx_row *row;
	size_t number; /* of the row, among those of all tables */
	size_t which;  /* event or ratio */
	const struct tallies *tallies;
	const struct event_group *group;
};

/* Of some of a row's samples, and what its percentage is of. */
struct portion {
	struct pidx_weight part, whole;
};

struct measure {
	const char *name, *object, *title;
	enum pidx_type type;
	unsigned when; /* all of these hold */
	struct pidx_value (*value)(const struct measure *measure, const struct cell *cell);
	/* What `value` is to look at. */
	struct portion (*portion)(const struct cell *cell);
	enum side side;
	enum statistic statistic;
	enum {
		OWN_TYPE,
		TYPE_OF_FIELD,
		TYPE_OF_SUM,
		TYPE_OF_MEAN
	} typed;
};

/* Goes before the name of a measure if a key has the same. */
#define BESIDE_KEY_PREFIX "row_"

/* In the order of their columns, and then one without a name. */
extern const struct measure measures[];

/* Missing where the divisor is 0. */
struct pidx_value ratio_of(const struct ratio *ratio, const struct event_group *group,
			   const struct event_weight *weights, bool of_totals);

/* From 0 to 1. */
static inline double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}
