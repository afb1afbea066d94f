/* Reading typed text: lines, fields and numbers. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct lines {
	struct bytes rest;
	size_t number; /* of the line last returned, from 1 */
};

static inline struct bytes bytes_of(const char *string)
{
	return (struct bytes){ (const uint8_t *)string, strlen(string) };
}

static inline bool bytes_equal(struct bytes bytes, const char *string)
{
	return bytes.size == strlen(string) && bytes_start_with(bytes, string);
}

/* Fails if the text starts as a packed file or UTF-16 does. */
MUST struct pidx_error *lines_check(const struct lines *lines);
/* The next line that is neither blank nor a # comment, trimmed. Takes CRLF and a UTF-8 mark. */
bool lines_next(struct lines *lines, struct bytes *line);

struct bytes bytes_trim(struct bytes bytes);
/* Takes what comes before the first separator, trimmed. False once `rest` is used up. */
bool parse_field(struct bytes *rest, char separator, struct bytes *field);
/* How many non-blanks it starts with. */
size_t parse_word_size(struct bytes text);
/* Takes a run of non-blanks and the blanks after it. */
struct bytes parse_word(struct bytes *rest);

/* These take the whole text, and fail on overflow. */
bool parse_hex(struct bytes text, uint64_t *out); /* with or without 0x */
bool parse_decimal(struct bytes text, uint64_t *out);
bool parse_number(struct bytes text, uint64_t *out);	/* hexadecimal after 0x, else decimal */
bool parse_c_integer(struct bytes text, uint64_t *out); /* the same, but octal after 0 */
/* A decimal fraction, times 10 to the power of `places`. Further places are dropped. */
bool parse_fixed(struct bytes text, unsigned places, uint64_t *out);
/* From 0 to 100, with or without a percent sign. */
bool parse_percent(struct bytes text, double *out);
/* A decimal fraction of ns, us, ms, s, min or h. Without a unit, of seconds. */
bool parse_duration(struct bytes text, uint64_t *nanoseconds);
/* A decimal fraction of K, M, G or T, which are powers of 1024 and may be spelled KiB and so on. */
bool parse_size(struct bytes text, uint64_t *bytes);
