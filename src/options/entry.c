#include "options/entry.h"

#include "base/parse.h"

static bool is_called(const struct option_entry *entry, const char *name)
{
	for (struct bytes rest = bytes_of(entry->names); rest.size;) {
		struct bytes word = parse_word(&rest);

		if (bytes_start_with(word, "--") &&
		    bytes_equal((struct bytes){ word.data + 2, word.size - 2 }, name))
			return true;
	}
	return false;
}

const struct option_entry *option_find(enum option_user user, const char *name)
{
	struct option_walk walk = { .user = user };
	const struct option_entry *entry = option_next(&walk);

	while (entry && !is_called(entry, name))
		entry = option_next(&walk);
	return entry;
}

struct bytes option_name(const struct option_entry *entry)
{
	struct bytes rest = bytes_of(strstr(entry->names, "--"));

	return parse_word(&rest);
}

char option_letter(const struct option_entry *entry)
{
	return (char)(starts_with(entry->names, "--") ? 0 : entry->names[1]);
}

bool option_takes_value(const struct option_entry *entry)
{
	return entry->value || entry->choices;
}

void option_list_choices(const struct option_entry *entry, const char *separator, struct text *out)
{
	for (const struct option_choice *choice = entry->choices; choice->name; choice++)
		text_printf(out, "%s%s", choice == entry->choices ? "" : separator, choice->name);
}
