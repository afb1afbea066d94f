/*
 * Bytes in a chosen order. The writer shares no code with the reader, so that a test of one against
 * the other means something. It ends the program when anything fails.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
	uint8_t *data;
	size_t size, room;
	bool big_endian;
};

void buffer_deinit(struct buffer *buffer);
/* Zeroes if `bytes` is NULL. */
void put_bytes(struct buffer *buffer, const void *bytes, size_t size);
void put_int(struct buffer *buffer, uint64_t value, size_t size);
void patch_int(struct buffer *buffer, size_t at, uint64_t value, size_t size);
/* With its terminator. */
void put_string(struct buffer *buffer, const char *string);
/* Zeroes, up to the next multiple of `alignment` from `start`. */
void put_padding(struct buffer *buffer, size_t start, size_t alignment);
void buffer_save(const struct buffer *buffer, const char *path);
/* A C bit field of a 64-bit word, where a compiler of that byte order puts it. */
uint64_t place_bits(bool big_endian, unsigned position, unsigned width, uint64_t value);

/* SplitMix64. */
uint64_t random_next(uint64_t *state);

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
	return limit ? random_next(state) % limit : 0;
}
