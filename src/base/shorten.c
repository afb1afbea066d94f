#include "base/shorten.h"

#include <ctype.h>

enum stage {
	STAGE_RETURN_TYPE = 1,
	STAGE_NESTED, /* what is between brackets within brackets */
	STAGE_TEMPLATES,
	STAGE_PARAMETERS,
	STAGE_FOLDERS,
	STAGE_BRACKETS, /* which by now hold nothing */
	STAGE_PLACE,	/* the file and line after a name */
	STAGE_OUTER_SCOPES,
	STAGE_SECOND_SCOPE,
	STAGE_LAST_SCOPE,
	STAGE_NEVER
};

struct marker {
	const char *name, *end;
	char *stages;
	/* Where the last parts of the qualified name begin, the very last first. */
	const char *parts[STAGE_NEVER - STAGE_OUTER_SCOPES];
	const char *word;		 /* after the last space that is outside all brackets */
	const char *trait, *after_trait; /* of <Type as Trait> */
	bool has_colons, has_parameters;
};

static void drop(const struct marker *marker, const char *from, const char *to, enum stage stage)
{
	for (char *at = marker->stages + (from - marker->name); from < to; from++, at++)
		if (*at > (char)stage)
			*at = (char)stage;
}

static bool opens(char c)
{
	return c == '<' || c == '(' || c == '[' || c == '{';
}

/* The arrow of `fn() -> T` closes nothing. */
static bool closes(const char *at)
{
	return (*at == '>' && at[-1] != '-') || *at == ')' || *at == ']' || *at == '}';
}

/* NULL if the bracket is never closed. */
static const char *closer_of(const char *open, const char *end)
{
	size_t depth = 1;

	for (const char *at = open + 1; at < end; at++) {
		depth += opens(*at);
		depth -= closes(at);
		if (!depth)
			return at;
	}
	return NULL;
}

static void drop_contents(const struct marker *marker, const char *open, const char *close,
			  enum stage stage)
{
	if ((size_t)(close - open - 1) > strlen(SHORTEN_MARK))
		drop(marker, open + 1, close, stage);
}

static void drop_nested(const struct marker *marker, const char *open, const char *close,
			enum stage stage)
{
	for (const char *at = open + 1, *inner; at < close; at++) {
		if (!opens(*at) || *at == '{' || !(inner = closer_of(at, close)))
			continue;
		drop_contents(marker, at, inner, stage);
		at = inner;
	}
}

