#include "perfdata/counters.h"

/* A first count of this many times the largest period covers samples that were overwritten. */
enum {
	MOST_PERIODS_AT_FIRST = 16
};

void counters_deinit(struct counters *counters)
{
	dict_deinit(&counters->states);
	vec_deinit(&counters->values);
	vec_deinit(&counters->state_of_reading);
	vec_deinit(&counters->order);
}

/* --overwrite stores the newest sample first. Without times, only the counts tell the order. */
static uint64_t key_of(const struct attr *attr, const struct sample *sample)
{
	if (attr->sample_type & PERF_SAMPLE_TIME)
		return sample->time;
	return attr_has(attr, ATTR_WRITE_BACKWARD) ? sample_counter(sample, attr, 0).value : 0;
}

static void note_period(struct counter_state *state, uint64_t period)
{
	if (period > state->largest_period)
		state->largest_period = period;
}

struct pidx_error *counters_note(struct counters *counters, const struct attr *attr,
				 const struct sample *sample)
{
	/* An inherited counter runs separately in each thread. */
	uint64_t tid = attr_has(attr, ATTR_INHERIT) ? (uint32_t)sample->tid : 0;
	uint32_t leader = 0;

	for (size_t i = 0; i < sample_counter_count(sample, attr); i++) {
		struct counter counter = sample_counter(sample, attr, i);
		struct counter_state wanted = { .key = { counter.id, tid } }, *state;
		uint64_t key = key_of(attr, sample);

		TRY(dict_get(&counters->states, &wanted.key, &state));
		uint32_t number = (uint32_t)(state - counters->states.at);

		if (!i) {
			leader = number;
			note_period(state, sample->period);
		}
		state->leader = leader;
		state->overwrites = attr_has(attr, ATTR_WRITE_BACKWARD);
		counters->out_of_order |= key < state->noted_key;
		state->noted_key = key;
		TRY(vec_push(&counters->order, (struct keyed){ key, counters->values.count }));
		TRY(vec_push(&counters->state_of_reading, number));
		TRY(vec_push(&counters->values, counter.value));
	}
	return NULL;
}

/* A count that falls has started again, as when a tid is used twice. */
static void take_increase(struct counters *counters, size_t reading)
{
	struct counter_state *state = &counters->states.at[counters->state_of_reading.at[reading]];
	uint64_t value = counters->values.at[reading],
		 increase = value - (value >= state->value ? state->value : 0);

	if (state->first_plus_one) {
		note_period(state, increase);
	} else {
		state->first_plus_one = reading + 1;
		state->first_value = value;
	}
	state->value = value;
	counters->values.at[reading] = increase;
}

struct pidx_error *counters_finish(struct counters *counters, vec_u64 *increases)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	if (counters->out_of_order)
		TRY(sort_keyed(&counters->order, &spare));
	vec_each(reading, &counters->order)
		take_increase(counters, (size_t)reading->value);
	/* What was counted before the oldest sample that is left is not that sample's. */
	vec_each(state, &counters->states) {
		const struct counter_state *leader = &counters->states.at[state->leader];

		if (state->overwrites &&
		    leader->first_value / MOST_PERIODS_AT_FIRST > leader->largest_period)
			counters->values.at[state->first_plus_one - 1] = 0;
	}
	*increases = counters->values;
	counters->values = (vec_u64){ 0 };
	return NULL;
}
