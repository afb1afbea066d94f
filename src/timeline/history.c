#include "timeline/history.h"

void histories_deinit(struct histories *histories)
{
	dict_deinit(&histories->all);
	vec_deinit(&histories->entries);
	vec_deinit(&histories->owners);
}

struct pidx_error *histories_expect(struct histories *histories, size_t entries)
{
	TRY(vec_reserve(&histories->entries, entries));
	return vec_reserve(&histories->owners, entries);
}

/* A process makes many changes in a short time. */
static inline struct history *find(struct histories *histories, int32_t key)
{
	uint32_t *recent = &histories->recent[(uint32_t)key % RECENT_HISTORIES];

	if (*recent < histories->all.count && histories->all.at[*recent].key == key)
		return &histories->all.at[*recent];
	struct history *history = dict_find(&histories->all, &key);

	if (history)
		*recent = (uint32_t)(history - histories->all.at);
	return history;
}

const struct history_entry *histories_latest(struct histories *histories, int32_t key)
{
	const struct history *history = find(histories, key);

	return history ? &histories->entries.at[history->last] : NULL;
}

struct pidx_error *histories_add(struct histories *histories, int32_t key,
				 struct history_entry entry)
{
	struct history *history = find(histories, key);

	if (history && !moment_before(histories->entries.at[history->last].from, entry.from)) {
		histories->entries.at[history->last] = entry;
		return NULL;
	}
	if (histories->entries.count == UINT32_MAX)
		return error_new("it has too many changes of threads and mappings");
	if (!history)
		TRY(dict_get(&histories->all, &key, &history));
	history->last = (uint32_t)histories->entries.count;
	history->count++;
	TRY(vec_push(&histories->owners, (uint32_t)(history - histories->all.at)));
	return vec_push(&histories->entries, entry);
}

struct pidx_error *histories_end(struct histories *histories)
{
	__typeof__(histories->entries) grouped = { 0 };
	uint32_t count = 0;

	TRY(vec_reserve(&grouped, histories->entries.count));
	vec_each(history, &histories->all) {
		history->last = count - 1;
		count += history->count;
	}
	for (; grouped.count < histories->entries.count; grouped.count++)
		grouped.at[++histories->all.at[histories->owners.at[grouped.count]].last] =
			histories->entries.at[grouped.count];
	vec_deinit(&histories->owners);
	vec_deinit(&histories->entries);
	histories->entries = grouped;
	return NULL;
}

const struct history_entry *histories_at(const struct histories *histories, int32_t key,
					 struct moment moment, struct period *valid)
{
	const struct history *history = dict_find(&histories->all, &key);

	if (!history)
		return NULL;
	const struct history_entry *own =
		&histories->entries.at[history->last + 1 - history->count];
	size_t after =
		COUNT_BEFORE(own, history->count, entry, !moment_before(moment, entry->from));

	if (after && moment_before(valid->from, own[after - 1].from))
		valid->from = own[after - 1].from;
	if (after < history->count && moment_before(own[after].from, valid->until))
		valid->until = own[after].from;
	return after ? &own[after - 1] : NULL;
}
