#include "causes/added_frames.h"

#include "index/derived.h"

/* The strings, of which the first are in the order of NAME_OF_JOINT and those after it. */
struct words {
	char names[4][12], binary[12];
};

static const struct words words = { { "--", "[interrupt]", "[unknown]", "[...]" }, "[threads]" };

void added_frames_deinit(struct added_frames *added)
{
	dict_deinit(&added->names);
}

struct pidx_error *added_frames_name(struct added_frames *added, uint32_t name)
{
	struct added_name *entry;

	return dict_get(&added->names, &name, &entry);
}

static struct index_frame unmapped_frame(const struct pidx_index *index, size_t recorded)
{
	struct index_frame frame = index->tables.frames[0];

	for (size_t i = 1; i < recorded && !(frame.flags & FRAME_ASIDE); i++)
		frame = index->tables.frames[i];
	return (struct index_frame){ .binary = frame.binary, .function = frame.function };
}

struct pidx_error *added_frames_install(struct added_frames *added, struct pidx_index *derived)
{
	uint32_t count = (uint32_t)added->names.count, strings;

	TRY(index_load(derived,
		       INDEX_NEEDS(BINARIES) | INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(FRAMES)));
	TRY(index_append_strings(derived, (struct bytes){ (const uint8_t *)&words, sizeof(words) },
				 &strings));
	uint32_t binary = (uint32_t)index_count(derived, ARRAY_BINARIES),
		 function = (uint32_t)index_count(derived, ARRAY_FUNCTIONS),
		 binary_name = strings + (uint32_t)offsetof(struct words, binary);

	added->first = (uint32_t)index_count(derived, ARRAY_FRAMES);
	added->unmapped = added->first + count;
	struct index_binary *binaries = index_copy_array(derived, ARRAY_BINARIES, 1);
	struct index_function *functions = index_copy_array(derived, ARRAY_FUNCTIONS, count);
	struct index_frame *frames = index_copy_array(derived, ARRAY_FRAMES, count + 1);

	if (!binaries || !functions || !frames)
		return error_no_memory();
	binaries[binary] = (struct index_binary){ .name = binary_name,
						  .path = binary_name,
						  .flags = BINARY_HAS_NO_FILE };
	for (uint32_t i = 0; i < count; i++, function++) {
		uint32_t name = added->names.at[i].key;

		if (name >= NAME_OF_JOINT)
			name = strings + (name - NAME_OF_JOINT) * (uint32_t)sizeof(words.names[0]);
		functions[function] = (struct index_function){ .binary = binary,
							       .names = { name, name, name },
							       .bare_name = name,
							       .same_as = function };
		frames[added->first + i] = (struct index_frame){ .binary = binary,
								 .function = function,
								 .flags = FRAME_JOINT };
	}
	frames[added->unmapped] = unmapped_frame(derived, added->first);
	return NULL;
}
