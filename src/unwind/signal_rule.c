#include "unwind/signal_rule.h"

static void describe(const struct arch *arch, const struct signal_frame *frame, struct rule *rule)
{
	*rule = (struct rule){ .kind = RULE_EXACT,
			       .signal = true,
			       .cfa = from_register(arch->sp, frame->offset),
			       .return_address = from_stack(frame->pc_word * arch->word_size) };
	for (int i = 0; i < frame->register_count; i++)
		rule_add(rule, arch, i,
			 from_stack((frame->words ? frame->words[i] : frame->first_word + i) *
				    arch->word_size));
}

/* A handler returns to the start of the code. A sample may also be within it, or just after. */
bool signal_rule(const struct code_span *code, uint64_t address, bool is_return, struct rule *rule)
{
	const struct arch *arch = code->arch;
	uint64_t resumed = address & ~(uint64_t)arch->thumb_bit;
	unsigned unit = arch->link == NO_REGISTER ? 1 : 2;

	for (const struct signal_frame *frame = arch->signal_frames; frame && frame->code;
	     frame++) {
		for (uint64_t back = 0; back <= (is_return ? 0 : frame->code_size); back += unit) {
			struct cursor bytes = code_bytes_at(code, resumed - back);

			if (bytes.next && bytes.left >= frame->code_size &&
			    memcmp(bytes.next, frame->code, frame->code_size) == 0) {
				describe(arch, frame, rule);
				return true;
			}
		}
	}
	return false;
}
