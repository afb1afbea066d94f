/* Bounds-checked reading of untrusted bytes in either byte order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct bytes {
	const uint8_t *data;
	size_t size;
};

/* Reading past the end gives zeroes and sets `overrun`, so a decoder checks once, at its end. */
struct cursor {
	const uint8_t *next;
	size_t left;
	bool swap, overrun;
};

static inline struct cursor cursor_over(struct bytes bytes, bool swap)
{
	return (struct cursor){ .next = bytes.data, .left = bytes.size, .swap = swap };
}

/* NULL after an overrun. */
static inline const uint8_t *cursor_take(struct cursor *c, uint64_t size)
{
	const uint8_t *start = c->next;

	if (__builtin_expect(size > c->left, 0)) {
		c->overrun = true;
		c->left = 0;
		return NULL;
	}
	if (size) {
		c->next += size;
		c->left -= size;
	}
	return start;
}

static inline const uint8_t *cursor_take_items(struct cursor *c, uint64_t count, size_t item_size)
{
	uint64_t size;

	return cursor_take(c, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline struct bytes cursor_bytes(struct cursor *c, uint64_t size)
{
	const uint8_t *data = cursor_take(c, size);

	return (struct bytes){ data, data ? size : 0 };
}

/* A string in a field of `size` bytes, without its terminator and padding. */
static inline struct bytes cursor_string(struct cursor *c, uint64_t size)
{
	struct bytes field = cursor_bytes(c, size);

	if (field.size)
		field.size = strnlen((const char *)field.data, field.size);
	return field;
}

/* A string and its terminator. NULL if there is no terminator. */
static inline const char *cursor_terminated(struct cursor *c)
{
	size_t length = c->left ? strnlen((const char *)c->next, c->left) : 0;

	return (const char *)cursor_take(c, (uint64_t)length + 1);
}

#define CURSOR_INTEGER(bits)                                                                       \
	static inline uint##bits##_t load_u##bits(const uint8_t *bytes, bool swap)                 \
	{                                                                                          \
		uint##bits##_t value;                                                              \
		memcpy(&value, bytes, sizeof(value));                                              \
		return swap ? __builtin_bswap##bits(value) : value;                                \
	}                                                                                          \
	static inline uint##bits##_t cursor_u##bits(struct cursor *c)                              \
	{                                                                                          \
		const uint8_t *bytes = cursor_take(c, (bits) / 8);                                 \
		return bytes ? load_u##bits(bytes, c->swap) : 0;                                   \
	}

CURSOR_INTEGER(16)
CURSOR_INTEGER(32)
CURSOR_INTEGER(64)

static inline uint8_t cursor_u8(struct cursor *c)
{
	const uint8_t *byte = cursor_take(c, 1);

	return byte ? *byte : 0;
}

/* An integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
	if (size == 8)
		return cursor_u64(c);
	if (size == 4)
		return cursor_u32(c);
	return size == 2 ? cursor_u16(c) : cursor_u8(c);
}

/* Seven bits a byte, lowest first. Bits beyond 64 are dropped. */
static inline uint64_t cursor_leb128(struct cursor *c, bool is_signed)
{
	uint64_t value = 0, weight = 1;
	uint8_t byte;

	do {
		byte = cursor_u8(c);
		value += (byte & 0x7f) * weight;
		weight <<= 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 ? value - weight : value;
}

static inline uint64_t cursor_uleb128(struct cursor *c)
{
	return cursor_leb128(c, false);
}

static inline int64_t cursor_sleb128(struct cursor *c)
{
	return (int64_t)cursor_leb128(c, true);
}

/* The part of `whole` at an offset. False if it is not all there. */
static inline bool bytes_slice(struct bytes whole, uint64_t offset, uint64_t size,
			       struct bytes *out)
{
	if (!whole.data || offset > whole.size || size > whole.size - offset)
		return false;
	*out = (struct bytes){ whole.data + offset, size };
	return true;
}

static inline bool bytes_same(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_start_with(struct bytes bytes, const char *magic)
{
	return !*magic || (bytes.data && bytes.size >= strlen(magic) &&
			   memcmp(bytes.data, magic, strlen(magic)) == 0);
}

/* The arguments of printf's "%.*s". */
#define BYTES_ARGUMENTS(bytes) (int)(bytes).size, (bytes).data ? (const char *)(bytes).data : ""

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}
