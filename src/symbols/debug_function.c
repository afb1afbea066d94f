#include "symbols/debug_function.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <dwarf.h>
#include <stdio.h>

enum {
	MOST_REFERENCES = 16
};

struct opened_unit {
	struct debug_unit unit; /* first, so that an entry leads to its table */
	struct line_table table;
	bool sound;
};

struct other_unit {
	const uint64_t *key; /* its place in its file's list */
	struct opened_unit *opened;
};

void describer_deinit(struct describer *describer)
{
	vec_each(other, &describer->others) {
		if (!other->opened)
			continue;
		debug_unit_deinit(&other->opened->unit);
		line_table_deinit(&other->opened->table);
		free(other->opened);
	}
	dict_deinit(&describer->others);
}

/* Sets *out to NULL if no sound unit holds the offset. */
static struct pidx_error *unit_around(struct describer *describer, const struct debug_file *file,
				      uint64_t offset, struct debug_unit **out)
{
	size_t after = COUNT_BEFORE(file->units.at, file->units.count, start, *start <= offset);
	const uint64_t *start = after ? &file->units.at[after - 1] : NULL;
	struct other_unit *other;

	*out = NULL;
	if (!start)
		return NULL;
	TRY(dict_get(&describer->others, &start, &other));
	if (!other->opened) {
		struct opened_unit *opened = other->opened = calloc(1, sizeof(*opened));

		if (!opened)
			return error_no_memory();
		opened->sound = debug_unit_open(file, *start, NULL, &opened->unit);
		if (opened->sound)
			line_table_open(&opened->unit, &opened->table);
	}
	*out = other->opened->sound ? &other->opened->unit : NULL;
	return debug_unit_check(&other->opened->unit);
}

/* Leaves an entry without attributes if the reference leads nowhere. */
static struct pidx_error *follow(struct describer *describer, struct debug_entry *entry,
				 enum debug_attribute attribute)
{
	uint64_t offset;
	const struct debug_file *file = debug_reference(entry, attribute, &offset);
	struct debug_unit *unit = file ? entry->unit : NULL;

	if (file && (file != unit->file || offset < unit->start || offset >= unit->end))
		TRY(unit_around(describer, file, offset, &unit));
	if (!unit || !debug_entry_at(unit, offset, entry))
		entry->present = 0;
	return unit ? debug_unit_check(unit) : NULL;
}

/* Moves to the first of the entry and its origins that has the attribute. */
static struct pidx_error *seek(struct describer *describer, struct debug_entry *entry,
			       enum debug_attribute attribute)
{
	for (int i = 0; i < MOST_REFERENCES && entry->present && !debug_has(entry, attribute); i++)
		TRY(follow(describer, entry, AT_ORIGIN));
	return NULL;
}

/* g++ does not say where a lambda's operator() is, but does for the class that `this` points to. */
static struct pidx_error *seek_class(struct describer *describer, struct debug_entry *entry)
{
	TRY(seek(describer, entry, AT_OBJECT_POINTER));
	TRY(follow(describer, entry, AT_OBJECT_POINTER));
	TRY(seek(describer, entry, AT_TYPE));
	for (int i = 0; i < MOST_REFERENCES && debug_has(entry, AT_TYPE); i++)
		TRY(follow(describer, entry, AT_TYPE));
	return NULL;
}

static struct pidx_error *find_declaration(struct describer *describer, struct debug_entry entry,
					   struct source_place *place)
{
	struct debug_entry with_line = entry;
	const struct line_file *file;

	TRY(seek(describer, &with_line, AT_DECL_LINE));
	if (!debug_has(&with_line, AT_DECL_LINE)) {
		TRY(seek_class(describer, &entry));
		with_line = entry;
	}
	TRY(seek(describer, &entry, AT_DECL_FILE));
	if (!debug_has(&with_line, AT_DECL_LINE) || !debug_has(&entry, AT_DECL_FILE))
		return NULL;
	TRY(line_table_file(entry.unit == describer->unit
				    ? describer->table
				    : &((struct opened_unit *)entry.unit)->table,
			    debug_number(&entry, AT_DECL_FILE, 0), describer->arena, &file));
	*place = (struct source_place){ file ? file->path : NULL,
					(uint32_t)debug_number(&with_line, AT_DECL_LINE, 0) };
	return NULL;
}

struct pidx_error *describe_function(struct describer *describer, uint64_t offset,
				     enum description description, struct debug_function *function)
{
	struct debug_entry own = { 0 };

	*function = (struct debug_function){ 0 };
	if (!debug_entry_at(describer->unit, offset, &own))
		return NULL;
	struct debug_entry entry = own;

	for (int i = 0; i < MOST_REFERENCES && entry.present; i++) {
		if (!function->name)
			function->name = debug_string(&entry, AT_NAME);
		if (!function->linkage_name)
			function->linkage_name = debug_string(&entry, AT_LINKAGE_NAME);
		if (function->name && function->linkage_name)
			break;
		TRY(follow(describer, &entry, AT_ORIGIN));
	}
	return function->linkage_name && description != DESCRIBE_ALL
		       ? NULL
		       : find_declaration(describer, own, &function->declared);
}

/* Compilers append ".cold" and the like, and linkers a version. */
static bool starts_symbol(const char *name, const char *symbol)
{
	return name && starts_with(symbol, name) && strchr(".@", symbol[strlen(name)]);
}

bool function_has_symbol(const struct debug_function *function, const char *symbol)
{
	char word[256];

	if (starts_symbol(function->linkage_name, symbol) || starts_symbol(function->name, symbol))
		return true;
	if (function->linkage_name || !function->name || !is_mangled(symbol))
		return false;
	/* g++ gives no linkage name to a function that other units cannot call. */
	int length = (int)strcspn(function->name, "<");

	snprintf(word, sizeof(word), "%d%.*s", length, length, function->name);
	return strstr(symbol, word);
}
