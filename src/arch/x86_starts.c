#include "arch/x86_starts.h"

enum {
	LONGEST_INSTRUCTION = 15,
	MOST_PREFIXES = 3
};

/* The escapes behind which processors gain instructions that the decoder may not know. */
static bool may_be_new(struct cursor code)
{
	static const uint8_t escapes[] = { 0x0f, 0x62, 0x8f, 0xc4, 0xc5, 0xd5 };

	for (int i = 0; i <= MOST_PREFIXES; i++)
		if (memchr(escapes, cursor_u8(&code), sizeof(escapes)))
			return true;
	return false;
}

/* One of any 15 bytes starts an instruction, and decoding from the others soon falls into step. */
enum x86_start x86_find_start(struct decoder *decoder, struct cursor code)
{
	bool reached[X86_LEAD_IN + LONGEST_INSTRUCTION] = { 0 }, lost = false;

	if (code.left <= X86_LEAD_IN)
		return X86_UNKNOWN;
	for (size_t at = 0; at < X86_LEAD_IN; at++, cursor_take(&code, 1)) {
		if (at >= LONGEST_INSTRUCTION && !reached[at])
			continue;
		const struct instruction *one = decoder_read(decoder, code);

		if (one && one->size <= LONGEST_INSTRUCTION)
			reached[at + one->size] = true;
		else
			lost |= may_be_new(code);
	}
	return reached[X86_LEAD_IN] ? X86_STARTS : lost ? X86_UNKNOWN : X86_WITHIN;
}
