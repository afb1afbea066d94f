#include "where/where.h"

#include "base/parse.h"
#include "base/text.h"

#define BLANKS " \t\n\v\f\r"
#define WORD_ENDS BLANKS "()&|!<>=~\"'"

enum {
	QUOTED_BYTES = 24 /* of the expression, in a message */
};

struct parser {
	struct arena *arena;
	const char *text;
	size_t at;  /* the start of the next token */
	size_t end; /* of the last token */
	unsigned depth;
};

static bool continues_character(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

struct pidx_error *(where_error)(const char *text, struct where_place place, const char *format,
				 ...)
{
	SCOPED_TEXT message = { 0 };
	const char *rest = text + place.start;
	size_t column = 1, quoted = strnlen(rest, QUOTED_BYTES);
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&message, format, arguments);
	va_end(arguments);
	if (!*rest)
		return error_usage("at the end: %s", text_string(&message));
	for (size_t i = 0; i < place.start; i++)
		column += !continues_character(text[i]);
	while (quoted && continues_character(rest[quoted]))
		quoted--;
	return error_usage("at column %zu ('%.*s%s'): %s", column, (int)quoted, rest,
			   rest[quoted] ? "..." : "", text_string(&message));
}

static struct pidx_error *refuse(const struct parser *parser, const char *why)
{
	return where_error(parser->text, (struct where_place){ parser->at, 0 }, "%s", why);
}

static struct where_place advance(struct parser *parser, size_t size)
{
	struct where_place place = { parser->at, size };

	parser->end = parser->at + size;
	parser->at = parser->end + strspn(parser->text + parser->end, BLANKS);
	return place;
}

static bool next_is(const struct parser *parser, const char *token)
{
	return starts_with(parser->text + parser->at, token);
}

static bool take(struct parser *parser, const char *token)
{
	bool found = next_is(parser, token);

	if (found)
		advance(parser, strlen(token));
	return found;
}

static struct pidx_error *copy(struct parser *parser, size_t start, size_t size, const char **out)
{
	*out = arena_copy(parser->arena, parser->text + start, size);
	return *out ? NULL : error_no_memory();
}

static struct pidx_error *take_word(struct parser *parser, const char *if_missing,
				    const char **word, struct where_place *place)
{
	size_t size = strcspn(parser->text + parser->at, WORD_ENDS);

	if (!size)
		return refuse(parser, if_missing);
	*place = advance(parser, size);
	return copy(parser, place->start, size, word);
}

static enum where_value_kind read_magnitude(const char *word, uint64_t *out)
{
	struct bytes text = bytes_of(word);

	if (parse_c_integer(text, out))
		return WHERE_INTEGER;
	/* Without a unit, parse_duration would read seconds. */
	if (!word[strspn(word, "0123456789.")])
		return WHERE_WORD;
	if (parse_duration(text, out))
		return WHERE_DURATION;
	return parse_size(text, out) ? WHERE_SIZE : WHERE_WORD;
}

static void classify_word(struct where_value *value)
{
	bool minus = value->text[0] == '-', has_sign = minus || value->text[0] == '+';
	uint64_t magnitude = 0;

	value->kind = read_magnitude(value->text + has_sign, &magnitude);
	if (minus && magnitude > 1ULL << 63)
		value->kind = WHERE_WORD;
	if (value->kind == WHERE_WORD)
		return;
	value->magnitude = magnitude;
	value->negative = minus && magnitude;
}

/* As in the kernel, a string has no escapes, so a backslash reaches a glob as it is. */
static struct pidx_error *take_value(struct parser *parser, struct where_value *value)
{
	const char *start = parser->text + parser->at;

	if (*start != '"' && *start != '\'') {
		TRY(take_word(parser, "a value is expected", &value->text, &value->place));
		classify_word(value);
		return NULL;
	}
	const char *end = strchr(start + 1, *start);

	if (!end)
		return refuse(parser, "the quote is not closed");
	value->kind = WHERE_STRING;
	value->place = advance(parser, (size_t)(end + 1 - start));
	return copy(parser, value->place.start + 1, value->place.size - 2, &value->text);
}

