/* A growing string, and the escaping that keeps untrusted names inert. */
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <string.h>

/* Zeroes make an empty text. After a failed allocation `failed` stays set: see text_check. */
struct text {
	char *bytes;
	size_t size, room;
	bool failed;
};

#define SCOPED_TEXT SCOPED(text_deinit) struct text

/* All styles write bytes that are not UTF-8 as \xNN. */
enum escape {
	ESCAPE_TERMINAL, /* control and text-direction characters as \xNN too */
	ESCAPE_FOLDED,	 /* and the semicolon */
	ESCAPE_JSON,	 /* the inside of a JSON string */
	ESCAPE_XML,	 /* as for a terminal, with markup as character references */
};

void text_deinit(struct text *text);
bool text_grow(struct text *text, size_t extra);
MUST struct pidx_error *text_check(const struct text *text);
/* Terminated, and valid until the text changes. */
const char *text_string(struct text *text);

static inline void text_append(struct text *text, const void *bytes, size_t size)
{
	if (text->room - text->size <= size && !text_grow(text, size))
		return;
	memcpy(text->bytes + text->size, bytes, size);
	text->size += size;
}

static inline void text_puts(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

static inline void text_putc(struct text *text, char c)
{
	text_append(text, &c, 1);
}

void text_spaces(struct text *text, size_t count);
void text_hex(struct text *text, const uint8_t *bytes, size_t size);
PRINTF(2) void text_printf(struct text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vprintf(struct text *text, const char *format,
							va_list arguments);
/* Replaces the contents, and returns them. */
PRINTF(2) const char *text_set(struct text *text, const char *format, ...);
void text_escape(struct text *text, const char *untrusted, enum escape style);
/* Appends one word of a shell command, quoted where it must be. */
void text_shell_word(struct text *text, const char *word);
/* The terminal columns that escaped text takes. */
size_t text_columns(const char *escaped);

static inline bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix);
/* The part after the last slash. */
const char *path_base(const char *path);
