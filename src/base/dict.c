#include "base/dict.h"

#include "base/arena.h"

/* Every DICT has this layout. */
typedef DICT(char) any_dict;

struct pidx_error *slots_grow(struct slots *slots)
{
	size_t size = slots->at ? 4 * (slots->mask + 1) : 64;
	uint64_t *grown = slots->used < UINT32_MAX / 8 ? table_alloc(size, sizeof(*grown)) : NULL;

	if (!grown)
		return error_no_memory();
	for (size_t old = 0; slots->at && old <= slots->mask; old++) {
		if (!slots->at[old])
			continue;
		size_t i = slots->at[old] >> 32;
		while (grown[i & (size - 1)])
			i++;
		grown[i & (size - 1)] = slots->at[old];
	}
	free(slots->at);
	slots->at = grown;
	slots->mask = size - 1;
	return NULL;
}

void dict_deinit(void *dict)
{
	any_dict any;

	memcpy(&any, dict, sizeof(any));
	free(any.at);
	free(any.slots.at);
	memset(dict, 0, sizeof(any));
}

void dict_clear(void *dict)
{
	any_dict any;

	memcpy(&any, dict, sizeof(any));
	if (any.slots.mask > 16 * any.slots.used + 64) {
		free(any.slots.at);
		any.slots = (struct slots){ 0 };
	} else if (any.slots.at) {
		memset(any.slots.at, 0, (any.slots.mask + 1) * sizeof(*any.slots.at));
	}
	any.count = any.slots.used = 0;
	memcpy(dict, &any, sizeof(any));
}

void strings_deinit(struct strings *strings)
{
	vec_deinit(&strings->pool);
	free(strings->slots.at);
	strings->slots = (struct slots){ 0 };
}

static bool holds(const struct strings *strings, uint32_t offset, struct bytes string)
{
	return string.size < strings->pool.count - offset &&
	       memcmp(strings->pool.at + offset, string.data, string.size) == 0 &&
	       strings->pool.at[offset + string.size] == '\0';
}

struct pidx_error *strings_add_bytes(struct strings *strings, struct bytes string, uint32_t *offset)
{
	struct slots *slots = &strings->slots;

	*offset = 0;
	if (!strings->pool.count)
		TRY(vec_push(&strings->pool, '\0'));
	if (!string.size)
		return NULL;
	if (2 * slots->used >= slots->mask)
		TRY(slots_grow(slots));

	uint64_t tag = XXH3_64bits(string.data, string.size) >> 32;
	size_t i = tag & slots->mask;
	for (; slots->at[i]; i = (i + 1) & slots->mask) {
		*offset = (uint32_t)slots->at[i];
		if (slots->at[i] >> 32 == tag && holds(strings, *offset, string))
			return NULL;
	}
	if (string.size >= UINT32_MAX - strings->pool.count)
		return error_new("the names add up to more than 4 GB");
	*offset = (uint32_t)strings->pool.count;
	TRY(vec_append(&strings->pool, string.data, string.size));
	TRY(vec_push(&strings->pool, '\0'));
	slots->at[i] = tag << 32 | *offset;
	slots->used++;
	return NULL;
}

struct pidx_error *strings_add(struct strings *strings, const char *string, uint32_t *offset)
{
	struct bytes bytes = { (const uint8_t *)string, string ? strlen(string) : 0 };

	return strings_add_bytes(strings, bytes, offset);
}
