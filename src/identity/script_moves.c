#include "identity/script_moves.h"

#include "base/parse.h"
#include "base/path_tails.h"

/* HEAD PATH:LINE[:COLUMN], where the head is a tier, if any, and then a name, if any. */
struct script_symbol {
	struct bytes head, name, path;
	uint32_t line, column; /* the column is NO_COLUMN if it has none */
};

#define NO_COLUMN UINT32_MAX

typedef VEC(struct script_place *) place_list;

void script_moves_deinit(struct script_moves *moves)
{
	strings_deinit(&moves->strings);
	dict_deinit(&moves->places);
}

static struct bytes between(const char *start, const char *end)
{
	return (struct bytes){ (const uint8_t *)start, (size_t)(end - start) };
}

static bool take_last_number(const char *symbol, const char **end, uint32_t *out)
{
	const char *start = *end;
	uint64_t number;

	while (start > symbol && start[-1] >= '0' && start[-1] <= '9')
		start--;
	if (start == symbol || start[-1] != ':' || !parse_decimal(between(start, *end), &number) ||
	    number > INT32_MAX)
		return false;
	*out = (uint32_t)number;
	*end = start - 1;
	return true;
}

/* V8 puts a space before the path, Ruby an @ and LuaJIT ::. A whole path may hold any of them. */
static const char *find_path(const char *symbol, const char *end)
{
	const char *last = NULL;

	for (const char *next = symbol + 1; next < end; next++) {
		if (next[-1] != ' ' && next[-1] != '@' &&
		    (next < symbol + 2 || !starts_with(next - 2, "::")))
			continue;
		if (*next == '/' || starts_with(next, "file://"))
			return next;
		last = next;
	}
	return last;
}

/* V8's is a kind of code, as in JS:, and a mark for the compiler that made it. */
static const char *past_tier(const char *symbol)
{
	const char *colon = symbol + strcspn(symbol, ": @");

	return *colon == ':' && colon[1] != ':' ? colon + 1 + strspn(colon + 1, "~^+*'") : symbol;
}

static bool parse_symbol(const char *symbol, struct script_symbol *out)
{
	const char *end = strchr(symbol, '\0');
	uint32_t last;

	if (!take_last_number(symbol, &end, &last))
		return false;
	out->line = last;
	out->column = take_last_number(symbol, &end, &out->line) ? last : NO_COLUMN;
	const char *path = find_path(symbol, end);

	if (!path)
		return false;
	const char *name = past_tier(symbol);

	out->head = between(symbol, path);
	out->name = bytes_trim(between(name < path ? name : path, path));
	out->path = between(path, end);
	return true;
}

static struct pidx_error *key_of(struct script_moves *moves, const struct script_symbol *symbol,
				 bool in_base, struct script_place_key *key)
{
	*key = (struct script_place_key){ .in_base = in_base,
					  .line = symbol->line,
					  .column = symbol->column };
	TRY(strings_add_bytes(&moves->strings, symbol->path, &key->path));
	return strings_add_bytes(&moves->strings, symbol->name, &key->name);
}

struct pidx_error *script_moves_note(struct script_moves *moves, const char *symbol, bool in_base)
{
	struct script_symbol parsed;
	struct script_place_key key;
	struct script_place *place;

	if (!parse_symbol(symbol, &parsed))
		return NULL;
	TRY(key_of(moves, &parsed, in_base, &key));
	TRY(dict_get(&moves->places, &key, &place));
	place->script = key.path;
	return NULL;
}

struct script {
	struct {
		uint32_t in_base, path;
	} key;
};

/* If no script is where it was, the program has moved to another folder as a whole. */
static struct pidx_error *follow_folder(struct script_moves *moves)
{
	SCOPED_DICT(struct script) scripts = { 0 };
	SCOPED(vec_deinit) listed_paths paths = { 0 };
	SCOPED(vec_deinit) vec_u32 script_of_place = { 0 };

	vec_each(place, &moves->places) {
		struct script wanted = { { place->key.in_base, place->key.path } }, *script;

		TRY(dict_get(&scripts, &wanted.key, &script));
		TRY(vec_push(&script_of_place, (uint32_t)(script - scripts.at)));
	}
	vec_each(each, &scripts) {
		const char *path = strings_at(&moves->strings, each->key.path);
		struct script other = { { !each->key.in_base, each->key.path } };

		if ((path[0] == '/' || starts_with(path, "file://")) &&
		    dict_find(&scripts, &other.key))
			return NULL;
		TRY(vec_push(&paths,
			     (struct listed_path){ .path = path, .in_base = each->key.in_base }));
	}
	TRY(paths_pair(&paths));
	for (size_t i = 0; paths.count && i < script_of_place.count; i++) {
		const struct listed_path *path = &paths.at[script_of_place.at[i]];

		if (path->in_base && path->partner)
			moves->places.at[i].script = scripts.at[path->partner - paths.at].key.path;
	}
	return NULL;
}

