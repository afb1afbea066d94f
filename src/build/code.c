/* The machine code of the sampled functions, kept so that they can be annotated without the
 * binaries. */
#include "build/tables.h"

/* A larger symbol is a blob, such as an interpreter's handlers, and nobody reads it whole. */
enum {
	LARGEST_FUNCTION = 256 << 10
};

struct pidx_error *code_write(struct build *build)
{
	SCOPED_VEC(struct index_code) entries = { 0 };
	SCOPED(vec_deinit) vec_u8 bytes = { 0 };
	SCOPED_VEC(bool) kept = { 0 };

	TRY(vec_resize(&kept, build->functions.count));
	for (size_t i = 0; i < build->frames.count; i++) {
		const struct index_frame *frame = &build->frames.at[i];
		const struct frame_facts *facts = &build->frame_facts.at[i];
		const struct elf_file *file =
			build->objects.list.at[frame->binary].object.files.runtime;

		if (!facts->samples || !facts->entry || !file || kept.at[frame->function] ||
		    bytes.count > INT32_MAX / 2)
			continue;
		kept.at[frame->function] = true;
		struct cursor c = elf_at_address(file, facts->entry->start);
		struct bytes code = cursor_bytes(&c, facts->symbol_end - facts->entry->start);

		if (!code.size || code.size > LARGEST_FUNCTION)
			continue;
		TRY(vec_push(&entries, (struct index_code){
					       .address = facts->entry->start,
					       .function = frame->function,
					       .binary = frame->binary,
					       .first_byte = (uint32_t)bytes.count,
					       .size = (uint32_t)code.size,
					       .machine = file->header.e_machine,
					       .word_size = elf_word_size(file),
					       .thumb = facts->entry->thumb,
					       .big_endian = elf_swaps(file) != HOST_BIG_ENDIAN &&
							     !(file->arch &&
							       file->arch->little_endian_code) }));
		TRY(vec_append(&bytes, code.data, code.size));
	}
	TRY(index_write_array(build->writer, ARRAY_CODE, entries.at, entries.count));
	return index_write_array(build->writer, ARRAY_CODE_BYTES, bytes.at, bytes.count);
}
