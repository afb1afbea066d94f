/* The words of -F: lists with commas, each list on a line of its own. */
#pragma once

#include "base/parse.h"
#include "base/text.h"

struct word {
	struct bytes name;
	char sign; /* '+', '-' or 0 */
};

/* Takes the next that is not empty, from a list or from several. False at the end. */
bool word_take(struct bytes *list, struct word *word);

static inline bool word_is(struct word word, const char *name)
{
	return bytes_equal(word.name, name);
}

/* Appends a name to a list with commas. */
void words_add(struct text *list, struct bytes name);

/* Whether -F, which may be NULL, starts from the usual fields. */
static inline bool words_amend(const char *fields)
{
	return !fields || *fields == '+' || *fields == '-';
}