/* Neither a closure nor a compiler's copy means anything without what it is part of. */
static bool is_nameless(const char *part)
{
	static const char *const words[] = { "func", "gowrap",	   "deferwrap", "cold",
					     "part", "isra",	   "constprop", "lto_priv",
					     "llvm", "localalias", "so" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (starts_with(part, words[i]) &&
		    !isalpha((unsigned char)part[strlen(words[i])]) &&
		    part[strlen(words[i])] != '_')
			return true;
	return *part == '{' || isdigit((unsigned char)*part) || starts_with(part, "operator()") ||
	       !*part;
}

static void begin_part(struct marker *marker, const char *part)
{
	if (is_nameless(part))
		return;
	memmove(marker->parts + 1, marker->parts, sizeof(marker->parts) - sizeof(*marker->parts));
	marker->parts[0] = part;
}

/* Each of these takes one piece of the name, and returns where the next begins. */
static const char *take_operator(const char *at)
{
	at += strlen("operator");
	if (starts_with(at, "()") || starts_with(at, "[]"))
		return at + 2;
	if (*at == ' ')
		return at + 1;
	/* A later < opens template arguments. */
	at += starts_with(at, "<<") ? 2 : *at == '<';
	return at + strspn(at, ">=!+-*/%&|^~,");
}

/* Rust's <Type as Trait>::method is a method of Type. */
static const char *take_qualified_type(struct marker *marker, const char *open, const char *close)
{
	const char *at = open + 1;

	while (at < close && !starts_with(at, " as ")) {
		const char *inner = opens(*at) ? closer_of(at, close) : at;

		at = inner ? inner + 1 : close;
	}
	drop(marker, open, open + 1, STAGE_TEMPLATES);
	drop(marker, at, close + 1, STAGE_TEMPLATES);
	marker->trait = at;
	marker->after_trait = close + 1;
	return open + 1;
}

static const char *take_brackets(struct marker *marker, const char *open)
{
	const char *close = closer_of(open, marker->end);
	bool begins_part = open == marker->name || strchr(":. ", open[-1]);

	if (!close)
		return marker->end;
	if (open == marker->name && *open == '<' && close[1] == ':')
		return take_qualified_type(marker, open, close);
	if (open == marker->name || *open == '{' || (begins_part && *open != '<') ||
	    starts_with(open, "<init>") || starts_with(open, "<clinit>")) {
		drop_nested(marker, open, close, STAGE_TEMPLATES);
		return close + 1;
	}
	if (*open == '(' && !marker->has_parameters)
		drop(marker, marker->name, marker->word, STAGE_RETURN_TYPE);
	marker->has_parameters |= *open == '(';
	drop_nested(marker, open, close, STAGE_NESTED);
	drop_contents(marker, open, close, *open == '(' ? STAGE_PARAMETERS : STAGE_TEMPLATES);
	while (open > marker->name && strchr(": ", open[-1]))
		open--;
	close += starts_with(close, ") const") ? strlen(" const") : 0;
	drop(marker, open, close + 1, STAGE_BRACKETS);
	return close + 1;
}

static const char *take_piece(struct marker *marker, const char *at)
{
	if (at == marker->trait)
		return marker->after_trait;
	if (starts_with(at, "operator") && (at == marker->name || strchr(": ", at[-1])))
		return take_operator(at);
	if (opens(*at))
		return take_brackets(marker, at);
	if (starts_with(at, "::") && (at[2] != '<' || starts_with(at, "::<impl ")))
		begin_part(marker, at + 2);
	else if (*at == '.' && !marker->has_colons)
		begin_part(marker, at + 1);
	else if (*at == '/' && isalpha((unsigned char)at[1]))
		drop(marker, marker->word, at + 1, STAGE_FOLDERS);
	else if (*at == ' ' && !opens(at[1]) && !marker->has_parameters)
		marker->word = at + 1;
	return at + 1;
}

/* Where " FILE:LINE" begins, or Python's ":FILE"; or else the end. */
static const char *find_place(const char *name)
{
	const char *space = strrchr(name, ' '), *colon = strrchr(name, ':');

	if (starts_with(name, "py::"))
		return strchrnul(name + strlen("py::"), ':');
	if (space && colon > space && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
		return space;
	return name + strlen(name);
}

static void mark_stages(const char *name, char *stages)
{
	const char *place = find_place(name), *file = path_base(place);
	struct marker marker = { name, place, stages, .word = name,
				 .has_colons = strstr(name, "::") };

	if (file > place)
		drop(&marker, place + 1, file, STAGE_FOLDERS);
	/* A function without a name, as in "JS:*", has only its place. */
	if (place > name && !strchr(":*~^+", place[-1]))
		drop(&marker, place, place + strlen(place), STAGE_PLACE);
	if (starts_with(name, "py::")) {
		drop(&marker, name, name + strlen("py::"), STAGE_LAST_SCOPE);
		return;
	}
	for (const char *at = name; at < place;)
		at = take_piece(&marker, at);
	for (unsigned i = 0; i < COUNT_OF(marker.parts) && marker.parts[i]; i++)
		drop(&marker, name, marker.parts[i], STAGE_LAST_SCOPE - i);
}

static void spell(const struct short_forms *forms, struct text *out)
{
	const char *stages = forms->stages.bytes, stage = (char)forms->stage;

	out->size = 0;
	for (size_t at = 0, size = forms->stages.size; at < size;) {
		size_t first = at;

		while (at < size && stages[at] > stage)
			at++;
		text_append(out, forms->name + first, at - first);
		if (at > 1 && opens(forms->name[at - 1]) && stages[at] <= STAGE_PARAMETERS)
			text_puts(out, SHORTEN_MARK);
		while (at < size && stages[at] <= stage)
			at++;
	}
}

const char *short_forms_next(struct short_forms *forms)
{
	size_t length = strlen(forms->name), last = forms->stage ? forms->form.size : length;

	/* Most names of C have nothing to lose. */
	if (!strpbrk(forms->name, "<([:./ "))
		return NULL;
	if (!forms->stage) {
		text_spaces(&forms->stages, length + 1);
		forms->form.failed = forms->stages.failed;
		if (forms->form.failed)
			return NULL;
		memset(forms->stages.bytes, STAGE_NEVER, forms->stages.size--);
		mark_stages(forms->name, forms->stages.bytes);
	}
	while (forms->stage + 1 < STAGE_NEVER) {
		forms->stage++;
		if (!memchr(forms->stages.bytes, (int)forms->stage, length))
			continue;
		spell(forms, &forms->form);
		if (forms->form.size && forms->form.size < last)
			return text_string(&forms->form);
	}
	return NULL;
}

void short_forms_deinit(struct short_forms *forms)
{
	text_deinit(&forms->stages);
	text_deinit(&forms->form);
}

static bool fits(const char *text, size_t columns)
{
	return strlen(text) <= columns || text_columns(text) <= columns;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* No character takes more columns than bytes, so cutting by bytes is enough. */
void shorten_text(const char *text, size_t columns, struct text *out)
{
	if (fits(text, columns)) {
		text_puts(out, text);
		return;
	}
	size_t mark = columns > strlen(SHORTEN_MARK) ? strlen(SHORTEN_MARK) : 0;
	size_t head = mark ? (columns - mark + 1) / 2 : columns;
	const char *tail = text + strlen(text) - (columns - mark - head);

	while (head && continues_character(text[head]))
		head--;
	while (continues_character(*tail))
		tail++;
	text_append(out, text, head);
	text_append(out, SHORTEN_MARK, mark);
	text_puts(out, tail);
}

void shorten_name(const char *name, size_t columns, struct text *out)
{
	SCOPED(short_forms_deinit) struct short_forms forms = { .name = name };

	for (bool is_done = fits(name, columns); !is_done;)
		is_done = !short_forms_next(&forms) || fits(text_string(&forms.form), columns);
	shorten_text(forms.form.size ? text_string(&forms.form) : name, columns, out);
	out->failed |= forms.form.failed;
}
