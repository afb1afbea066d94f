/* How events were recorded. The header's text is where an index of any format has that. */
#include "base/text.h"
#include "index/reader.h"

#include <linux/perf_event.h>
#include <pidx/about.h>
#include <stdlib.h>

#define EVENT_LINE "event : name = "

/* The last, since the event's name comes first and may be any text. Empty if perf's value is 0. */
static const char *value_in(const char *line, const char *end, const char *label)
{
	const char *value = "";

	for (const char *next = line;
	     (next = memmem(next, (size_t)(end - next), label, strlen(label)));)
		value = next += strlen(label);
	return value;
}

static uint64_t sample_type_of(const char *names)
{
#define BIT(name)                                                                                  \
	{                                                                                          \
#name, PERF_SAMPLE_##name                                                          \
	}
	static const struct {
		const char *name;
		uint64_t bit;
	} bits[] = {
		BIT(IP),	 BIT(TID),	     BIT(TIME),		  BIT(ADDR),
		BIT(CALLCHAIN),	 BIT(CPU),	     BIT(PERIOD),	  BIT(RAW),
		BIT(STACK_USER), BIT(WEIGHT),	     BIT(DATA_SRC),	  BIT(PHYS_ADDR),
		BIT(CGROUP),	 BIT(WEIGHT_STRUCT), BIT(DATA_PAGE_SIZE), BIT(CODE_PAGE_SIZE)
	};
	uint64_t sum = 0;

	for (size_t length; (length = strcspn(names, "|,\n"));
	     names += length + (names[length] == '|'))
		for (size_t i = 0; i < COUNT_OF(bits); i++)
			if (strlen(bits[i].name) == length && starts_with(names, bits[i].name))
				sum |= bits[i].bit;
	return sum;
}

static void read_part(const struct pidx_index *whole, const struct index_part *part,
		      struct pidx_attr *attrs)
{
	const char *header = index_string(part->index, part->index->summary.header);
	/* Other recorders unwind by themselves, and leave the attr as it was. */
	bool is_from_perf = strstr(header, "\nperf version : ");
	size_t event = 0, count = index_count(part->index, ARRAY_EVENTS);

	/* The header does not list the events of other rows. */
	for (; part->index->origin && event < count; event++)
		attrs[whole->is_joined ? part->events[event] : event] = (struct pidx_attr){
			.type = PERF_TYPE_SOFTWARE,
			.config = PERF_COUNT_SW_DUMMY,
			.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_PERIOD |
				       (part->index->summary.has_cpu ? PERF_SAMPLE_CPU : 0) |
				       (part->index->tables.events[event].has_stacks
						? PERF_SAMPLE_CALLCHAIN
						: 0)
		};
	for (const char *line = header, *end; *line && event < count; line = end + (*end != '\0')) {
		end = strchrnul(line, '\n');
		if (!starts_with(line, EVENT_LINE))
			continue;
		struct pidx_attr *attr = &attrs[whole->is_joined ? part->events[event] : event];

		attr->type = (uint32_t)strtoul(value_in(line, end, ", type = "), NULL, 0);
		attr->config = strtoull(value_in(line, end, ", config = "), NULL, 0);
		attr->sample_type |= sample_type_of(value_in(line, end, ", sample_type = "));
		attr->is_unwound = is_from_perf && attr->sample_type & PERF_SAMPLE_STACK_USER &&
				   *value_in(line, end, ", exclude_callchain_user = ");
		event++;
	}
}

void pidx_index_attrs(const struct pidx_index *index, struct pidx_attr *attrs)
{
	for (size_t i = 0; i < index_count(index, ARRAY_EVENTS); i++)
		attrs[i] = (struct pidx_attr){ 0 };
	for (size_t i = 0; i < index->part_count; i++)
		read_part(index, &index->parts[i], attrs);
}
