#include "query/select/events.h"

#include "base/text.h"
#include "query/plan.h"

static const char *name_of(const struct pidx_index *index, size_t event)
{
	return index_string(index, index->tables.events[event].name);
}

/* "cpu_atom/cycles:P/" without its PMU. */
static const char *past_hybrid_pmu(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash && (starts_with(name, "cpu_") || starts_with(name, "armv") ||
			 starts_with(name, "apple_"))
		       ? slash + 1
		       : name;
}

static bool fits_loosely(const char *list, const char *name)
{
	const char *inner = past_hybrid_pmu(name);

	for (const char *end = inner; *end; end++)
		if ((*end == ':' || *end == '/') &&
		    list_holds(list,
			       (struct bytes){ (const uint8_t *)inner, (size_t)(end - inner) }))
			return true;
	return false;
}

bool event_is_called(const char *name, const char *list)
{
	return list_holds(list, bytes_of(name)) || fits_loosely(list, name);
}

void events_select(const struct pidx_index *index, const char *list, bool *selected)
{
	size_t count = index_count(index, ARRAY_EVENTS);

	for (size_t i = 0; i < count; i++)
		selected[i] = !list || list_holds(list, bytes_of(name_of(index, i)));
	for (size_t part = 0; list && index->is_joined && part < index->part_count; part++)
		for (size_t i = 0; i < index_count(index->parts[part].index, ARRAY_EVENTS); i++)
			selected[index->parts[part].events[i]] |=
				list_holds(list, bytes_of(name_of(index->parts[part].index, i)));
	/* "cycles" stands for "cycles:u" only if no event has just that name. */
	for (size_t i = 0; list && i < count; i++) {
		bool taken = false;

		if (selected[i] || !fits_loosely(list, name_of(index, i)))
			continue;
		for (size_t exact = 0; exact < count; exact++)
			taken |= list_holds(list, bytes_of(name_of(index, exact))) &&
				 fits_loosely(name_of(index, exact), name_of(index, i));
		selected[i] = !taken;
	}
}

bool events_are_one(const struct pidx_index *index, size_t first, size_t second)
{
	const char *a = name_of(index, first), *b = name_of(index, second);

	return first == second ||
	       (strcmp(a, b) != 0 && past_hybrid_pmu(a) != a && past_hybrid_pmu(b) != b &&
		strcmp(past_hybrid_pmu(a), past_hybrid_pmu(b)) == 0);
}
