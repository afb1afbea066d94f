#include "base/parse.h"

#define EACH_BYTE(value) (UINT64_MAX / 255 * (value))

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

size_t parse_word_size(struct bytes text)
{
	size_t size = 0;

	/* Eight bytes at a time, while none is a space or below. */
	for (; text.size - size >= 8; size += 8) {
		uint64_t bytes = load_u64(text.data + size, HOST_BIG_ENDIAN),
			 low = (bytes - EACH_BYTE('!')) & ~bytes & EACH_BYTE(0x80);

		if (low) {
			size += (size_t)__builtin_ctzll(low) / 8;
			break;
		}
	}
	while (size < text.size && !is_blank(text.data[size]))
		size++;
	return size;
}

struct bytes parse_word(struct bytes *rest)
{
	struct bytes word = { rest->data, parse_word_size(*rest) };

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

/* The top bit of each byte that lies in the range. All bytes must be below 128. */
static uint64_t bytes_between(uint64_t bytes, unsigned first, unsigned last)
{
	return (bytes + EACH_BYTE(0x80 - first)) & ~(bytes + EACH_BYTE(0x7f - last)) &
	       EACH_BYTE(0x80);
}

static inline bool parse_eight_hex_digits(const uint8_t *text, uint64_t *out)
{
	uint64_t bytes = load_u64(text, !HOST_BIG_ENDIAN),
		 letters = bytes_between(bytes | EACH_BYTE(0x20), 'a', 'f'),
		 value = (bytes & EACH_BYTE(0xf)) + (letters >> 7) * 9;

	value = (value | value >> 4) & 0x00ff00ff00ff00ff;
	value = (value | value >> 8) & 0x0000ffff0000ffff;
	*out = (uint32_t)(value | value >> 16);
	return !(bytes & EACH_BYTE(0x80)) &&
	       (letters | bytes_between(bytes, '0', '9')) == EACH_BYTE(0x80);
}

bool parse_hex(struct bytes text, uint64_t *out)
{
	uint64_t high, low;

	/* kallsyms has over 100,000 such addresses. */
	if (text.size == 16 && parse_eight_hex_digits(text.data, &high) &&
	    parse_eight_hex_digits(text.data + 8, &low)) {
		*out = high << 32 | low;
		return true;
	}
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

bool parse_c_integer(struct bytes text, uint64_t *out)
{
	bool is_octal = bytes_start_with(text, "0") && !has_hex_prefix(text);

	return is_octal ? parse_digits(text, 8, out) : parse_number(text, out);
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

struct unit {
	const char *name;
	uint64_t factor;
};

/* Rounds down, and is exact however many places there are. */
static bool parse_scaled(struct bytes text, uint64_t factor, uint64_t *out)
{
	uint64_t whole, part = 0;

	if (!parse_fixed(text, 0, &whole))
		return false;
	const uint8_t *point = memchr(text.data, '.', text.size);

	for (const uint8_t *digit = text.data + text.size - 1; point && digit > point; digit--)
		part = (part + (uint64_t)(*digit - '0') * factor) / 10;
	return !__builtin_mul_overflow(whole, factor, out) &&
	       !__builtin_add_overflow(*out, part, out);
}

static bool parse_quantity(struct bytes text, const struct unit *units, size_t count, uint64_t *out)
{
	size_t digits = 0;

	while (digits < text.size &&
	       (text.data[digits] == '.' || (text.data[digits] >= '0' && text.data[digits] <= '9')))
		digits++;
	for (size_t i = 0; digits && i < count; i++)
		if (bytes_equal(bytes_trim(skip(text, digits)), units[i].name))
			return parse_scaled((struct bytes){ text.data, digits }, units[i].factor,
					    out);
	return false;
}

bool parse_duration(struct bytes text, uint64_t *nanoseconds)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", 1000 },
		{ "ms", 1000000 },
		{ "s", 1000000000 },
		{ "", 1000000000 },
		{ "min", 60000000000 },
		{ "h", 3600000000000 },
	};

	return parse_quantity(bytes_trim(text), units, COUNT_OF(units), nanoseconds);
}

bool parse_size(struct bytes text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "k", 1 << 10 },   { "K", 1 << 10 },	 { "KiB", 1 << 10 },
		{ "M", 1 << 20 },   { "MiB", 1 << 20 },	 { "G", 1 << 30 },
		{ "GiB", 1 << 30 }, { "T", 1ULL << 40 }, { "TiB", 1ULL << 40 },
	};

	return parse_quantity(text, units, COUNT_OF(units), bytes);
}
