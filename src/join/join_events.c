/* One entry for each event of several indexes. */
#include "base/text.h"
#include "join/joiner.h"

/* perf asks for the most precise kind that the machine has, and says so among the modifiers. */
static const char *without_precision(const char *event, struct text *out)
{
	const char *modifiers = event + strlen(event);

	while (modifiers > event && strchr("ukhIGHpPSDWe", modifiers[-1]))
		modifiers--;
	if (modifiers == event || !strchr(":/", modifiers[-1]))
		return event;
	text_set(out, "%.*s", (int)(modifiers - event) - (modifiers[-1] == ':'), event);
	for (; *modifiers; modifiers++)
		if (*modifiers != 'p' && *modifiers != 'P')
			text_printf(out, ":%c", *modifiers);
	return text_string(out);
}

/* Of the events of earlier parts; the count of those if there is none. */
static size_t find_event(const struct joiner *joiner, const char *name, bool loosely,
			 const bool *taken)
{
	const struct index_event *all = item_at(joiner, ARRAY_EVENTS, 0);
	SCOPED_TEXT own = { 0 }, other = { 0 };
	size_t same = 0;

	name = loosely ? without_precision(name, &own) : name;
	for (; same < joiner->firsts[ARRAY_EVENTS]; same++) {
		const char *known = strings_at(&joiner->strings, all[same].name);

		if (!taken[same] &&
		    strcmp(name, loosely ? without_precision(known, &other) : known) == 0)
			break;
	}
	return same;
}

struct pidx_error *join_events(struct joiner *joiner)
{
	const struct pidx_index *index = joiner->part->index;
	size_t count = index_count(index, ARRAY_EVENTS), known = joiner->firsts[ARRAY_EVENTS];
	SCOPED_VEC(bool) taken = { 0 };

	TRY(vec_resize(&taken, known + 1));
	TRY(arena_new(&joiner->joined->arena, &joiner->part->events, count));
	uint32_t *numbers = joiner->part->events;

	for (int loosely = 0; loosely < 2; loosely++) {
		for (size_t i = 0; i < count; i++) {
			if (!loosely || numbers[i] == known)
				numbers[i] = (uint32_t)find_event(
					joiner, index_string(index, index->tables.events[i].name),
					loosely, taken.at);
			taken.at[numbers[i]] = true;
		}
	}
	for (size_t i = 0; i < count; i++) {
		struct index_event event = index->tables.events[i],
				   *all = item_at(joiner, ARRAY_EVENTS, 0);

		/* The base counts too, since a flame graph is as wide as both sides. */
		if (numbers[i] < known &&
		    event.total.period > UINT64_MAX - all[numbers[i]].total.period)
			return error_new(
				"%s: with it, the periods of %s add up to more than 64 bits hold",
				index->path, index_string(index, event.name));
		event.total = joiner->part->is_base ? (struct pidx_weight){ 0 } : event.total;
		if (numbers[i] < known) {
			weight_add(&all[numbers[i]].total, event.total);
			all[numbers[i]].has_stacks |= event.has_stacks;
			continue;
		}
		numbers[i] = length_of(joiner, ARRAY_EVENTS);
		TRY(joiner_renumber(joiner, ARRAY_STRINGS, &event.name));
		TRY(vec_append(&joiner->arrays[ARRAY_EVENTS], &event, sizeof(event)));
	}
	return NULL;
}
