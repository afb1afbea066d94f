#include "symbols/line_cache.h"

#include "base/dict.h"
#include "base/sort.h"

/* An entry that has gathered more starts anew, since every build reads it whole. */
enum {
	MOST_ANSWERS_KEPT = 1 << 18
};

enum {
	COVERAGE,
	ANSWERS,
	CALLS,
	STRINGS
};

/* Strings and calls are given plus one, and 0 is none. */
struct stored_answer {
	uint64_t address;
	uint32_t file, line, md5, alias;
	uint32_t inlined, as_inlined;
};

struct stored_call {
	uint32_t function, file, line;
	uint32_t declared_file, declared_line;
	uint32_t within;
};

struct storer {
	VEC(struct stored_answer) answers;
	VEC(struct stored_call) calls;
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
	vec_deinit(&known->coverage);
	mapped_close(&known->backing);
}

static const char *string_at(struct bytes strings, uint64_t plus_one)
{
	return plus_one ? (const char *)strings.data + plus_one - 1 : NULL;
}

static const struct inlined_call *call_at(const struct known_lines *known, uint32_t plus_one)
{
	return plus_one ? &known->calls.at[plus_one - 1] : NULL;
}

static bool is_consistent(const struct bytes *parts)
{
	const struct stored_answer *answers = (const void *)parts[ANSWERS].data;
	const struct stored_call *calls = (const void *)parts[CALLS].data;
	size_t call_count = parts[CALLS].size / sizeof(*calls), size = parts[STRINGS].size;
	bool sound = parts[COVERAGE].size % sizeof(struct covered_range) == 0 &&
		     parts[ANSWERS].size % sizeof(*answers) == 0 &&
		     (!size || !parts[STRINGS].data[size - 1]);

	for (size_t i = 0; sound && i < parts[ANSWERS].size / sizeof(*answers); i++)
		sound = answers[i].file <= size && answers[i].md5 <= size &&
			answers[i].inlined <= call_count && answers[i].as_inlined <= call_count;
	for (size_t i = 0; sound && i < call_count; i++)
		sound = calls[i].file <= size && calls[i].declared_file <= size &&
			calls[i].function <= size && calls[i].within <= i;
	return sound;
}

struct pidx_error *known_lines_load(const char *folder, const struct cache_key *key,
				    struct known_lines *known)
{
	struct bytes parts[CACHE_PARTS];

	if (!cache_read(folder, key, &known->backing, parts) || !is_consistent(parts))
		return NULL;
	const struct stored_answer *answer = (const void *)parts[ANSWERS].data;
	const struct stored_call *call = (const void *)parts[CALLS].data;
	const struct bytes strings = parts[STRINGS];

	known->is_stored = true;
	TRY(vec_append(&known->coverage, parts[COVERAGE].data,
		       parts[COVERAGE].size / sizeof(struct covered_range)));
	TRY(vec_resize(&known->calls, parts[CALLS].size / sizeof(*call)));
	for (size_t i = 0; i < known->calls.count; i++, call++)
		known->calls.at[i] =
			(struct inlined_call){ string_at(strings, call->function),
					       { string_at(strings, call->file), call->line },
					       { string_at(strings, call->declared_file),
						 call->declared_line },
					       call_at(known, call->within) };
	TRY(vec_resize(&known->answers, parts[ANSWERS].size / sizeof(*answer)));
	for (size_t i = 0; i < known->answers.count; i++, answer++)
		known->answers.at[i] = (struct line_query){
			.address = answer->address,
			.alias = answer->alias,
			.place = { string_at(strings, answer->file), answer->line },
			.md5 = string_at(strings, answer->md5),
			.inlined = call_at(known, answer->inlined),
			.as_inlined = call_at(known, answer->as_inlined),
		};
	return NULL;
}

/* As COUNT_BEFORE, but it first tries the last result and the one after. */
#define COUNT_BEFORE_NEAR(last, vec, item, before)                                                 \
	({                                                                                         \
		size_t low = (last) - ((last) > 0),                                                \
		       high = (last) + 2 < (vec)->count ? (last) + 2 : (vec)->count,               \
		       near = low + COUNT_BEFORE((vec)->at + low, high - low, item, before);       \
		(near > low || !low) && (near < high || high == (vec)->count)                      \
			? near                                                                     \
			: COUNT_BEFORE((vec)->at, (vec)->count, item, before);                     \
	})

bool known_lines_cover(const struct known_lines *known, uint64_t address,
		       struct known_position *position)
{
	if (!known->coverage.count)
		return false;
	size_t at = position->range =
		COUNT_BEFORE_NEAR(position->range, &known->coverage, range, range->end <= address);

	return at < known->coverage.count && known->coverage.at[at].start <= address;
}

const struct line_query *known_lines_find(const struct known_lines *known, uint64_t address,
					  struct known_position *position)
{
	if (!known->answers.count)
		return NULL;
	size_t at = position->answer = COUNT_BEFORE_NEAR(position->answer, &known->answers, answer,
							 answer->address < address);

	return at < known->answers.count && known->answers.at[at].address == address
		       ? &known->answers.at[at]
		       : NULL;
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
		struct stored_call stored = { .line = call->call_site.line,
					      .declared_line = call->declared.line,
					      .within = *plus_one };

		TRY(store_string(storer, call->call_site.file, &stored.file));
		TRY(store_string(storer, call->declared.file, &stored.declared_file));
		TRY(store_string(storer, call->function, &stored.function));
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
		struct stored_answer stored = { .address = answer->address,
						.line = answer->place.line,
						.alias = answer->alias };

		TRY(store_string(&storer, answer->place.file, &stored.file));
		TRY(store_string(&storer, answer->md5, &stored.md5));
		TRY(store_calls(&storer, answer->inlined, &stored.inlined));
		TRY(store_calls(&storer, answer->as_inlined, &stored.as_inlined));
		TRY(vec_push(&storer.answers, stored));
	}
	return cache_write(folder, key, label,
			   (struct bytes[]){ CACHE_PART(known->coverage),
					     CACHE_PART(storer.answers), CACHE_PART(storer.calls),
					     CACHE_PART(storer.strings.pool) });
}
