/*
 * Besides the faults in v8.h, some releases of V8 write each file name one entry late. But
 * unoptimised code inlines nothing and has its script in its own name, so it tells in which script
 * a line and column of optimised code lie.
 */
#include "symbols/jit_lines.h"

#include "symbols/v8.h"

enum {
	ENTRY_HEAD = 16,
	MOST_PADDING = 7
};

struct jit_entry {
	uint64_t offset;
	uint32_t line, column;
	const char *file;	    /* NULL if it is garbled */
	uint32_t shortest, longest; /* the length of that; padding leaves the last one's in doubt */
	size_t order;
};

struct read_load {
	uint32_t key;
	size_t first, count; /* in the entries, by offset */
};

struct v8_position {
	struct position_key {
		int32_t pid;
		uint32_t line, column, script_length;
	} key;
	const char *script; /* not terminated */
	bool in_several;
};

void jit_lines_deinit(struct jit_lines *lines)
{
	dict_deinit(&lines->loads);
	vec_deinit(&lines->entries);
	dict_deinit(&lines->positions);
	dict_deinit(&lines->processes);
}

static uint64_t offset_of(const struct jit_function *function, uint64_t address)
{
	return address - function->first_address - (function->from_v8 ? V8_LINE_SHIFT : 0);
}

/* A garbled name may hold zeroes, so it ends where an entry with an address in the code begins. */
static void take_v8_name(const struct jit_function *function, struct cursor *c,
			 struct jit_entry *entry)
{
	const uint8_t *name = c->next;
	size_t length = 0;

	while (length + 1 + ENTRY_HEAD < c->left &&
	       (name[length] ||
		offset_of(function, load_u64(name + length + 1, c->swap)) > function->code.size))
		length++;
	bool is_last = length + 1 + ENTRY_HEAD >= c->left;

	length = is_last ? c->left - 1 : length;
	entry->longest = (uint32_t)length;
	entry->shortest = (uint32_t)(!is_last		     ? length
				     : length > MOST_PADDING ? length - MOST_PADDING
							     : 0);
	if (!name[length] && strlen((const char *)name) >= entry->shortest &&
	    !v8_is_garbled((const char *)name))
		entry->file = (const char *)name;
	cursor_take(c, length + 1);
}

/* Appends them in the order of the record. */
static struct pidx_error *read_entries(struct jit_lines *lines, const struct jit_function *function)
{
	struct jit_entry last = { 0 };

	for (struct cursor c = cursor_over(function->lines, function->swap); c.left > ENTRY_HEAD;) {
		struct jit_entry entry = { .offset = offset_of(function, cursor_u64(&c)),
					   .order = lines->entries.count };

		entry.line = cursor_u32(&c);
		entry.column = cursor_u32(&c);
		if (c.left >= 2 && c.next[0] == 0xff && !c.next[1]) { /* the same file again */
			entry.file = last.file;
			entry.shortest = last.shortest;
			entry.longest = last.longest;
			cursor_take(&c, 2);
		} else if (function->from_v8) {
			take_v8_name(function, &c, &entry);
		} else {
			entry.file = cursor_terminated(&c);
		}
		TRY(vec_push(&lines->entries, last = entry));
	}
	return NULL;
}

/* Empty if the name does not end in a script of the entry's length. */
static struct bytes script_in_name(const char *name, const struct jit_entry *entry)
{
	const char *end = v8_end_of_script(name);

	for (size_t length = entry->shortest;
	     end && length <= entry->longest && length < (size_t)(end - name); length++)
		if (*(end - length - 1) == ' ')
			return (struct bytes){ (const uint8_t *)end - length, length };
	return (struct bytes){ 0 };
}

static struct pidx_error *add_position(struct jit_lines *lines, int32_t pid,
				       const struct jit_entry *entry, struct bytes script)
{
	struct position_key key = { pid, entry->line, entry->column, (uint32_t)script.size };
	struct v8_position *position;

	if (!script.size)
		return NULL;
	TRY(dict_get(&lines->positions, &key, &position));
	position->in_several |=
		position->script && memcmp(position->script, script.data, script.size) != 0;
	position->script = (const char *)script.data;
	return NULL;
}

