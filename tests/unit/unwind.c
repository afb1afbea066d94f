#include "unit.h"

#include "unwind/arm32.h"
#include "unwind/machine.h"
#include "writer/elf_image.h"

#include <dwarf.h>

enum {
	STACK = 0x7000
};

static enum evaluation evaluate(const uint8_t *operations, size_t size, uint64_t pc,
				uint64_t *value)
{
	static const uint64_t words[] = { STACK + 8, 0x1234 };
	struct machine machine = { .arch = &arch_x86_64,
				   .registers = { [7] = STACK },
				   .known = 1 << 7,
				   .pc = pc,
				   .address_mask = UINT64_MAX,
				   .stack_start = STACK,
				   .stack = { (const uint8_t *)words, sizeof(words) } };

	return machine_evaluate(&machine, (struct bytes){ operations, size }, 0, value);
}

/* The linker's: sp + 8, and 8 more once the stub has pushed its number. */
TEST(the_expression_of_a_plt_follows_the_program_counter)
{
	static const uint8_t plt[] = { DW_OP_breg7, 8,	       DW_OP_breg16, 0,
				       DW_OP_lit15, DW_OP_and, DW_OP_lit11,  DW_OP_ge,
				       DW_OP_lit3,  DW_OP_shl, DW_OP_plus };
	uint64_t value;

	for (uint64_t pc = 0x1000; pc < 0x1020; pc++) {
		assert_int_equal(evaluate(plt, COUNT_OF(plt), pc, &value), EVALUATED);
		assert_int_equal(value, STACK + (pc % 16 < 11 ? 8 : 16));
	}
}

TEST(an_expression_cannot_loop_or_leave_the_stack_copy)
{
	static const uint8_t loop[] = { DW_OP_skip, HOST_BIG_ENDIAN ? 0xff : 0xfd,
					HOST_BIG_ENDIAN ? 0xfd : 0xff };
	static const uint8_t loads[] = { DW_OP_breg7, 0, DW_OP_deref, DW_OP_deref, DW_OP_deref };
	uint64_t value;

	assert_int_equal(evaluate(loop, 3, 0, &value), NOT_EVALUABLE);
	assert_int_equal(evaluate(loads, 4, 0, &value), EVALUATED);
	assert_int_equal(value, 0x1234);
	assert_int_equal(evaluate(loads, 5, 0, &value), BEYOND_STACK);
}

PROPERTY(any_expression_gives_one_answer, 3000)
{
	uint8_t operations[40];
	size_t count = BELOW(COUNT_OF(operations));
	uint64_t first = 0, second = 0;

	for (size_t i = 0; i < count; i++)
		operations[i] = (uint8_t)(BELOW(2) ? DW_OP_lit0 + BELOW(32) : BELOW(0xa0));
	assert_int_equal(evaluate(operations, count, 1, &first),
			 evaluate(operations, count, 1, &second));
	assert_int_equal(first, second);
}

/* The rule at an offset into Thumb code. */
static bool follow(const uint16_t *code, size_t count, uint64_t offset, union rule_draft *draft)
{
	SCOPED_ELF *file = NULL;

	elf_image_save(
		&(struct elf_image){ .narrow = true, .machine = EM_ARM, .text_size = 2 * count },
		"thumb");
	elf_version(EV_CURRENT);
	ok(elf_file_open(&(struct place){ .path = "thumb" }, &file));
	for (size_t i = 0; i < 2 * count; i++)
		((uint8_t *)file->mapped.bytes.data)[ELF_IMAGE_TEXT + i] =
			(uint8_t)(code[i / 2] >> 8 * (i % 2));
	memset(draft, 0, sizeof(*draft));
	return thumb_rule(file, ELF_IMAGE_TEXT + offset, &draft->rule);
}

TEST(thumb_code_is_followed_from_every_instruction)
{
	/* push {r4, lr}; sub sp, #16; cbz r0, past the call; bl; add sp, #16; pop {r4, pc} */
	static const uint16_t code[] = { 0xb510, 0xb084, 0xb108, 0xf000, 0xf800, 0xb004, 0xbd10 };
	static const int32_t frame_at[][2] = { { 0, 0 },  { 2, 8 },   { 4, 24 },
					       { 6, 24 }, { 10, 24 }, { 12, 8 } };
	union rule_draft draft;

	for (size_t i = 0; i < COUNT_OF(frame_at); i++) {
		assert_true(follow(code, COUNT_OF(code), (uint64_t)frame_at[i][0], &draft));
		assert_int_equal(draft.rule.cfa.offset, frame_at[i][1]);
		assert_int_equal(draft.rule.return_address.kind,
				 i ? RECOVER_FROM_STACK : RECOVER_REGISTER);
		assert_true(draft.rule.return_address.offset == (i ? -4 : 0));
	}
	/* bl; bx lr: the call has overwritten the link register. */
	assert_false(follow((uint16_t[]){ 0xf000, 0xf800, 0x4770 }, 3, 0, &draft));
}

PROPERTY(any_thumb_code_gives_a_well_formed_rule_or_none, 150)
{
	uint16_t code[200];
	union rule_draft draft;

	for (size_t i = 0; i < COUNT_OF(code); i++)
		code[i] = (uint16_t)random_next(random);
	bool found = follow(code, COUNT_OF(code), 2 * BELOW(COUNT_OF(code)), &draft);

	assert_int_equal(draft.rule.kind, found ? RULE_EXACT : RULE_NONE);
	assert_true(draft.rule.count < ARM_REGISTERS && draft.rule.cfa.source < ARM_PC);
}
