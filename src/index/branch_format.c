#include "index/branch_format.h"

#include <endian.h>

struct bytes sequence_encode(const uint32_t *values, size_t count, uint8_t *room)
{
	uint8_t *next = room + SEQUENCE_HEADER_SIZE;
	uint32_t all = 0;
	uint64_t held = 0;

	for (size_t i = 0; i < count; i++)
		all |= values[i];
	unsigned width = all ? 32 - (unsigned)__builtin_clz(all) : 0, bits = 0;

	room[0] = (uint8_t)count;
	room[1] = (uint8_t)(count >> 8);
	room[2] = (uint8_t)width;
	for (size_t i = 0; width && i < count; i++) {
		held |= (uint64_t)values[i] << bits;
		bits += width;
		if (bits >= 32) {
			memcpy(next, &(uint32_t){ htole32((uint32_t)held) }, 4);
			next += 4;
			held >>= 32;
			bits -= 32;
		}
	}
	memcpy(next, &(uint32_t){ htole32((uint32_t)held) }, 4);
	return (struct bytes){ room, (size_t)(next - room) + (bits + 7) / 8 };
}
