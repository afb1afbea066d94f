#include "base/build_id.h"

#include <elf.h>

struct build_id build_id_from(struct bytes bytes)
{
	struct build_id id = { 0 };
	size_t size = bytes.size < BUILD_ID_MAX ? bytes.size : BUILD_ID_MAX;

	for (size_t i = 0; i < size; i++) {
		id.bytes[i] = bytes.data[i];
		if (bytes.data[i])
			id.size = (uint32_t)size;
	}
	return id;
}

static void skip_padding(struct cursor *notes, const uint8_t *start, size_t alignment)
{
	cursor_take(notes, (size_t)(start - notes->next) & (alignment - 1));
}

struct build_id build_id_from_notes(struct cursor notes, size_t alignment)
{
	const uint8_t *start = notes.next;

	while (notes.left) {
		uint32_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		struct bytes name = cursor_bytes(&notes, name_size);

		skip_padding(&notes, start, alignment);
		struct bytes id = cursor_bytes(&notes, size);
		if (type == NT_GNU_BUILD_ID && name.size == 4 && bytes_start_with(name, "GNU"))
			return build_id_from(id);
		skip_padding(&notes, start, alignment);
	}
	return (struct build_id){ 0 };
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text text = { 0 };

	for (size_t i = 0; i < id->size; i++) {
		text.hex[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
		text.hex[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 15];
	}
	return text;
}
