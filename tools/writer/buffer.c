#include "writer/buffer.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ .big_endian = buffer->big_endian };
}

void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
	if (!buffer->data || buffer->size + size > buffer->room) {
		buffer->room = 2 * (buffer->size + size) + 64;
		buffer->data = realloc(buffer->data, buffer->room);
		if (!buffer->data)
			err(1, "realloc");
	}
	if (bytes)
		memcpy(buffer->data + buffer->size, bytes, size);
	else
		memset(buffer->data + buffer->size, 0, size);
	buffer->size += size;
}

void patch_int(struct buffer *buffer, size_t at, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buffer->data[at + (buffer->big_endian ? size - 1 - i : i)] =
			(uint8_t)(value >> 8 * i);
}

void put_int(struct buffer *buffer, uint64_t value, size_t size)
{
	put_bytes(buffer, NULL, size);
	patch_int(buffer, buffer->size - size, value, size);
}

void put_string(struct buffer *buffer, const char *string)
{
	put_bytes(buffer, string, strlen(string) + 1);
}

void put_padding(struct buffer *buffer, size_t start, size_t alignment)
{
	put_bytes(buffer, NULL, (alignment - (buffer->size - start) % alignment) % alignment);
}

void buffer_save(const struct buffer *buffer, const char *path)
{
	FILE *file = fopen(path, "wb");

	if (!file || fwrite(buffer->data, 1, buffer->size, file) != buffer->size || fclose(file))
		err(1, "%s", path);
}

uint64_t place_bits(bool big_endian, unsigned position, unsigned width, uint64_t value)
{
	return (value & ((1ULL << width) - 1)) << (big_endian ? 64 - position - width : position);
}

uint64_t random_next(uint64_t *state)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}
