#include "arch/x86_starts.h"

#include "base/on_demand.h"

#include <capstone/capstone.h>

#define FUNCTIONS(each) each(cs_open) each(cs_close) each(cs_disasm) each(cs_free)
#define LIBRARY_OF(major) "libcapstone.so." ON_DEMAND_TEXT(major)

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
struct pidx_error *x86_find_start(const struct arch *arch, struct cursor code, enum x86_start *out)
{
	struct {
		FUNCTIONS(ON_DEMAND_MEMBER)
	} call;
	bool reached[X86_LEAD_IN + LONGEST_INSTRUCTION] = { 0 }, lost = false;
	csh handle;

	*out = X86_UNKNOWN;
	TRY(on_demand_load(LIBRARY_OF(CS_API_MAJOR), FUNCTIONS(ON_DEMAND_NAME), &call));
	if (code.left <= X86_LEAD_IN ||
	    call.cs_open(CS_ARCH_X86, arch->word_size == 8 ? CS_MODE_64 : CS_MODE_32, &handle))
		return NULL;
	for (size_t at = 0; at < X86_LEAD_IN; at++, cursor_take(&code, 1)) {
		cs_insn *decoded;

		if (at >= LONGEST_INSTRUCTION && !reached[at])
			continue;
		if (call.cs_disasm(handle, code.next, code.left, 0, 1, &decoded)) {
			reached[at + decoded->size] = true;
			call.cs_free(decoded, 1);
		} else {
			lost |= may_be_new(code);
		}
	}
	call.cs_close(&handle);
	*out = reached[X86_LEAD_IN] ? X86_STARTS : lost ? X86_UNKNOWN : X86_WITHIN;
	return NULL;
}