static struct script_place *partner_of(const struct script_moves *moves,
				       const struct script_place *place)
{
	return place->partner_plus_one ? &moves->places.at[place->partner_plus_one - 1] : NULL;
}

static void pair(const struct script_moves *moves, struct script_place *before,
		 struct script_place *now)
{
	before->partner_plus_one = (uint32_t)(now - moves->places.at) + 1;
	now->partner_plus_one = (uint32_t)(before - moves->places.at) + 1;
}

static int64_t shift_between(const struct script_place *before, const struct script_place *now)
{
	return (int64_t)now->key.line - before->key.line;
}

/* Functions look alike if they have one name or, having none, one column. */
static int compare_looks(const struct script_place *a, const struct script_place *b)
{
	if (a->script != b->script)
		return COMPARE(a->script, b->script);
	return a->key.name || b->key.name ? COMPARE(a->key.name, b->key.name)
					  : COMPARE(a->key.column, b->key.column);
}

static int compare_by_line(const void *first, const void *second)
{
	const struct script_place *a = *(struct script_place *const *)first,
				  *b = *(struct script_place *const *)second;

	return a->key.in_base != b->key.in_base ? COMPARE(b->key.in_base, a->key.in_base)
	       : a->script != b->script		? COMPARE(a->script, b->script)
	       : a->key.line != b->key.line	? COMPARE(a->key.line, b->key.line)
	       : a->key.column != b->key.column ? COMPARE(a->key.column, b->key.column)
						: COMPARE(a, b);
}

static int compare_by_looks(const void *first, const void *second)
{
	int order = compare_looks(*(struct script_place *const *)first,
				  *(struct script_place *const *)second);

	return order ? order : compare_by_line(first, second);
}

/* V8 calls the script itself a function at its start, whatever is there. */
static bool is_whole_script(const struct script_place *place)
{
	return !place->key.name && place->key.line == 1 && place->key.column == 1;
}

/* Lookalikes, those of the base first, are the same if all have moved by as many lines. */
static void pair_lookalikes(const struct script_moves *moves, struct script_place **group,
			    size_t count)
{
	size_t half = count / 2;

	if (count % 2 || !group[half - 1]->key.in_base || group[half]->key.in_base)
		return;
	for (size_t i = 1; i < half; i++)
		if (shift_between(group[i], group[half + i]) !=
		    shift_between(group[0], group[half]))
			return;
	/* On one line, as in minified code, only the column tells them apart. */
	for (size_t i = 0; half > 1 && i < half; i++)
		if (group[i]->key.column != group[half + i]->key.column)
			return;
	for (size_t i = 0; i < half; i++)
		if (!is_whole_script(group[i]) && !is_whole_script(group[half + i]))
			pair(moves, group[i], group[half + i]);
}

/* The nearest function of the base on one side of another that has a partner. */
struct landmark {
	int64_t shift;
	uint32_t line;
	bool exists;
};

typedef VEC(struct landmark) landmarks;

static struct landmark landmark_at(const struct script_moves *moves,
				   const struct script_place *place, struct landmark otherwise)
{
	const struct script_place *now = partner_of(moves, place);

	return now ? (struct landmark){ shift_between(place, now), place->key.line, true }
		   : otherwise;
}

static struct pidx_error *find_landmarks_below(const struct script_moves *moves,
					       struct script_place **script, size_t count,
					       landmarks *below)
{
	TRY(vec_resize(below, count));
	below->at[count - 1] = (struct landmark){ 0 };
	for (size_t i = count - 1; i; i--)
		below->at[i - 1] = landmark_at(moves, script[i], below->at[i]);
	return NULL;
}

static void pair_if_there(const struct script_moves *moves, struct script_place *before,
			  struct landmark landmark)
{
	struct script_place_key key = { false, before->script, before->key.name,
					(uint32_t)(before->key.line + landmark.shift),
					before->key.column };
	struct script_place *now = dict_find(&moves->places, &key);

	if (landmark.exists && now && !now->partner_plus_one && !before->partner_plus_one)
		pair(moves, before, now);
}