/* Optimised code also begins with a position of its own. */
static struct pidx_error *list_positions(struct jit_lines *lines, int32_t pid)
{
	const struct jit_code *code = lines->code;
	const size_t first = lines->entries.count;
	struct listed_process *process;

	if (dict_find(&lines->processes, &pid))
		return NULL;
	TRY(dict_get(&lines->processes, &pid, &process));
	for (size_t load = 0; load < code->loads.count; load++) {
		if (code->loads.at[load].pid != pid || !code->functions.at[load].from_v8)
			continue;
		const char *name = strings_at(&code->strings, code->functions.at[load].name);

		TRY(read_entries(lines, &code->functions.at[load]));
		for (size_t i = first;
		     i < lines->entries.count && (i == first || v8_is_unoptimised(name)); i++)
			TRY(add_position(lines, pid, &lines->entries.at[i],
					 script_in_name(name, &lines->entries.at[i])));
		lines->entries.count = first;
	}
	return NULL;
}

/* Of the scripts as long as this entry's name or the next one's, the only one with its position. */
static struct bytes script_by_position(const struct jit_lines *lines, int32_t pid,
				       const struct jit_entry *entry, const struct jit_entry *next)
{
	const struct jit_entry *const lengths[] = { entry, next };
	const struct v8_position *only = NULL;

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		for (uint64_t length = lengths[i]->shortest; length <= lengths[i]->longest;
		     length++) {
			struct position_key key = { pid, entry->line, entry->column,
						    (uint32_t)length };
			const struct v8_position *found = dict_find(&lines->positions, &key);

			if (found && (found->in_several || (only && found != only)))
				return (struct bytes){ 0 };
			only = found ? found : only;
		}
	}
	return only ? (struct bytes){ (const uint8_t *)only->script, only->key.script_length }
		    : (struct bytes){ 0 };
}

static struct pidx_error *mend_v8_files(struct jit_lines *lines, uint32_t load, size_t first)
{
	int32_t pid = lines->code->loads.at[load].pid;
	bool inlines_others = false; /* else the last name, which none follows, is taken as it is */

	for (size_t i = first, end = lines->entries.count; i < end; i++) {
		size_t next = i + (i + 1 < end);
		const char *own = lines->entries.at[i].file, *later = lines->entries.at[next].file;

		if (own && later && strcmp(own, later) == 0 && (next > i || !inlines_others))
			continue;
		inlines_others = true;
		TRY(list_positions(lines, pid));
		struct jit_entry *entry = &lines->entries.at[i];
		struct bytes script =
			script_by_position(lines, pid, entry, &lines->entries.at[next]);

		entry->file = NULL;
		if (script.size)
			TRY(arena_printf(lines->arena, &entry->file, "%.*s",
					 BYTES_ARGUMENTS(script)));
	}
	return NULL;
}

static int compare_entries(const void *first, const void *second)
{
	const struct jit_entry *a = first, *b = second;

	return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->order, b->order);
}

static struct pidx_error *read_load(struct jit_lines *lines, struct read_load *load)
{
	const struct jit_function *function = &lines->code->functions.at[load->key];

	if (function->from_v8 &&
	    v8_is_unoptimised(strings_at(&lines->code->strings, function->name)))
		return NULL;
	load->first = lines->entries.count;
	TRY(read_entries(lines, function));
	if (function->from_v8)
		TRY(mend_v8_files(lines, load->key, load->first));
	load->count = lines->entries.count - load->first;
	if (load->count)
		qsort(lines->entries.at + load->first, load->count, sizeof(*lines->entries.at),
		      compare_entries);
	return NULL;
}

struct pidx_error *jit_line_at(struct jit_lines *lines, uint32_t load, uint64_t offset,
			       struct source_place *place)
{
	size_t known = lines->loads.count;
	struct read_load *read;

	*place = (struct source_place){ 0 };
	TRY(dict_get(&lines->loads, &load, &read));
	if (lines->loads.count > known)
		TRY(read_load(lines, read));
	if (!read->count)
		return NULL;
	const struct jit_entry *entries = lines->entries.at + read->first;
	size_t after = COUNT_BEFORE(entries, read->count, entry, entry->offset <= offset);

	if (after && entries[after - 1].file && *entries[after - 1].file)
		*place = (struct source_place){ entries[after - 1].file, entries[after - 1].line };
	return NULL;
}
