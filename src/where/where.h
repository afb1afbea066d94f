/*
 * The language of --where, from text to a tree. It is the kernel's filter language:
 *
 *	either     = both { "||" both }
 *	both       = term { "&&" term }
 *	term       = "!" term | "(" either ")" | comparison
 *	comparison = FIELD ( "==" | "!=" | "<" | "<=" | ">" | ">=" | "&" | "~" ) VALUE
 *
 * The parser knows no fields. Whoever binds the tree decides how a value is read.
 */
#pragma once

#include "base/arena.h"

enum {
	WHERE_DEEPEST = 64 /* brackets and negations within each other, so a walk may recurse */
};

enum where_kind {
	WHERE_COMPARISON,
	WHERE_AND,
	WHERE_OR,
	WHERE_NOT
};

enum where_operator {
	WHERE_EQUAL,
	WHERE_UNEQUAL,
	WHERE_LESS,
	WHERE_AT_MOST,
	WHERE_GREATER,
	WHERE_AT_LEAST,
	WHERE_ANY_BIT, /* & */
	WHERE_GLOB     /* ~ */
};

enum where_value_kind {
	WHERE_STRING,  /* in quotes */
	WHERE_WORD,    /* bare, and none of those below: preempted, 12.5, a number beyond 64 bits */
	WHERE_INTEGER, /* 12, -1, 0xff, and as in the kernel 0644 */
	WHERE_DURATION, /* 5ms, 1.5s; the magnitude is in nanoseconds */
	WHERE_SIZE	/* 4K, 1.5MiB; the magnitude is in bytes */
};

/* A range of bytes in the expression. */
struct where_place {
	size_t start, size;
};

struct where_value {
	enum where_value_kind kind;
	const char *text;   /* of every kind, as typed but without quotes */
	uint64_t magnitude; /* of a number; at most 2^63 if it is negative */
	bool negative;	    /* never with a magnitude of 0 */
	struct where_place place;
};

struct where_node {
	enum where_kind kind;
	struct where_place place;
	/* The operands, linked by `next`: one of a negation, two or more of && and ||. */
	const struct where_node *first, *next;
	/* Of a comparison. */
	const char *field;
	enum where_operator op;
	struct where_place field_place, op_place;
	struct where_value value;
};

/* The tree lives in the arena. Errors are those of where_error. */
MUST struct pidx_error *where_parse(struct arena *arena, const char *text,
				    const struct where_node **out);
/* An error of usage: "at column 12 ('cmm == a'): MESSAGE". The caller names the option. */
ERROR_MAKER PRINTF(3) struct pidx_error *where_error(const char *text, struct where_place place,
						     const char *format, ...);
#ifdef __clang_analyzer__
#define where_error(...) never_null(where_error(__VA_ARGS__))
#endif
