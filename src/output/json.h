/*
 * The writer of all JSON. It places the commas, quotes and escapes.
 *
 * Each value takes the name of its member, which must need no escaping. The name is NULL in an
 * array, at the top, and after json_key.
 */
#pragma once

#include "base/cursor.h"
#include "output/digits.h"

/* Strings that are joined by this can be written at once, by json_escaped. */
#define JSON_BETWEEN_STRINGS "\", \""

struct json {
	struct text *out;
	bool needs_comma; /* a piece that goes on after another's values starts with this set */
};

/* Begins a value, which the caller appends: a number, or JSON that was made earlier. */
static inline __attribute__((always_inline)) struct text *json_value(struct json *json,
								     const char *name)
{
	struct text *out = json->out;
	size_t length = name ? strlen(name) : 0, most = length + strlen(", \"\": ");
	bool follows = json->needs_comma;

	json->needs_comma = true;
	if (out->room - out->size <= most && !text_grow(out, most))
		return out;
	char *start = out->bytes + out->size, *next = follows ? mempcpy(start, ", ", 2) : start;

	if (name) {
		*next = '"';
		next = mempcpy(mempcpy(next + 1, name, length), "\": ", 3);
	}
	out->size += (size_t)(next - start);
	return out;
}

/* The next value follows its comma without a space. */
static inline void json_tight(struct json *json)
{
	if (json->needs_comma)
		text_putc(json->out, ',');
	json->needs_comma = false;
}

/* The next value starts a line. */
static inline void json_line(struct json *json, size_t indent)
{
	json_tight(json);
	text_putc(json->out, '\n');
	while (indent--)
		text_putc(json->out, ' ');
}

static inline __attribute__((always_inline)) void json_object(struct json *json, const char *name)
{
	text_putc(json_value(json, name), '{');
	json->needs_comma = false;
}

static inline void json_end_object(struct json *json)
{
	text_putc(json->out, '}');
	json->needs_comma = true;
}

static inline __attribute__((always_inline)) void json_array(struct json *json, const char *name)
{
	text_putc(json_value(json, name), '[');
	json->needs_comma = false;
}

static inline void json_end_array(struct json *json)
{
	text_putc(json->out, ']');
	json->needs_comma = true;
}

static inline __attribute__((always_inline)) void json_number(struct json *json, const char *name,
							      uint64_t number)
{
	put_number(json_value(json, name), number, 0);
}

static inline void json_signed(struct json *json, const char *name, int64_t number)
{
	put_signed(json_value(json, name), number, 0);
}

static inline void json_bool(struct json *json, const char *name, bool value)
{
	text_puts(json_value(json, name), value ? "true" : "false");
}

static inline void json_null(struct json *json, const char *name)
{
	text_puts(json_value(json, name), "null");
}

/* For text that has been through ESCAPE_JSON. */
static inline __attribute__((always_inline)) void json_escaped(struct json *json, const char *name,
							       struct bytes escaped)
{
	struct text *out = json_value(json, name);

	if (out->room - out->size <= escaped.size + 2 && !text_grow(out, escaped.size + 2))
		return;
	char *start = out->bytes + out->size;

	out->size += escaped.size + 2;
	start[0] = start[escaped.size + 1] = '"';
	memcpy(start + 1, escaped.data, escaped.size);
}

/* Closes the outermost object, and ends its line. */
static inline void json_finish(struct json *json)
{
	text_append(json->out, "}\n", 2);
}

/* The name of the next value, which may be any text. */
void json_key(struct json *json, const char *name);
void json_string(struct json *json, const char *name, const char *string);
/* A string of "0x" and at least that many digits. */
void json_hex(struct json *json, const char *name, uint64_t number, size_t digits);
/* null unless it is finite. */
void json_real(struct json *json, const char *name, double number, int decimals);
/* An array of the lines of `lines`. */
void json_lines(struct json *json, const char *name, const char *lines);
/* An array of the ever shorter forms of a function's name; left out if there are none. */
void json_short_forms(struct json *json, const char *name, const char *function);
/* A member that is true, or else left out. */
void json_flag(struct json *json, const char *name, bool is_set);

/* A number that is written many times, spelled once with its comma. */
struct json_numeral {
	char text[15];
	uint8_t length;
};

struct json_numeral json_numeral_of(uint32_t number);
/* An array of the numerals that `picks` name, from its last to its first. */
void json_numerals_reversed(struct json *json, const struct json_numeral *numerals,
			    const uint32_t *picks, size_t count);
