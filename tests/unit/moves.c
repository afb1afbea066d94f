#include "unit.h"

#include "base/path_tails.h"
#include "identity/script_moves.h"

enum {
	MOST = 12
};

static bool ends_in_parts(const char *path, const char *tail)
{
	size_t length = strlen(path), own = strlen(tail);

	return ends_with(path, tail) && (length == own || path[length - own - 1] == '/');
}

PROPERTY(a_tail_is_the_shortest_that_fits_no_other_path, 300)
{
	SCOPED(strings_deinit) struct strings distinct = { 0 };
	SCOPED(vec_deinit) listed_paths paths = { 0 };
	SCOPED_TEXT path = { 0 };
	uint32_t offset;

	for (uint64_t left = 1 + BELOW(MOST); left; left--) {
		text_set(&path, "%s%c", BELOW(2) ? "/" : "", (char)('a' + BELOW(2)));
		for (uint64_t parts = BELOW(4); parts; parts--)
			text_printf(&path, "/%c", (char)('a' + BELOW(2)));
		ok(strings_add(&distinct, text_string(&path), &offset));
	}
	for (offset = 1; offset < distinct.pool.count;
	     offset += strlen(distinct.pool.at + offset) + 1)
		ok(vec_push(&paths, (struct listed_path){ .path = distinct.pool.at + offset }));
	ok(paths_shorten(&paths));
	vec_each(own, &paths) {
		const char *shorter = strchr(own->tail, '/');
		bool needed = !shorter;

		assert_true(own->tail[0] == '/' || ends_in_parts(own->path, own->tail));
		vec_each(other, &paths) {
			if (other == own)
				continue;
			assert_string_not_equal(other->tail, own->tail);
			assert_true(own->tail == own->path ||
				    !ends_in_parts(other->path, own->tail));
			needed |= shorter && ends_in_parts(other->path, shorter + 1);
		}
		assert_true(needed);
	}
}

/* Each run samples some of the functions, and both the last, whose name is its own. */
PROPERTY(functions_are_followed_past_lines_added_at_the_top, 500)
{
	static const char *const names[] = { "", "", "run", "get a" };
	SCOPED(script_moves_deinit) struct script_moves moves = { 0 };
	SCOPED_TEXT found = { 0 };
	char symbols[MOST][2][64];
	unsigned added = (unsigned)BELOW(4), line = 1;
	bool in_both[MOST];

	for (size_t i = 0; i < MOST; i++) {
		const char *name = i + 1 < MOST ? names[BELOW(COUNT_OF(names))] : "main";

		line += 1 + (unsigned)BELOW(3);
		in_both[i] = i + 1 == MOST || BELOW(4);
		for (unsigned in_base = 0; in_base < 2; in_base++) {
			snprintf(symbols[i][in_base], sizeof(symbols[i][in_base]),
				 "JS:*%s /w.js:%u:5", name, in_base ? line : line + added);
			if (in_base || in_both[i])
				ok(script_moves_note(&moves, symbols[i][in_base], in_base));
		}
	}
	ok(script_moves_decide(&moves));
	for (size_t i = 0; i < MOST; i++) {
		ok(script_moves_apply(&moves, symbols[i][1], &found));
		if (in_both[i])
			assert_string_equal(text_string(&found), symbols[i][0]);
		else
			assert_true(!found.size || ends_with(text_string(&found), " in the base"));
	}
}

PROPERTY(any_symbol_compared_with_itself_stays_as_it_is, 3000)
{
	static const char *const pieces[] = {
		"JS", ":", "::", "*", " ", "@", "/", "a", ":1", ":23", ":99999999999", "file://"
	};
	SCOPED(script_moves_deinit) struct script_moves moves = { 0 };
	SCOPED_TEXT symbol = { 0 }, found = { 0 };

	for (uint64_t left = BELOW(9); left; left--)
		text_puts(&symbol, pieces[BELOW(COUNT_OF(pieces))]);
	for (int in_base = 0; in_base < 2; in_base++)
		ok(script_moves_note(&moves, text_string(&symbol), in_base));
	ok(script_moves_decide(&moves));
	ok(script_moves_apply(&moves, text_string(&symbol), &found));
	assert_string_equal(text_string(found.size ? &found : &symbol), text_string(&symbol));
}
