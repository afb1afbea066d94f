#include "symbols/line_cache.h"

#include "base/dict.h"
#include "base/sort.h"

/* An entry that has gathered more starts anew, since every build reads it whole. */
enum {
	MOST_ANSWERS_KEPT = 1 << 18
};

enum {
	ANSWERS,
	CALLS,
	STRINGS
};

/* An answer or a call. Its strings and its call are given plus one, and 0 is none. */
struct stored {
	uint64_t subject; /* the address, or the function that is called */
	uint32_t file, line;
	uint32_t declared_file, declared_line;
	uint32_t within, unused;
};

struct storer {
	VEC(struct stored) answers, calls;
	struct strings strings;
	DICT(struct numbered {
		const void *key;
		uint32_t plus_one;
	}) numbers; /* of calls and strings */
	VEC(const struct inlined_call *) unstored;
	vec_keyed order, spare;
};

void known_lines_deinit(struct known_lines *known)
{
	vec_deinit(&known->answers);
	vec_deinit(&known->calls);
	mapped_close(&known->backing);
}

static const char *string_at(struct bytes strings, uint64_t plus_one)
{
	return plus_one ? (const char *)strings.data + plus_one - 1 : NULL;
}

static const struct stored *items_of(struct bytes part, size_t *count)
{
	*count = part.size / sizeof(struct stored);
	return (const void *)part.data;
}

static bool holds_together(const struct bytes *parts)
{
	size_t answer_count, call_count, size = parts[STRINGS].size;
	const struct stored *answers = items_of(parts[ANSWERS], &answer_count),
			    *calls = items_of(parts[CALLS], &call_count);
	bool sound = parts[ANSWERS].size % sizeof(struct stored) == 0 &&
		     (!size || !parts[STRINGS].data[size - 1]);

	for (size_t i = 0; sound && i < answer_count; i++)
		sound = answers[i].file <= size && answers[i].within <= call_count;
	for (size_t i = 0; sound && i < call_count; i++)
		sound = calls[i].file <= size && calls[i].declared_file <= size &&
			calls[i].subject <= size && calls[i].within <= i;
	return sound;
}

struct pidx_error *known_lines_load(const char *folder, const struct cache_key *key,
				    struct known_lines *known)
{
	struct bytes parts[CACHE_PARTS];
	size_t count;

	if (!cache_read(folder, key, &known->backing, parts) || !holds_together(parts))
		return NULL;
	const struct stored *stored = items_of(parts[CALLS], &count);

	TRY(vec_resize(&known->calls, count));
	for (size_t i = 0; i < count; i++, stored++)
		known->calls.at[i] = (struct inlined_call){
			string_at(parts[STRINGS], stored->subject),
			{ string_at(parts[STRINGS], stored->file), stored->line },
			{ string_at(parts[STRINGS], stored->declared_file), stored->declared_line },
			stored->within ? &known->calls.at[stored->within - 1] : NULL
		};
	stored = items_of(parts[ANSWERS], &count);
	TRY(vec_resize(&known->answers, count));
	for (size_t i = 0; i < count; i++, stored++)
		known->answers.at[i] = (struct line_query){
			.address = stored->subject,
			.place = { string_at(parts[STRINGS], stored->file), stored->line },
			.inlined = stored->within ? &known->calls.at[stored->within - 1] : NULL
		};
	return NULL;
}

static void storer_deinit(struct storer *storer)
{
	vec_deinit(&storer->answers);
	vec_deinit(&storer->calls);
	strings_deinit(&storer->strings);
	dict_deinit(&storer->numbers);
	vec_deinit(&storer->unstored);
	vec_deinit(&storer->order);
	vec_deinit(&storer->spare);
}

static struct pidx_error *store_string(struct storer *storer, const void *string,
				       uint32_t *plus_one)
{
	struct numbered *number;

	TRY(dict_get(&storer->numbers, &string, &number));
	if (string && !number->plus_one) {
		TRY(strings_add(&storer->strings, string, &number->plus_one));
		number->plus_one++;
	}
	*plus_one = number->plus_one;
	return NULL;
}

/* From the outermost inwards, since a call refers to the one that it is within. */
static struct pidx_error *store_calls(struct storer *storer, const struct inlined_call *call,
				      uint32_t *plus_one)
{
	struct numbered *number = NULL;

	for (; call && !(number = dict_find(&storer->numbers, &(const void *){ call }));
	     call = call->within)
		TRY(vec_push(&storer->unstored, call));
	for (*plus_one = number ? number->plus_one : 0; storer->unstored.count;) {
		call = storer->unstored.at[--storer->unstored.count];
		struct stored stored = { .line = call->call_site.line,
					 .declared_line = call->declared.line,
					 .within = *plus_one };
		uint32_t function;

		TRY(store_string(storer, call->call_site.file, &stored.file));
		TRY(store_string(storer, call->declared.file, &stored.declared_file));
		TRY(store_string(storer, call->function, &function));
		stored.subject = function;
		TRY(vec_push(&storer->calls, stored));
		TRY(dict_get(&storer->numbers, &(const void *){ call }, &number));
		*plus_one = number->plus_one = (uint32_t)storer->calls.count;
	}
	return NULL;
}

struct pidx_error *known_lines_store(const char *folder, const struct cache_key *key,
				     const char *label, const struct known_lines *known,
				     const struct line_query *fresh, size_t count)
{
	SCOPED(storer_deinit) struct storer storer = { 0 };
	size_t all = count + (known->answers.count < MOST_ANSWERS_KEPT ? known->answers.count : 0);

	for (size_t i = 0; i < all; i++)
		TRY(vec_push(
			&storer.order,
			(struct keyed){
				(i < count ? &fresh[i] : &known->answers.at[i - count])->address,
				i }));
	TRY(sort_keyed(&storer.order, &storer.spare));
	vec_each(item, &storer.order) {
		const struct line_query *answer = item->value < count
							  ? &fresh[item->value]
							  : &known->answers.at[item->value - count];
		struct stored stored = { .subject = answer->address, .line = answer->place.line };

		TRY(store_string(&storer, answer->place.file, &stored.file));
		TRY(store_calls(&storer, answer->inlined, &stored.within));
		TRY(vec_push(&storer.answers, stored));
	}
	return cache_write(folder, key, label,
			   (struct bytes[]){ CACHE_PART(storer.answers), CACHE_PART(storer.calls),
					     CACHE_PART(storer.strings.pool) });
}