/* It has not moved, or has moved as the next has. */
static bool is_trusted(const struct script_moves *moves, const struct script_place *place,
		       struct landmark next)
{
	struct landmark own = landmark_at(moves, place, (struct landmark){ 0 });

	return own.exists && (!own.shift || (next.exists && own.shift == next.shift));
}

/* Where a script has moved alike above and below, what has moved otherwise on its own is a namesake
 * and no partner. Its start never moves. */
static struct pidx_error *drop_strays(const struct script_moves *moves,
				      struct script_place **script, size_t count)
{
	SCOPED(vec_deinit) landmarks below = { 0 };
	struct landmark above = { .exists = true };
	size_t trusted = 0;

	TRY(find_landmarks_below(moves, script, count, &below));
	for (size_t i = 0; i < count; i++) {
		struct script_place *now = partner_of(moves, script[i]);

		while (trusted <= i ||
		       (trusted < count && !is_trusted(moves, script[trusted], below.at[trusted])))
			trusted++;
		if (!now)
			continue;
		int64_t shift = shift_between(script[i], now);
		struct landmark next = below.at[i],
				sure = trusted < count ? landmark_at(moves, script[trusted], next)
						       : next;

		if (shift != above.shift && next.exists && shift != next.shift &&
		    (next.shift == above.shift || sure.shift == above.shift))
			now->partner_plus_one = script[i]->partner_plus_one = 0;
		above = landmark_at(moves, script[i], above);
	}
	return NULL;
}

/* `script` is its functions in the base, by line. Those without a partner have moved as a neighbour
 * has, the nearer by preference. */
static struct pidx_error *follow_landmarks(const struct script_moves *moves,
					   struct script_place **script, size_t count)
{
	const struct landmark start = { .exists = true };
	SCOPED(vec_deinit) landmarks below = { 0 };
	struct landmark above = start;

	TRY(find_landmarks_below(moves, script, count, &below));
	for (size_t i = 0; i < count; i++) {
		uint32_t line = script[i]->key.line;

		if (is_whole_script(script[i]))
			pair_if_there(moves, script[i], start);
		if (!above.line || below.at[i].line - line < line - above.line)
			pair_if_there(moves, script[i], below.at[i]);
		pair_if_there(moves, script[i], above);
		pair_if_there(moves, script[i], below.at[i]);
		if (!is_whole_script(script[i]))
			above = landmark_at(moves, script[i], above);
	}
	return NULL;
}

struct pidx_error *script_moves_decide(struct script_moves *moves)
{
	SCOPED(vec_deinit) place_list all = { 0 };

	TRY(follow_folder(moves));
	vec_each(place, &moves->places)
		TRY(vec_push(&all, place));
	vec_sort(&all, compare_by_looks);
	for (size_t first = 0, count; first < all.count; first += count) {
		count = COUNT_BEFORE(all.at + first, all.count - first, place,
				     compare_looks(*place, all.at[first]) == 0);
		pair_lookalikes(moves, all.at + first, count);
	}
	vec_sort(&all, compare_by_line);
	for (size_t first = 0, count; first < all.count && all.at[first]->key.in_base;
	     first += count) {
		count = COUNT_BEFORE(all.at + first, all.count - first, place,
				     (*place)->key.in_base &&
					     (*place)->script == all.at[first]->script);
		TRY(drop_strays(moves, all.at + first, count));
		TRY(follow_landmarks(moves, all.at + first, count));
	}
	return NULL;
}

struct pidx_error *script_moves_apply(struct script_moves *moves, const char *symbol,
				      struct text *out)
{
	struct script_symbol parsed;
	struct script_place_key key;

	out->size = 0;
	if (!moves->places.at || !parse_symbol(symbol, &parsed))
		return NULL;
	TRY(key_of(moves, &parsed, true, &key));
	const struct script_place *before = dict_find(&moves->places, &key);

	key.in_base = false;
	if (before && before->partner_plus_one) {
		const struct script_place_key *now =
			&moves->places.at[before->partner_plus_one - 1].key;

		text_printf(out, "%.*s%s:%u", BYTES_ARGUMENTS(parsed.head),
			    strings_at(&moves->strings, now->path), now->line);
		if (now->column != NO_COLUMN)
			text_printf(out, ":%u", now->column);
	} else if (dict_find(&moves->places, &key)) {
		text_printf(out, "%s in the base", symbol); /* another function has moved there */
	}
	return text_check(out);
}