static struct pidx_error *take_operator(struct parser *parser, struct where_node *node)
{
	/* One that begins another comes after it. */
	static const struct {
		const char *token;
		enum where_operator op;
	} operators[] = {
		{ "==", WHERE_EQUAL },	  { "!=", WHERE_UNEQUAL }, { "<=", WHERE_AT_MOST },
		{ ">=", WHERE_AT_LEAST }, { "<", WHERE_LESS },	   { ">", WHERE_GREATER },
		{ "&", WHERE_ANY_BIT },	  { "~", WHERE_GLOB },
	};

	for (size_t i = 0; i < COUNT_OF(operators) && !next_is(parser, "&&"); i++) {
		if (!next_is(parser, operators[i].token))
			continue;
		node->op = operators[i].op;
		node->op_place = advance(parser, strlen(operators[i].token));
		return NULL;
	}
	return refuse(parser, "one of == != < <= > >= & ~ is expected");
}

static struct pidx_error *take_comparison(struct parser *parser, struct where_node *node)
{
	node->kind = WHERE_COMPARISON;
	TRY(take_word(parser, "a field is expected", &node->field, &node->field_place));
	TRY(take_operator(parser, node));
	return take_value(parser, &node->value);
}

// NOLINTBEGIN(misc-no-recursion): WHERE_DEEPEST bounds it
static struct pidx_error *take_series(struct parser *parser, enum where_kind kind,
				      struct where_node **out);

static struct pidx_error *take_brackets(struct parser *parser, struct where_node **out)
{
	struct where_place opening = advance(parser, 1);

	TRY(take_series(parser, WHERE_OR, out));
	if (take(parser, ")"))
		return NULL;
	return parser->text[parser->at]
		       ? refuse(parser, "&&, || or ) is expected")
		       : where_error(parser->text, opening, "the bracket is not closed");
}

static struct pidx_error *take_term(struct parser *parser, struct where_node **out)
{
	size_t start = parser->at;
	struct where_node *node, *operand;

	if (parser->depth++ > WHERE_DEEPEST)
		return refuse(parser, "brackets and negations are nested too deeply");
	if (next_is(parser, "(")) {
		TRY(take_brackets(parser, &node));
	} else if (take(parser, "!")) {
		TRY(take_term(parser, &operand));
		TRY(arena_new(parser->arena, &node, 1));
		*node = (struct where_node){ .kind = WHERE_NOT, .first = operand };
	} else {
		TRY(arena_new(parser->arena, &node, 1));
		TRY(take_comparison(parser, node));
	}
	node->place = (struct where_place){ start, parser->end - start };
	parser->depth--;
	*out = node;
	return NULL;
}

static struct pidx_error *take_operand(struct parser *parser, enum where_kind of,
				       struct where_node **out)
{
	return of == WHERE_OR ? take_series(parser, WHERE_AND, out) : take_term(parser, out);
}

/* Operands with && or || between them make one node, so a long series is no deep tree. */
static struct pidx_error *take_series(struct parser *parser, enum where_kind kind,
				      struct where_node **out)
{
	const char *joint = kind == WHERE_OR ? "||" : "&&";
	size_t start = parser->at;
	struct where_node *first, *series;

	TRY(take_operand(parser, kind, &first));
	*out = first;
	if (!next_is(parser, joint))
		return NULL;
	for (struct where_node *last = first, *next; take(parser, joint); last = next) {
		TRY(take_operand(parser, kind, &next));
		last->next = next;
	}
	TRY(arena_new(parser->arena, &series, 1));
	*out = series;
	*series = (struct where_node){ .kind = kind,
				       .place = { start, parser->end - start },
				       .first = first };
	return NULL;
}
// NOLINTEND(misc-no-recursion)

struct pidx_error *where_parse(struct arena *arena, const char *text, const struct where_node **out)
{
	struct parser parser = { .arena = arena, .text = text, .at = strspn(text, BLANKS) };
	struct where_node *root;

	TRY(take_series(&parser, WHERE_OR, &root));
	if (next_is(&parser, ")"))
		return refuse(&parser, "no bracket is open");
	if (text[parser.at])
		return refuse(&parser, "&& or || is expected; a value with blanks or any of "
				       "( ) & | ! < > = ~ goes in quotes");
	*out = root;
	return NULL;
}
