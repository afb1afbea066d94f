/* Reading an entry of the option table. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "options/table.h"

/* By a long name without its dashes. NULL if the user takes no such option. */
const struct option_entry *option_find(enum option_user user, const char *name);
/* The first long name, with its dashes. */
struct bytes option_name(const struct option_entry *entry);
/* Or 0. */
char option_letter(const struct option_entry *entry);
bool option_takes_value(const struct option_entry *entry);
/* Appends the names of the choices. */
void option_list_choices(const struct option_entry *entry, const char *separator, struct text *out);
