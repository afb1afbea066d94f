#include "base/parse.h"

static bool is_blank(uint8_t c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static struct bytes skip(struct bytes bytes, size_t count)
{
	return count ? (struct bytes){ bytes.data + count, bytes.size - count } : bytes;
}

struct bytes bytes_trim(struct bytes bytes)
{
	while (bytes.size && is_blank(bytes.data[0]))
		bytes = skip(bytes, 1);
	while (bytes.size && is_blank(bytes.data[bytes.size - 1]))
		bytes.size--;
	return bytes;
}

bool parse_field(struct bytes *rest, char separator, struct bytes *field)
{
	if (!rest->data)
		return false;
	const uint8_t *end = memchr(rest->data, separator, rest->size);
	size_t size = end ? (size_t)(end - rest->data) : rest->size;

	*field = bytes_trim((struct bytes){ rest->data, size });
	*rest = end ? skip(*rest, size + 1) : (struct bytes){ 0 };
	return true;
}

struct pidx_error *lines_check(const struct lines *lines)
{
	const size_t start = 64;

	if (lines->rest.size &&
	    memchr(lines->rest.data, 0, lines->rest.size < start ? lines->rest.size : start))
		return error_new("not UTF-8 text; unpack or convert it first");
	return NULL;
}

bool lines_next(struct lines *lines, struct bytes *line)
{
	if (!lines->number && bytes_start_with(lines->rest, "\xef\xbb\xbf"))
		lines->rest = skip(lines->rest, 3);
	while (parse_field(&lines->rest, '\n', line)) {
		lines->number++;
		if (line->size && line->data[0] != '#')
			return true;
	}
	return false;
}

struct bytes parse_word(struct bytes *rest)
{
	struct bytes word = { rest->data, 0 };

	/* Eight bytes at a time, while none is a space or below. */
	for (const uint64_t ones = UINT64_MAX / 255; rest->size - word.size >= 8; word.size += 8) {
		uint64_t bytes = load_u64(word.data + word.size, HOST_BIG_ENDIAN),
			 low = (bytes - ones * '!') & ~bytes & ones * 0x80;

		if (low) {
			word.size += (size_t)__builtin_ctzll(low) / 8;
			break;
		}
	}
	while (word.size < rest->size && !is_blank(word.data[word.size]))
		word.size++;
	*rest = bytes_trim(skip(*rest, word.size));
	return word;
}

static inline bool parse_digits(struct bytes text, unsigned base, uint64_t *out)
{
	/* Plus one. A table has no branch to mispredict among digits and letters. */
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16
	};
	uint64_t value = 0;

	for (size_t i = 0; i < text.size; i++) {
		unsigned digit = digits[text.data[i]] - 1U;

		if (digit >= base || value > UINT64_MAX / base ||
		    __builtin_add_overflow(value * base, digit, &value))
			return false;
	}
	*out = value;
	return text.size > 0;
}

static bool has_hex_prefix(struct bytes text)
{
	return text.size >= 2 && text.data[0] == '0' && (text.data[1] | 0x20) == 'x';
}

bool parse_hex(struct bytes text, uint64_t *out)
{
	return parse_digits(has_hex_prefix(text) ? skip(text, 2) : text, 16, out);
}

bool parse_decimal(struct bytes text, uint64_t *out)
{
	return parse_digits(text, 10, out);
}

bool parse_number(struct bytes text, uint64_t *out)
{
	return has_hex_prefix(text) ? parse_hex(text, out) : parse_decimal(text, out);
}

bool parse_fixed(struct bytes text, unsigned places, uint64_t *out)
{
	struct bytes whole;

	*out = 0;
	if (!parse_field(&text, '.', &whole) || (!whole.size && !text.size) ||
	    (whole.size && !parse_decimal(whole, out)))
		return false;
	for (size_t i = 0; i < places || i < text.size; i++) {
		unsigned digit = i < text.size ? text.data[i] - '0' : 0;

		if (digit > 9 || (i < places && (__builtin_mul_overflow(*out, 10, out) ||
						 __builtin_add_overflow(*out, digit, out))))
			return false;
	}
	return true;
}

bool parse_percent(struct bytes text, double *out)
{
	uint64_t billionths;

	if (text.size && text.data[text.size - 1] == '%')
		text.size--;
	if (!parse_fixed(text, 9, &billionths))
		return false;
	*out = (double)billionths / 1e9;
	return *out <= 100;
}
