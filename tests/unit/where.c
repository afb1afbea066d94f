#include "unit.h"

#include "base/parse.h"
#include "base/text.h"
#include "where/where.h"

#include <inttypes.h>

enum {
	FIELDS = 3,
	VALUES = 4 /* that each takes, so that all FIELDS together make 64 rows */
};

static const struct where_node *parsed(struct arena *arena, const char *text)
{
	const struct where_node *root;

	ok(where_parse(arena, text, &root));
	return root;
}

static void refused(const char *text, const char *message)
{
	SCOPED_ARENA arena = { 0 };
	const struct where_node *root;
	struct pidx_error *error = where_parse(&arena, text, &root);

	assert_non_null(error);
	assert_int_equal(pidx_error_kind(error), PIDX_USAGE);
	if (!strstr(pidx_error_message(error), message))
		fail_msg("%s: %s", text, pidx_error_message(error));
	pidx_error_free(error);
}

TEST(where_reads_each_kind_of_value)
{
	static const struct {
		const char *typed;
		enum where_value_kind kind;
		bool negative;
		uint64_t magnitude;
	} cases[] = {
		{ "18446744073709551615", WHERE_INTEGER, false, UINT64_MAX },
		{ "18446744073709551616", WHERE_WORD, false, 0 },
		{ "-9223372036854775808", WHERE_INTEGER, true, 1ULL << 63 },
		{ "-9223372036854775809", WHERE_WORD, false, 0 },
		{ "0xFFFFffffFFFFffff", WHERE_INTEGER, false, UINT64_MAX },
		{ "-0x10", WHERE_INTEGER, true, 16 },
		{ "-0", WHERE_INTEGER, false, 0 },
		{ "0644", WHERE_INTEGER, false, 420 },
		{ "089", WHERE_WORD, false, 0 },
		{ "12.5", WHERE_WORD, false, 0 },
		{ "5ms", WHERE_DURATION, false, 5000000 },
		{ "1.5s", WHERE_DURATION, false, 1500000000 },
		{ ".5min", WHERE_DURATION, false, 30000000000 },
		{ "2h", WHERE_DURATION, false, 7200000000000 },
		{ "6000000h", WHERE_WORD, false, 0 },
		{ "4K", WHERE_SIZE, false, 4096 },
		{ "1.5MiB", WHERE_SIZE, false, 1572864 },
		{ "5m", WHERE_WORD, false, 0 },
		{ "-", WHERE_WORD, false, 0 },
		{ "libc.so.6", WHERE_WORD, false, 0 },
		{ "\"12\"", WHERE_STRING, false, 0 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED_ARENA arena = { 0 };
		SCOPED_TEXT text = { 0 };
		const struct where_node *node =
			parsed(&arena, text_set(&text, "trace.args[1]<%s", cases[i].typed));

		assert_string_equal(node->field, "trace.args[1]");
		assert_int_equal(node->value.kind, cases[i].kind);
		assert_int_equal(node->value.negative, cases[i].negative);
		assert_int_equal(node->value.magnitude, cases[i].magnitude);
	}
}

TEST(where_keeps_what_is_in_quotes)
{
	SCOPED_ARENA arena = { 0 };

	assert_string_equal(parsed(&arena, "comm ~ \"a && 'b')\\*\"")->value.text, "a && 'b')\\*");
	assert_string_equal(parsed(&arena, "comm == ''")->value.text, "");
}

TEST(where_says_what_is_wrong_and_where)
{
	refused("", "at the end: a field is expected");
	refused("ret <", "at the end: a value is expected");
	refused("ret = 0", "at column 5 ('= 0'): one of ==");
	refused("ret && a", "at column 5 ('&& a'): one of ==");
	refused("\xc3\xa9 == 'x", "at column 6 (''x'): the quote is not closed");
	refused("a < 1 && (b < 2", "at column 10 ('(b < 2'): the bracket is not closed");
	refused("a < 1)", "at column 6 (')'): no bracket is open");
	refused("a < 1 and b < 2", "at column 7 ('and b < 2'): && or || is expected");
}

TEST(where_bounds_depth_but_not_length)
{
	SCOPED_ARENA arena = { 0 };
	SCOPED_TEXT text = { 0 };
	size_t operands = 0;

	for (size_t i = 0; i < 100000; i++)
		text_puts(&text, i % 2 ? "(" : "!");
	text_puts(&text, "a<1");
	refused(text_string(&text), "at column 66 ");
	text_set(&text, "a<1");
	for (size_t i = 1; i < 100000; i++)
		text_puts(&text, "||(a<1)");
	for (const struct where_node *node = parsed(&arena, text_string(&text))->first; node;
	     node = node->next)
		operands++;
	assert_int_equal(operands, 100000);
}

/* A set of rows is a bit for each. Row r gives field f the value of its fth digit in base 4. */
static uint64_t rows_where(unsigned field, enum where_operator op, uint64_t number)
{
	uint64_t rows = 0;

	for (unsigned row = 0; row < 64; row++) {
		uint64_t value = (row >> 2 * field) % VALUES;
		const bool holds[] = {
			[WHERE_EQUAL] = value == number,
			[WHERE_UNEQUAL] = value != number,
			[WHERE_LESS] = value<
				number, [WHERE_AT_MOST] = value <= number, [WHERE_GREATER] = value>
				number,
			[WHERE_AT_LEAST] = value >= number,
			[WHERE_ANY_BIT] = value & number,
			[WHERE_GLOB] = value % 2 == number % 2
		};

		rows |= (uint64_t)holds[op] << row;
	}
	return rows;
}

static void put_token(struct text *text, const char *token, uint64_t *random)
{
	text_printf(text, "%s%s", token, (const char *[]){ "", "", " ", "\t\n" }[BELOW(4)]);
}

// NOLINTBEGIN(misc-no-recursion)
/* Writes an expression with only the brackets that it needs, or a few more. Returns its rows. */
static uint64_t invent(struct text *text, unsigned depth, unsigned binding, uint64_t *random)
{
	static const char *const operators[] = {
		[WHERE_EQUAL] = "==",	[WHERE_UNEQUAL] = "!=", [WHERE_LESS] = "<",
		[WHERE_AT_MOST] = "<=", [WHERE_GREATER] = ">",	[WHERE_AT_LEAST] = ">=",
		[WHERE_ANY_BIT] = "&",	[WHERE_GLOB] = "~"
	};
	/* From the loosest: ||, &&, !, a comparison. */
	unsigned level = depth ? (unsigned)BELOW(4) : 3;
	bool bracketed = level < binding || BELOW(6) == 0;
	uint64_t rows;

	put_token(text, bracketed ? "(" : "", random);
	if (level < 2) {
		uint64_t left = invent(text, depth - 1, level, random);

		put_token(text, level ? "&&" : "||", random);
		rows = invent(text, depth - 1, level, random);
		rows = level ? left & rows : left | rows;
	} else if (level == 2) {
		put_token(text, "!", random);
		rows = ~invent(text, depth - 1, level, random);
	} else {
		unsigned field = (unsigned)BELOW(FIELDS), number = (unsigned)BELOW(VALUES);
		enum where_operator op = (enum where_operator)BELOW(COUNT_OF(operators));

		put_token(text, (const char *[]){ "a", "b.x", "c[1]" }[field], random);
		put_token(text, operators[op], random);
		text_printf(text, BELOW(2) ? "%u" : "0x%x", number);
		rows = rows_where(field, op, number);
	}
	put_token(text, bracketed ? ")" : "", random);
	return rows;
}

static uint64_t rows_of(const struct where_node *node)
{
	uint64_t rows = node->kind == WHERE_AND ? UINT64_MAX : 0;

	if (node->kind == WHERE_COMPARISON)
		return rows_where((unsigned)(node->field[0] - 'a'), node->op,
				  node->value.magnitude);
	for (const struct where_node *operand = node->first; operand; operand = operand->next)
		rows = node->kind == WHERE_AND ? rows & rows_of(operand) : rows | rows_of(operand);
	return node->kind == WHERE_NOT ? ~rows : rows;
}

/* The text at a node's place means by itself what the node does. */
static void check_places(const char *text, const struct where_node *node)
{
	SCOPED_ARENA arena = { 0 };
	SCOPED_TEXT part = { 0 };

	text_append(&part, text + node->place.start, node->place.size);
	assert_int_equal(rows_of(parsed(&arena, text_string(&part))), rows_of(node));
	if (node->kind == WHERE_COMPARISON) {
		assert_memory_equal(text + node->field_place.start, node->field,
				    strlen(node->field));
		assert_memory_equal(text + node->value.place.start, node->value.text,
				    strlen(node->value.text));
	}
	for (const struct where_node *operand = node->first; operand; operand = operand->next)
		check_places(text, operand);
}
// NOLINTEND(misc-no-recursion)

PROPERTY(where_selects_what_was_written, 1000)
{
	SCOPED_ARENA arena = { 0 };
	SCOPED_TEXT text = { 0 };
	uint64_t rows = invent(&text, 5, 0, random);
	const struct where_node *root = parsed(&arena, text_string(&text));

	assert_int_equal(rows_of(root), rows);
	check_places(text_string(&text), root);
}

PROPERTY(where_takes_or_places_damaged_text, 3000)
{
	SCOPED_ARENA arena = { 0 };
	SCOPED_TEXT text = { 0 };
	const struct where_node *root;

	invent(&text, 3, 0, random);
	for (uint64_t left = 1 + BELOW(3); left; left--)
		text.bytes[BELOW(text.size)] = "()&|!<=~\"' \x80\xc3-"[BELOW(15)];
	struct pidx_error *error = where_parse(&arena, text_string(&text), &root);

	assert_true(!error || (pidx_error_kind(error) == PIDX_USAGE &&
			       starts_with(pidx_error_message(error), "at ")));
	pidx_error_free(error);
}

PROPERTY(where_reads_back_every_integer, 1000)
{
	SCOPED_ARENA arena = { 0 };
	SCOPED_TEXT text = { 0 };
	uint64_t bits = BELOW(1ULL << 32) << 32 | BELOW(1ULL << 32), number = bits >> BELOW(64);
	const struct where_node *node =
		parsed(&arena, text_set(&text, "a<%" PRIu64 "&&a<%#" PRIx64 "&&a<%" PRId64, number,
					number, (int64_t)bits))
			->first;

	assert_int_equal(node->value.magnitude, number);
	assert_int_equal(node->next->value.magnitude, number);
	node = node->next->next;
	assert_int_equal(node->value.negative ? -node->value.magnitude : node->value.magnitude,
			 bits);
}

PROPERTY(a_duration_is_its_number_times_its_unit, 1000)
{
	static const char *const units[] = { "us", "ms", "s", "", "min", "h" };
	static const uint64_t thousandths[] = { 1, 1000, 1000000, 1000000, 60000000, 3600000000 };
	uint64_t number = BELOW(1000000000), unit = BELOW(COUNT_OF(units)), nanoseconds;
	SCOPED_TEXT text = { 0 };

	text_printf(&text, "%" PRIu64 ".%03" PRIu64 "%s", number / 1000, number % 1000,
		    units[unit]);
	assert_true(parse_duration(bytes_of(text_string(&text)), &nanoseconds));
	assert_int_equal(nanoseconds, number * thousandths[unit]);
}
