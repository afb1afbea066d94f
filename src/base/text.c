#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

void text_deinit(struct text *text)
{
	free(text->bytes);
	*text = (struct text){ 0 };
}

bool text_grow(struct text *text, size_t extra)
{
	if (text->room - text->size > extra)
		return true;
	size_t room = 2 * (text->size + extra) + 64;
	char *bytes = room > extra ? realloc(text->bytes, room) : NULL;

	if (!bytes) {
		text->failed = true;
		return false;
	}
	text->bytes = bytes;
	text->room = room;
	return true;
}

struct pidx_error *text_check(const struct text *text)
{
	return text->failed ? error_no_memory() : NULL;
}

const char *text_string(struct text *text)
{
	if (!text->bytes)
		return "";
	text->bytes[text->size] = '\0';
	return text->bytes;
}

void text_spaces(struct text *text, size_t count)
{
	if (!text_grow(text, count))
		return;
	memset(text->bytes + text->size, ' ', count);
	text->size += count;
}

void text_hex(struct text *text, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		text_printf(text, "%02x", bytes[i]);
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
	for (int needed = 64; text_grow(text, (size_t)needed);) {
		va_list copy;

		va_copy(copy, arguments);
		needed = vsnprintf(text->bytes + text->size, text->room - text->size, format, copy);
		va_end(copy);
		if (needed < 0) {
			text->failed = true;
			return;
		}
		if ((size_t)needed < text->room - text->size) {
			text->size += (size_t)needed;
			return;
		}
	}
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(text, format, arguments);
	va_end(arguments);
}

const char *text_set(struct text *text, const char *format, ...)
{
	va_list arguments;

	text->size = 0;
	va_start(arguments, format);
	text_vprintf(text, format, arguments);
	va_end(arguments);
	return text_string(text);
}

/* For each byte, a bit for each style in which it is not simply copied. */
static const uint8_t special_in[256] = {
	[0 ... ' ' - 1] = UINT8_MAX,
	['~' + 1 ... UINT8_MAX] = UINT8_MAX,
	['"'] = 1 << ESCAPE_JSON | 1 << ESCAPE_XML,
	['\\'] = 1 << ESCAPE_JSON,
	['&'] = 1 << ESCAPE_XML,
	['<'] = 1 << ESCAPE_XML,
	['>'] = 1 << ESCAPE_XML,
	['\''] = 1 << ESCAPE_XML,
	[';'] = 1 << ESCAPE_FOLDED,
};

static bool steers_terminal(utf8proc_int32_t point)
{
	utf8proc_category_t category = utf8proc_category(point);

	return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
	       category == UTF8PROC_CATEGORY_ZP || (point >= 0x202a && point <= 0x202e) ||
	       (point >= 0x2066 && point <= 0x2069) || (point & 0xfffe) == 0xfffe;
}

/* Escapes or copies the character at `next`, and returns its length. */
static size_t escape_character(struct text *text, const uint8_t *next, enum escape style)
{
	utf8proc_int32_t point;
	utf8proc_ssize_t length = utf8proc_iterate(next, (long)strnlen((char *)next, 4), &point);

	if (length < 1) {
		text_printf(text, style == ESCAPE_JSON ? "\\\\x%02x" : "\\x%02x", *next);
		return 1;
	}
	if ((length > 1 && !steers_terminal(point)) || (style == ESCAPE_JSON && point > 0xffff))
		text_append(text, next, (size_t)length);
	else if (style == ESCAPE_XML && point >= ' ' && point < 0x7f)
		text_printf(text, "&#%d;", point);

	else if (style == ESCAPE_JSON && (point == '"' || point == '\\'))
		text_printf(text, "\\%c", point);
	else if (style == ESCAPE_JSON)
		text_printf(text, "\\u%04x", point);
	else
		for (utf8proc_ssize_t i = 0; i < length; i++)
			text_printf(text, "\\x%02x", next[i]);
	return (size_t)length;
}

/* How many leading bytes, in whole words, a terminal takes as they are. */
static size_t printable_words(const char *string)
{
	const uint64_t ones = 0x0101010101010101;
	size_t length = strlen(string), run = 0;

	for (uint64_t word; length - run >= sizeof(word); run += sizeof(word)) {
		memcpy(&word, string + run, sizeof(word));
		if ((word | (word - ' ' * ones) | (word + (0x7f - '~') * ones)) & 0x80 * ones)
			break;
	}
	return run;
}

void text_escape(struct text *text, const char *untrusted, enum escape style)
{
	const uint8_t *next = (const uint8_t *)untrusted;
	uint8_t bit = (uint8_t)(1U << style);

	for (size_t run = style == ESCAPE_TERMINAL ? printable_words(untrusted) : 0; *next;
	     run = 0) {
		while (!(special_in[next[run]] & bit))
			run++;
		text_append(text, next, run);
		next += run;
		if (*next)
			next += escape_character(text, next, style);
	}
}

void text_shell_word(struct text *text, const char *word)
{
	static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				   "0123456789_-+=.,/:@%";

	if (*word && !word[strspn(word, safe)]) {
		text_puts(text, word);
		return;
	}
	text_putc(text, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			text_puts(text, "'\\'");
		text_putc(text, *word);
	}
	text_putc(text, '\'');
}

size_t text_columns(const char *escaped)
{
	const uint8_t *next = (const uint8_t *)escaped;
	size_t columns;

	while (*next && *next < 0x80)
		next++;
	columns = (size_t)(next - (const uint8_t *)escaped);
	while (*next) {
		utf8proc_int32_t point;
		utf8proc_ssize_t length = *next < 0x80 ? 0 : utf8proc_iterate(next, -1, &point);

		columns += length > 0 ? (size_t)utf8proc_charwidth(point) : 1;
		next += length > 0 ? length : 1;
	}
	return columns;
}

bool ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), tail = strlen(suffix);

	return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
