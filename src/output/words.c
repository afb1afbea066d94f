#include "output/words.h"

static bool separates(uint8_t byte)
{
	return byte == ',' || byte == '\n' || byte == ' ';
}

bool word_take(struct bytes *list, struct word *word)
{
	const uint8_t *next = list->data, *end = next + list->size;

	while (next < end && separates(*next))
		next++;
	if (next == end)
		return false;
	word->sign = (char)(*next == '+' || *next == '-' ? *next++ : 0);
	word->name.data = next;
	while (next < end && !separates(*next))
		next++;
	word->name.size = (size_t)(next - word->name.data);
	*list = (struct bytes){ next, (size_t)(end - next) };
	return true;
}

void words_add(struct text *list, struct bytes name)
{
	text_append(list, ",", list->size > 0);
	text_append(list, name.data, name.size);
}
