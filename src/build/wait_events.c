#include "build/wait_events.h"

#include "base/parse.h"
#include "perfdata/features.h"
#include "trace/library.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	FEATURE_SIMPLEPERF_FACTS = 129
};

/* simpleperf stores no tracing data. It lists NAME,TYPE,CONFIG for each event, a line each. */
static bool simpleperf_calls(const struct recording *recording, const struct event *event,
			     const char *name)
{
	struct bytes facts = recording->features[FEATURE_SIMPLEPERF_FACTS];
	char line[80];
	size_t size = (size_t)snprintf(line, sizeof(line), "%s,%d,%" PRIu64, name,
				       PERF_TYPE_TRACEPOINT, event->attr.config);
	const uint8_t *found = facts.size ? memmem(facts.data, facts.size - 1, line, size) : NULL;

	return found && (!found[size] || found[size] == '\n');
}

/* perf keeps what was typed after the name, as in sched:sched_switch/call-graph=fp/. */
static bool is_tracepoint(const struct recording *recording, const struct event *event,
			  const char *name)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT &&
	       ((starts_with(event->name, name) && strchr(":/", event->name[strlen(name)])) ||
		simpleperf_calls(recording, event, name));
}

static bool is_software(const struct event *event, uint64_t config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

static bool has_stacks(const struct event *event)
{
	return event && event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

static bool is_placed(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_TID &&
	       event->attr.sample_type & PERF_SAMPLE_TIME;
}

/* A sample of only some switches still gives a stack to a switch record. */
static bool tells_switches(const struct recording *recording, const struct event *event)
{
	return is_placed(event) &&
	       (recording->sideband.switches.has_switches ||
		(!attr_has(&event->attr, ATTR_FREQ) && event->attr.sample_period == 1));
}

static const struct event *find_tracepoint(const struct recording *recording, const char *name)
{
	vec_each(event, &recording->events.list)
		if (is_tracepoint(recording, event, name) && is_placed(event))
			return event;
	return NULL;
}

static const struct event *find_sched_switch(const struct recording *recording)
{
	const struct event *event = find_tracepoint(recording, "sched:sched_switch");

	return event && tells_switches(recording, event) ? event : NULL;
}

static const struct event *find_context_switches(const struct recording *recording)
{
	vec_each(event, &recording->events.list)
		if (is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
		    tells_switches(recording, event) && event->attr.sample_period &&
		    !(event->attr.sample_type & PERF_SAMPLE_READ))
			return event;
	return NULL;
}

bool recording_has_switches(const struct recording *recording)
{
	return !recording->events.untimed &&
	       (recording->sideband.switches.has_switches || find_sched_switch(recording) ||
		find_context_switches(recording));
}

/* The format prints them from a table such as { 0x01, "S" }, { 0x02, "D" }. */
static void read_state_bits(struct bytes printing, struct state_bits *bits)
{
	struct bytes entry, value, letter;
	uint64_t bit;

	parse_field(&printing, '{', &entry);
	while (printing.size) {
		parse_field(&printing, '{', &entry);
		parse_field(&entry, ',', &value);
		parse_field(&entry, '}', &letter);
		letter = bytes_trim(letter);
		if (!parse_number(bytes_trim(value), &bit) || letter.size != 3)
			continue;
		if (letter.data[1] == 'D')
			bits->uninterruptible |= bit;
		if (letter.data[1] == 'N')
			bits->no_load |= bit;
		if (strchr("XZx", letter.data[1]))
			bits->dead |= bit;
		if (!strchr("RW", letter.data[1]))
			bits->blocked |= bit;
	}
}

unsigned state_of_bits(const struct state_bits *bits, uint64_t prev_state)
{
	if (prev_state && !bits->blocked)
		return STATE_UNKNOWN;
	if (prev_state & bits->dead)
		return STATE_DEAD;
	if (prev_state & bits->uninterruptible && !(prev_state & bits->no_load))
		return STATE_DISK;
	return prev_state & bits->blocked ? STATE_SLEEPING : STATE_PREEMPTED;
}

static struct pidx_error *learn_states(const struct recording *recording,
				       const struct event *sched_switch, struct state_bits *bits)
{
	SCOPED(tracing_data_deinit) struct tracing_data tracing = { 0 };

	TRY(tracing_data_read(recording->features[FEATURE_TRACING_DATA], &tracing));
	const struct trace_format *format = tracing_data_find(&tracing, sched_switch->attr.config);

	if (format)
		read_state_bits(trace_format_printing(format), bits);
	return NULL;
}

/* How well its samples follow the time on the CPU; 0 for not at all. */
static unsigned clock_rank(const struct event *event)
{
	uint32_t counted = (uint32_t)event->attr.config; /* the rest is a hybrid CPU's PMU */
	bool is_hardware = event->attr.type == PERF_TYPE_HARDWARE;

	if (!is_placed(event))
		return 0;
	if (is_software(event, PERF_COUNT_SW_CPU_CLOCK))
		return 5;
	if (is_software(event, PERF_COUNT_SW_TASK_CLOCK))
		return 4;
	if (is_hardware && counted == PERF_COUNT_HW_REF_CPU_CYCLES)
		return 2;
	if ((is_hardware && counted == PERF_COUNT_HW_CPU_CYCLES) ||
	    starts_with(event->name, "cycles") || strstr(event->name, "/cycles") ||
	    strstr(event->name, "/cpu-cycles") || strstr(event->name, "/cpu_cycles"))
		return 3;
	return is_hardware && counted == PERF_COUNT_HW_INSTRUCTIONS;
}

/* Other samples matter only where no record says when a thread runs again. */
static void choose_samples(const struct recording *recording, struct wait_events *events)
{
	unsigned best = 0;

	vec_each(event, &recording->events.list)
		best = clock_rank(event) > best ? clock_rank(event) : best;
	events->has_clock = best;
	for (size_t i = 0; i < events->list.count; i++) {
		const struct event *event = &recording->events.list.at[i];

		if (best && clock_rank(event) == best)
			events->list.at[i] =
				(struct wait_event){ true, SCHED_SAMPLE,
						     .counts_time = event->attr.type ==
								    PERF_TYPE_SOFTWARE };
		else if (!recording->sideband.switches.has_switches && is_placed(event) &&
			 !starts_with(event->name, "sched:") && !event_is_off_cpu(event) &&
			 !is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES))
			events->list.at[i] = (struct wait_event){ true, .kind = SCHED_SEEN };
	}
}

/* Newer perf writes the switch records of all CPUs, even if it samples only some. */
static bool misses_cpus(const struct recording *recording, const struct event *stops)
{
	const struct event *widest = NULL;

	vec_each(event, &recording->events.list)
		if (attr_has(&event->attr, ATTR_CONTEXT_SWITCH) &&
		    (!widest || event->ids.count > widest->ids.count))
			widest = event;
	widest = widest ? widest : stops;
	return widest && features_limit_cpus(recording, widest);
}

struct pidx_error *wait_events_choose(const struct recording *recording, struct wait_events *out)
{
	const struct event *sched_switch = find_sched_switch(recording),
			   *counted = find_context_switches(recording),
			   *waking = find_tracepoint(recording, "sched:sched_waking");
	const struct {
		const struct event *event;
		struct wait_event use;
	} uses[] = {
		{ sched_switch, { true, .kind = SCHED_SWITCH } },
		{ !sched_switch || (!has_stacks(sched_switch) && has_stacks(counted)) ? counted
										      : NULL,
		  { true, .kind = sched_switch ? SCHED_STOP_STACK : SCHED_STOP } },
		{ waking ? waking : find_tracepoint(recording, "sched:sched_wakeup"),
		  { true, SCHED_WAKING, .may_be_deferred = !waking } },
		{ find_tracepoint(recording, "sched:sched_wakeup_new"),
		  { true, .kind = SCHED_WAKING_NEW } },
	};

	TRY(vec_resize(&out->list, recording->events.list.count));
	choose_samples(recording, out);
	for (size_t i = 0; i < COUNT_OF(uses); i++) {
		if (!uses[i].event)
			continue;
		out->list.at[uses[i].event - recording->events.list.at] = uses[i].use;
		out->has_wakings |= uses[i].use.kind == SCHED_WAKING;
	}
	out->misses_cpus = misses_cpus(recording, sched_switch ? sched_switch : counted);
	for (size_t i = 0; i < out->list.count; i++)
		out->samples_miss_cpus |=
			out->list.at[i].is_used &&
			features_limit_cpus(recording, &recording->events.list.at[i]);
	out->has_stops = sched_switch || counted;
	out->stops_have_stacks = has_stacks(sched_switch) || has_stacks(counted);
	return sched_switch ? learn_states(recording, sched_switch, &out->states) : NULL;
}
