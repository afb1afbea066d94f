#include "join/joiner.h"

static struct pidx_error *move_string(struct joiner *joiner, uint32_t *offset)
{
	const char *string = index_string(joiner->part->index, *offset);
	struct moved_string *moved = &joiner->moved[*offset % COUNT_OF(joiner->moved)];

	if (moved->string != string) {
		TRY(strings_add(&joiner->strings, string, &moved->offset));
		moved->string = string;
	}
	*offset = moved->offset;
	return NULL;
}

struct pidx_error *joiner_renumber(struct joiner *joiner, enum index_array target, uint32_t *number)
{
	if (target == ARRAY_STRINGS)
		return move_string(joiner, number);
	if (target == ARRAY_EVENTS)
		*number = joiner->part->events[*number];
	else if (target == ARRAY_FUNCTIONS)
		*number = joiner->functions.at[*number].number;
	else if (target != ARRAY_SOURCES || *number)
		*number += joiner->firsts[target];
	return NULL;
}

struct pidx_error *joiner_copy_item(struct joiner *joiner, enum index_array array, size_t number)
{
	const struct array_layout *layout = &index_arrays[array];

	TRY(vec_append(&joiner->arrays[array],
		       (const char *)joiner->part->index->arrays[array] +
			       number * layout->item_size,
		       layout->item_size));
	char *copy = item_at(joiner, array, length_of(joiner, array) - 1);
	for (size_t i = 0; i < layout->reference_count; i++)
		TRY(joiner_renumber(joiner, layout->references[i].array,
				    (uint32_t *)(void *)(copy + layout->references[i].offset)));
	return NULL;
}
